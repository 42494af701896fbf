"""The command that writes a made-up table."""

from pathlib import Path
from shlex import quote
from typing import Any

from invoke import Context

from stagebook.cli.plumbing import command, pinned_project, required, whole
from stagebook.errors import InputError
from stagebook.language import sentences, tr

MOST_ROWS = 10_000_000
MOST_CELLS = 200_000_000
"""Budgets of memory, since the notebook holds the table: about 2 GB for each copy of it."""
MOST_SEED = 2**31 - 1


@command(
    study="The name of a study that has been run, or of one of its runs, as in NAME@2.",
    rows=f"How many rows to make, up to {MOST_ROWS:,}. Unless given, as many as the study's table has.",
    out="The file to write: .csv, .parquet or .xlsx.",
    seed="Fixes every random choice. Unless given, the study's.",
)
def synthesize(_: Context, study: str = "", rows: str = "", out: str = "", seed: str = "") -> None:
    """Write a made-up table like a study's own, and publish a page on how good it is."""
    from stagebook.runner import synthetic
    from stagebook.runner.derived import SYNTHETIC
    from stagebook.runner.handover import finish_pending
    from stagebook.runner.job import Folders
    from stagebook.runner.manifest import read_versioned
    from stagebook.runner.progress import Progress
    from stagebook.task import NO_ROWS_TO_MAKE, works_by_row
    from stagebook.upgrade.stamps import check_upgraded

    project, target = pinned_project(), Path(required(out, "--out FILE")).expanduser()
    wanted = whole(rows, "--rows", MOST_ROWS, least=1) if rows else 0
    chosen = whole(seed, "--seed", MOST_SEED) if seed else None
    folders = Folders.of_finished(project, required(study, "--study NAME"))
    finish_pending(folders)
    params, summary = read_versioned(folders.manifest)["params"], read_versioned(folders.run / "summary.json")
    if not works_by_row(params["task"]):
        raise InputError(tr(NO_ROWS_TO_MAKE, study=study))
    check_upgraded(project, project.stages(params["notebooks"], SYNTHETIC).values())
    wanted = wanted or summary.get("rows", {}).get("read", 0)
    _check_size(wanted, len(summary.get("columns", ())), target)
    _check_place(target, folders)
    page, facts = synthetic.synthesize(folders, target, wanted, chosen, Progress(folders.name))
    print(tr("Wrote {rows:,} synthetic rows to {file}.", rows=facts.get("rows", wanted), file=target))
    print(sentences(*map(facts.get, ("verdict", "answer", "next_step"))))
    if (settings := page.with_name("params.yaml")).exists():
        print(tr("To rerun the study on it: stagebook report --params {file}", file=quote(project.relative(settings))))
    print(tr("The page is ready: {file}", file=project.relative(page)))


def _check_size(rows: int, columns: int, out: Path) -> None:
    from stagebook.table.writing import EXCEL_ROWS, check_format

    check_format(out)
    if rows > (most := min(MOST_ROWS, MOST_CELLS // max(columns, 1))):
        raise InputError(
            tr(
                "At most {most:,} rows of {columns:,} columns can be made, not {rows:,}. Set --rows.",
                most=most,
                columns=columns,
                rows=rows,
            )
        )
    if rows > EXCEL_ROWS and out.suffix.lower() == ".xlsx":
        raise InputError(
            tr("An Excel sheet holds {most:,} rows. End the name in .csv or .parquet, or set --rows.", most=EXCEL_ROWS)
        )


def _check_place(out: Path, study: Any) -> None:
    from stagebook.cli.models import study_sources
    from stagebook.deploy.overwriting import check_apart, check_outside

    if out.is_dir():
        raise InputError(tr("--out is {out}, which is a folder. Name a file.", out=out))
    check_apart(out, study.run / "model.skops", tr("the model"))
    check_apart(out, study.project.runs, tr("the studies' private results"))
    for run in {study, study.present}:
        for source in study_sources(run) if run.manifest.exists() else ():
            check_outside(out, source, study.project.root, tr("the study's data"))
