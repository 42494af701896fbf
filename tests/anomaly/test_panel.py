import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA
from sklearn.ensemble import IsolationForest
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import LocalOutlierFactor

from stagebook.anomaly.predictor import Flagger
from stagebook.anomaly.standout import standing_out
from stagebook.clean import Mender, Outliers
from stagebook.errors import InputError
from stagebook.estimators.detectors.panel import Panel
from unlabelled import frame, notebook_candidates, parcels, preparation_for, quick_detectors, reloaded

ROWS = parcels()
ALARM_ONLY = ["robust covariance", "PCA reconstruction", "largest value"]
USUAL = {"weight": 15.0, "price": 45.0, "distance": 500.0, "by": "bike"}


def fitted(rows, detectors=None, **steps):
    return Panel(preparation_for(rows, **steps), detectors or quick_detectors(), folds=5).fit(rows)


def row(**changes):
    return pd.DataFrame([USUAL | changes])


@pytest.fixture(scope="module")
def panel():
    clipping = {"outliers": Outliers(action="clip"), "mend": Mender(columns={"distance": {"max": 900}})}
    return fitted(ROWS, notebook_candidates("anomaly"), **clipping)


@pytest.mark.parametrize(
    "odd", [{"distance": 2000.0}, {"price": 130.0}, {"by": "卡车"}, {"by": "drone"}, {"weight": 1e308}]
)
def test_extremes_and_impossible_combinations_are_found_whatever_cleaning_says(panel, odd):
    assert panel.scores(row())[0] < 1
    assert 2 < panel.scores(row(**odd))[0] < 100


@pytest.mark.parametrize("slip", [1.5, 15.0, 0.0, -3.0])
def test_a_value_many_times_too_small_outranks_every_sound_one_of_a_mildly_skewed_column(slip):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"price": rng.lognormal(7, 0.35, 1000).round(2), "other": rng.normal(size=1000)})
    rows.loc[0] = slip, 0.0
    assert fitted(rows, notebook_candidates("anomaly")).scores(rows).argmax() == 0


def test_slips_of_unit_in_several_amounts_come_first_and_stand_out_but_short_waits_do_not():
    rng = np.random.default_rng(1)
    rows = frame(np.column_stack([rng.lognormal(13, [1, 0.45, 0.2], (2000, 3)), rng.exponential(100, 2000)]).round(2))
    for at in range(9):
        rows.iloc[at, at % 3] = rows.iloc[:, at % 3].median() / (1000 + 100 * at)
    panel = fitted(rows, notebook_candidates("anomaly"))
    cells = panel.cells(rows)
    scores = panel.detector_scores(cells)
    assert set(np.argsort(-panel.overall(scores))[:9]) == set(range(9))
    assert np.flatnonzero(standing_out(panel, cells, scores)).tolist() == list(range(9))


def stock_scores(rows):
    return Panel(preparation_for(rows), notebook_candidates("anomaly"), alarm_only=ALARM_ONLY).fit(rows).scores(rows)


def test_a_fault_that_is_repeated_in_dozens_of_rows_is_found():
    rng = np.random.default_rng(0)
    scores = stock_scores(frame(np.vstack([rng.normal(size=(540, 6)), rng.normal(2, 0.1, (60, 6))])))
    assert roc_auc_score(np.arange(600) >= 540, scores) > 0.85


def test_a_small_sound_segment_does_not_bury_a_wrong_value_or_an_impossible_combination():
    rng = np.random.default_rng(0)
    weight = np.append(rng.uniform(12, 28, 510), rng.uniform(52, 68, 90))
    rows = frame(np.column_stack([weight, 3 * weight + rng.normal(0, 2, 600), rng.normal(500, 80, 600)]))
    rows.iloc[:2] = [[20, 60, 1100], [15, 90, 500]]
    assert set(np.argsort(-stock_scores(rows))[:2]) == {0, 1}


def test_a_forest_alone_orders_even_the_ordinary_rows():
    assert len(set(fitted(ROWS, {"forest": IsolationForest(n_estimators=10)}).scores(ROWS))) > 0.9 * len(ROWS)


def test_a_rare_count_of_zero_lies_next_to_one():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"items": rng.poisson(4.6, 1000) * 1.0, "other": rng.normal(size=1000)})
    encoding = fitted(rows).encoding_
    zero, one, two = encoding.points(np.array([[0.0, 0], [1, 0], [2, 0]]))[:, 0]
    assert two - one < one - zero < 1.5 * (two - one)


def test_a_gap_is_filled_from_the_rest_of_the_row_and_is_not_odd(panel):
    assert panel.scores(row(price=np.nan))[0] < 1


def test_a_saved_model_scores_a_row_the_same_alone_or_in_a_batch(panel):
    flagger = reloaded(Flagger(panel, 2.0, preparation_for(ROWS, extract=PCA(2)).fit(ROWS)))
    rows = pd.concat([ROWS[:3], parcels(4, seed=1), row(price=np.nan, by=None), row(by="drone")], ignore_index=True)
    batch, alone = flagger.answer(rows), pd.concat([flagger.answer(rows[at : at + 1]) for at in rows.index])
    assert list(batch) == ["prediction", "score", "component_1", "component_2"]
    assert batch["score"].tolist() == alone["score"].tolist() == panel.scores(rows).tolist()
    assert flagger.explained(rows).tolist() == batch[["score"]].to_numpy().tolist()


@pytest.mark.parametrize(("rows", "columns"), [(1000, 4), (300, 400)])
def test_a_score_of_one_is_one_row_in_ten_for_known_and_new_rows_alike(rows, columns):
    known, new = (frame(np.random.default_rng(seed).normal(size=(rows, columns))) for seed in (0, 1))
    panel = fitted(known)
    assert (panel.scores(known) > 1).mean() == pytest.approx(0.1, abs=0.005)
    assert (panel.scores(new) > 1).mean() == pytest.approx(0.1, abs=0.06)


def test_one_wild_value_among_many_columns_is_found():
    rows = frame(np.random.default_rng(0).normal(size=(300, 150)))
    assert (fitted(rows[20:]).scores(rows[:20].assign(x7=9.0)) > 2).all()


def test_units_change_nothing():
    other = ROWS.assign(weight=ROWS["weight"] * 1000)
    np.testing.assert_allclose(fitted(ROWS).scores(ROWS), fitted(other).scores(other), atol=1e-3)


def test_a_common_pattern_of_labels_is_ordinary_and_an_unheard_of_one_is_not():
    rows = pd.DataFrame({"a": ["x"] * 200 + ["y"] * 200, "b": ["p"] * 200 + ["q"] * 199 + ["p"]})
    scores = fitted(rows).scores(rows)
    assert scores[:-1].max() < 1 < 2 < scores[-1]


def test_next_years_rows_are_not_odd_for_their_date_but_a_wild_date_is():
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(400) % 360, "D")
    panel = fitted(ROWS.assign(day=days))
    scores = [panel.scores(row(day=pd.Timestamp(day)))[0] for day in ("2026-03-03", "1900-01-02", "2099-03-03")]
    assert scores[0] < 1.3 < 2 < min(scores[1:])


def test_any_detector_with_score_samples_may_join():
    assert fitted(ROWS, {"lof": LocalOutlierFactor(novelty=True)}).scores(row(price=130.0))[0] > 2
    with pytest.raises(InputError, match="novelty=True"):
        fitted(ROWS, {"lof": LocalOutlierFactor()})


@pytest.mark.parametrize(
    "detectors", [None, {"forest": IsolationForest(n_estimators=10)}], ids=["distances", "a forest"]
)
def test_a_new_value_in_a_column_that_never_varied_outscores_every_known_row_but_noise_does_not(detectors):
    constants = {"errors": 0.0, "limit": 0.1, "state": "ok"}
    rows = ROWS.assign(**constants)
    rows.loc[:8, "distance"] = np.geomspace(1e4, 1e9, 8)
    panel = fitted(rows, detectors)
    for change in ({"errors": 5000.0}, {"errors": -0.001}, {"limit": 0.11}, {"state": "fault"}):
        assert panel.scores(row(**constants | change))[0] > panel.known_scores_.max()
    noisy = row(**constants | {"errors": 0.1 + 0.2 - 0.3, "limit": float(np.float32(0.1))})
    assert panel.scores(noisy) == panel.scores(row(**constants)) == panel.scores(row(**constants | {"errors": np.nan}))


def test_one_huge_exception_does_not_hide_a_small_one():
    panel = fitted(ROWS.assign(errors=5000.0 * (ROWS.index == 1)))
    assert panel.scores(row(errors=0.0))[0] < 1 < 2 < panel.scores(row(errors=3.0))[0]


def test_a_fine_scale_is_not_taken_for_noise():
    plain = ROWS.assign(distance=ROWS["distance"] - 1000)
    shifted = ROWS.assign(distance=ROWS["distance"] + 1e12, weight=ROWS["weight"] * 1e-15)
    np.testing.assert_allclose(fitted(plain).scores(plain), fitted(shifted).scores(shifted), atol=1e-2)
