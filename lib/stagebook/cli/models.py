"""Finds the model that `--study` or `--model` means."""

import gc
import sys
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from stagebook.deploy.archive import read_about, read_doubts
from stagebook.errors import InputError
from stagebook.findings import codes, withholding
from stagebook.language import N_, language, sentences, tr, use_language
from stagebook.params.listing import local_files
from stagebook.params.source import Source
from stagebook.project import Project
from stagebook.runner.job import Folders
from stagebook.runner.manifest import read_versioned
from stagebook.storage.objects import skops_io
from stagebook.study.earlier import code_warning
from stagebook.task import NO_MODEL, learns

NO_VERDICT = N_("Warning: This model's study has no verdict yet, so its answers may mislead. {message} {remedy}")
REFUSED = N_(
    "This model's study has no verdict yet, and its answers may be wrong, so it is not used. {message} {remedy}"
)


def find_model(project: Project, study: str, file: str, trust: Sequence[str]) -> tuple[Path, list[str], Folders | None]:
    """The file, the types that it may hold, and its study. A study's model may hold what its own run recorded."""
    if bool(study) == bool(file):
        raise InputError(tr("Give either --study NAME or --model FILE."))
    if file:
        use_language(read_about(Path(file)).get("language", language()))
        heed_doubts(read_doubts(Path(file)))
        return Path(file), list(trust), None
    from stagebook.runner.handover import finish_pending

    folders = Folders.of_finished(project, study)
    finish_pending(folders)
    manifest = read_versioned(folders.manifest)
    if not learns(manifest["params"]["task"]):
        raise InputError(tr(NO_MODEL, study=study))
    if not (types := manifest["model_types"]):
        raise InputError(
            tr('The study "{study}" saved no model. Its evaluation notebook must end by saving one.', study=study)
        )
    if warning := code_warning(project, folders.run):
        print(tr("Warning: {message}", message=warning), file=sys.stderr)
    heed_doubts(read_versioned(folders.run / "summary.json").get("findings", []))
    return folders.run / "model.skops", [*trust, *types], folders


def heed_doubts(findings: Iterable[Mapping[str, Any]]) -> None:
    """Say why the model's study has no verdict, or refuse the model if that makes its answers wrong."""
    doubts = withholding(findings)
    if refusing := [found for found in doubts if codes()[found["code"]].refuses]:
        messages = sentences(*(found["message"] for found in refusing))
        raise InputError(tr(REFUSED, message=messages, remedy=refusing[0]["remedy"]))
    if doubts:
        print(tr(NO_VERDICT, message=doubts[0]["message"], remedy=doubts[0]["remedy"]), file=sys.stderr)


def study_sources(folders: Folders) -> Iterator[Source]:
    """Those of its sources that still lead to files, which a command's output must not join or replace."""
    params = read_versioned(folders.manifest)["params"]
    data, test_file = Source.of(params["data"]), params.get("split", {}).get("test_file")
    for source in [*(data.parts or [data]), *([Source.of(test_file)] if test_file else [])]:
        with suppress(InputError):
            if local_files(source, folders.project.root):
                yield source


def open_model(project: Project, file: Path, trust: Sequence[str]) -> Any:
    read_about(file)  # a file that is no model is refused before the slow imports
    project.make_lib_importable()
    gc.disable()  # what is made here stays to the end, so looking for garbage in it is wasted time
    try:
        skops_io()
        from stagebook.deploy.model import load_model

        with warnings.catch_warnings(record=True) as caught:
            model = load_model(file, trust=trust)
        for warning in caught:  # as a sentence, without Python's file name and line
            print(tr("Warning: {message}", message=warning.message), file=sys.stderr)
        return model
    finally:
        gc.freeze()
        gc.enable()


def partition_map(project: Project, scheduler: str, study: Folders | None) -> Any:
    """How a folder's files are shared out: over a cluster if one is named, else over this machine's cores."""
    address = scheduler
    if study and not address:
        address = read_versioned(study.manifest)["params"]["compute"]["scheduler"]

    def spread(function: Any, items: list[Any]) -> list[Any]:
        from stagebook.compute.parallel import parallel_map, resources

        resources.scheduler, resources.lib = address, project.root / "lib"
        return parallel_map(function, [(item,) for item in items], cells=len(items))

    return spread
