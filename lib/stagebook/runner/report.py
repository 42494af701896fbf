"""The main job: bring a study's stages up to date, then publish."""

import shutil
from contextlib import ExitStack
from pathlib import Path

from stagebook.display.words import listing
from stagebook.files import read_json, write_json, write_text
from stagebook.importing import preload
from stagebook.params import document
from stagebook.project import stage_folders
from stagebook.runner import handover
from stagebook.runner.environment import version, versions_behind
from stagebook.runner.job import Job
from stagebook.runner.manifest import describe_run, summarise
from stagebook.runner.progress import Progress
from stagebook.runner.records import RECORD, StageRecord, carry_stage, link_or_copy
from stagebook.runner.stage import StageRunner, earlier_folders
from stagebook.runner.staleness import Staleness
from stagebook.site.notebook_page import warm_up
from stagebook.study.looks import count_looks


def report(job: Job, progress: Progress, *, force: bool = False) -> bool:
    """Run what is stale and publish. False if there was nothing to do."""
    job.check_upgraded()
    job.check_data_exists()
    with handover.lock_study(job.folders):
        staleness = Staleness(job)
        if not force and not any(stale_parts(job, staleness).values()):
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
        found[stage] = listing(staleness.reasons(run, stage, earlier_folders(job, run, stage)), 4)
    return found | {"report": _why_republish(job, staleness)}


def publish(job: Job, records: dict[str, StageRecord]) -> list[str]:
    """Finish the run that the stages have built, render its site, and hand both over. Says what else that changed."""
    from stagebook.site.build import build_site

    folders = job.folders
    run = folders.next_run
    models = [run / stage / "model.skops" for stage in records if (run / stage / "model.skops").exists()]
    if models:
        link_or_copy(models[-1], run / "model.skops")
    summary = summarise(job.params.objective, (record.facts for record in records.values()))
    manifest = describe_run(job, records, run)
    write_text(run / "params.yaml", document.dump(job.params.chosen()))
    write_json(run / "summary.json", summary)
    write_json(run / "manifest.json", manifest)
    shutil.rmtree(folders.next_site, ignore_errors=True)
    pictures = [record.facts["picture"] for record in records.values() if "picture" in record.facts]
    build_site(run, folders.next_site, job.project.root, pictures[-1] if pictures else None, job.params.data)
    return handover.hand_over(folders)


def _run_stages(job: Job, staleness: Staleness, progress: Progress, force: bool) -> dict[str, StageRecord]:
    """Each stage comes from an unfinished run, from the last good one, or else is executed."""
    from stagebook.runner.kernels import open_kernels

    live, run = job.folders.run, job.folders.next_run
    records = {}
    with ExitStack() as stack:
        runner = None
        for stage in job.stages:
            earlier = earlier_folders(job, run, stage)
            why = {
                home: ["--force was given"] if force else staleness.reasons(home, stage, earlier)
                for home in (run, live)
            }
            good = next((home for home in why if not why[home]), None)
            if good and (record := StageRecord.load(good, stage)):
                if good == live:
                    carry_stage(live, run, stage, record)
                progress.kept(stage)
            else:
                if runner is None:
                    runner = StageRunner(job, run, stack.enter_context(open_kernels()))
                    _preload_publishing()
                with progress.running(stage, listing(why[live], 4) if live.exists() else ""):
                    record = runner.execute(stage)
            records[stage] = record
    return records


def _preload_publishing() -> None:
    """While the kernels' libraries load. What is left out would check addresses in JSON, and read from Hadoop."""
    preload("papermill", "nbconvert", "stagebook.site.build", without=["rfc3987_syntax", "pyarrow"])
    versions_behind([])
    warm_up()


def _why_republish(job: Job, staleness: Staleness) -> str:
    folders = job.folders
    manifest = read_json(folders.manifest)
    if not manifest:
        return "it has not been published"
    if list(manifest["stages"]) != list(job.stages):
        return "the list of stages changed"
    if manifest["params"] != staleness.params or manifest["versions"].get("stagebook") != version("stagebook"):
        return "the parameters or Stagebook changed"
    looks = manifest["test_rows"]
    if looks["recipes_scored"] < count_looks(job.project.runs, looks["digest"]):
        return "more recipes have been scored on its test rows"
    for folder in (folders.run, folders.site):
        files = handover.published_files(folder)
        if not files or any(staleness.digest(folder / name) != digest for name, digest in files.items()):
            return f"files in {job.project.relative(folder)} were altered"
    return "" if (job.project.reports / "index.html").exists() else "the list of studies is missing"


def _clear_unfinished_stages(job: Job) -> None:
    """Of an unfinished run, keep only what its finished stages wrote."""
    run = job.folders.next_run
    keep: set[Path] = set()
    for folder in stage_folders(run):
        if folder.name in job.stages and (record := StageRecord.load(run, folder.name)):
            keep |= {folder / RECORD, *(run / name for name in record.outputs)}
    for path in sorted(run.rglob("*"), reverse=True):
        if path.is_symlink() or not path.is_dir():
            if path not in keep:
                path.unlink()
        elif not any(path.iterdir()):
            path.rmdir()
