"""Two runs' predictions for the rows that neither model learned from, where only ids can match those rows.

They are test rows of the newer run. Each side is the model that was tested: the delivered ones have learned from all
their rows, and the older of them from more and later rows than the newer run's tested one.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from stagebook.display.words import count, names, quoted
from stagebook.language import N_, tr
from stagebook.scoring.matching import Matching
from stagebook.scoring.outcome import Outcome
from stagebook.splitting.metadata import level_of, row_numbers
from stagebook.table.identity import plain_text
from stagebook.table.names import match_names
from stagebook.table.roles import Roles

MOST_CORRECTED = 0.2
"""If a larger share of the same rows have another label, the target has changed its meaning. A judgement."""
ROUNDED_BY = 0.01
"""Two amounts are one label if they differ by less than this share of their standard deviation. A judgement."""

OTHER_IDS = N_("The runs read different tables, which do not both have {ids}, so their rows cannot be matched.")
OTHER_TARGET = N_("The runs predict different things, so neither can be called better.")
OTHER_STRUCTURE = N_("The runs keep different groups or times apart, so neither can be called better.")
BASES = {
    (True, True): N_(
        "The rows are test rows of {newer}, matched by {ids}. {older} was tested on {both:,} of them too."
    ),
    (True, False): N_("The rows are test rows of both runs, matched by {ids}."),
    (False, True): N_("The rows are test rows of {newer}, matched by {ids}, which {older} has now scored too."),
}
"""By whether any row was tested in both runs, and whether any was not."""
SEEN = N_("Left out: {rows} that {older} may have learned from, also as a copy or in a group.")
LACKING = N_("Left out: {rows} that {older} cannot score, since the newer table lacks {columns}.")
UNUSABLE = N_("Left out: {rows} that {older} cannot score, since its model no longer loads or does not take them.")
CAUSE = N_("The model of {older} failed with {kind}: {error}")
CORRECTED = N_("Both are scored by the newer labels, which differ in {rows}.")


class Run(Protocol):
    """A finished study."""

    name: str
    summary: dict[str, Any]
    manifest: dict[str, Any]

    @property
    def keeps_tested_model(self) -> bool: ...

    def read(self, name: str) -> Any: ...

    def model(self) -> Any: ...

    def numbers_rows_like(self, other: Self) -> bool: ...


class Unpaired(Exception):
    """Its message says why."""


class HeldOut(NamedTuple):
    old: Outcome
    new: Outcome
    basis: list[str]
    """Sentences on what was compared."""
    caveats: list[str]
    """Those that a reader of the verdict needs too."""
    cause: str
    """Why the older model failed, if it did. It may quote a private value, so it is for the terminal alone."""
    stood_in: int
    """How many of the rows the older run's delivered model has scored, since it kept no tested one."""
    favours_old: bool
    """Whether the older run's delivered model had to stand in, and knows more than the newer run's tested one."""


@dataclass(frozen=True, eq=False)
class Rows:
    """A run's rows, as they were read."""

    run: Run

    @cached_property
    def roles(self) -> Roles:
        return self.run.read("roles") or Roles({})

    @cached_property
    def parts(self) -> dict[str, pd.DataFrame]:
        parts = {name: self.run.read(name) for name in ("train", "test", "spare")}
        if self.run.manifest["params"].get("modeling", {}).get("self_training"):
            parts["train"] = pd.concat([parts["train"], self.run.read("unlabelled")])
        return parts

    @cached_property
    def rows(self) -> pd.DataFrame:
        return pd.concat(self.parts.values())

    @property
    def target(self) -> str:
        return str(self.roles.target or self.roles.known_labels)


@dataclass(frozen=True, eq=False)
class Side(Rows):
    """A run, with its `test_outcome`."""

    outcome: Outcome

    @property
    def age(self) -> tuple[float, str]:
        """Greater for the newer of two."""
        times = level_of(self.outcome.truth, "time")
        return 0.0 if times is None else times.max(), self.run.manifest["finished"]

    @property
    def lacks_latest(self) -> bool:
        """Whether its tested model has not learned from the latest of its rows."""
        time = self.roles.time
        return bool(time and self.parts["test"][time].max() > self.parts["train"][time].max())

    @cached_property
    def stored(self) -> pd.DataFrame:
        """What its tested model said of its test rows, by row number."""
        return replace(self.outcome, bounds=None).to_frame().set_axis(row_numbers(self.outcome.truth))

    def answer(self, model: Any, rows: pd.DataFrame) -> pd.DataFrame:
        """What one of its models says of `rows`, in the columns of `stored`."""
        with threadpool_limits(1):
            answers = model.answer(rows)
        if self.outcome.classes and not len(model.classes_):  # its scores only rank
            answers = answers.assign(probability_0=-answers["score"], probability_1=answers["score"])
        if self.outcome.decisions is not None:
            answers = answers.assign(decision=pd.Index(self.outcome.classes).get_indexer(answers["prediction"]))
        return answers.reindex(columns=self.stored.columns, fill_value=0.0).set_axis(rows.index)


def held_out(old: Side, new: Side) -> HeldOut:
    """Raises `Unpaired` if the runs answer different questions, or their rows cannot be matched."""
    matching, corrected = match_rows(old, new)
    tested = row_numbers(new.outcome.truth)
    unseen = matching.unseen(tested, old.parts["train"].index)
    # Where the ids can be trusted, the older run's own split vouches for the rows that it tested.
    vouched = tested if matching.are_ids_confirmed else unseen
    both = matching.same[matching.same.index.isin(vouched) & matching.same.isin(old.stored.index)]
    fresh, said = unseen.difference(both.index), old.stored.loc[both].set_axis(both.index)
    if is_delivered := not old.run.keeps_tested_model:
        fresh = matching.unseen(fresh, old.rows.index)
    seen = len(tested) - len(both) - len(fresh)
    words = {"older": quoted(old.run.name), "newer": quoted(new.run.name), "ids": names(matching.ids)}
    caveats, cause = [], ""
    if len(fresh):
        try:
            answers = _answers(old, new.rows.loc[fresh])
        except Exception as error:  # the analyst's own steps can fail in any way
            answers = tr(UNUSABLE, rows=count(len(fresh), "row"), **words)
            cause = tr(CAUSE, kind=type(error).__name__, error=error, **words)
        if isinstance(answers, str):
            caveats, fresh = [answers], fresh[:0]
        else:
            said = pd.concat([said, answers])
    counted = np.flatnonzero(tested.isin(said.index))
    said = said.loc[tested[counted]]
    said.attrs = old.stored.attrs
    basis = [tr(BASES[len(both) > 0, len(fresh) > 0 or both.empty], both=len(both), **words)]
    if seen:
        basis.append(tr(SEEN, rows=count(seen, "row"), **words))
    if relabelled := both.index.isin(corrected).sum():
        basis.append(tr(CORRECTED, rows=count(relabelled, "row")))
    stood_in = len(fresh) if is_delivered else 0
    outcomes = _on_one_truth(Outcome.from_frame(said), new.outcome.take(counted))
    return HeldOut(*outcomes, basis, caveats, cause, stood_in, bool(stood_in and _knows_more(old, new)))


def match_rows(old: Rows, new: Rows) -> tuple[Matching, pd.Index]:
    """And the new rows that had another label. Raises `Unpaired` as `held_out` does."""
    matching = _matching(old, new)
    return matching, _corrected(old, new, matching.same)


def _matching(old: Rows, new: Rows) -> Matching:
    renamed = {there: name for name, there in match_names(new.roles.kinds, old.roles.kinds).items()}
    kinds = {renamed.get(name, name): kind for name, kind in old.roles.kinds.items()}
    ids = new.roles.ids or [renamed.get(name, name) for name in old.roles.ids]
    if not set(ids) <= set(kinds) & set(new.roles.kinds):
        raise Unpaired(tr(OTHER_IDS, ids=names(ids)))
    if [name and renamed.get(name, name) for name in (old.roles.group, old.roles.time)] != [
        new.roles.group,
        new.roles.time,
    ]:
        raise Unpaired(tr(OTHER_STRUCTURE))
    roles = Roles(kinds, renamed.get(old.target, old.target))
    return Matching(old.rows.rename(columns=renamed), new.rows, roles, new.roles, ids)


def _corrected(old: Rows, new: Rows, same: pd.Series) -> pd.Index:
    """The new rows that had another label. A target with another name or formula must have kept all its labels."""
    was, now = old.rows[old.target].loc[same].set_axis(same.index).dropna(), new.rows[new.target].loc[same.index]
    was, now = was.align(now.dropna(), join="inner")
    if was.dtype.kind == now.dtype.kind == "f":
        differs = (was - now).abs() > ROUNDED_BY * now.std()
    else:
        differs = plain_text(was) != plain_text(now)
    meanings = {(side.target.casefold(), side.run.manifest["params"].get("target_from")) for side in (old, new)}
    if differs.mean() > MOST_CORRECTED or (len(meanings) > 1 and (differs.any() or differs.empty)):
        raise Unpaired(tr(OTHER_TARGET))
    return differs.index[differs]


def _answers(old: Side, rows: pd.DataFrame) -> pd.DataFrame | str:
    """The older model's, or else a sentence on why there are none."""
    model = old.run.model()
    if lacking := [name for name in model.inputs if name not in match_names(model.inputs, list(rows))]:
        return tr(LACKING, columns=names(lacking), rows=count(len(rows), "row"), older=quoted(old.run.name))
    return old.answer(model, rows)


def _knows_more(old: Side, new: Side) -> bool:
    """Whether the older run has more rows than the newer one trained on, or later ones."""
    if (times := level_of(new.outcome.truth, "time")) is not None and old.age[0] >= times.min():
        return True
    return len(old.rows) > len(new.parts["train"])


def _on_one_truth(old: Outcome, new: Outcome) -> tuple[Outcome, Outcome]:
    """Both beside the newer labels, groups and weights. A model gives no probability to a class that it lacks."""
    old = replace(old, truth=new.truth)
    if old.classes == new.classes:
        return old, new
    spelled = dict(zip(plain_text(pd.Series(new.classes)), new.classes, strict=True))
    plain = plain_text(pd.Series(old.classes))
    own = {label: spelled.get(text, label) for label, text in zip(old.classes, plain, strict=True)}
    if len(set(own.values()) & set(new.classes)) < 2:
        raise Unpaired(tr(OTHER_TARGET))
    classes = tuple(dict.fromkeys([*new.classes, *own.values()]))

    def widened(outcome: Outcome, labels: list[str], positive: str | None) -> Outcome:
        predicted = pd.DataFrame(outcome.predicted, columns=labels).reindex(columns=classes, fill_value=0.0)
        decisions = pd.Index(classes).get_indexer(labels)[outcome.decided]
        return replace(outcome, predicted=predicted.to_numpy(), classes=classes, positive=positive, decisions=decisions)

    return widened(old, list(own.values()), own.get(str(old.positive))), widened(new, list(new.classes), new.positive)
