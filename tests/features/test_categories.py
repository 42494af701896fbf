import pandas as pd

from stagebook.features import HashingEncoder, OneHot, Ordinal

CITIES = pd.DataFrame({"city": ["Oslo"] * 7 + ["北京"] * 5 + ["Lyon"] * 3 + ["Pune"]})


def cities(*names):
    return pd.DataFrame({"city": names})


def test_rare_and_new_levels_share_a_feature_and_small_ones_are_not_named():
    encoder = OneHot().fit(CITIES)
    assert encoder.get_feature_names_out().tolist() == [
        "city=(rare level 1)",
        "city=Oslo",
        "city=北京",
        "city=(any rarer level)",
    ]
    assert encoder.transform(cities("Lyon", "北京", "Pune", "new")).argmax(axis=1).tolist() == [0, 2, 3, 3]


def test_dummies_leave_out_the_commonest_level():
    encoder = OneHot(drop_commonest=True).fit(CITIES[:12])
    assert encoder.get_feature_names_out().tolist() == ["city=北京"]
    assert encoder.transform(cities("Oslo", "北京", "new")).tolist() == [[0], [1], [0]]


def test_an_order_is_kept_and_an_unknown_level_takes_the_median():
    encoder = Ordinal(["pune", "北京", "OSLO", "Lyon"]).fit(CITIES)
    assert encoder.transform(cities("Pune", "Lyon", "new")).ravel().tolist() == [0, 3, 2]


def test_levels_that_are_numbers_are_ordered_as_numbers():
    assert Ordinal().fit_transform(cities("10", "9", "100")).ravel().tolist() == [1, 0, 2]


def test_a_levels_bucket_does_not_depend_on_the_training_rows():
    first, second = (HashingEncoder(8).fit(rows).transform(CITIES) for rows in (CITIES, cities("other")))
    assert (first == second).all() and (first.sum(axis=1) == 1).all()
    assert len(set(first.argmax(axis=1))) > 1


def test_unnamed_levels_are_numbered_among_themselves():
    encoder = OneHot().fit(cities(*"aaaaabbbcccccddd"))
    assert encoder.get_feature_names_out()[[1, 3]].tolist() == ["city=(rare level 1)", "city=(rare level 2)"]
