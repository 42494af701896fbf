"""The main job: bring a study's stages up to date, then publish."""

import shutil
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import Any

from stagebook.deploy.archive import add_doubts
from stagebook.display.words import listing
from stagebook.files import read_json, write_json, write_text
from stagebook.findings import withholding
from stagebook.language import tr, use_language
from stagebook.params import document
from stagebook.runner import handover, kernels
from stagebook.runner.environment import version
from stagebook.runner.job import Job
from stagebook.runner.manifest import describe_run, summarise
from stagebook.runner.parts import (
    describe_left_out,
    part_job,
    part_stages,
    records_in,
    run_parts_before,
    why_parts_are_stale,
)
from stagebook.runner.preloading import preload_publishing
from stagebook.runner.previous import against_previous, preload_pairing
from stagebook.runner.progress import Progress
from stagebook.runner.records import RECORD, StageRecord, link_or_copy
from stagebook.runner.stage import earlier_folders
from stagebook.runner.staleness import Staleness
from stagebook.runner.updating import Updater
from stagebook.study.looks import count_looks
from stagebook.study.parts import EACH, Parts

SHARED_WITH_PARTS = ("data", "number", "delivered")
"""Of the manifest."""


def report(job: Job, progress: Progress, *, force: bool = False) -> bool:
    """Run what is stale and publish. False if there was nothing to do."""
    use_language(job.params.language)
    job.check_upgraded()
    job.check_data_exists()
    with handover.lock_study(job.folders):
        staleness = Staleness(job)
        if not force and not any(stale_parts(job, staleness).values()):
            for part in Parts.of_run(job.folders.run).all:
                if part.state != "done":
                    progress.say(describe_left_out(job, part))
            return False
        if job.params.compute.scheduler:
            from stagebook.compute.scheduler import check_reachable

            check_reachable(job.params.compute.scheduler)
        _clear_unfinished_stages(job)
        for line in publish(job, _run_stages(job, staleness, progress, force)):
            progress.say(line)
        return True


def stale_parts(job: Job, staleness: Staleness) -> dict[str, str]:
    """Why each stage of the last good run, and its report, is out of date: empty text where it is not."""
    run = job.folders.run
    found = {}
    for stage in job.stages:
        if stage == min(job.each_stages, default=None):
            found[tr("each value's study")] = why_parts_are_stale(job, staleness)
        found[stage] = listing(staleness.reasons(run, stage, earlier_folders(job, run, stage)), 4)
    return found | {"report": _why_republish(job, staleness)}


def publish(job: Job, records: dict[str, StageRecord]) -> list[str]:
    """Finish the run that the stages have built, render its site, and hand both over. Says what else that changed."""
    from stagebook.site.build import build_site

    folders = job.folders
    run = folders.next_run
    manifest = _finish(job, run, records)
    previous = against_previous(folders, run, manifest) or {}
    compared = [previous.get("sentence", ""), previous.pop("cause", "")]
    if previous:
        write_json(run / "manifest.json", manifest | {"previous": previous})
    pictures = {}
    for part in (part for part in Parts.of_run(run).all if part.has_study):
        own = records_in(part.folder, part_stages(job))
        _finish(part_job(job, part.settings), part.folder, own, **{key: manifest[key] for key in SHARED_WITH_PARTS})
        pictures[part.slug] = _picture(own)
    shutil.rmtree(folders.next_site, ignore_errors=True)
    build_site(run, folders.next_site, job.project.root, _picture(records), job.params.data, part_pictures=pictures)
    return [*handover.hand_over(folders), *filter(None, compared)]


def _finish(job: Job, run: Path, records: dict[str, StageRecord], **known: Any) -> dict[str, Any]:
    """Put the model, the parameters, the summary and the manifest beside the stages. `known` joins the manifest."""
    models = [run / stage / "model.skops" for stage in records if (run / stage / "model.skops").exists()]
    summary = summarise(job.params.objective, (record.facts for record in records.values()))
    if models:
        link_or_copy(models[-1], run / "model.skops")
        if doubts := withholding(summary["findings"]):
            add_doubts(run / "model.skops", doubts)
    write_text(run / "params.yaml", document.dump(job.params.chosen()))
    write_json(run / "summary.json", summary)
    manifest = describe_run(job, records, run) | known
    write_json(run / "manifest.json", manifest)
    return manifest


def _picture(records: dict[str, StageRecord]) -> dict[str, str] | None:
    return next((one.facts["picture"] for one in reversed(records.values()) if "picture" in one.facts), None)


def _run_stages(job: Job, staleness: Staleness, progress: Progress, force: bool) -> dict[str, StageRecord]:
    records = {}
    with ExitStack() as stack:

        @cache
        def started() -> kernels.Kernels:
            opened = stack.enter_context(kernels.open_kernels())
            preload_publishing()
            preload_pairing(job.folders)
            return opened

        updater = Updater(job, job.folders.next_run, job.folders.run, staleness, started, force)
        for stage in job.stages:
            run_parts_before(stage, updater, progress)
            records[stage] = updater.update(stage, progress)
    return records


def _why_republish(job: Job, staleness: Staleness) -> str:
    folders = job.folders
    manifest = read_json(folders.manifest)
    if not manifest:
        return tr("it has not been published")
    if list(manifest["stages"]) != list(job.stages):
        return tr("the list of stages changed")
    if manifest["params"] != staleness.params or manifest["versions"].get("stagebook") != version("stagebook"):
        return tr("the parameters or Stagebook changed")
    looks = manifest["test_rows"]
    if looks["recipes_scored"] < count_looks(job.project.runs, looks["digest"]):
        return tr("more recipes have been scored on its test rows")
    for folder in (folders.run, folders.site):
        files = handover.published_files(folder)
        if not files or any(staleness.digest(folder / name) != digest for name, digest in files.items()):
            return tr("files in {folder} were altered", folder=job.project.relative(folder))
    return "" if (job.project.reports / "index.html").exists() else tr("the list of studies is missing")


def _clear_unfinished_stages(job: Job) -> None:
    """Of an unfinished run, keep only what its finished stages wrote."""
    run = job.folders.next_run
    keep: set[Path] = set()
    for home in [run, *(run.glob(f"{EACH}/*/") if job.each_stages else ())]:
        for stage, record in records_in(home, job.stages).items():
            keep |= {home / stage / RECORD, *(home / name for name in record.outputs)}
    for path in sorted(run.rglob("*"), reverse=True):
        if path.is_symlink() or not path.is_dir():
            if path not in keep:
                path.unlink()
        elif not any(path.iterdir()):
            path.rmdir()
