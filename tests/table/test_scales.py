"""Values that only their column explains: bare numbers among % or 万, periods, ND and short years."""

import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from stagebook.errors import InputError
from stagebook.table import Reading, conform, read_table
from stagebook.table.cells import TEXT, Distinct
from stagebook.table.losses import check_reading
from stagebook.table.numbers import PLAIN
from stagebook.table.spellings import new_units
from stagebook.table.values import RESCALED, SHORT_YEAR


@pytest.fixture
def read(tmp_path):
    def read(values, name="v", kind=None):
        values = values.split() if isinstance(values, str) else values
        (tmp_path / "t.csv").write_text(f"{name},other\n" + "".join(f"{value},x\n" for value in values), "utf-8")
        return read_table(tmp_path / "t.csv", kinds={name: kind} if kind else None)

    return read


def counted(table, what):
    return sum(change.count for change in table.changes if change.what == what)


def anew(table, values):
    reading = Reading.from_dict(json.loads(json.dumps(table.reading.to_dict())))
    name = table.frame.columns[0]
    return conform(pd.DataFrame({name: values}), reading.around([name])).frame[name]


@pytest.mark.parametrize(
    ("typed", "numbers", "rescaled"),
    [
        ("261万 875万 220 0 2500000", [261e4, 875e4, 220e4, 0, 250e4], 1),
        ("8.5% 6.5% 9.4 0.085", [0.085, 0.065, 0.094, 0.085], 1),
        ("-3% 0.5% 99% 40 0.9 75", [-0.03, 0.005, 0.99, 0.4, 0.009, 0.75], 3),
        ("$20M $35M 25 $28M", [20e6, 35e6, 25e6, 28e6], 1),
        ("950 1.2K 3.4K 3 2.5K", [950, 1200, 3400, 3, 2500], 0),
        ("8000 1.2万 3万 2", [8000, 12000, 30000, 2], 0),
        ("220元 261万元 875万元", [220, 261e4, 875e4], 0),
        ("9% 0.085 0.5 0.93", [0.09, 0.085, 0.5, 0.93], 0),
        ("5.2% 1200 81000 35", [0.052, 1200, 81000, 35], 0),
    ],
)
def test_a_bare_number_takes_the_sign_only_if_it_plainly_lacks_it(read, typed, numbers, rescaled):
    table = read(typed)
    assert (table.frame.v.tolist(), counted(table, RESCALED)) == (numbers, rescaled)
    assert anew(table, typed.split()).tolist() == numbers
    assert anew(table, table.frame.v).tolist() == numbers


def test_one_viral_post_does_not_multiply_all_the_others(read):
    likes = [*map(str, range(10, 60)), "25K"]
    with pytest.raises(InputError, match="kind"):
        read(likes)
    assert read(likes, kind="number").frame.v.tolist() == [*range(10, 60), 25_000]


def test_prices_that_lack_their_sign_are_told_from_counts_that_need_none(read):
    random = np.random.default_rng(0)
    for _ in range(8):
        prices = random.lognormal(6, 0.6, 100).round()
        lacks = random.random(100) < random.uniform(0.05, 0.9)
        typed = [f"{price:g}{'' if bare else '万'}" for price, bare in zip(prices, lacks, strict=True)]
        assert read(typed).frame.v.tolist() == (prices * 1e4).tolist()
        counts = random.lognormal(random.uniform(5, 9), 2, 100).round()
        typed = [f"{count:g}" if count < 1000 else f"{count / 1000:.4f}K" for count in counts]
        assert read(typed).frame.v.tolist() == counts.tolist()


@pytest.mark.parametrize("typed", ["1.2万 9万 80万 150万 30 70 2 90", "0.2% 0.4% 0.5% 9.4 12"])
def test_bare_numbers_in_doubt_are_refused_until_the_kind_is_set(read, typed):
    with pytest.raises(InputError, match=r"whether they lack that sign.*set its kind to number"):
        read(typed)
    assert read(typed, kind="number").frame.v.iloc[-1] == float(typed.split()[-1])


def test_new_rows_may_lack_a_sign_that_all_training_rows_had(read):
    assert anew(read("261万 875万 543万"), ["220", "2200000"]).tolist() == [220e4, 220e4]
    assert anew(read("8.5% 6.5% 7%"), [9.4, 0.094]).tolist() == [0.094, 0.094]
    assert anew(read("1.2K 35K 900K 2.5M"), ["950"]).tolist() == [950]


@pytest.mark.parametrize(
    ("name", "typed", "months"),
    [
        ("v", "2019.1 2019.2 2019.9 2019.10 2019.11", [1, 2, 9, 10, 11]),
        ("v", "2019.01 2019.02 2019.09 2019.1 2019.11", [1, 2, 9, 10, 11]),
        ("月份", "2019.1 2019.2 2019.3", [1, 2, 3]),
        ("quarter", "2019.1 2019.2 2019.3 2019.4", [1, 4, 7, 10]),
    ],
)
def test_a_year_and_month_with_a_point_is_a_date(read, name, typed, months):
    table = read(typed, name)
    assert table.frame[name].tolist() == [pd.Timestamp(2019, month, 1) for month in months]
    assert [change.count for change in table.changes] == [len(months)]
    assert anew(table, typed.split()[-2:]).dt.month.tolist() == months[-2:]


@pytest.mark.parametrize("typed", ["2019.1 2019.2 2019.3 2019.4 2019.5", "1949.08 1949.17 1949.25 1949.33 1949.42"])
def test_parts_of_a_year_stay_numbers(read, typed):
    assert read(typed, "time").frame.time.tolist() == [float(value) for value in typed.split()]


def test_an_october_that_lost_its_zero_is_refused(read):
    with pytest.raises(InputError, match=r"January or October\. Write the months as in 2019-10"):
        read("2019.1 2019.2 2019.9 2019.1 2019.11 2019.12")


@pytest.mark.parametrize("typed", ["2000-01 2001-02", "2000/01 2001/02", "FY2000-2001 FY2001-2002"])
def test_a_fiscal_year_is_its_first_year(read, typed):
    table = read(typed)
    assert table.frame.v.tolist() == [2000, 2001]
    assert anew(table, ["2003-04", "1999/00", "2020"]).tolist() == [2003, 1999, 2020]
    assert read(typed, kind="date").frame.v.dt.year.tolist() == [2000, 2001]
    assert read(typed, kind="category").frame.v.tolist() == typed.split()


def test_months_are_no_fiscal_years(read):
    assert read("2000-01 2000-02 2001-02").frame.v.dt.month.tolist() == [1, 2, 2]


@pytest.mark.parametrize("times", [1, 5])
def test_not_detected_is_a_remark_and_a_finding_in_the_target(read, times):
    table = read([f"{n}.5" for n in range(20)] + ["ND"] * times)
    assert table.reading.columns["v"].remarks == (("nd",) if times > 1 else ())
    (finding,) = [found for check in check_reading(table, "v") for found in check.findings]
    assert finding.message.startswith(f"{times} of the {20 + times} values of the target")


def test_a_guessed_century_is_counted(read):
    assert counted(read("9/24/06 2/23/37 3/25/1978"), SHORT_YEAR) == 2


def test_few_values_are_enough_beside_an_open_end_or_under_an_amount(read):
    assert read("20220315 99991231 " * 3).kinds["v"] == "date"
    assert read("15k 20k 8k " * 4, "pay").frame.pay.tolist()[:3] == [15000, 20000, 8000]
    assert read("4K 8K 2K " * 4, "screen").kinds["screen"] == "category"


def test_unix_times_and_codes_are_known_by_their_names(read):
    moments = [1517966773840 + 10**7 * step for step in range(5)]
    assert read(moments, "properties.time").frame.iloc[0, 0] == pd.Timestamp("2018-02-07 01:26:13.840")
    assert read(moments, "elapsed time").kinds["elapsed time"] == "number"
    assert read("1100 2000 6200 " * 3, "AccountCode").kinds["AccountCode"] == "category"
    assert read("1100 2000 6200 " * 3, "lines_of_code").kinds["lines_of_code"] == "number"


def test_a_number_in_square_brackets_is_read_but_a_list_is_not(read):
    assert read("1.00794 4.0026 [272] 6.941 [98] 9.0122").frame.v.tolist()[2::2] == [272, 98]
    assert read(['"[1,2]"', '"[3,4]"', '"[5,6]"', '"[7,8]"', '"[2,9]"']).kinds["v"] != "number"


def test_nat_is_a_label_among_codes_of_three_letters(read):
    assert read("GRU GIG NAT NAN SSA " * 3).frame.v.nunique() == 5
    assert read("YES NAN OFF " * 3).frame.v.nunique() == 2


def test_the_short_path_takes_exactly_the_plain_numbers():
    random = np.random.default_rng(0)
    pieces = ["1", "20", "0", ".", "-", "+", "e", "E", "x", "_", ",", "inf", "nan", "(1)", "d", " "]
    for _ in range(1000):
        column = Distinct.of(pa.array(["".join(random.choice(pieces, random.integers(1, 5)))], TEXT))
        assert (column.floats is not None) == (column.match(PLAIN) | column.missing)[0], column.values


def test_true_is_a_number_only_where_training_had_none_but_one_and_zero(tmp_path):
    (file := tmp_path / "t.csv").write_text("weight,paid\n" + "61.5,1\n1,0\n70,TRUE\n" * 10 + "true,1\n")
    table = read_table(file, kinds={"weight": "number", "paid": "number"})
    assert table.frame.count().tolist() == [30, 31]
    reading = Reading.from_dict(table.reading.to_dict())
    new = conform(pd.DataFrame({"weight": ["TRUE", "1"], "paid": ["TRUE", "false"]}), reading)
    assert new.frame.fillna(-1).to_numpy().tolist() == [[-1, 1], [1, 0]]


def test_a_unit_that_training_lacked_needs_the_header_or_most_of_the_values(tmp_path):
    (file := tmp_path / "t.csv").write_text("weight_kg,price\n" + "61.5,1.5\n70,3\n" * 10)
    reading = read_table(file).reading
    rows = pd.DataFrame({"weight_kg": ["22 kg", "60", "61"], "price": ["$5", "$2", "0"]})
    assert new_units(conform(rows, reading).reading, reading) == {"price": "$"}
    with pytest.raises(InputError, match="1 value in lb, but the model learned it with no unit"):
        conform(rows.replace("22 kg", "22 lb"), reading)
    with pytest.raises(InputError, match="1 value in %"):
        conform(rows.replace("22 kg", "22%"), reading)
