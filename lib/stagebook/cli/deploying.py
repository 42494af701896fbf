"""The commands that put a model to use."""

from importlib.util import find_spec
from pathlib import Path
from typing import Any

from invoke import Context

from stagebook.cli.plumbing import command, here, pinned_project, required
from stagebook.errors import InputError

MODEL = {
    "study": "The name of a study that has been run.",
    "model": "A model file, in place of --study.",
    "trust": "A class or function of your own that the model file may hold. May be repeated.",
}
READING = "How to read the new rows, such as data.sheet=March. May be repeated."
MOST_REASONS = 50


@command(
    ("trust", "set"),
    **MODEL,
    data="The new rows, or a folder of Parquet files. A forecast needs none, unless it has regressors.",
    out="The file to write: .csv, .parquet or .xlsx. For a folder of Parquet files, also a folder.",
    reasons="Add this many of the columns that moved each prediction most.",
    scheduler="A Dask scheduler whose workers score a folder's files. Unless given, the study's compute.scheduler.",
    set=READING,
)
def predict(
    _: Context,
    study: str = "",
    model: str = "",
    data: str = "",
    out: str = "",
    reasons: str = "0",
    scheduler: str = "",
    trust: list[str] | None = None,
    set: list[str] | None = None,
) -> None:
    """Score new rows."""
    from stagebook.cli.models import find_model, open_model, partition_map

    project, target = here(), Path(required(out, "--out FILE")).expanduser()
    how_many = _whole(reasons, "--reasons", MOST_REASONS)
    source = _source([("data", data)] if data else [], set)
    file, trusted, folders = find_model(project, study, model, trust or [])
    loaded = open_model(project, file, trusted)
    from stagebook.deploy.drift import drift_line
    from stagebook.deploy.predict import check_apart, predict_file

    check_apart(target, file, "the model")
    tally = predict_file(loaded, source, target, reasons=how_many, map=partition_map(project, scheduler, folders))
    drift = [drift_line(loaded, tally)] if loaded.by_row else []
    print("\n".join([f"Wrote {tally.rows:,} predictions to {out}.", *tally.lines(), *drift]))


@command(("trust", "set"), **MODEL, data="The new rows, with their true answers if they are known.", set=READING)
def monitor(
    _: Context,
    study: str = "",
    model: str = "",
    data: str = "",
    trust: list[str] | None = None,
    set: list[str] | None = None,
) -> None:
    """Check a model against new rows, and publish a page on drift and on whether to retrain."""
    from stagebook.cli.models import find_model
    from stagebook.cli.studies import data_setting
    from stagebook.runner import monitor as monitoring
    from stagebook.runner.progress import Progress
    from stagebook.upgrade.stamps import check_upgraded

    project = pinned_project()
    check_upgraded(project, project.stages("notebooks", monitoring.FOLDER).values())
    source = required(_source([data_setting(project, data)] if data else [], set), "--data FILE")
    watched = monitoring.MonitoredModel(*find_model(project, study, model, trust or []))
    page, facts = monitoring.monitor(project, watched, source, Progress(watched.name))
    said = " ".join(facts.get(key, "") for key in ("verdict", "answer", "next_step"))
    print(f"{said}\nThe page is ready: {project.relative(page)}".strip())


@command(("trust",), **MODEL, host="The address to listen on. Unless given, loopback.", port="Unless given, 8000.")
def serve(
    _: Context,
    study: str = "",
    model: str = "",
    host: str = "127.0.0.1",
    port: str = "8000",
    trust: list[str] | None = None,
) -> None:
    """Answer POST /predict over HTTP, until stopped."""
    from stagebook.cli.models import find_model, open_model

    if not (find_spec("fastapi") and find_spec("uvicorn")):
        raise InputError("serve needs the `serve` extra. Install it with: pip install fastapi uvicorn")
    project, number = here(), _whole(port, "--port", 65_535)
    file, trusted, _study = find_model(project, study, model, trust or [])
    loaded = open_model(project, file, trusted)
    from stagebook.deploy import serving

    serving.serve(loaded, required(host, "An address after --host"), number)


def _source(given: list[Any], settings: list[str] | None) -> Any:
    from stagebook.params.loading import load_reading, parse_setting

    given = [*given, *map(parse_setting, settings or [])]
    return load_reading(None, given).data if given else None


def _whole(typed: str, flag: str, most: int) -> int:
    if not (typed.isdecimal() and len(typed) < 10 and int(typed) <= most):
        raise InputError(f'{flag} is "{typed}", but must be a whole number from 0 to {most:,}.')
    return int(typed)
