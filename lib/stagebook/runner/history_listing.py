"""What the terminal says of a study's delivered runs."""

from collections.abc import Iterator
from typing import Any

from stagebook.display.measures import measure
from stagebook.display.words import count, listing, model_name
from stagebook.errors import InputError
from stagebook.files import read_json
from stagebook.language import N_, tr, use_language
from stagebook.project import Project
from stagebook.runner import handover
from stagebook.runner.history import predecessor
from stagebook.runner.job import Folders
from stagebook.runner.manifest import read_versioned
from stagebook.runner.records import StageRecord
from stagebook.runner.staleness import Staleness
from stagebook.runner.verify import since_the_run, stored_job
from stagebook.study.changes import changed_settings, clauses
from stagebook.study.earlier import MANIFEST, delivered_at, own_modules

MOST_CHANGES = 6
"""Of one run. `compare` lists them all."""


def only_study(project: Project) -> str:
    present = (file.parent.name for file in project.runs.glob(f"*/{MANIFEST}"))
    studies = sorted({name for name in (*present, *_with_history(project)) if "." not in name})
    if not studies:
        raise InputError(tr("No study has been run here. Run `report` first."))
    if len(studies) > 1:
        raise InputError(
            tr("This project has several studies: {studies}. Name one with --study.", studies=listing(studies, 12))
        )
    return studies[0]


def history_lines(project: Project, name: str) -> Iterator[str]:
    """Each run of the study, the oldest first, or the one that `name` numbers."""
    folders = Folders(project, name) if name in _with_history(project) else Folders.of_finished(project, name)
    handover.finish_pending(folders)
    use_language(folders.language)
    runs = list(map(folders.numbered, [folders.number] if folders.number else folders.runs.numbers()))
    scores = _leading_scores(runs)
    for run in runs:
        try:
            yield from list(_about(run, scores))
        except InputError:
            yield tr(
                "{name}  cannot be read: its manifest or summary in {file} is damaged.",
                name=run.name,
                file=project.relative(run.run),
            )


def earlier_status(run: Folders) -> Iterator[str]:
    """An earlier run is never rerun, so this says what would keep `verify` from repeating it."""
    job = stored_job(run)
    staleness = Staleness(job)
    stages = list(read_versioned(run.manifest)["stages"])
    reasons = [tr("the notebook of {stage} is gone", stage=stage) for stage in stages if stage not in job.stages]
    for stage in job.stages:
        if record := StageRecord.load(run.run, stage):
            reasons += staleness.changes(record, stage, name_stage=True)
    yield tr("{name}: an earlier run, kept in {folder}", name=run.name, folder=run.project.relative(run.run))
    if reasons:
        yield "  " + since_the_run(dict.fromkeys(reasons))
    else:
        yield "  " + tr("Its data, notebooks and software are unchanged, so `verify` can repeat it.")


def _with_history(project: Project) -> set[str]:
    return {file.parents[1].stem for file in project.runs.glob(f"*.history/[!.]*/{MANIFEST}")}


def _leading_scores(runs: list[Folders]) -> list[str]:
    """Those that lead any run's front page, the latest's first. Every run gives them all, to be read down the list."""
    summaries = (read_json(run.run / "summary.json") for run in reversed(runs))
    headlines = (summary.get("headline", []) for summary in summaries if isinstance(summary, dict))
    return list(dict.fromkeys(headline[0] for headline in headlines if headline))


def _about(run: Folders, scores: list[str]) -> Iterator[str]:
    manifest, summary = read_versioned(run.manifest), read_versioned(run.run / "summary.json")
    date = delivered_at(manifest)
    parts = [run.name if run.is_earlier else tr("{name} (present)", name=run.name), f"{date} UTC"]
    if (rows := summary.get("rows", {}).get("read")) is not None:
        parts.append(count(rows, "row"))
    yield "  ".join([*parts, model_name(summary.get("model", {}).get("name", ""))]).rstrip()
    yield from (f"  {_score(summary, name)}" for name in scores if summary.get("test", {}).get(name))
    if compared := (manifest.get("previous") or {}).get("sentence"):
        yield f"  {compared}"
    if before := predecessor(run, {"number": run.number}):
        changes = clauses(_changes(before, run), MOST_CHANGES) or tr("no recorded input changed")
        yield "  " + tr("Since {name}: {changes}.", name=before.name, changes=changes)
    page = run.site / "index.html"
    yield "  " + (
        tr("Report: {file}", file=run.project.relative(page)) if page.exists() else tr("Its report had been deleted.")
    )


def _score(summary: dict[str, Any], name: str) -> str:
    kind, score = measure(name), summary["test"][name]
    value, interval = kind.write(score["value"]), kind.write_range(score)
    template = N_("{score}: {value} (95% interval {interval})") if interval else N_("{score}: {value}")
    text = tr(template, score=kind.title, value=value, interval=interval)
    return tr("{score}, with the verdict withheld", score=text) if summary.get("conclusion") == "withheld" else text


def _changes(before: Folders, after: Folders) -> list[str]:
    old, new = (read_json(run.manifest) for run in (before, after))
    found = [tr("the data changed")] if old["data"]["sha256"] != new["data"]["sha256"] else []
    # A default that differs between releases is no change of the user's.
    for key in dict.fromkeys([*old["chosen_params"], *new["chosen_params"]]):
        if key != "compute" and old["chosen_params"].get(key) != new["chosen_params"].get(key):
            found += changed_settings(key, old["params"].get(key), new["params"].get(key))
    notebooks = ({stage: about["notebook"] for stage, about in one["stages"].items()} for one in (old, new))
    if stages := _differing(*notebooks):
        found.append(tr("the notebooks changed ({stages})", stages=", ".join(stages)))
    found += [tr("{name} changed", name=name) for name in _differing(own_modules(before.run), own_modules(after.run))]
    then, now = old["versions"], new["versions"]
    return found + [
        tr("{name} {old} became {new}", name=name, old=then[name], new=now[name])
        for name in then
        if now.get(name, then[name]) != then[name]
    ]


def _differing(old: dict[str, Any], new: dict[str, Any]) -> list[str]:
    return [key for key in sorted({*old, *new}) if old.get(key) != new.get(key)]
