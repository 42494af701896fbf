"""What a reviewer asks for: KS, Gini, score bands, each group's rates, and the front page's figure."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

from simulated import calibrated_outcome, drawn, labels, noise
from stagebook.display import aliases
from stagebook.display.aliases import Aliases
from stagebook.language import speaking
from stagebook.scoring.metrics import metrics_for, score
from stagebook.scoring.outcome import Outcome
from stagebook.supervised.evaluation.bands import ScoreBands, cut_into_bands
from stagebook.supervised.evaluation.classes import in_shown_order, named_class
from stagebook.supervised.evaluation.errors import Confusion
from stagebook.supervised.evaluation.group_rates import group_rates
from stagebook.supervised.evaluation.picture import front_picture
from stagebook.supervised.evaluation.segments import parts_in_order, parts_of, scores_by


def two_classes(is_positive, chances, **levels):
    chances = np.asarray(chances, float)
    truth = labels(np.where(is_positive, "yes", "no"), **levels)
    return Outcome(truth, np.column_stack([1 - chances, chances]), ("no", "yes"), "yes")


def counted(**groups):
    """Each group from its true positives, false negatives, false positives and true negatives."""
    sizes = np.ravel(list(groups.values()))
    truth, flagged = (np.repeat(np.resize(kinds, len(sizes)), sizes) for kinds in ([1, 1, 0, 0], [1, 0, 1, 0]))
    names = np.repeat(list(groups), [sum(group) for group in groups.values()])
    return group_rates(two_classes(truth, flagged), pd.DataFrame({"sex": names}))


@pytest.mark.parametrize(
    "turn", [lambda p: p, lambda p: p.round(1), lambda p: 1 - p], ids=["plain", "ties", "reversed"]
)
def test_ks_and_gini_agree_with_scipy_and_scikit_learn(turn):
    made = calibrated_outcome(400)
    truth, chances = made.is_positive, turn(made.chance)
    ks, gini = (score(two_classes(truth, chances), name) for name in ("ks", "gini"))
    assert ks.value == pytest.approx(stats.ks_2samp(chances[truth], chances[~truth]).statistic)
    assert gini.value == pytest.approx(2 * roc_auc_score(truth, chances) - 1)
    assert ks.low < ks.value < ks.high and gini.low < gini.value < gini.high


def test_a_weight_counts_in_ks_as_so_many_rows():
    made, weights = calibrated_outcome(200), np.resize([1, 4, 2], 200)
    weighted = two_classes(made.is_positive, made.chance, weight=1.0 * weights)
    assert score(weighted, "ks").value == pytest.approx(score(made.take(np.arange(200).repeat(weights)), "ks").value)


def test_a_constant_has_a_ks_of_nothing_and_three_classes_have_none():
    constant = two_classes(np.arange(50) < 20, np.full(50, 0.4))
    assert vars(score(constant, "ks")) == vars(score(constant, "gini")) == {"value": 0, "low": 0, "high": 0}
    assert "ks" not in metrics_for(Outcome(labels(list("abc")), np.eye(3), tuple("abc")))


@pytest.mark.parametrize("shift", [0, 1.2])
def test_the_interval_of_ks_holds_the_truth_even_where_that_is_nothing(shift):
    truth, true_ks = np.arange(200) < 50, 2 * stats.norm.cdf(shift / 2) - 1
    found = [score(two_classes(truth, stats.norm.cdf(noise(200, seed) + shift * truth)), "ks") for seed in range(150)]
    assert np.mean([one.low <= true_ks <= one.high for one in found]) >= 0.93


def test_score_bands_match_a_count_by_hand():
    events = np.concatenate([np.arange(20) < number for number in (10, 5, 3, 2, 0)])
    bands = ScoreBands(two_classes(events, np.linspace(0.995, 0.005, 100)))
    lines = bands.to_frame()
    assert list(lines.rows) == [20] * 5 and list(lines.share) == [0.2] * 5
    assert list(lines.event_rate) == pytest.approx([0.5, 0.25, 0.15, 0.1, 0])
    assert list(lines.captured) == pytest.approx([0.5, 0.75, 0.9, 1, 1])
    assert list(lines.lift) == pytest.approx([2.5, 1.25, 0.75, 0.5, 0])
    assert "50.0% of the rows are “yes”, against 0.0% in the lowest" in bands.sentence()
    assert "0.605 to 0.805" in bands.evidence()[0]


def test_ties_stay_together_and_a_small_band_joins_its_neighbour():
    chances = np.repeat([0.9, 0.6, 0.3, 0.1], [2, 120, 75, 3])
    assert list(ScoreBands(two_classes(np.arange(200) % 3 == 0, chances)).to_frame().rows) == [122, 78]


def test_no_band_is_one_persons_rows():
    chances = np.linspace(0.9, 0.1, 200)
    outcome = two_classes(np.arange(200) % 3 == 0, chances, unit=np.maximum(np.arange(200), 39))
    assert list(np.bincount(cut_into_bands(outcome, chances))) == [60, *[20] * 7]


@pytest.mark.parametrize(("rows", "events", "said"), [(30, 10, "too few"), (100, 0, "all of one class")])
def test_score_bands_say_why_there_are_none(rows, events, said):
    bands = ScoreBands(two_classes(np.arange(rows) < events, np.linspace(0.9, 0.1, rows)))
    assert said in bands.sentence() and bands.evidence() == bands.to_dict()["bands"] == []


def test_each_groups_rates_match_a_count_by_hand():
    rates = counted(f=(30, 10, 20, 40), m=(3, 1, 6, 90)).to_dict()["group_rates"]["sex"]
    assert {name: one["value"] for name, one in rates["f"].items()} == pytest.approx(
        {"flagged": 0.5, "false_positive_rate": 1 / 3, "recall": 0.75}
    )
    wilson = stats.binomtest(30, 40).proportion_ci(method="wilson")
    assert (rates["f"]["recall"]["low"], rates["f"]["recall"]["high"]) == pytest.approx(wilson)
    assert rates["m"]["recall"] == {"value": None, "low": None, "high": None}


def test_a_share_flagged_that_follows_the_base_rate_is_said_to():
    (finding,) = counted(f=(160, 40, 20, 180), m=(32, 8, 36, 324)).check.findings
    assert finding.columns == ("sex",) and finding.message == (
        "Which test rows the model flags as “y = yes” differs clearly by “sex”. The share flagged is 45.0% for “f” "
        "and 17.0% for “m”. Their true rates are 50.0% and 10.0%, which may account for some or all of that gap."
    )


def test_more_false_alarms_at_the_same_base_rate_are_found():
    message = counted(f=(80, 20, 90, 210), m=(80, 20, 15, 285)).check.findings[0].message
    assert "no higher true rate" in message and "(false-positive rate) is 30.0% for “f” and 5.0% for “m”" in message
    assert "recall" not in message
    assert "account for some of" in counted(f=(88, 22, 87, 203), m=(80, 20, 15, 285)).sentence()


def test_a_gap_must_be_clearer_where_many_studies_look_for_one():
    alone = counted(f=(20, 5, 30, 70), m=(20, 5, 12, 88))
    assert alone.check.findings and not replace(alone, studies=20).check.findings


def test_no_disparity_is_said_only_where_one_could_have_been_found():
    few = counted(f=(8, 2, 4, 26), m=(6, 4, 3, 27)).check
    assert not few.findings and "too few to rule out a large gap in recall" in few.skipped
    many = counted(f=(7000, 3000, 2000, 8000), m=(7200, 2800, 2150, 7850))
    assert not many.check.findings and not many.check.skipped and "is beyond chance, but" in many.sentence()


@pytest.mark.parametrize("kind", ["plain", "weighted", "grouped"])
def test_groups_that_are_treated_alike_seldom_raise_a_finding(kind):
    alarms, rows = 0, 480
    for seed in range(40):
        rng = np.random.default_rng(seed)
        unit = np.arange(rows) // (8 if kind == "grouped" else 1)
        chances = stats.norm.cdf(rng.normal(-0.6, 1, rows)[unit] + rng.normal(0, 0.3, rows))
        weight = rng.lognormal(0, 0.8 * (kind == "weighted"), rows)
        outcome = two_classes(drawn(chances, seed + 100) == "yes", chances, unit=unit, weight=weight)
        regions = rng.choice(list("abcd"), rows, p=[0.5, 0.3, 0.15, 0.05])[unit]
        alarms += bool(group_rates(outcome, pd.DataFrame({"region": regions})).check.findings)
    assert alarms <= 2


def test_the_many_pairs_of_one_column_do_not_hide_a_gap_in_another():
    sizes = [21, 17, 58, 514, 7, 11, 44, 188]
    truth, flagged = (np.repeat(kinds * 2, sizes) for kinds in ([1, 1, 0, 0], [1, 0, 1, 0]))
    columns = pd.DataFrame({"term": np.repeat(["36", "60"], [610, 250])})
    for name, levels in {"sex": 2, "branch": 5, "agent": 14}.items():
        columns[name] = [f"{name} {at % levels + 1}" for at in range(860)]
    rates = group_rates(two_classes(truth, flagged), columns)
    (finding,) = rates.check.findings
    assert "(false-positive rate) is 19.0% for “term = 60” and 10.1% for “term = 36”" in finding.message
    assert [group.name for group in rates.groups["agent"]] == [f"agent {n}" for n in range(1, 15)]
    assert "Bonferroni" in rates.to_dict()["group_cards"][-1]["note"] and "100 points" not in rates._repr_html_()


def test_a_gap_that_may_be_chance_is_still_named():
    assert counted(f=(6, 4, 55, 345), m=(4, 6, 36, 364)).sentence() == (
        "By “sex”, the largest gap is in recall: 60.0% for “f” and 40.0% for “m”. Another stands out in the share "
        "flagged: 14.9% for “f” and 9.8% for “m”. Among so many comparisons, either may be chance. The test rows are "
        "too few to rule out a large gap in recall."
    )
    assert "have the same rates" in counted(f=(6, 4, 6, 34), m=(6, 4, 6, 34)).sentence()


def test_both_tables_hide_the_same_rates_and_account_for_rows_and_weights():
    shops = pd.DataFrame({"shop": np.repeat(["shop 10", "shop 2", "tiny"], [40, 40, 3])})
    truth = np.isin(np.arange(83), [0, *range(40, 50)])
    outcome = two_classes(truth, np.resize([0.9, 0.1], 83), weight=np.resize([1.0, 2.0], 83))
    scores, rates = scores_by(outcome, shops), group_rates(outcome, shops)
    recalls = [part["recall"]["value"] for part in scores.to_dict()["parts"]]
    assert recalls == [one["recall"]["value"] for one in rates.to_dict()["group_rates"]["shop"].values()]
    assert recalls == [pytest.approx(1 / 3), None]
    for page in (scores._repr_html_(), rates._repr_html_()):
        assert "leaves out 3 test rows" in page and "but counts of rows do not" in page


def test_parts_are_set_only_against_those_of_their_own_column():
    columns = pd.DataFrame({"shop": np.repeat(["a", "b"], 200), "day": np.resize(["x", "y"], 400)})
    outcome = Outcome(labels(noise(400) * np.repeat([1, 4], 200)), np.zeros(400))
    shop, day = scores_by(outcome, columns).headline.split("By “day”")
    assert "chance" not in shop and "chance" in day


def test_no_interval_reaches_beyond_what_an_answer_can_cost():
    always = two_classes(np.arange(900) < 40, np.full(900, 0.5)).deciding("yes", 0.04, costs=(2e4, 5e5))
    wilson = stats.binomtest(860, 900).proportion_ci(method="wilson")
    for outcome in (always, replace(always, predicted=calibrated_outcome(900).predicted, threshold=0.0)):
        cost = score(outcome, "cost")
        assert (cost.low, cost.high) == pytest.approx(2e4 * np.array(wilson))
    assert (score(always, "log_loss").high, score(always, "brier").high) == pytest.approx((np.log(2), 0.25))
    wrong = two_classes([1, 1, 0, 0, 1], [0.1, 0.1, 0.9, 0.9, 0.8]).deciding("yes", costs=(3, 4))
    assert score(wrong, "cost").high == 4 and score(wrong, "brier").high <= 1


@pytest.mark.parametrize(("classes", "order"), [("abc", ["b", "c", "a"]), (["2", "3", "10"], ["2", "3", "10"])])
def test_the_confusion_matrix_has_the_classes_in_the_order_of_the_tables(classes, order):
    outcome = Outcome(labels(np.repeat(list(classes), [2, 9, 5])), np.eye(3)[[0] * 16], tuple(classes))
    assert list(Confusion(outcome)._as_shown()) == in_shown_order(outcome, classes) == order


def test_a_class_that_says_nothing_by_itself_is_named_with_its_target():
    said = [named_class(calibrated_outcome(9), label) for label in ("否", "True", "1", "churn", "违约")]
    assert said == ["“y = 否”", "“y = True”", "“y = 1”", "“churn”", "“违约”"]


def test_private_and_rare_labels_stay_hidden(monkeypatch):
    known = Aliases({"agent": "declared"}, {"agent": {"Anna": "agent 1", "Bert": "agent 2"}})
    monkeypatch.setattr(aliases, "_in_use", known)
    outcome = calibrated_outcome(400)
    agents = np.where(outcome.chance > 0.3, "Anna", "Bert")
    towns = np.repeat(["Oslo", "Tiny", "Wee"], [394, 3, 3])
    rates = group_rates(outcome, pd.DataFrame({"agent": agents, "town": towns}))
    said = f"{rates.to_dict()} {rates._repr_html_()} {rates.check.findings[0]}"
    assert "agent 1" in said and not any(label in said for label in ("Anna", "Bert", "Tiny", "Wee"))


def test_the_keys_and_numbers_are_the_same_in_chinese():
    outcome = calibrated_outcome(400)
    columns = pd.DataFrame({"收入": np.where(np.arange(400) < 30, np.nan, 5e5 + 1e5 * noise(400))})
    english = group_rates(outcome, columns).to_dict()
    with speaking("zh"):
        chinese = group_rates(outcome, columns).to_dict()
    assert chinese["group_rates"] == english["group_rates"] and "missing" in chinese["group_rates"]["收入"]
    assert "万" in chinese["group_cards"][0]["lines"][0][0][0]


def test_each_kind_of_target_has_its_picture_and_a_private_amount_has_none(monkeypatch):
    events = np.concatenate([np.arange(20) < number for number in (10, 5, 3, 2, 0)])
    assert "50%, 25%, 15%, 10% and 0%. Of all: 20%." in front_picture(two_classes(events, -np.arange(100.0)))["html"]
    classes = Outcome(labels(np.repeat(list("abc"), [10, 8, 2])), np.eye(3)[[0] * 14 + [1] * 6], tuple("abc"))
    assert "recognises 100% of “a” and 50% of “b”." in front_picture(classes)["html"]
    amounts = Outcome(labels(np.repeat([1.0, 5.0], 20)), np.repeat([2.0, 4.0], 20))
    assert "predictions are 2 and 4, and the true means 1 and 5." in front_picture(amounts)["html"]
    assert front_picture(replace(amounts, predicted=np.ones(40))) is None
    monkeypatch.setattr(aliases, "_in_use", Aliases({"y": "declared"}, target="y"))
    assert front_picture(amounts) is None


def test_a_weighted_rate_counts_as_no_more_rows_than_kishs_size():
    weights = np.resize([1.0, 2.0, 5.0], 54)
    kish, z = weights.sum() ** 2 / (weights @ weights), stats.norm.isf(0.025)
    for events in ([], [0, 3]):
        outcome = two_classes(np.isin(np.arange(54), events), np.ones(54), weight=weights)
        for name in ("accuracy", "precision"):
            found = score(outcome, name)
            assert found.high - found.value == pytest.approx(z * np.sqrt(found.high * (1 - found.high) / kish))


@pytest.mark.parametrize("name", ["precision", "f1"])
def test_the_interval_of_a_rare_weighted_rate_holds_the_truth(name):
    rng, rate = np.random.default_rng(0), 0.07
    true = rate if name == "precision" else 2 * rate / (1 + rate)
    draws = (two_classes(rng.random(52) < rate, np.ones(52), weight=rng.choice([1.0, 2, 5], 52)) for _ in range(300))
    assert np.mean([one.low <= true <= one.high for one in (score(draw, name) for draw in draws)]) >= 0.93


@pytest.mark.parametrize("values", [range(2019, 2024), range(1, 13)])
def test_a_number_with_few_values_is_broken_down_by_them(values):
    outcome, expected = calibrated_outcome(390), [*map(str, values), "missing"]
    columns = pd.DataFrame({"year": np.resize([np.nan, *reversed(values)], 390)})
    assert [part for _, part in scores_by(outcome, columns).lines] == expected
    assert list(group_rates(outcome, columns).to_dict()["group_rates"]["year"]) == expected


def test_a_second_gap_in_the_same_rate_does_not_name_it_again():
    said = counted(a=(4, 1, 50, 350), b=(1, 4, 50, 350), c=(120, 80, 250, 1750), d=(98, 102, 250, 1750)).sentence()
    assert "largest gap is in recall" in said and "Another pair of groups also stands out in it" in said


def test_rmse_is_not_below_the_mean_absolute_error_at_either_end():
    for seed in range(10):
        outcome = Outcome(labels(np.exp(2 * noise(25, seed))), np.zeros(25))
        rmse, mae = score(outcome, "rmse"), score(outcome, "mae")
        assert rmse.low >= mae.low and rmse.high >= mae.high


def test_groups_are_named_by_their_own_digits():
    tiers = pd.Series([0.5, 1.0, 2.5] * 20, name="tier")
    assert parts_in_order(parts_of(tiers, tiers)) == ["0.5", "1", "2.5"]


def test_a_gap_is_not_called_chance_only_because_two_intervals_overlap():
    truth = np.tile([0, 1], 450)
    right = np.concatenate([np.arange(450) < 315, np.arange(450) < 351])  # 70% and 78%: p = 0.006
    columns = pd.DataFrame({"secured": np.repeat(["no", "yes"], 450)})
    found = scores_by(two_classes(truth, np.where(right, truth, 1 - truth)), columns)
    (_, lower), (_, higher) = found.lines.values()
    assert lower["accuracy"].high > higher["accuracy"].low
    assert "chance" not in found.sentence()
