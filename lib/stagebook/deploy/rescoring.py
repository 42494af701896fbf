"""The model's scores on new rows that came with their true answers, beside the study's test scores."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from stagebook.deploy.batch import Batch
from stagebook.display.blocks import Html, Result
from stagebook.display.intervals import Written, score_table
from stagebook.display.measures import measure
from stagebook.display.words import count, quoted
from stagebook.drift.distance import FEWEST_ROWS
from stagebook.estimators.predictor import Labelled

WORSE = "worse"
BETTER = "better"
SIMILAR = "no clear change"
SENTENCES = {
    WORSE: "On {rows} the {score} is {new}, against {old} in the study, which is clearly worse.",
    BETTER: "On {rows} the {score} is {new}, against {old} in the study, which is clearly better.",
    SIMILAR: "On {rows} the {score} is {new}, against {old} in the study, which chance could explain.",
}


@dataclass(frozen=True, eq=False, repr=False)
class Rescoring(Result):
    """The first of the `scores` decides. With none, `remark` says why."""

    scores: Mapping[str, Written] = field(default_factory=dict)
    study: Mapping[str, Written] = field(default_factory=dict)
    rows: int = 0
    remark: str = ""

    def change(self, name: str) -> str:
        """Worse or better only where the two intervals do not overlap."""
        new, old = _ends(self.scores[name]), _ends(self.study[name])
        if new[0] <= old[1] and old[0] <= new[1]:
            return SIMILAR
        return BETTER if (new[0] > old[1]) == measure(name).higher_is_better else WORSE

    @property
    def is_worse(self) -> bool:
        return bool(self.scores) and self.change(next(iter(self.scores))) == WORSE

    @property
    def worse(self) -> list[str]:
        return [name for name in self.scores if self.change(name) == WORSE]

    def to_dict(self) -> dict[str, Any]:
        return {
            name: {"new": self.scores[name], "study": self.study[name], "change": self.change(name)}
            for name in self.scores
        }

    def sentence(self) -> str:
        if not self.scores:
            return self.remark
        name = next(iter(self.scores))
        kind, change = measure(name), self.change(name)
        new, old = (kind.write(side[name]["value"]) for side in (self.scores, self.study))
        said = SENTENCES[change].format(rows=count(self.rows, "labelled row"), score=kind.inline, new=new, old=old)
        return f"{said} {self.remark}".strip()

    def evidence(self) -> list[str]:
        changes = {name: self.change(name) for name in self.scores}
        changes |= {name: Html(f"<strong>{WORSE}</strong>") for name in self.worse}
        columns: dict[str, Any] = {"Study's test": self.study, "New rows": self.scores, "Change": changes}
        return [score_table(columns, self.scores)] if self.scores else []


def rescore(batch: Batch) -> Rescoring:
    training, truth = batch.model.summary, batch.model.summary.truth
    if truth is None:
        return Rescoring(remark="The study had no known labels, so there is nothing to score against.")
    if batch.truths.empty:
        return Rescoring(remark=f"The new rows have no {quoted(truth.target)}, so the model's scores are not checked.")
    scores, rows, remark = batch.model.predictor.rescore(Labelled(truth, batch.truths, batch.answers))
    order = dict.fromkeys([*training.headline, *scores])
    written = {name: scores[name].to_dict() for name in order if name in scores}
    shared = {
        name: one for name, one in written.items() if one["low"] is not None and _is_known(training.test.get(name))
    }
    if not shared or (rows < FEWEST_ROWS and batch.model.by_row):
        return Rescoring(remark=f"{count(rows, 'labelled row')} cannot give a score to compare. {remark}".strip())
    return Rescoring(shared, training.test, rows, remark)


def _is_known(score: Written | None) -> bool:
    return score is not None and score["low"] is not None


def _ends(score: Any) -> tuple[float, float]:
    return score["low"], score["high"]
