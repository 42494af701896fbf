"""Whether the model of a run that is being published is better than that of the run before."""

from pathlib import Path
from typing import Any

from stagebook.display.words import quoted
from stagebook.files import read_json
from stagebook.importing import preload
from stagebook.language import N_, language, sentences, tr
from stagebook.runner.compare import Results, pair
from stagebook.runner.compared import about_thresholds
from stagebook.runner.history import predecessor
from stagebook.runner.job import Folders
from stagebook.runner.manifest import read_versioned

VERDICTS = {
    "better": N_("This model is clearly better than the last in {score}, on {shared} that neither learned from."),
    "worse": N_("This model is clearly worse than the last in {score}, on {shared} that neither learned from."),
    "not_better": (
        N_(
            "This model does not differ from the last in {score} by a margin that matters, on {shared} that neither "
            "learned from."
        )
    ),
    "cannot_tell": N_("The {shared} that neither learned from cannot tell this model from the last in {score}."),
}
BESIDES = {
    "better": N_("In {score} it is clearly better, but the verdict goes by {deciding}."),
    "worse": N_("In {score} it is clearly worse, but the verdict goes by {deciding}."),
}
"""For a further score that says otherwise."""
WITHHELD = N_("This model is not set against the last, since the verdict on {name} is withheld.")
UNPAIRED = N_("There is no verdict against the last run, {name}. {why}")
FAILED = N_("This model could not be set against the last, {name}.")
CAUSE = N_("The comparison failed with {kind}: {error}")


def preload_pairing(folders: Folders) -> None:
    """For while the kernels' libraries load. A first run has nothing to be paired with."""
    if (read_json(folders.run / "summary.json") or {}).get("test"):
        preload("stagebook.scoring.pairing", "stagebook.deploy.model")


def against_previous(folders: Folders, run: Path, manifest: dict[str, Any]) -> dict[str, Any] | None:
    """For the manifest of the `run` that lies ready. None for a first run, or a task that has no better and worse.

    A `cause` may quote a private value, and is for the terminal alone.
    """
    earlier = predecessor(folders, manifest)
    if earlier is None:  # a run that is published again keeps what was said of one that has since been dropped
        present = read_json(folders.manifest) or {}
        is_same = present.get("number") == manifest["number"] and folders.language == language()
        return present.get("previous") if is_same else None
    found = {"number": earlier.number, "conclusion": None}
    try:
        new = Results(folders.numbered(manifest["number"]), run, manifest)
        old = Results(earlier, earlier.run, read_versioned(earlier.manifest))
        if not (old.has_true_answers and new.has_true_answers):
            return None
        return found | _judged(old, new)
    except Exception as error:  # whatever became of the earlier run, this one is sound
        cause = tr(CAUSE, kind=type(error).__name__, error=error)
        return found | {"sentence": tr(FAILED, name=quoted(earlier.name)), "cause": cause}


def _judged(old: Results, new: Results) -> dict[str, Any]:
    if withheld := [run.name for run in (new, old) if run.is_withheld]:
        return {"sentence": tr(WITHHELD, name=quoted(withheld[0]))}
    pairing = pair(old, new)
    if pairing.obstacle:
        return {"sentence": tr(UNPAIRED, name=quoted(old.name), why=pairing.obstacle), "cause": pairing.cause}
    lead, *others = pairing.leads
    verdict = tr(VERDICTS[lead.conclusion], score=lead.score, shared=pairing.shared)
    besides = (
        tr(BESIDES[other.conclusion], score=other.score, deciding=lead.score)
        for other in others
        if other.conclusion in BESIDES and other.conclusion != lead.conclusion
    )
    return {
        "conclusion": lead.conclusion,
        "sentence": sentences(verdict, lead.figures, about_thresholds(old, new, lead.name), *besides, *pairing.caveats),
        "cause": pairing.cause,
        "changes": {name: change.to_dict() for name, change in pairing.changes.items()},
    }
