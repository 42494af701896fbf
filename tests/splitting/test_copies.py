import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris

from stagebook.splitting.copies import find_copies, number_cases


def kinds_in(frame):
    return {name: "id" if name == "id" else "number" if frame[name].dtype == float else "category" for name in frame}


def copies_in(frame, target="y"):
    return find_copies(frame.set_axis(pd.RangeIndex(1, len(frame) + 1, name="row")), kinds_in(frame), target)


def cases_in(frame):
    return number_cases(frame, kinds_in(frame), copies_in(frame).groups).tolist()


def table(values, seed=1):
    labels = np.random.default_rng(seed).choice(["no", "yes"], len(values))
    return pd.DataFrame(values, dtype=float).add_prefix("x").assign(y=labels)


def measurements(rows=300):
    return table(np.random.default_rng(0).normal(size=(rows, 5)).round(2))


def categories(rng):
    return table(np.column_stack([rng.choice(len(p), 2000, p=p) for p in ([0.1, 0.2, 0.7], [0.5] * 2, [0.25] * 4)]))


def votes(rng):
    party = rng.integers(0, 2, (450, 1))
    return table(party ^ (rng.random((450, 16)) < rng.uniform(0.02, 0.3, 16)))


def inactive_customers(rng):
    return table(rng.gamma(2, 50, (500, 8)).round(2) * (rng.random((500, 1)) < 0.7))


def straight_liners(rng):
    return table(np.where(rng.random((600, 1)) < 0.1, 3, rng.integers(1, 6, (600, 20))))


def rounded_pair(rng):
    height = rng.normal(170, 9, 800)
    return table(np.column_stack([height, height - 100 + rng.normal(0, 6, 800)]).round())


def pupils_by_school(rng):
    return table(np.repeat(rng.normal(size=(60, 4)), rng.integers(3, 30, 60), axis=0))


def factorial_design(rng):
    return table(np.tile(np.indices((3, 3, 4)).reshape(3, -1).T, (3, 1))).assign(y=rng.normal(size=108))


def towns_by_code_and_name(rng):
    town = rng.integers(0, 150, 300)
    return table(np.column_stack([town, town + 1000, -town, rng.integers(0, 2, 300)]))


NATURAL = [categories, votes, inactive_customers, straight_liners, rounded_pair, pupils_by_school, factorial_design]


@pytest.mark.parametrize("make", [*NATURAL, towns_by_code_and_name])
@pytest.mark.parametrize("seed", range(3))
def test_rows_that_repeat_by_nature_all_count(make, seed):
    rows = make(np.random.default_rng(seed))
    assert cases_in(rows) == list(range(len(rows)))
    assert copies_in(rows).groups.value_counts().max() <= max(10, len(rows) / 20), "no unit weighs on the split"


@pytest.mark.parametrize("make", NATURAL)
def test_a_stacked_table_gives_back_the_original_with_its_natural_repeats(make):
    original = make(np.random.default_rng(0))
    assert cases_in(pd.concat([original] * 3)) == list(range(len(original))) * 3


def test_a_table_of_few_categories_is_split_row_by_row_and_says_that_it_cannot_tell():
    found = copies_in(categories(np.random.default_rng(0)))
    assert not found.any and found.natural == 2000 - 24
    assert "cannot be told from a separate case" in found.checks.checks[0].skipped


def test_the_rows_of_a_shop_are_not_hidden_from_the_model():
    shop = np.random.default_rng(0).integers(0, 200, 1000)
    assert not copies_in(table(shop[:, None] * 1.5).assign(shop=shop.astype(str))).any


def test_orders_of_one_product_stay_together_and_all_count():
    product = np.random.default_rng(0).integers(0, 100, 500)
    orders = measurements().iloc[product].assign(id=np.arange(500))
    assert copies_in(orders).groups.tolist() == pd.factorize(product)[0].tolist()
    assert cases_in(orders) == cases_in(orders.drop(columns="id")) == list(range(500))


def test_equal_rows_do_not_chain_customers_together():
    rows = pd.concat([measurements()] * 2).assign(id=np.arange(600) // 4)
    assert not copies_in(rows).any


def test_copies_under_fresh_ids_are_grouped_and_counted():
    original = measurements()
    rows = pd.concat([original, original.head(30)]).assign(id=[f"c{n}" for n in range(330)])
    found = copies_in(rows)
    assert found.groups.tolist() == [*range(300), *range(30)]
    assert found.groups.index.name == "row"
    assert [finding.code for finding in found.checks.findings] == ["repeated_rows"]
    assert "30 of 330 rows (9%)" in found._repr_html_()


@pytest.mark.parametrize("times", [1, 60])
def test_one_row_that_is_copied_is_found_with_its_gaps(times):
    original = measurements()
    original.loc[7, "x0"] = np.nan
    assert copies_in(pd.concat([original, original.loc[[7] * times]])).groups.tolist() == [*range(300), *[7] * times]


def test_uneven_copies_of_coarse_measurements_are_found():
    iris = load_iris(as_frame=True).frame.rename(columns={"target": "y"}).drop_duplicates()
    times = np.random.default_rng(0).integers(1, 5, len(iris))
    assert copies_in(iris.loc[iris.index.repeat(times)]).groups.nunique() <= len(iris) + 5


def test_a_repeated_identifier_proves_a_copy_among_natural_repeats():
    people = categories(np.random.default_rng(0)).assign(id=[f"p{n}" for n in range(2000)])
    people.loc[100:199, "id"] = None
    rows = pd.concat([people, people.head(5)])
    assert copies_in(rows).groups.tolist() == cases_in(rows) == [*range(2000), *range(5)]


def test_repeated_visits_under_one_identifier_all_count():
    rng = np.random.default_rng(0)
    assert cases_in(categories(rng).assign(id=rng.integers(0, 100, 2000).astype(str))) == list(range(2000))


def test_copies_with_different_targets_are_grouped_and_reported():
    original = measurements()
    flipped = original.head(4).assign(y=lambda rows: rows.y.map({"yes": "no", "no": "yes"}))
    found = copies_in(pd.concat([original, flipped]))
    assert found.groups.tail(4).tolist() == [0, 1, 2, 3]
    assert found.checks.findings[1].code == "conflicting_labels"
    assert found.checks.findings[1].message.startswith("In 4 sets of equal rows (8 rows in all), “y” differs")


def test_a_sound_table_passes_both_checks():
    found = copies_in(measurements())
    assert [(check.findings, check.skipped) for check in found.checks.checks] == [((), "")] * 2
    assert repr(found) == "No row repeats another."


def test_the_checks_say_why_they_cannot_run():
    assert [check.code for check in copies_in(measurements(), None).checks.checks] == ["repeated_rows"]
    assert all(check.skipped for check in copies_in(pd.DataFrame({"id": ["a", "b"], "y": [1.0, 1.0]})).checks.checks)


def test_the_order_of_rows_does_not_change_which_are_copies():
    rows = pd.concat([measurements(), measurements().head(40), votes(np.random.default_rng(0))], ignore_index=True)
    order = np.random.default_rng(1).permutation(len(rows))
    expected = pd.factorize(copies_in(rows).groups.to_numpy()[order])[0]
    assert copies_in(rows.iloc[order]).groups.tolist() == expected.tolist()


def test_equal_values_in_a_single_column_all_count():
    minutes = pd.DataFrame({"waiting": np.random.default_rng(0).normal(70, 13, 272).round()})
    copies = find_copies(minutes, {"waiting": "number"}, None)
    assert not copies.any and "single column" in repr(copies)


def test_twins_that_chance_explains_stay_together_and_are_no_finding():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.integers(1, 20, (500, 3)).astype(float)).add_prefix("x").assign(y=rng.normal(size=500))
    found = copies_in(rows)
    assert found.any and not found.checks.findings and "may be chance" in repr(found)
