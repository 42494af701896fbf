import numpy as np
import pandas as pd
import pytest

from simulated import labels
from stagebook.errors import InputError
from stagebook.params.schema import Params
from stagebook.splitting.holdout import draw_share, split_rows, unlabelled_rows
from stagebook.splitting.metadata import row_metadata
from stagebook.table import read_table
from stagebook.table.new_rows import with_test_file
from stagebook.table.roles import Roles, assign_roles


def split(columns, copies=None, seed=0, **roles):
    frame = pd.DataFrame(columns)
    frame = frame.set_axis(pd.Index(np.arange(1, len(frame) + 1), name="row"))
    rows, roles = frame[frame.y.notna()], Roles(dict.fromkeys(frame, "number"), "y", **roles)
    places = row_metadata(rows, roles, pd.Series(np.arange(len(rows)) if copies is None else copies, rows.index))
    made = split_rows(rows, roles, places, seed=seed)
    return made, unlabelled_rows(frame, roles, places, made)[0]


@pytest.mark.parametrize("seed", range(5))
def test_the_split_is_even_over_the_classes_and_keeps_a_class_of_one_for_training(seed):
    made, _ = split({"y": ["a"] * 80 + ["b"] * 20 + ["only"]}, seed=seed)
    assert made.test.y.value_counts().to_dict() == {"a": 16, "b": 4}
    assert len(made.train) == 81


def test_a_copy_links_two_groups():
    groups, copies = np.repeat(np.arange(50.0), 2), (np.arange(100) + 1) // 2
    copies[1::4] += 1000
    made, _ = split({"y": np.arange(100.0), "g": groups}, copies, group="g")
    assert len(made.test) and not set(made.train.g) & set(made.test.g)
    assert not set(copies[made.train.index - 1]) & set(copies[made.test.index - 1])


def test_with_a_time_the_latest_rows_are_sealed_and_no_day_is_divided():
    days = pd.Series(pd.date_range("2024-01-01", periods=20).repeat(5)).mask(lambda day: day.index == 0)
    made, _ = split({"y": np.arange(100.0), "day": days.sample(frac=1, random_state=0).array}, time="day")
    assert (len(made.test), len(made.purged), made.test.day.min()) == (20, 1, pd.Timestamp("2024-01-17"))


def test_marks_are_read_in_any_case_and_a_training_copy_of_a_test_row_is_left_out():
    marks = ["Train"] * 8 + [" TEST", "测试"]
    made, _ = split({"y": np.arange(10.0), "part": marks}, [0, 1, 2, 3, 4, 5, 6, 7, 7, 9], split="part")
    assert (list(made.test.index), list(made.purged.index)) == ([9, 10], [8])
    with pytest.raises(InputError, match=r"neither train nor test in 1 labelled row\. The first is data row 10"):
        split({"y": np.arange(10.0), "part": [*marks[:9], "valid"]}, split="part")


def test_unlabelled_rows_of_a_sealed_group_are_not_learned_from():
    made, unlabelled = split(
        {"y": np.tile([1.0, np.nan], 50) * np.arange(100), "g": np.repeat(np.arange(50.0), 2)}, group="g"
    )
    assert set(unlabelled.g) == set(made.train.g)


def test_a_negative_weight_is_named():
    with pytest.raises(InputError, match="the first being data row 3"):
        split({"y": np.arange(10.0), "w": [1, 1, -1, *[1.0] * 7]}, weight="w")


def test_a_separate_test_file_is_read_like_the_table_and_sealed_whole(scratch):
    scratch.write("a.csv", "x,y\n" + "".join(f"{n}.5,{'ab'[n % 2]}\n" for n in range(12)))
    scratch.write("b.csv", "Y;X\nA;20,5\nb;21,5\n")
    table = with_test_file(read_table("a.csv", root=scratch.root), "b.csv", scratch.root)
    roles = assign_roles(table, Params(data="a.csv", target="Y", split={"test_file": "b.csv"}))
    places = row_metadata(table.frame, roles, pd.Series(np.arange(14), table.frame.index))
    test = split_rows(table.frame, roles, places).test[roles.explored]
    assert test.to_dict("list") == {"x": [20.5, 21.5], "y": ["a", "b"]}


@pytest.mark.parametrize("seed", range(6))
def test_the_share_is_one_of_rows_although_groups_differ_in_size(seed):
    groups = np.repeat(np.arange(22.0), [500, 300, *[10] * 20])
    made, _ = split({"y": np.arange(1000.0), "g": groups}, seed=seed, group="g")
    assert 0.15 <= len(made.test) / 1000 <= 0.36


def test_joining_a_few_rows_leaves_nearly_all_test_rows_as_they_were():
    values = np.tile(["a", "b"], 500)
    joined = np.where(np.arange(1000) % 100 == 2, np.arange(1000) - 2, np.arange(1000))
    before, after = draw_share(labels(values), 0.2, 0), draw_share(labels(values, unit=joined), 0.2, 0)
    assert (before & after).sum() >= 190
