"""Stuck values, uniform answers, synonyms and cycles: each fires when planted, and is quiet on its look-alikes."""

import numpy as np
import pandas as pd
import pytest

from stagebook.display.aliases import Aliases, use_aliases
from stagebook.explore.columns import read_column, read_columns
from stagebook.overview.batteries import find_straight_lines
from stagebook.overview.cycles import find_cycles
from stagebook.overview.stuck import find_stuck
from stagebook.overview.values import respellings


def stuck(found):
    return find_stuck(read_columns(found.layout.rows, found.layout.table.kinds), found.layout)


def shops():
    index = pd.MultiIndex.from_product([["Hull", "York"], pd.date_range("2024", periods=70)], names=["shop", "day"])
    rows = index.to_frame(index=False).assign(heat=np.random.default_rng(0).normal(20, 3, 140).round(1))
    rows.loc[80:99, "heat"] = 17.5
    return rows.assign(sold=np.random.default_rng(1).poisson(np.where(rows.day.dt.day_of_week == 5, 160, 100)))


def test_a_dead_sensor_and_a_repeated_period_are_placed_in_any_order_of_rows(explored):
    checks = explored(
        pd.concat([shops(), shops().loc[[3, 4, 9]].assign(sold=1)]).sample(frac=1, random_state=0)
    ).faults()
    assert checks["stuck_values"].findings[0].message == (
        "“heat” stays at 17.5 for 20 rows running: 2024-01-11 to 2024-01-30, where “shop” is “York”."
    )
    assert (
        "another: 2024-01-04 to 2024-01-05 and 2024-01-10, where “shop” is “Hull”." in checks["repeated_ids"].sentence()
    )


def test_only_an_unexplained_run_in_the_file_is_stuck(explored):
    rng, at = np.random.default_rng(0), np.arange(300)
    noise = rng.gamma(2, 9, 300).round(1)
    rows = {
        "filled": np.where((at >= 200) & (at < 230), 7.5, noise),
        "rain": np.where(rng.random(300) < 0.85, 0, noise),
        "sun": np.where(at % 24 < 12, 0, noise),
        "sorted": np.sort(noise).clip(8),
        "arm": np.where(at < 40, "control", "treated"),
        "dose": np.where(at < 40, 0, noise[::-1]),
    }
    assert stuck(explored(pd.DataFrame(rows))) == {
        "filled": "“filled” stays at 7.50 for 30 rows running: rows 201 to 230."
    }


@pytest.mark.parametrize(("centre", "planted"), [(3, 0), (3, 8), (0.5, 0)])
def test_uniform_answers_count_only_beyond_like_mindedness(explored, centre, planted):
    rng = np.random.default_rng(0)
    answers = (centre + 0.7 * rng.normal(size=(200, 1)) + rng.normal(size=(200, 12))).round().clip(1, 5)
    answers[:planted] = 4
    rows = pd.DataFrame(answers).add_prefix("q").assign(minutes=rng.random(200))
    said = {"q0": "In 8 rows, every answer to the 12 items from “q0” to “q11” is the same."}
    assert find_straight_lines(explored(rows).layout) == (said if planted else {})


@pytest.mark.parametrize(
    ("labels", "same"),
    [
        ("男 女 M male F 未知", "男M 男male 女F"),
        ("是 否 yes", "是yes"),
        ("中国 Japan China", "中国China"),
        ("S M L XL F", ""),
        ("T F N", ""),
        ("male female", ""),
    ],
)
def test_one_label_in_two_languages(labels, same):
    column = read_column(pd.Series(labels.split() * 9), "category")
    assert ["".join(pair) for pair in respellings(column)] == same.split()


def test_a_weekday_effect_is_among_the_relations(explored):
    rows = shops()
    (found,) = explored(rows).highlights().strongest
    assert (found.columns, found.shape) == (("day", "sold"), "by_weekday")
    assert found.message.endswith(f"and {rows.sold[rows.day.dt.day_of_week == 5].median():.0f} on Saturdays.")


@pytest.mark.parametrize(
    ("step", "length", "shape", "peak"), [("h", 24, "by_hour", "03:00"), ("MS", 12, "by_month", "April")]
)
def test_a_cycle_is_told_from_a_trend_and_a_walk(explored, step, length, shape, peak):
    at, noise = np.arange(6 * length), np.random.default_rng(0).normal(size=(3, 6 * length))
    rows = {"trend": at + noise[0], "walk": noise[1].cumsum(), "load": at / 9 + noise[2] + 9 * (at % length == 3)}
    layout = explored(pd.DataFrame(rows).round(2).assign(at=pd.date_range("2015", periods=len(at), freq=step))).layout
    (found,) = find_cycles(layout, list(rows), 0.01)
    assert found.shape == shape and found.columns[1] == "load" and found.message.endswith(f"{peak}.")


def test_private_values_are_not_quoted(explored):
    found = explored(shops())
    use_aliases(Aliases(dict.fromkeys(["shop", "heat", "sold"], "declared")))
    said = [stuck(found)["heat"], *(one.message for one in find_cycles(found.layout, ["sold"], 0.01))]
    assert said[0] == "“heat” stays at (hidden) for 20 rows running: 2024-01-11 to 2024-01-30."
    assert said[1].endswith("and highest on Saturdays.") and not any(map(str.isdigit, said[1]))
