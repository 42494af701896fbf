"""Runs the synthetic notebook on a finished study, publishes its page, and delivers its table."""

import shutil
from pathlib import Path
from typing import Any

from stagebook.errors import InputError
from stagebook.files import replacing
from stagebook.language import tr
from stagebook.project import stage_folders
from stagebook.runner import handover
from stagebook.runner.derived import SYNTHETIC
from stagebook.runner.history import check_publishable
from stagebook.runner.job import Folders
from stagebook.runner.manifest import read_versioned
from stagebook.runner.progress import Progress
from stagebook.runner.side_page import SideJob, preparing
from stagebook.runner.verify import stored_job
from stagebook.site.gate import Gate
from stagebook.site.privacy import PrivacyFilter


def synthesize(
    study: Folders, out: Path, rows: int, seed: int | None, progress: Progress
) -> tuple[Path, dict[str, Any]]:
    """The published page, and its figures. Neither the page nor the file `out` changes unless both are complete."""
    made_from, project = handover.present_runs([study]), study.project
    check_publishable(study)  # an earlier run may show what the study now hides
    stored = stored_job(study)
    job = SideJob(project, stored.params, stored.params_file, overridden=True, kind=SYNTHETIC)
    place = project.relative(out)
    place = out.name if Path(place).is_absolute() else place
    with preparing(job, study.name) as page:
        run, results = page.folders.next_run, stage_folders(study.run)
        given = {"n_rows": rows, "seed": seed, "out": place}
        facts = page.execute(given, {"study": study.name}, progress, [*results, study.run])
        written = next(filter(Path.is_file, (run / stage / out.name for stage in reversed(job.stages))), None)
        if written is None:
            raise InputError(
                tr("{stage}.ipynb saved no table. End it with synthetic.save(made, out).", stage=list(job.stages)[-1])
            )
        gate = Gate.of([*results[::-1], *stage_folders(run)[::-1]], job.params.stored(), job.params.data)
        summary, show_rows = read_versioned(study.run / "summary.json"), job.params.report.show_rows
        page.build(gate, PrivacyFilter.of_run(study.run, summary, gate, show_rows=show_rows))
        with handover.still_current(made_from):
            with replacing(out) as partial:
                shutil.move(written, partial)
            handover.hand_over(page.folders)
    return page.folders.site / "index.html", facts
