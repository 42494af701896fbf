"""The model's scores on new rows that came with their true answers, beside the study's test scores."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Any

from stagebook.clean.target import source_names
from stagebook.deploy.batch import Batch, kept_features
from stagebook.deploy.calibration import Calibration, allowing_for_training
from stagebook.display.aliases import aliases_in_use, is_private
from stagebook.display.blocks import Html, Result
from stagebook.display.intervals import Written, score_table
from stagebook.display.measures import measure
from stagebook.display.words import count, digits_apart, listing, names, quoted
from stagebook.drift.distance import FEWEST_ROWS
from stagebook.estimators.predictor import Judgement, Labelled
from stagebook.language import N_, NC_, noun, sentences, tr, trc
from stagebook.scoring.intervals import Score, read_scores

WORSE = "worse"
HIGHER = "higher"
BETTER = "better"
SIMILAR = "no clear change"
FORESEEN = "within its intervals"
CHANGE_WORDS = {
    WORSE: NC_("change", "worse"),
    HIGHER: NC_("change", "higher"),
    BETTER: NC_("change", "better"),
    SIMILAR: NC_("change", "no clear change"),
    FORESEEN: NC_("change", "within its intervals"),
}
LABELLED_ROW, ACTUAL_VALUE = noun("labelled row"), noun("actual value")
SENTENCES = {
    FORESEEN: N_(
        "On {rows} the {score} is {new}, against {old} in the study, a rise that the forecast's intervals allow."
    ),
    WORSE: N_("On {rows} the {score} is {new}, against {old} in the study, which is clearly worse."),
    BETTER: N_("On {rows} the {score} is {new}, against {old} in the study, which is clearly better."),
    HIGHER: N_("On {rows} the {score} is {new}, against {old} in the study, which is clearly higher."),
    SIMILAR: N_("On {rows} the {score} is {new}, against {old} in the study, which chance could explain."),
}
ALSO_WORSE = N_("It does clearly worse on {scores}.")
BESIDE_STUDY = N_("{score} ({new}, against {old} in the study)")
AS_IMPLIED = N_("The model's own probabilities imply as much, so these rows may simply be harder to predict.")
OTHERS_HOLD = N_("There is no clear fall in {scores}, so these rows may simply be harder to predict.")
NO_SOURCES = N_("No new row has {target}, or {sources} to make it of, so the model's scores are not checked.")
SCALE_FREE = ("coverage", "r2")
"""Scores that hold when amounts, and their errors with them, merely grow or shrink."""
LARGE_FALL = 0.1
LARGE_RISE = 1.5
"""Rows that leave room for such a fall of a score, or for a loss that is so many times the study's, say too little to
clear a model. Judgements."""


@dataclass(frozen=True, eq=False, repr=False)
class Rescoring(Result):
    """The first of the `scores` decides. With none, `remark` says why."""

    scores: Mapping[str, Written] = field(default_factory=dict)
    study: Mapping[str, Written] = field(default_factory=dict)
    rows: int = 0
    remark: str = ""
    calibration: Calibration = field(default_factory=Calibration)
    expected: Mapping[str, float] = field(default_factory=dict)
    """What the model itself expects to score on these rows."""
    surprise: Score | None = None
    """A forecast's errors, as a multiple of those that its own intervals make typical."""
    noun: str = LABELLED_ROW
    has_run_out: bool = False
    judgement: Judgement | None = None
    """It decides in place of the scores."""

    def change(self, name: str) -> str:
        """One stretch of a forecast may be harder than another, so its own intervals say what chance allows."""
        change = self._by_intervals(name)
        if self.surprise is None:
            return change
        new, old = (side[name]["value"] or 0.0 for side in (self.scores, self.study))
        if self.breaks_intervals and (new < old if measure(name).higher_is_better else new > old):
            return WORSE
        is_allowed = name != "coverage" and not self.calibration.is_off and self.is_foreseen(self.deciding or name)
        return FORESEEN if change == WORSE and is_allowed else change

    @property
    def breaks_intervals(self) -> bool:
        """Whether a forecast's errors are too large for its intervals, given how far they move together."""
        return self.surprise is not None and self.surprise.low > 1

    def _by_intervals(self, name: str) -> str:
        """Worse or better only where the two intervals do not overlap."""
        new, old = _ends(self.scores[name]), _ends(self.study[name])
        if new[0] <= old[1] and old[0] <= new[1]:
            return SIMILAR
        if name == "coverage" and new[0] > old[1]:  # intervals that hold nearly everything are too wide
            return HIGHER
        return BETTER if (new[0] > old[1]) == measure(name).higher_is_better else WORSE

    def is_foreseen(self, name: str) -> bool:
        """Whether the rows are merely harder than the study's, and the model knows it."""
        if name not in self.expected:
            return name != "coverage" and bool(self._held)
        low, high = _ends(self.scores[name])
        return high >= self.expected[name] if measure(name).higher_is_better else low <= self.expected[name]

    @property
    def _held(self) -> list[str]:
        return [name for name in SCALE_FREE if name in self.scores and self.change(name) != WORSE]

    def why_foreseen(self) -> str:
        """For when all the worse scores are."""
        if all(name in self.expected for name in self.worse):
            return tr(AS_IMPLIED)
        return tr(OTHERS_HOLD, scores=listing(measure(name).inline for name in self._held))

    @property
    def deciding(self) -> str | None:
        return next(iter(self.scores), None)

    @property
    def rules_out_harm(self) -> bool:
        """Whether the deciding score's interval leaves no room for a large change for the worse."""
        if self.deciding is None:
            return False
        (low, high), old = _ends(self.scores[self.deciding]), self.study[self.deciding]["value"] or 0.0
        if not measure(self.deciding).higher_is_better:
            return high <= LARGE_RISE * old
        return low >= (LARGE_RISE * old if self.deciding.startswith("neg_") else old - LARGE_FALL)

    @property
    def worse(self) -> list[str]:
        return [name for name in self.scores if self.change(name) == WORSE]

    def to_dict(self) -> dict[str, Any]:
        return {
            name: {"new": self.scores[name], "study": self.study[name], "change": self.change(name)}
            for name in self.scores
        }

    def sentence(self, reason: str = "") -> str:
        """The deciding score, then every other that is worse, and any `reason` for that."""
        if self.judgement:
            return self.judgement.answer
        if not self.scores:
            return self.remark
        first = next(iter(self.scores))
        said = tr(SENTENCES[self.change(first)], rows=count(self.rows, self.noun), **self._written(first))
        others = [tr(BESIDE_STUDY, **self._written(name)) for name in self.worse if name != first]
        worse = tr(ALSO_WORSE, scores=listing(others, len(others))) if others else ""
        return sentences(said, worse, reason, self.remark)

    def _written(self, name: str) -> dict[str, str]:
        values = [side[name]["value"] for side in (self.scores, self.study)]
        new, old = (measure(name).write(value, digits_apart(values)) for value in values)
        return {"score": measure(name).inline, "new": new, "old": old}

    def evidence(self) -> list[str]:
        changes = {name: trc("change", CHANGE_WORDS[self.change(name)]) for name in self.scores}
        changes |= {name: Html(f"<strong>{changes[name]}</strong>") for name in self.worse}
        columns: dict[str, Any] = {tr("Study's test"): self.study, tr("New rows"): self.scores, tr("Change"): changes}
        own = self.judgement.evidence if self.judgement else []
        return [score_table(columns, self.scores), *own] if self.scores else own


def rescore(batch: Batch) -> Rescoring:
    training, truth = batch.model.summary, batch.model.summary.truth
    if truth is None:
        return Rescoring(remark=tr("The study had no known labels, so there is nothing to score against."))
    if batch.unlabelled:
        return Rescoring(remark=batch.unlabelled)
    if batch.truths.empty and (sources := source_names(truth.spelling)):
        return Rescoring(remark=tr(NO_SOURCES, target=quoted(truth.target), sources=names(sources)))
    if batch.truths.empty:
        return Rescoring(
            remark=tr(
                "The new rows have no {target}, so the model's scores are not checked.", target=quoted(truth.target)
            )
        )
    tested, features = read_scores(training.test), kept_features(batch.model)
    new = Labelled(truth, batch.truths, batch.answers, tested, training.headline, features)
    scores, rows, remark, biases, expected, has_run_out, judgement = batch.model.predictor.rescore(new)
    unit = LABELLED_ROW if batch.model.by_row else ACTUAL_VALUE
    if batch.model.by_row:
        biases = {name: allowing_for_training(bias, rows, training.rows) for name, bias in biases.items()}
    calibration = Calibration(_by_alias(biases, truth.target), _by_alias(training.biases, truth.target), truth.weight)
    order = dict.fromkeys([*training.headline, *scores])
    written = {name: scores[name].to_dict() for name in order if name in scores}
    shared = {name: one for name, one in written.items() if _is_known(one) and _is_known(training.test.get(name))}
    if judgement:
        return Rescoring(shared, training.test, rows, judgement=judgement)
    if not shared or (rows < FEWEST_ROWS and batch.model.by_row):
        said = sentences(tr("{rows} cannot give a score to compare.", rows=count(rows, unit)), remark)
        return Rescoring(rows=rows, remark=said, calibration=calibration, has_run_out=has_run_out)
    if batch.model.by_row and (first := next(iter(order))) not in shared:
        remark = sentences(
            remark, tr("The study's deciding score, {score}, cannot be compared here.", score=measure(first).inline)
        )
    return Rescoring(
        shared, training.test, rows, remark, calibration, expected, scores.get("surprise"), unit, has_run_out
    )


def _by_alias(biases: Mapping[str, Any], target: str) -> Mapping[str, Any]:
    """A bias is named after its class."""
    if not is_private(target):
        return biases
    return dict(
        sorted(((aliases_in_use().requoted(target, name), one) for name, one in biases.items()), key=itemgetter(0))
    )


def _is_known(score: Written | None) -> bool:
    return score is not None and score["low"] is not None


def _ends(score: Any) -> tuple[float, float]:
    return score["low"], score["high"]
