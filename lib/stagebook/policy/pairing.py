"""Two studies' policies, valued by the same scores on sealed rows that neither learned from."""

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from stagebook.display.words import count, quoted
from stagebook.language import N_, tr
from stagebook.policy.actions import Actions
from stagebook.policy.average_effects import with_interval
from stagebook.policy.cross_fitting import CrossFit
from stagebook.policy.new_log import known_scores
from stagebook.scoring.conclusion import LEAST_GAIN
from stagebook.scoring.estimates import mean
from stagebook.scoring.held_out import CAUSE, OTHER_STRUCTURE, Rows, Run, Unpaired, match_rows
from stagebook.scoring.pairing import FEWEST_SHARED, NO_IDS, Lead, Pairing, either_way

TESTED = "test_advice"
"""The result that holds `tested_advice`."""

NOT_KEPT = N_(
    "Only policies of one step can be valued row by row on the same sealed rows, so neither is called better."
)
OTHER_QUESTION = N_("The studies differ in their target, actions, costs or direction, so neither can be called better.")
UNUSABLE = N_("The policy of {older} cannot advise the rows of {newer}, so neither can be called better.")
TOO_FEW = N_("The two policies can be valued on {rows} that neither learned from, too few to say which is better.")
FIGURES = N_("There it is {one} for {first} and {other} for {second}, a change of {change}.")
SAME = N_("Their advice there is the same.")
BASIS = N_("The rows are sealed rows of {newer}, whose scores value both policies.")
UNSUPPORTED = N_("Left out: {rows} that had almost no chance of an advised action.")
FEWER_COLUMNS = N_(
    "The scores of {newer} do not allow for every column that {older} did, which matters if one is a cause."
)


def tested_advice(crossed: CrossFit, sealed: np.ndarray, advised: np.ndarray) -> pd.DataFrame:
    """A line for each sealed row, by its number: the advised label, and a score for each action by its position."""
    log = crossed.log.take(sealed)
    scores = pd.DataFrame(known_scores(crossed)[sealed], log.X.index).add_prefix("score_")
    labels = np.asarray(log.actions.labels)[advised]
    return scores.assign(advised=labels, reward=log.reward, weight=log.weights, unit=log.units)


def pair_policies(first: Run, second: Run) -> Pairing:
    old, new = sorted([first, second], key=lambda run: run.manifest["finished"])
    words = {"older": quoted(old.name), "newer": quoted(new.name)}
    if old.read(TESTED) is None or (tested := new.read(TESTED)) is None:
        return Pairing(obstacle=tr(NOT_KEPT))
    actions = Actions(**new.read("actions"))
    if _question(Actions(**old.read("actions"))) != _question(actions):
        return Pairing(obstacle=tr(OTHER_QUESTION))
    try:
        earlier = _earlier_advice(Rows(old), Rows(new), tested.index)
    except Unpaired as error:
        return Pairing(obstacle=str(error))
    except Exception as error:  # the table may lack a column, and the analyst's own steps can fail in any way
        cause = tr(CAUSE, kind=type(error).__name__, error=error, **words)
        return Pairing(obstacle=tr(UNUSABLE, **words), cause=cause)

    tested = tested.loc[earlier.index]
    net = actions.net(tested.filter(like="score_").to_numpy())
    advice = (earlier, tested["advised"]) if old is first else (tested["advised"], earlier)
    scores = np.array([net[np.arange(len(net)), pd.Index(actions.labels).get_indexer(labels)] for labels in advice])
    known = ~np.isnan(scores).any(axis=0)
    if known.sum() < FEWEST_SHARED:
        return Pairing(obstacle=tr(TOO_FEW, rows=count(known.sum(), "row")))
    one, other = (mean(side[known], tested["weight"].to_numpy()[known]) for side in scores)
    change, kind, name = (
        with_interval(other - one, tested["unit"].to_numpy()[known]),
        actions.measure,
        actions.score_name,
    )

    if (advice[0] == advice[1])[known].all():
        lead = Lead(kind.inline, "not_better", tr(SAME))
    else:
        conclusion = either_way(change.mapped(lambda value: actions.sign * value), LEAST_GAIN * tested["reward"].std())
        figures = {
            "one": kind.write(one.value),
            "other": kind.write(other.value),
            "change": actions.with_interval(change),
        }
        lead = Lead(
            kind.inline, conclusion, tr(FIGURES, first=quoted(first.name), second=quoted(second.name), **figures)
        )
    basis = [tr(BASIS, **words)] + ([] if known.all() else [tr(UNSUPPORTED, rows=count((~known).sum(), "row"))])
    caveats = [tr(FEWER_COLUMNS, **words)] if _used(old) - _used(new) else []
    shared = count(known.sum(), "row")
    return Pairing(shared, [lead], {name: change}, "", basis, caveats, {name: (one.value, other.value)})


def _question(actions: Actions) -> tuple[object, ...]:
    """All but the choice of the baseline action."""
    return actions.target, actions.positive, actions.sign, dict(zip(actions.labels, actions.costs, strict=True))


def _used(run: Run) -> set[str]:
    return {name for name, column in run.summary.get("columns", {}).items() if column.get("used")}


def _earlier_advice(old: Rows, new: Rows, sealed: pd.Index) -> pd.Series:
    """The older run's, for those of the newer run's sealed rows that it did not learn from."""
    if old.run.numbers_rows_like(new.run):
        if (old.roles.group, old.roles.time) != (new.roles.group, new.roles.time):
            raise Unpaired(tr(OTHER_STRUCTURE))
        advised = old.run.read(TESTED)["advised"]
        return advised[advised.index.isin(sealed)]
    if not (old.roles.ids or new.roles.ids):
        raise Unpaired(tr(NO_IDS))
    learned = old.parts["train"] if old.run.keeps_tested_model else old.rows
    unseen = match_rows(old, new)[0].unseen(sealed, learned.index)
    with threadpool_limits(1):
        return pd.Series(old.run.model().predict(new.rows.loc[unseen]) if len(unseen) else None, unseen, "str")
