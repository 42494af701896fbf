"""The commands. Each imports what it needs when it runs, so that help and mistakes are answered at once."""

import json as jsonlib
from pathlib import Path
from pkgutil import resolve_name

from invoke import Context

from stagebook.cli.deploying import monitor, predict, serve  # noqa: F401 (invoke collects them from here)
from stagebook.cli.plumbing import command, here, language_flag, pinned_project, required
from stagebook.cli.synthesizing import synthesize  # noqa: F401
from stagebook.display.words import count
from stagebook.errors import InputError
from stagebook.language import sentences, tr, use_language

# untranslated: help
STUDY = "The name of a study that has been run, or of one of its runs, as in NAME@2."
# untranslated: help
SETTING = "KEY=VALUE in place of the parameter file's, such as modeling.effort=quick. May be repeated."
# untranslated: help
LANGUAGE = "Of the notebooks' text and the READMEs: en or zh. Unless it was ever given, that of the project's studies."


@command(
    ("set",),
    params="The parameter file. Unless given, params/default.yaml.",
    all="Run every file in params/.",
    data="A table to study (a file, a folder or a pattern in quotes), with no need for a parameter file.",
    target="The column to predict.",
    task="The kind of study, where the target does not tell.",
    set=SETTING,
    force="Run every stage, changed or not.",
)
def report(
    _: Context,
    params: str = "",
    all: bool = False,
    data: str = "",
    target: str = "",
    task: str = "",
    set: list[str] | None = None,
    force: bool = False,
) -> None:
    """Run the stages that are out of date, and publish the report."""
    from stagebook.runner.kernels import open_kernels

    with open_kernels():  # their libraries load on another core while this one finds what is out of date
        from stagebook.cli.studies import data_setting, run_all, run_one
        from stagebook.params.loading import parse_setting

        project = pinned_project()
        if all and (params or data):
            raise InputError(tr("--all runs every file in params/, so it goes with neither --params nor --data."))
        settings = [data_setting(project, data)] if data else []
        settings += [(key, value) for key, value in (("target", target), ("task", task)) if value]
        settings += map(parse_setting, set or [])
        if all:
            run_all(project, settings, force)
        else:
            run_one(project, params, settings, force)


@command(params="Only this parameter file's study.", study="Only the study of this name.")
def status(_: Context, params: str = "", study: str = "") -> None:
    """Say which stages are out of date and why, without running them."""
    from stagebook.cli.studies import find_params
    from stagebook.runner.handover import finish_pending
    from stagebook.runner.history_listing import earlier_status
    from stagebook.runner.job import Folders, Job
    from stagebook.runner.status import named_job, project_status, study_status

    project = pinned_project()
    if params:
        lines = study_status(Job.load(project, find_params(project, params)))
    elif "@" in study:
        run = Folders.of_finished(project, study)
        finish_pending(run)
        lines = earlier_status(run) if run.is_earlier else study_status(named_job(project, run.study))
    elif study:
        lines = study_status(named_job(project, study))
    else:
        lines = project_status(project)
    for line in lines:
        print(line)


@command(
    ("set",),
    data="A file, a folder, a pattern in quotes or a web address.",
    params="Or the data of this parameter file.",
    json="Print JSON.",
    set=SETTING,
)
def inspect(_: Context, data: str = "", params: str = "", json: bool = False, set: list[str] | None = None) -> None:
    """Show how a table is read."""
    from stagebook.cli.hidden import about_headers, about_table
    from stagebook.cli.studies import data_setting, find_params
    from stagebook.params.listing import list_files
    from stagebook.params.loading import load_params, load_reading, parse_setting
    from stagebook.task import task_named

    project = here()
    required(data or params or set, "--data FILE")
    settings = [*([data_setting(project, data)] if data else []), *map(parse_setting, set or [])]
    file = find_params(project, params) if params else None
    given = load_reading(file, settings)
    if file:
        use_language(given.language)
    from stagebook.display.aliases import Aliases, use_aliases
    from stagebook.study.hiding import with_headers, with_target_and_private
    from stagebook.table import read_table

    table = read_table(
        given.data, root=project.root, kinds=given.columns.declared_kinds(), optional=given.columns.ignore
    )
    found = list_files(given.data, project.root)
    table, reasons = with_target_and_private(table, given)
    study = {}
    if given.task and (describe := task_named(given.task).describe):
        use_aliases(Aliases(reasons))
        try:
            study = resolve_name(describe)(table, load_params(file, settings))
        except InputError as error:  # how the table is read may be just what is needed to mend it
            study = {"said": [tr("The study would be refused. {error}", error=error)]}
    if json:
        described = table.describe() | ({"study": study} if study else {})
        for name, reason in reasons.items():
            described["columns"][name]["private"] = reason
        if found.passed_over:
            described["passed_over"] = found.passed_over
        print(jsonlib.dumps(described, indent=1, ensure_ascii=False))
    else:
        headers = about_headers(with_headers(Aliases(), table.kinds, given, table).headers, table.kinds)
        said = ["", *study["said"]] if study else []
        print("\n".join([table.as_text(), *found.lines(), *said, "", about_table(reasons, headers)]))


@command(study=STUDY)
def verify(_: Context, study: str = "") -> None:
    """Rerun a study from nothing, and check that every result repeats."""
    from stagebook.runner import verify as verifying
    from stagebook.runner.job import Folders
    from stagebook.runner.progress import Progress

    folders = Folders.of_finished(pinned_project(), required(study, "--study NAME"))
    print(verifying.verify(folders, Progress(study)))


@command(study="The study. Unless given, the project's only one.")
def history(_: Context, study: str = "") -> None:
    """List a study's delivered runs. Other commands take any of them, as --study NAME@2."""
    from stagebook.runner.history_listing import history_lines, only_study

    project = here()
    print("\n".join(history_lines(project, study or only_study(project))))


@command(("study",), study="A study that has been run, or one of its runs, as in NAME@2. Give two.")
def compare(_: Context, study: list[str] | None = None) -> None:
    """Set two studies side by side, and say whether their scores really differ."""
    from stagebook.runner.compare import Comparison, Finished
    from stagebook.runner.history import why_unpublishable
    from stagebook.runner.job import Folders

    project = here()
    if study is None or len(study) != 2:
        raise InputError(tr("compare takes two studies: --study A --study B."))
    runs = [Folders.of_finished(project, name) for name in study]
    comparison = Comparison(*map(Finished, runs))
    if reason := next(filter(None, map(why_unpublishable, runs)), ""):
        page = tr("No page was published. {reason}", reason=reason)
    else:
        page = tr("As a page: {file}", file=project.relative(comparison.write_page(project.reports)))
    print(f"{comparison.as_text()}\n\n{page}")


@command(study=STUDY, out="The file to write: NAME.html, or NAME.docx for Word. Unless given, reports/NAME.html.")
def export(_: Context, study: str = "", out: str = "") -> None:
    """Join a study's pages into one file to hand in: a web page, or a Word document."""
    from stagebook.runner import handover
    from stagebook.runner.history import check_publishable
    from stagebook.runner.job import Folders
    from stagebook.runner.manifest import read_versioned
    from stagebook.site.export import check_export_name, export_site
    from stagebook.site.gate import Gate
    from stagebook.site.index import write_index

    project = here()
    folders = Folders.of_finished(project, required(study, "--study NAME"))
    file = Path(out) if out else project.reports / f"{study}.html"
    check_export_name(file)
    with handover.still_current(handover.present_runs([folders])):
        check_publishable(folders)
        handover.check_export_place(folders, file)
        remark = export_site(folders.site, file, Gate.of_run(folders.run, read_versioned(folders.manifest)), study)
        write_index(project.reports)
    print(sentences(tr("Wrote {file}.", file=project.relative(file)), remark))


@command(
    ("add",),
    dir="The project's folder. It may exist: no file in it is overwritten.",
    add="Also copy these notebooks: monitor, synthetic, or a task's, such as forecasting. May be repeated.",
    language=LANGUAGE,
)
def new(_: Context, dir: str = "", add: list[str] | None = None, language: str = "") -> None:
    """Start a project of your own, or add the notebooks that its studies lack."""
    from stagebook.cli.scaffolding import start_project

    folder = Path(required(dir, "--dir FOLDER"))
    print(*start_project(folder, add or [], language_flag(language)).lines(), sep="\n")


@command(language=LANGUAGE)
def upgrade(_: Context, language: str = "") -> None:
    """Bring the project's notebooks up to the installed version, keeping your own cells and a backup."""
    from stagebook.upgrade.plan import plan_upgrade

    project, chosen = here(), language_flag(language)
    if chosen:
        use_language(chosen)
    plan = plan_upgrade(project, chosen)
    if plan.texts:
        backup = project.relative(plan.apply())
        print(
            tr(
                "Upgraded {files}. They are kept as they were in {backup}.",
                files=count(len(plan.texts), "file"),
                backup=backup,
            )
        )
    else:
        print(tr("There is nothing to upgrade."))
    if plan.notes:
        print(tr("These need you. Cells are counted from the top, text included."), *plan.notes, sep="\n  ")
    if any(name.endswith(".ipynb") for name in plan.texts):
        print(tr("Next, run `stagebook report`, and `stagebook refresh` to store the new outputs."))


@command(
    params="The study for notebooks that are run by hand.",
    port="The port to serve on.",
    browser="Open a browser.",
    allow_root="Let JupyterLab run as root, as in a container.",
)
def lab(_: Context, params: str = "", port: str = "", browser: bool = True, allow_root: bool = False) -> None:
    """Open the notebooks in JupyterLab. What you run there is a draft."""
    from stagebook.cli.lab import open_lab

    open_lab(here(), params, port, browser=browser, allow_root=allow_root)


@command()
def refresh(_: Context) -> None:
    """Store fresh outputs in the notebooks, for nbval to compare with."""
    from stagebook.runner import refresh as refreshing
    from stagebook.runner.progress import Progress

    notebooks = list(refreshing.refresh(pinned_project(), Progress("refresh")))
    print(
        tr(
            "Refreshed {notebooks}. Review the change before you commit it.",
            notebooks=count(len(notebooks), "notebook"),
        )
    )


@command()
def schema(_: Context) -> None:
    """Print the JSON Schema of the parameter file, for editors."""
    from stagebook.params.reference import json_schema

    print(json_schema(), end="")
