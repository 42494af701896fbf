"""The evaluation stage of a policy: values on the sealed rows, effects from all the rows, and the delivery."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from stagebook.deploy.model import Model
from stagebook.display.aliases import is_private
from stagebook.display.blocks import Note, Result, Together
from stagebook.display.labels import in_natural_order
from stagebook.display.words import FEWEST_NAMED, names
from stagebook.errors import InputError, suggest
from stagebook.language import N_, sentences, tr, trc
from stagebook.params.modeling import EFFORTS
from stagebook.policy.advice import Advice, sealed_rows
from stagebook.policy.average_effects import EffectTable, with_interval
from stagebook.policy.balance import Balance
from stagebook.policy.coverage import Coverage, Untried
from stagebook.policy.cross_fitting import CrossFit
from stagebook.policy.episodes.leaves import MOST_ROWS
from stagebook.policy.episodes.q_iteration import Pinned
from stagebook.policy.episodes.room import room_in
from stagebook.policy.episodes.sums import SummedLog, summed
from stagebook.policy.episodes.transitions import link
from stagebook.policy.episodes.valuing import EpisodeValuer
from stagebook.policy.episodes.words import MARKOV, endings_in_words, sealed_episodes
from stagebook.policy.front import front_page
from stagebook.policy.log import Log
from stagebook.policy.overlap import Support, where_supported
from stagebook.policy.predictor import Advisor
from stagebook.policy.row_effects import AverageEffects, average_effect
from stagebook.policy.segments import GroupEffects, calibration_slope, variation_in_words
from stagebook.policy.sensitivity import Sensitivity
from stagebook.policy.terms import Terms
from stagebook.policy.values import FINER, RULE, SINGLE, Decide, RowValuer, Valuer, Values, overall_values, rank_singles
from stagebook.scoring.conclusion import LEAST_GAIN
from stagebook.scoring.intervals import Score
from stagebook.splitting.metadata import to_X_y
from stagebook.stages import delivery
from stagebook.stages.edits import check_nothing_set_since, checked_rows
from stagebook.stages.policy.episodes import replan
from stagebook.stages.policy.log import clean_columns, fit_support, log_of
from stagebook.stages.policy.nuisance import crossed_by, scores_frame
from stagebook.stages.policy.tested import keep_tested
from stagebook.study.study import Study
from stagebook.supervised.evaluation.segments import parts_of
from stagebook.table.names import find_column
from stagebook.table.writing import with_ids
from stagebook.trees.rules import leaf_conditions

MOST_GROUPS = 30
OWN_POLICY = N_(
    "On the {rows}, this policy would change {target}, after any costs, by {today} against today's practice, and by "
    "{advice} against the advice."
)
OVER_STEPS = N_(
    "Here a value is what a policy would earn over an episode, with later steps discounted. No episode in the log "
    "need have followed the policy, so a model of the training episodes first predicts its value (fitted Q "
    "evaluation). The model's errors on the sealed steps then correct that prediction. An error counts for more where "
    "the policy would take such a step more often."
)
BY = N_("The effects by {columns}, from all the rows. Among many groups, some stand out by chance.")


@dataclass(frozen=True, eq=False, repr=False)
class PolicyEvaluation(Result):
    """The policies' values on the sealed rows, and what all the rows say of the actions' effects."""

    _study: Study
    _crossed: CrossFit
    _sealed: np.ndarray
    _recipes: dict[str, Any]
    _policies: dict[str, Any]
    _tested: dict[str, Advisor]
    _chances: pd.DataFrame | None
    """Every row's, where they keep the tested policies from some actions. For one step they are the cross-fitted ones,
    by which the effects' rows are chosen too."""
    _valuer: Valuer
    _advice: Advice

    @property
    def chosen(self) -> str:
        """What is advised: "single", "rule" or "finer"."""
        return self._advice.chosen

    def choose(self, policy: str) -> Self:
        """The same evaluation, with this policy advised whatever the sealed rows say."""
        if policy not in self._tested:
            said = tr('"{policy}" is not among the policies that were tested.', policy=policy)
            raise InputError(sentences(said, suggest(policy, self._tested).strip()))
        return replace(self, _advice=replace(self._advice, chosen=policy))

    def to_frame(self) -> pd.DataFrame:
        """Each policy's value with its 95% interval, unrounded."""
        return self._advice.to_frame()

    def value_of(self, policy: Callable[[pd.DataFrame], Any]) -> Result:
        """Value a policy of your own on the sealed rows. It takes rows like `X`, and gives the action of each."""
        actions, values, support = self._log.actions, self._advice.values, self._tested[SINGLE].support

        def wanted_in(X: pd.DataFrame) -> np.ndarray:
            labels = (
                pd.Series(np.broadcast_to(np.asarray(policy(X.copy())), len(X))).astype("str").str.removesuffix(".0")
            )
            if (wanted := pd.Index(actions.labels).get_indexer(labels)).min() < 0:
                unknown = labels[wanted < 0].iloc[0]
                said = tr('The policy gives "{unknown}", which is no action.', unknown=unknown)
                raise InputError(sentences(said, suggest(unknown, actions.labels).strip()))
            return wanted

        def decide(X: pd.DataFrame) -> np.ndarray:
            if support is None or self._chances is None:
                return wanted_in(X)
            return where_supported(wanted_in(X), self._chances.loc[X.index].to_numpy(), support.cuts)

        untried = Untried(self._crossed, self._sealed, wanted_in(self._log.X.iloc[self._sealed]))
        if untried.are_many:
            return Note(untried.sentence())
        own = self._valuer.value(decide)
        others = {"today": values.today, "advice": values.estimates[self.chosen]}
        said = {name: actions.with_interval(with_interval(own - other, values.units)) for name, other in others.items()}
        valued = tr(OWN_POLICY, rows=self._advice.sealed, target=actions.reward_name, **said)
        return Note(sentences(valued, untried.sentence()))

    def segments(self) -> Result:
        """Whether the effects differ between the sealed rows as was learned, and each segment's effects there."""
        return self._segments

    def effects(self) -> EffectTable:
        """Each action's average effect against the baseline action, from all the rows."""
        return self._effects

    def effects_by(self, columns: list[str] | None = None) -> Result:
        """The effects in each label or band of these columns: unless given, those of `evaluation.by`."""
        study = self._study
        rows = delivery.every_row(study).loc[self._log.X.index]
        wanted = study.params.evaluation.by if columns is None else columns
        if not (named := [find_column(name, rows, "evaluation.by", tr("the table")) for name in wanted]):
            return Together()
        roles = study.read("roles")
        if after := [name for name in named if name in (roles.target, self._log.actions.column, *roles.made_from)]:
            raise InputError(
                tr(
                    "evaluation.by names {columns}, but only what precedes the action can group rows.",
                    columns=names(after),
                )
            )
        groups: dict[str, np.ndarray] = {}
        for name in named:
            parts = parts_of(rows[name], rows[name])
            common = parts.value_counts().loc[lambda sizes: sizes >= FEWEST_NAMED].index[:MOST_GROUPS]
            for part in _in_order(parts[parts.isin(common)], rows[name]):
                groups[tr("{column}: {part}", column=name, part=part)] = (parts == part).to_numpy()
        found = GroupEffects(self._crossed, groups, (tr("Group"), tr("Rows")), tr(BY, columns=names(named)))
        study.record(effects_by=found.to_list())
        return found

    def overlap(self) -> Coverage:
        """For which rows the log has an answer."""
        return self._coverage

    def balance(self) -> Balance:
        """How alike the actions' rows are, before and after weighting."""
        return self._balance

    def sensitivity(self) -> Sensitivity:
        """How strong a hidden cause would have to be."""
        return self._sensitivity

    def scores(self) -> pd.DataFrame:
        """A line for every row: its action, and for each action the `expected_`, `propensity_` and `score_` columns."""
        return scores_frame(self._crossed)

    def deliver(self) -> Model:
        """Save the advised policy as `model.skops`, and beside it each row's advice and effects as `effects.csv`."""
        check_nothing_set_since("evaluate_policy")
        study, log, varies = self._study, self._log, self._slope.low > 0
        X, assumed, tested = log.X, [], self._tested[self.chosen]
        if isinstance(log, SummedLog):
            effects, support = replan(study, plan := self._recipes["plan"], log.episodes)
            X, assumed = X.drop(columns=plan["pinned"] or []), [endings_in_words(log.episodes), tr(MARKOV)]
        else:
            effects, support = self._final_effects(), support_for(study, self._crossed, log)
            keep_tested(study, tested, self._crossed, self._sealed, _deciding(tested, self._chances))
        advisor = replace(tested, effects=effects, support=support)
        answers, as_read = advisor.answer(log.X), delivery.every_row(study)
        if self._chances is not None and not isinstance(log, SummedLog):  # as it was valued
            answers["prediction"] = np.asarray(log.actions.labels)[advisor.decide(log.X, self._chances.to_numpy())]
        for action in log.actions.others if support else ():  # the rows that the page's effect is for
            answers[f"overlap_{log.actions.labels[action]}"] = 1 * self._crossed.overlap.answerable(action)
        study.save_rows("effects.csv", with_ids(answers.sort_index(), as_read, study.read("roles").kinds))
        study.note(self._coverage.check, self._balance.check, self._advice.check)
        segments = self._segments if varies and self._segments.to_list() else None
        facts = front_page(self._advice, self._effects, segments, self._sensitivity, list(log.X), assumed)
        study.record(**facts, rows={"test": len(self._sealed)}, overlap=self._coverage)
        study.record(policy={"segments": self._segments.to_list(), "slope": self._slope})
        if picture := self._advice.picture():
            study.record(picture=picture)
        return delivery.save_model(study, advisor, X, facts)

    def sentence(self) -> str:
        return self._advice.sentence()

    def evidence(self) -> list[str]:
        method = [tr(OVER_STEPS)] if isinstance(self._log, SummedLog) else []
        return [*self._advice.evidence(), *(one.message for one in self._advice.check.findings), *method]

    def _final_effects(self) -> Any:
        """Differences between rows that the sealed rows did not confirm are not delivered."""
        study, crossed = self._study, self._crossed
        if self.chosen == SINGLE and not self._slope.low > 0:
            return AverageEffects([0.0, *(average_effect(crossed, action) for action in self._log.actions.others)])
        most = EFFORTS[study.params.modeling.effort].fitted_rows
        return self._recipes["effects"].fit(crossed, most_rows=most, seed=study.params.seed)

    @property
    def _log(self) -> Log:
        return self._crossed.log

    @cached_property
    def _slope(self) -> Score:
        X = self._log.X.iloc[self._sealed]
        if room_in(self._log).any() and (step := self._study.read("roles").step) in X:
            X = Pinned.at_middle(X[step]).fit_transform(X)
        predicted = self._policies["effects"].predict(X)
        return calibration_slope(self._crossed, self._sealed, predicted)

    @cached_property
    def _segments(self) -> GroupEffects:
        groups = {}
        if (found := self._policies["segments"]) is not None:
            leaves = np.full(len(self._log), -1)
            leaves[self._sealed] = found[-1].apply(found[:-1].transform(self._log.X.iloc[self._sealed]))
            groups = {where: leaves == leaf for leaf, where in leaf_conditions(found[-1]).items()}
        headings = trc("policy", "Where"), tr("Sealed rows")
        return GroupEffects(self._crossed, groups, headings, variation_in_words(self._slope))

    @cached_property
    def _effects(self) -> EffectTable:
        return EffectTable(self._crossed)

    @cached_property
    def _cleaned(self) -> pd.DataFrame:
        return clean_columns(self._study.read("preparation"), self._log)[1]

    @cached_property
    def _terms(self) -> Terms:
        return Terms.of(self._cleaned)

    @cached_property
    def _coverage(self) -> Coverage:
        return Coverage(self._crossed, self._cleaned)

    @cached_property
    def _balance(self) -> Balance:
        return Balance(self._crossed, self._terms)

    @cached_property
    def _sensitivity(self) -> Sensitivity:
        return Sensitivity(self._crossed, self._terms, self._effects, self._recipes["is_predictable"])


def evaluate_policy(study: Study, X: pd.DataFrame, y: Any, X_test: pd.DataFrame, y_test: Any) -> PolicyEvaluation:
    """Cross-fit the two models on all the rows, and value the training rows' policies by the sealed rows' scores.

    >>> study = sb.open_study("pensions")
    >>> evaluation = sb.evaluate_policy(study, *study.training_data(), *study.test_data())
    >>> evaluation.effects().to_frame()["value"].between(6, 10).tolist()
    [True]
    """
    target, recipes, policies = study.read("roles").target, study.read("recipes"), study.read("policies")
    X, y = checked_rows(study, X, y)
    X_test, y_test = checked_rows(study, X_test, y_test, study.test_rows().rows[[*X, target]])
    everything = delivery.rows_to_deliver(study, delivery.every_row(study))
    log = log_of(study, *to_X_y(everything, target, study.read("places")))
    if plan := recipes.get("plan"):
        log = summed(link(log, study.read("moments"), plan["discount"], plan["ends"]), {})
    crossed = crossed_by(study, log, recipes["outcome"], recipes["propensity"], recipes["folds"])
    sealed = np.flatnonzero(log.X.index.isin(X_test.index))

    valuer: Valuer
    if isinstance(log, SummedLog):
        base = Advisor(log.actions, policies["q"], support=policies["support"])
        seed, sides = study.params.seed, (np.flatnonzero(log.X.index.isin(X.index)), sealed)
        train, test = (log.episodes.take(rows).sample(MOST_ROWS, seed) for rows in sides)
        valuer = EpisodeValuer(train, test, recipes["effects"].preparation, seed)
        tested_on, propensity = sealed_episodes(valuer), base.support and base.support.propensity(log.X)
    else:
        base = Advisor(log.actions, policies["effects"], support=support_for(study, crossed, log_of(study, X, y)))
        valuer, tested_on, propensity = RowValuer(crossed, sealed), sealed_rows(len(sealed)), crossed.overlap.propensity
    tested = {RULE: replace(base, rule=policies["rule"])} if policies["rule"] is not None else {}
    tested |= {FINER: base} if policies["has_finer"] else {}
    chances = pd.DataFrame(propensity, log.X.index) if base.support else None
    singles = [valuer.value(_deciding(replace(base, single=action), chances)) for action in range(len(log.actions))]
    targeted = {name: valuer.value(_deciding(advisor, chances)) for name, advisor in tested.items()}
    overall = None if plan else overall_values(crossed)
    single = overall.single if overall else rank_singles(singles, log.actions.sign)[0]
    values = Values(log.actions, valuer.units, valuer.today(), singles, single, targeted)
    study.count_look(y_test.droplevel(y_test.index.names[1:]), base.effects.predict(X_test))

    rule, matters = policies["rule"] and policies["rule"][-1], LEAST_GAIN * float(log.reward.std())
    guarded = base.support.lacking(np.asarray(chances)) if base.support else []
    advice = Advice(values, values.chosen, rule, tested_on, overall, guarded, matters)
    tested[SINGLE] = replace(base, single=single)
    return PolicyEvaluation(study, crossed, sealed, recipes, policies, tested, chances, valuer, advice)


def _in_order(parts: pd.Series, values: pd.Series) -> list[str]:
    """Bands and numbers rise, and labels go by name. The parts that gather rare values or gaps come last."""
    if isinstance(parts.dtype, pd.CategoricalDtype):
        return parts.sort_values().unique().tolist()
    by_part = values[parts.index].groupby(parts)
    gathers, are_ranked = by_part.nunique() != 1, values.dtype.kind != "O" and not is_private(values.name)
    lone = gathers.index[~gathers]
    ordered = by_part.first()[lone].sort_values().index if are_ranked else sorted(lone, key=in_natural_order)
    return [*ordered, *gathers.index[gathers]]


def _deciding(advisor: Advisor, chances: pd.DataFrame | None) -> Decide:
    """For rows of the log, whose `chances` are predicted once for all the policies."""
    return advisor.decide if chances is None else lambda X: advisor.decide(X, chances.loc[X.index].to_numpy())


def support_for(study: Study, crossed: CrossFit, log: Log) -> Support | None:
    """Where overlap is poor: the model that judged the groups, or else the propensity model, fitted on `log`."""
    overlap, cuts = crossed.overlap, crossed.overlap.cuts.tolist()
    if not overlap.is_poor:
        return None
    if overlap.model is not None:
        return Support(overlap.model, log.actions.labels, cuts, crossed.eligibility)
    return fit_support(study, study.read("recipes")["propensity"], log, cuts, crossed.eligibility)
