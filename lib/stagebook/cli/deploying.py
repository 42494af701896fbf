"""The commands that put a model to use."""

from importlib.util import find_spec
from pathlib import Path

from invoke import Context

from stagebook.cli.plumbing import command, here, pinned_project, required, whole
from stagebook.errors import InputError
from stagebook.importing import SEARCHED_BY_SKOPS, import_quickly
from stagebook.language import sentences, tr

# untranslated: help
MODEL = {
    "study": "The name of a study that has been run, or of one of its runs, as in NAME@2.",
    "model": "A model file, in place of --study.",
    "trust": "A class or function of your own that the model file may hold. May be repeated.",
}
# untranslated: help
READING = "How to read the new rows, such as data.sheet=March. May be repeated."
# untranslated: help
TABLE = "For a study of several tables, NAME=FILE gives that table's new rows. May be repeated."
MOST_REASONS = 50


@command(
    ("data", "trust", "set"),
    **MODEL,
    data=f"The new rows: a file, a folder or a pattern in quotes. A forecast needs only its regressors. {TABLE}",
    out="The file to write: .csv, .parquet or .xlsx. For several files, also a folder.",
    reasons="Add this many of the columns that moved each prediction most.",
    scheduler="A Dask scheduler whose workers score a folder's files. Unless given, the study's compute.scheduler.",
    set=READING,
)
def predict(
    _: Context,
    study: str = "",
    model: str = "",
    data: list[str] | None = None,
    out: str = "",
    reasons: str = "0",
    scheduler: str = "",
    trust: list[str] | None = None,
    set: list[str] | None = None,
) -> None:
    """Score new rows."""
    import_quickly(SEARCHED_BY_SKOPS)
    from stagebook.cli.models import find_model, open_model, partition_map, study_sources
    from stagebook.cli.new_data import new_source

    project, target = here(), Path(required(out, "--out FILE")).expanduser()
    how_many = whole(reasons, "--reasons", MOST_REASONS)
    file, trusted, folders = find_model(project, study, model, trust or [])
    source = new_source(project, data or [], set or [], file, folders, Path.cwd())
    loaded = open_model(project, file, trusted)
    from stagebook.deploy.overwriting import check_apart, check_outside
    from stagebook.deploy.predict import predict_source

    check_apart(target, file, tr("the model"))
    for learned in study_sources(folders) if folders else ():
        check_outside(target, learned, project.root, tr("the study's data"))
    if source and source.tables and folders and loaded.by_row:
        from stagebook.deploy.queries import check_reach
        from stagebook.runner.verify import stored_job

        check_reach(loaded, source, stored_job(folders).params.data, project.root)
    spread = partition_map(project, scheduler, folders)
    print("\n".join(predict_source(loaded, source, target, project.root, reasons=how_many, map=spread)))


@command(
    ("data", "trust", "set"),
    **MODEL,
    data=f"The new rows, with their true answers if they are known. {TABLE}",
    set=READING,
)
def monitor(
    _: Context,
    study: str = "",
    model: str = "",
    data: list[str] | None = None,
    trust: list[str] | None = None,
    set: list[str] | None = None,
) -> None:
    """Check a model against new rows, and publish a page on drift and on whether to retrain."""
    from stagebook.cli.models import find_model
    from stagebook.cli.new_data import new_source
    from stagebook.params.listing import list_files
    from stagebook.runner import monitor as monitoring
    from stagebook.runner.progress import Progress
    from stagebook.upgrade.stamps import check_upgraded

    project = pinned_project()
    check_upgraded(project, project.stages("notebooks", monitoring.MONITOR).values())
    required(any(data or []) or set, "--data FILE")
    watched = monitoring.MonitoredModel(*find_model(project, study, model, trust or []))
    source = required(
        new_source(project, data or [], set or [], watched.file, watched.study, project.root), "--data FILE"
    )
    page, facts = monitoring.monitor(project, watched, source, Progress(watched.name))
    for line in filter(None, [*list_files(source, project.root).lines(), facts.get("account")]):
        print(line)
    if said := sentences(*map(facts.get, ("verdict", "answer", "next_step"))):
        print(said)
    print(tr("The page is ready: {file}", file=project.relative(page)))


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

    project, number = here(), whole(port, "--port", 65_535)
    if not (find_spec("fastapi") and find_spec("uvicorn")):
        raise InputError(tr("serve needs the `serve` extra. Install it with: pip install fastapi uvicorn"))
    file, trusted, _study = find_model(project, study, model, trust or [])
    loaded = open_model(project, file, trusted)
    from stagebook.deploy import serving

    serving.serve(loaded, required(host, tr("An address after --host")), number)
