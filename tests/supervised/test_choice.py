import numpy as np
import pytest
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge, RidgeCV
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from simulated import contest, drawn, features, labels, noise, preparation
from stagebook.compute import parallel
from stagebook.errors import InputError
from stagebook.estimators.splines import Splines
from stagebook.estimators.wrappers import fit_with_metadata
from stagebook.params.modeling import EFFORTS, Modeling
from stagebook.params.schema import Params
from stagebook.params.validation import Validation
from stagebook.scoring.criterion import Criterion, find_criterion, positive_class
from stagebook.scoring.outcome import Outcome
from stagebook.splitting.folds import Folds, inner_folds, make_folds
from stagebook.splitting.splitters import make_splitter
from stagebook.supervised.selection.candidates import prepare_candidates
from stagebook.supervised.selection.cross_validation import Trials, cross_validate, make_recipe
from stagebook.supervised.selection.curves import study_fit
from stagebook.supervised.selection.leaderboard import rank_candidates
from stagebook.supervised.selection.self_training import try_self_training
from stagebook.supervised.selection.signal import Signal
from stagebook.supervised.selection.sweeps import study_sweeps

X = features(400)
RIVALS = {"forest": RandomForestRegressor(20, min_samples_leaf=3), "line": LinearRegression()}


def codes(checks):
    return [finding.code for check in checks for finding in check.findings]


def test_the_simplest_candidate_within_the_tolerance_wins():
    bent = labels(X.x0 + X.x1**2 + noise(400) / 3)
    strict = contest(RIVALS, X, bent)
    assert (strict.chosen, codes(strict.checks)) == ("forest", [])
    close = contest(RIVALS, X, labels(X.x0 + 0.6 * X.x1**2 + noise(400)), tolerance=0.3)
    assert (close.losses.index[0], close.chosen) == ("forest", "line")
    assert "“forest” would cut its error by" in repr(close)


def board_of(y, **predicted):
    """Of a line and a forest with these out-of-fold predictions, and a baseline of 0."""
    outcomes = {label: Outcome(y, values) for label, values in (predicted | {"baseline": np.zeros(len(y))}).items()}
    return rank_candidates(Trials(RIVALS, outcomes, {}), Criterion("rmse"))


@pytest.mark.parametrize(
    ("rows", "lead", "paired", "chosen"),
    [
        (400, 0.008, True, "line"),
        (400, 0.02, True, "forest"),
        (400, 0.04, False, "line"),
        (10_000, 0.02, False, "forest"),
        (40, 0.06, False, "forest"),
    ],
)
def test_the_margin_is_a_standard_error_from_one_to_five_percent(rows, lead, paired, chosen):
    """Unpaired normal errors give the lead a standard error of 1 / √rows. Errors in proportion give it almost none."""
    y, errors = labels(5 * noise(rows, 7)), noise(rows)
    theirs = (1 - lead) * (errors if paired else errors[::-1])
    assert board_of(y, line=y.to_numpy() + errors, forest=y.to_numpy() + theirs).chosen == chosen


def test_a_wide_interval_is_not_called_no_signal():
    y = labels(noise(30))
    board = board_of(y, line=0.1 * y.to_numpy() + 0.3 * noise(30, 2))
    lead = 1 - board.losses["line"] / np.sqrt(np.mean(y**2))
    assert (codes(board.checks), board.has_signal) == (["unclear_signal"], False)
    assert f"“line” in RMSE is {lead:.1%} (95% interval -" in board.checks[0].sentence()


@pytest.mark.parametrize("strength", [0, 1])
def test_a_ranking_is_a_signal_but_the_folds_own_rates_are_not(strength):
    rates, risk = np.repeat([0.05, 0.4], 400), noise(800, 3)
    y = labels(drawn(np.clip(rates * np.exp(strength * risk), 0, 1)))
    stale = {"line": rates / 10 * (1 + np.tanh(risk) / 1000), "baseline": rates}
    outcomes = {label: Outcome(y, np.column_stack([1 - p, p]), ("no", "yes")) for label, p in stale.items()}
    assert rank_candidates(Trials(RIVALS, outcomes, {}), Criterion("log_loss")).has_signal == bool(strength)


def test_with_no_signal_the_simplest_candidate_is_delivered_and_never_the_baseline():
    board = contest(RIVALS, X, labels(noise(400)))
    assert (board.chosen, codes(board.checks)) == ("line", ["no_signal"])


@pytest.mark.parametrize(("method", "metric"), [("bootstrap_632", "log_loss"), ("leave_one_out", "roc_auc")])
def test_no_scheme_finds_a_signal_in_noise(method, metric):
    y, criterion = labels(drawn(np.full(40, 0.5))), Criterion(metric)
    prepared = prepare_candidates({"tree": DecisionTreeClassifier()}, y, Modeling(), criterion, seed=0)
    folds = make_folds(make_splitter(Validation(method=method), EFFORTS["quick"], y), y)
    assert not rank_candidates(cross_validate(prepared, preparation(), X[:40], y, folds), criterion).has_signal


def test_a_failed_candidate_is_listed_with_its_cause_and_has_no_score():
    board = contest({"line": Ridge(), "broken": Ridge(alpha=-1)}, X, labels(X.x0))
    assert list(board.losses.index) == ["line"]
    assert "'alpha' parameter of Ridge" in board.checks[1].findings[0].message
    with pytest.raises(InputError, match="Every candidate failed"):
        contest({"broken": Ridge(alpha=-1)}, X, labels(X.x0))


def test_candidates_that_are_all_for_the_other_kind_of_target_are_refused():
    with pytest.raises(InputError, match="holds amounts, but no candidate predicts them"):
        prepare_candidates(
            {"classifier": LogisticRegression()}, labels(noise(50)), Modeling(), Criterion("rmse"), seed=0
        )


def test_worker_processes_change_nothing(monkeypatch):
    monkeypatch.setattr(parallel, "FEWEST_CELLS_WITHOUT_FORK", 0)
    found = []
    for jobs in (1, 2):
        monkeypatch.setattr(parallel.resources, "jobs", jobs)
        found.append(contest(RIVALS, X, labels(X.x0**2)).outcome.predicted)
    assert (found[0] == found[1]).all()


def test_the_class_that_says_yes_is_positive_even_as_the_majority():
    pairs = "1/0 1/-1 1.0/0.0 YES/no True/False Y/N T/F 是/否 有/无 阳性/阴性 Churn/No_churn"
    for pair in [*pairs.split(), "paid/not paid", "smoker/non-smoker", "会员/非会员", "已付/未付", "有效/无效"]:
        yes, no = pair.split("/")
        assert positive_class(labels([no] * 3 + [yes] * 5)) == yes


def test_otherwise_the_rarer_class_is_positive_unless_one_is_named():
    for common, rare in [("good", "bad"), ("1", "2"), ("T", "C"), ("M", "F"), ("normal", "abnormal")]:
        assert positive_class(labels([rare] * 3 + [common] * 5)) == rare
    y = labels(["No"] * 3 + ["Yes"] * 5)
    assert positive_class(y, "no") == "No"
    with pytest.raises(InputError, match="the classes are “No” and “Yes”"):
        positive_class(y, "maybe")


def test_any_scorer_can_choose_the_model_and_a_wrong_one_is_named():
    y = labels(drawn(1 / (1 + np.exp(-2 * X.x0.to_numpy()))))
    board = contest({"line": LogisticRegression()}, X, y, metric="balanced_accuracy")
    assert 0.7 < board.scores["line"]["balanced_accuracy"].value < 0.85 and board.has_signal
    with pytest.raises(InputError, match='"r2", which is no score for classes'):
        find_criterion(y, Params(data="t.csv", target="y", modeling={"metric": "r2"}))


def test_a_search_finds_the_right_setting_and_is_not_flattered_by_noise():
    tuned = {"knn": KNeighborsRegressor()}
    real = contest(tuned, X[["x0"]], labels(np.sin(6 * X.x0)), search={"method": "random", "trials": 8})
    sweep = study_sweeps(real.trials, "rmse").to_frame()
    assert len(sweep) == 8 and sweep.n_neighbors.iloc[sweep.loss.argmin()] <= 6
    assert "<img" in study_sweeps(real.trials, "rmse")._repr_html_()
    empty = contest(tuned, X, labels(noise(400)), search={"method": "random", "trials": 8})
    assert empty.scores["knn"]["r2"].value < 0.01


@pytest.mark.parametrize("estimator", [LinearRegression(), KNeighborsRegressor(200)], ids=["weights", "repeats"])
def test_weights_count_in_fitting_whether_or_not_the_estimator_takes_them(estimator):
    y = labels(np.tile([0.0, 1.0], 200), weight=np.tile([1.0, 3.0], 200))
    assert fit_with_metadata(estimator, X, y).predict(X).mean() == pytest.approx(0.75, abs=0.03)


def test_an_estimators_own_cross_validation_keeps_to_the_groups():
    units = np.repeat(np.arange(40), 10)
    memorable, y = features(40, 60).iloc[units], labels(noise(40)[units], unit=units)
    assert fit_with_metadata(RidgeCV([0.01, 1e5]), memorable, y).alpha_ == 1e5
    assert RidgeCV([0.01, 1e5]).fit(memorable, y).alpha_ == 0.01


@pytest.mark.parametrize(
    ("estimator", "target", "verdict"),
    [
        (DecisionTreeRegressor(random_state=0), X.x0 + noise(400), "overfits"),
        (Ridge(), X.x0 + noise(400), "balanced"),
        (Ridge(3000), X.x0 + noise(400) / 3, "underfits"),
    ],
)
def test_the_curves_give_the_right_verdict(estimator, target, verdict):
    curves = study_fit(make_recipe(preparation(), estimator), X, labels(target))
    assert curves.verdict == verdict and curves._repr_html_().count("<img") == 2


def test_a_learning_curve_takes_no_sample_with_under_four_rows_for_a_class():
    y = labels([f"class {row % 25}" for row in range(len(X))])
    curves = study_fit(make_recipe(preparation(), GaussianNB()), X, y)
    assert list(curves.learning.index) == [150, 300]


def test_self_training_helps_where_classes_form_clumps_and_scores_only_true_labels():
    side = np.tile([-1, 1], 330)
    clumps = features(660, 20) + 0.6 * side[:, None]
    y, recipe = labels(np.where(side > 0, "a", "b")), make_recipe(preparation(), LogisticRegression())
    labelled, unlabelled = (clumps[:30], y[:30]), (clumps[30:], labels(np.full(660, np.nan))[30:])
    plain = contest({"line": LogisticRegression()}, *labelled).outcome
    trial = try_self_training(
        recipe, labelled, unlabelled, Folds(inner_folds(y[:30], 3, 0), ""), without=plain, metric="log_loss"
    )
    assert trial.helped and len(trial.outcome) == 30 and "630 unlabelled rows" in repr(trial)


@pytest.mark.parametrize(("tries", "clear"), [(1, True), (6, False)])
def test_a_ranking_must_be_clearer_the_more_candidates_are_tried(tries, clear):
    """An AUC of 0.6 on 400 rows is 3.4 standard errors from chance. One try needs 2.8, and six need 3.7."""
    y, ranks = labels(np.repeat(["no", "yes"], 200)), np.r_[np.arange(200), np.arange(200) + 21.5]
    line, baseline = (Outcome(y, np.c_[1 - p, p], ("no", "yes")) for p in (0.01 + ranks / 1e4, np.full(400, 0.5)))
    signal = Signal(dict.fromkeys("abcdef"[:tries], line), baseline, "log_loss")
    assert signal.is_clear == clear
    assert clear or "not over the folds pooled, “a” has a ROC AUC of 0.602" in signal.check.sentence()


@pytest.mark.parametrize("effect", [0, 1])
def test_a_level_that_is_missed_for_a_while_neither_hides_a_signal_nor_makes_one(effect):
    month, x = np.arange(400) // 20, noise(400, 2)
    y = labels(effect * x + 0.5 + noise(400) / 3, time=month * 1.0)
    assert board_of(y, line=effect * x + 0.5 + 1.4 * (month < 2) + noise(400, 3) / 20).has_signal == bool(effect)


@pytest.mark.parametrize(("power", "scored"), [(1, 400), (3, 1600)])
def test_the_curves_score_every_fold_where_a_few_rows_hold_the_loss(power, scored):
    rows = features(1600)
    y = labels(rows.x0 + noise(1600) ** power)
    curves = study_fit(make_recipe(preparation(), Ridge()), rows, y, Outcome(y, rows.x0.to_numpy()))
    assert curves.scored == scored and f"on {scored:,} others" in repr(curves)
    assert curves.learning.validation.iloc[-1] == pytest.approx(np.std(noise(1600) ** power), rel=0.05)


def test_beyond_its_range_a_spline_goes_on_at_its_average_slope():
    x = np.linspace(0, 10, 701)[:, None]
    for y, expected in ((3 * x[:, 0], 60), (np.clip(7 * x[:, 0], 30, 40), 50)):
        model = make_pipeline(Splines(), Ridge(1e-8)).fit(x, y)
        assert model.predict([[20.0]])[0] == pytest.approx(expected, abs=0.1)


def test_the_leaderboard_says_how_it_decides_and_what_its_baseline_guesses():
    assert "guesses the mean for every score" in "".join(board_of(labels(noise(50)), line=noise(50) / 2).evidence())
    outcome = Outcome(labels(["no", "yes"] * 25), np.full((50, 2), 0.5), ("no", "yes"))
    board = rank_candidates(Trials(RIVALS, {"line": outcome, "baseline": outcome}, {}), Criterion("log_loss"))
    assert "likelier class, whatever threshold" in "".join(board.evidence())


@pytest.mark.parametrize(("forest_noise", "chosen"), [(1.2, "line"), (0.5, "forest")])
def test_a_lead_must_hold_without_a_row_that_makes_most_of_the_error(forest_noise, chosen):
    signal, errors = 10 * X.x0.to_numpy(), noise(400)
    peak = 300.0 * (np.arange(400) == 0)
    line, forest = signal + errors, signal + forest_noise * errors + peak / 10
    board = board_of(labels(signal + peak), line=line, forest=forest)
    assert (board.losses.index[0], board.chosen) == ("forest", chosen)
    assert ("only by one row" in board.sentence()) == (chosen == "line")
    assert "One training row makes 99% of the squared" in board._repr_html_().replace("&gt;", "")
