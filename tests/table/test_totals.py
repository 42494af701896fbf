"""Subtotals are left out when their sums prove them, and real rows never are."""

import numpy as np
import pandas as pd
import pytest

from stagebook.params.source import Source
from stagebook.table import cells, read_new_rows, read_table, totals
from stagebook.table.new_rows import with_test_file

NAMES = ["region", "shop", "area", "sales", "share"]
LABELS = {
    "english": lambda region: ["Subtotal", ""],
    "named": lambda region: [f"{region} total", ""],
    "chinese": lambda region: [region, "小计"],
    "unknown word": lambda region: [region, "Yhteensä"],
    "no label": lambda region: ["", ""],
}


def groups(seed, label, count=6, sizes=(2, 7)):
    """Each group's rows, and its subtotal."""
    random = np.random.default_rng(seed)
    for number in range(count):
        size = random.integers(*sizes)
        area, sales = random.integers(50, 300, size), random.uniform(600, 1400, size).round(2)
        rows = [[f"R{number}", f"s{n}", area[n], sales[n], round(sales[n] / area[n], 1)] for n in range(size)]
        yield rows, summed(rows, label(f"R{number}"))


def summed(rows, label):
    area, sales = (sum(row[at] for row in rows) for at in (2, 3))
    return [*label, area, round(sales, 2), round(sales / area, 1)]


@pytest.fixture
def read(tmp_path):
    def read(rows, names=NAMES, saved=None, **settings):
        pd.DataFrame(rows, columns=names).to_csv(tmp_path / "t.csv", index=False, **saved or {})
        return read_table(Source(path="t.csv", **settings), root=tmp_path)

    return read


@pytest.mark.parametrize("place", ["under", "above", "nested"])
@pytest.mark.parametrize("label", LABELS)
def test_subtotals_are_left_out_and_counted(read, label, place):
    real, rows = [], []
    for number, (group, total) in enumerate(groups(len(label), LABELS[label])):
        real += group
        rows += [total, *group] if place == "above" else [*group, total]
        if place == "nested" and number % 3 == 2:
            rows.append(summed([row for row in real if int(row[0][1:]) > number - 3], LABELS[label]("Zone")))
    if place == "nested":
        rows.append(summed(real, LABELS[label]("World")))
    if place == "above":
        rows.append(summed(real, ["Total", "-"]))
    table = read(rows)
    assert table.frame.sales.tolist() == [row[3] for row in real]
    assert sum(change.count for change in table.changes if "total" in change.what) == len(rows) - len(real)


def test_groups_of_one_row_and_decimal_commas(read):
    made = list(groups(0, LABELS["named"], 12, (1, 4)))
    table = read([row for group, total in made for row in [*group, total]], saved={"sep": ";", "decimal": ","})
    assert table.frame.sales.tolist() == [row[3] for group, _ in made for row in group]


@pytest.mark.parametrize("label", ["chinese", "no label"])
def test_subtotals_are_followed_from_batch_to_batch(read, monkeypatch, label):
    monkeypatch.setattr(cells, "BATCH_CELLS", 1)
    monkeypatch.setattr(totals, "STRETCH_CELLS", 1)
    made = list(groups(1, LABELS[label], 120))
    real = [row for group, _ in made for row in group]
    table = read([*(row for group, total in made for row in [*group, total]), summed(real, ["", ""])])
    assert table.frame.sales.tolist() == [row[3] for row in real]


def test_they_stay_in_new_rows_and_when_asked(read, tmp_path):
    rows = [row for group, total in groups(0, LABELS["chinese"]) for row in [*group, total]]
    table = read(rows, footer=0)
    assert len(table.frame) == len(read_new_rows(tmp_path / "t.csv", table.reading).frame) == len(rows)


@pytest.mark.parametrize("place", range(5))
def test_a_company_called_total_stays(read, place):
    rows = [["BP", 2023, 213], ["Eni", 2023, 102], ["Exxon", 2023, 344], ["Shell", 2023, 316]]
    rows.insert(place, ["Total", 2023, 218])
    assert len(read(rows, ["firm", "year", "revenue"]).frame) == 5


def test_a_company_called_total_stays_among_subtotals_called_total(read):
    rows = [row for n in range(3) for row in [["BP", 100 + n], ["Total", 231], ["Shell", 317], ["Total", 648 + n]]]
    assert read(rows, ["firm", "sales"]).frame.firm.tolist() == ["BP", "Total", "Shell"] * 3


def test_a_mistyped_subtotal_among_right_ones_goes_too(read):
    rows = [row for n in range(4) for row in [["a", 100 + n], ["b", 231], [f"R{n} total", 331 + n + 50 * (n == 1)]]]
    assert read(rows, ["shop", "sales"]).frame.shop.tolist() == ["a", "b"] * 4
    tests = [["Iron", 14], ["Bilirubin total", 9], ["Urea", 5], ["Protein total", 70], ["Sodium", 140]]
    assert len(read(tests, ["test", "level"]).frame) == 5


def test_a_total_of_the_whole_table_may_stand_first_under_any_name(read):
    rows = [[f"省{n}", 1000 + n * n] for n in range(9)]
    assert len(read([["全国", sum(row[1] for row in rows)], *rows], ["地区", "人口"]).frame) == 9


def test_small_counts_that_add_up_by_chance_stay(read):
    random = np.random.default_rng(0)
    for _ in range(25):
        size, width = random.integers(3, 30), random.integers(1, 4)
        rows = [[random.choice(["a", "b", ""]), *random.integers(0, 6, width)] for _ in range(size)]
        assert len(read(rows, ["kind", *"xyz"[:width]]).frame) == size


def test_test_files_lose_them_and_predictions_count_them(read, tmp_path):
    rows = [row for group, total in groups(0, LABELS["named"]) for row in [*group, total]]
    table = read(rows)
    assert len(with_test_file(table, "t.csv", tmp_path).frame) == 2 * (len(rows) - 6)
    answered = read_new_rows(tmp_path / "t.csv", table.reading)
    assert len(answered.frame) == len(rows)
    assert [change.count for change in answered.changes if change.what == totals.KEPT_SUBTOTAL] == [6]
    assert len(with_test_file(read(rows, footer=0), "t.csv", tmp_path).frame) == 2 * len(rows)


@pytest.mark.parametrize("size", [4, 30, 150])
def test_closing_statistics_go_in_any_order(read, size):
    random = np.random.default_rng(size)
    x = pd.Series(random.uniform(0.4, 0.9, size).round(2))
    closing = {"Mean": x.mean(), "SD": x.std(), "CV%": 100 * x.std() / x.mean(), "Max": x.max(), "n": size}
    wells = [[f"A{number}", value] for number, value in enumerate(x)]
    for _ in range(4):
        rows = [[name, round(closing[name], 3)] for name in random.permutation(list(closing))]
        assert read(wells + rows, ["well", "OD"]).frame.OD.tolist() == x.tolist()


@pytest.mark.parametrize("last", [["Average", 9], ["Max", 120], ["SD", 31], ["N", 4]])
@pytest.mark.parametrize("has_total", [False, True])
def test_a_row_that_is_only_called_like_a_statistic_stays(read, last, has_total):
    rows = [["Excellent", 120], ["Very good", 80], ["Good", 45], ["Fair", 46], last]
    total = [["Total", 291 + last[1]]] if has_total else []
    assert read(rows + total, ["rating", "votes"]).frame.rating.tolist() == [row[0] for row in rows]


def test_the_total_of_a_short_table_beside_it_takes_no_row(read):
    rows = [[1.5 + n % 7, 20 + n, "", "", ""] for n in range(20)]
    for row, pivot in zip(rows, [["a", 95.5], ["b", 82.3], ["c", 117], ["Grand Total", 294.8]], strict=False):
        row[3:] = pivot
    assert len(read(rows, ["x", "y", "", "group", "sum"]).frame) == 20


@pytest.mark.parametrize("counter", [(1, 2, 3), (15, 30, 45), (1, 2, 3, 6)])
def test_a_repeated_counter_whose_last_is_the_sum_of_the_others_is_no_subtotal(tmp_path, counter):
    counts = np.random.default_rng(0).poisson(1.5, 100 * len(counter))
    lines = [f"plot {at // len(counter)},{counter[at % len(counter)]},{count}" for at, count in enumerate(counts)]
    (tmp_path / "t.csv").write_text("\n".join(["plot,replicate,faults", *lines]))
    assert len(read_table(tmp_path / "t.csv").frame) == len(lines)
