import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import KFold, cross_val_score

from by_hand import ByHand
from stagebook.splitting.metadata import row_metadata
from stagebook.supervised.structure.entities import sample_entities
from stagebook.supervised.structure.search import find_structure
from stagebook.supervised.structure.time_axes import moments_of
from stagebook.table import kinds_of
from stagebook.table.roles import Roles

ROWS = 360
DAY = np.repeat(np.arange(1, 91), 4)
WHO = np.random.default_rng(1).permutation(np.repeat(np.arange(60), 6))
AGE = np.random.default_rng(2).integers(18, 80, ROWS)
NUMBERS = np.random.default_rng(3).integers(10**6, 10**7, 60)


def noise(seed, size=ROWS):
    return np.random.default_rng(seed).normal(size=size).round(6)


def visits(codes=NUMBERS):
    """Whether a person is sick is a coin's throw, and their height gives them away."""
    sick = np.where(noise(4, 60) > 0, "yes", "no")
    return pd.DataFrame({"q": np.array(codes)[WHO], "height": noise(5, 60)[WHO], "x": noise(6), "y": sick[WHO]})


def walk(days=DAY):
    return pd.DataFrame({"q": days, "x": noise(6), "y": noise(7, 90).cumsum()[DAY - 1] + noise(6) + noise(8) / 4})


def shops():
    """A shop's level has a spread of 3, and the noise one of 1."""
    shop = WHO % 15
    return pd.DataFrame({"q": shop, "x": noise(6), "y": 3 * noise(9, 15)[shop] + noise(6) + noise(8)})


def curve(values=AGE):
    return pd.DataFrame({"q": values, "x": noise(6), "y": (AGE - 40) ** 2 / 100 + noise(6) + noise(8) / 4})


def dated(days):
    return pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D")


def search(table, **roles):
    rows = table.astype(dict.fromkeys(table.select_dtypes("integer"), float))
    given = Roles(kinds_of(table), "y", **roles)
    return find_structure(rows, given, row_metadata(rows, given, pd.Series(range(len(rows)), rows.index)))


def found(table, **roles):
    structure = search(table, **roles)
    return {role: name for role in ("group", "time", "entity") if (name := getattr(structure, role))}


@pytest.mark.parametrize("codes", [NUMBERS, [f"K{number:x}" for number in NUMBERS]], ids=["numbers", "text"])
def test_an_entity_that_owns_the_target_is_a_group_whatever_its_kind(codes):
    structure = search(visits(codes))
    assert (structure.group, structure.time, structure.entity) == ("q", None, None)
    assert structure.falls["q"].mixed > 0.9 and structure.falls["q"].apart == pytest.approx(0.5, abs=0.2)


@pytest.mark.parametrize("days", [DAY, dated(DAY), [f"day {day}" for day in DAY]], ids=["number", "date", "label"])
def test_a_random_walk_has_a_time_axis_in_any_order_of_rows(days):
    assert found(walk(days).sample(frac=1, random_state=0)) == {"time": "q"}


def test_a_number_with_uneven_counts_is_a_time_axis_if_the_level_wanders():
    assert found(walk().sample(frac=0.7, random_state=0)) == {"time": "q"}


def test_a_date_that_does_not_matter_does_not_hide_the_time_axis():
    assert found(walk().assign(joined=dated(WHO * 3))) == {"time": "q"}


SOUND = {
    "a curved effect of age": curve(),
    "sorted by age": curve().sort_values("q"),
    "numbered after sorting by the target": curve().sort_values("y").assign(t=range(ROWS)),
    "birthdays": curve(dated(-AGE * 365 - WHO)),
    "a date that does not matter": walk(dated(DAY)).assign(y=noise(6) + noise(8)),
    "an entity that does not matter": visits().assign(y=noise(6) + noise(8)),
    "grades in order": pd.DataFrame({"q": [f"G{at:02}" for at in WHO], "x": noise(6), "y": WHO + noise(8) / 9}),
    "a few labels that give the class away": visits()
    .assign(q=WHO % 15, y=np.where(noise(4, 15) > 0, "a", "b")[WHO % 15])
    .astype({"q": "str"}),
    "a strong category": pd.DataFrame({"q": [f"s{at}" for at in WHO % 8], "x": noise(6), "y": noise(9, 8)[WHO % 8]}),
}


@pytest.mark.parametrize("name", SOUND)
def test_an_ordinary_predictor_is_neither(name):
    assert found(SOUND[name]) == {}


def test_trusted_columns_are_not_tried_and_a_short_table_says_that_it_cannot_be():
    assert found(visits(), trusted=["q"]) == found(walk(), trusted=["q"]) == {}
    assert search(walk().head(79)).skipped == "It takes 80 different rows."


def test_trust_in_an_entity_covers_what_it_fixes_but_trust_in_a_measure_does_not():
    table = visits().assign(income=NUMBERS[::-1][WHO], login=[f"K{number:x}" for number in NUMBERS[WHO]])
    structure = search(table, trusted=["q"])
    assert (structure.group, structure.entity, structure.stand_ins) == (None, None, ("login",))
    assert "group" in found(table, trusted=["height"])


def test_trust_in_a_time_covers_finer_and_coarser_ones():
    table = walk().assign(date=dated(DAY), week=DAY // 7, stamp=dated(DAY + np.arange(ROWS) % 4 / 4))
    assert found(table, trusted=["q"]) == {}


def test_a_short_walk_is_found_though_rows_are_missing_from_its_days():
    table = walk().assign(y=lambda rows: rows.y + noise(11))
    assert found(table.sample(frac=0.65, random_state=0)) == {"time": "q"}


def test_labels_are_ordered_as_months_or_by_their_number():
    assert moments_of(pd.Series(["Dec", "February", None])).tolist()[:2] == [11, 1]
    assert moments_of(pd.Series(["W10", "W9"])).tolist() == [10, 9]
    assert moments_of(pd.Series(["north", "south"])).isna().all()


def test_a_sample_keeps_many_entities_and_several_rows_of_each():
    for codes in (np.arange(100_000) // 2, np.arange(100_000) // 200):
        sizes = pd.Series(codes[sample_entities(codes, 2000, 0)]).value_counts()
        assert sizes.sum() <= 2000 and len(sizes) > 150 and sizes.median() >= 2


@pytest.fixture
def project(tmp_path, monkeypatch):
    return ByHand(tmp_path, monkeypatch)


def explored(project, table, **params):
    study = project.study(table, target="y", **params).run(1)["study"]
    return study, {finding["code"]: finding["message"] for finding in study._trace.facts["findings"]}


def test_a_group_that_is_found_splits_the_rows_as_a_declared_one_does(project):
    table = visits().astype({"q": "Int64"})
    table.loc[:9, "q"] = None
    study, findings = explored(project, table)
    test, places, roles = (study.read(name) for name in ("test", "places", "roles"))
    assert roles.group == "q" and "q" in roles.set_aside and "when they are kept together" in findings["hidden_group"]
    assert len(test) + len(study.read("train")) == ROWS
    groups = project.names["split"].groups
    assert (groups.groupby(study.read("train").q).nunique() == 1).all() and groups.nunique() < 60
    declared, findings = explored(project, table, columns={"group": "q"})
    assert declared.read("test").equals(test) and declared.read("places").equals(places) and not findings


def test_a_group_that_has_settings_of_its_own_stays_a_feature(project):
    roles = explored(project, visits(), features={"columns": {"Q": {"scale": "none"}}})[0].read("roles")
    assert roles.group == "q" and not roles.set_aside


def test_rows_with_no_time_are_trained_on_and_folds_that_were_asked_for_are_not_refused(project):
    table = walk([f"day {day}" for day in DAY])
    table.loc[table.index[::20], "q"] = None
    study, findings = explored(project, table, validation="k_fold")
    train, test = study.read("train"), study.read("test")
    assert "hidden_time" in findings and len(train) + len(test) == ROWS
    assert train.q.isna().sum() == 18 and moments_of(train.q).max() < moments_of(test.q).min()
    names = project.run(2, 3, 4, replace={"curves": ""})
    assert isinstance(names["cv"].splitter, KFold) and "flattered" in names["leaderboard"]._repr_html_()
    assert len(cross_val_score(names["leaderboard"].recipe, names["X"], names["y"], cv=names["cv"])) > 1


@pytest.mark.parametrize(("table", "role", "whole"), [(visits(), "group", WHO < 12), (walk(), "time", DAY > 72)])
@pytest.mark.parametrize("keeps_to_it", [True, False])
def test_marked_test_rows_stay_as_they_are_marked(project, table, role, whole, keeps_to_it):
    marks = whole if keeps_to_it else np.arange(ROWS) % 5 == 0
    study, findings = explored(project, table.assign(part=np.where(marks, "test", "train")), split={"column": "part"})
    assert (len(study.read("test")), len(study.read("train"))) == (72, 288)
    assert getattr(study.read("roles"), role) == ("q" if keeps_to_it else None)
    assert list(findings) == [f"hidden_{role}" if keeps_to_it else "mixed_split"]


@pytest.mark.parametrize("columns", [{}, {"time": "day"}], ids=["at random", "by time"])
def test_shops_stay_a_feature_and_are_scored_as_known_and_as_new_without_the_checks_cell(project, columns):
    table = shops().assign(q=lambda rows: "S" + rows.q.astype(str), day=DAY)
    project.study(table, target="y", columns=columns)
    study = project.run(1, 2, 3, 4, replace={"curves": "", "checks": ""})["study"]
    scope = study._trace.facts["scope"]
    assert study.read("roles").group is None and "q" in study.read("cleaned")
    # The mean size of a normal error is 0.8 of its spread.
    assert scope["known"]["value"] == pytest.approx(0.8, abs=0.2)
    assert scope["new"]["value"] == pytest.approx(0.8 * np.hypot(1, 3 * noise(9, 15).std()), rel=0.2)
    [sentence] = study.read("scope")
    assert f"by {scope['new']['value']:.2f} where it is new" in sentence
