"""Limits, remarks, multiples, units and codes: what a column of numbers says beside its digits."""

import json
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from stagebook.errors import InputError
from stagebook.params.schema import Params
from stagebook.table import Reading, conform, read_new_rows, read_table
from stagebook.table.cells import TEXT, Distinct
from stagebook.table.infer import infer_kind
from stagebook.table.losses import check_reading
from stagebook.table.new_rows import with_test_file
from stagebook.table.notation import read_numbers
from stagebook.table.result import UNREADABLE, Change, Table
from stagebook.table.roles import assign_roles

PLAIN = [f"{n}.5" for n in range(1, 25)]
COMPANION = "v (limit or remark)"


@pytest.fixture
def read(tmp_path):
    def read(values, name="v"):
        pd.DataFrame({name: values, "other": "x"}).to_csv(tmp_path / "t.csv", index=False)
        return read_table(tmp_path / "t.csv")

    return read


def distinct(values):
    return Distinct.of(pa.array(values, TEXT))


def each(form):
    return [form.format(n) for n in range(1, 25)]


def stored(table):
    return Reading.from_dict(json.loads(json.dumps(table.reading.to_dict()))).around(["v"])


def findings(table, *settings):
    return [(found.code, found.message) for check in check_reading(table, *settings) for found in check.findings]


def test_a_limit_keeps_its_value_and_its_side(read):
    below = {"<0.5": 0.5, "≤ 2": 2, "＜1": 1, "< 10 mg/L": 10, "10以下": 10, "不超过5": 5, "<-3": -3, "under 4": 4}
    above = {">3": 3, ">=30": 30, "100+": 100, "大于3": 3, "1000万+": 10**7, "5 or more": 5, "18及以上": 18}
    frame = read([*below, *above, *PLAIN]).frame
    assert frame.v.tolist()[:15] == [*below.values(), *above.values()]
    assert frame[COMPANION].tolist() == ["below the limit"] * 8 + ["above the limit"] * 7 + ["(neither)"] * 24


def test_recurring_remarks_differ_from_each_other_and_from_an_empty_cell(read):
    table = read(["none", "Some", "未检出", ""] * 3 + ["some", "ask Dr Li", *PLAIN])
    assert table.frame[COMPANION].tolist()[:4] == ["none", "some", "未检出", "(neither)"]
    assert table.reading.columns[COMPANION].labels == ("(neither)", "none", "some", "未检出")
    assert [change.count for change in table.changes if change.what == UNREADABLE] == [1]


@pytest.mark.parametrize("values", [[*PLAIN, *["-"] * 5], [*PLAIN, *["NA", "", "null"] * 3], each("{}00+")])
def test_no_companion_is_made_that_would_tell_nothing(read, values):
    assert read(values).kinds == {"v": "number", "other": "category"}


@pytest.mark.parametrize(
    ("values", "last", "unit"),
    [
        ([*PLAIN, "1.2K"], 1200, None),
        ([*PLAIN, "1.2w"], 12_000, None),
        ([*PLAIN, "2.5B"], 2.5e9, None),
        ([*PLAIN, "1.1 bn"], 1.1e9, None),
        ([*each("{}0k"), "1.2m"], 1.2e6, None),
        (each("£{}.5m"), 24.5e6, "£"),
        ([*PLAIN, "3万5"], 35_000, None),
        ([*PLAIN, "1亿2000万"], 1.2e8, None),
        ([*PLAIN, "3万500"], 30_500, None),
        (each("{}m"), 24, "m"),
        (each("{}0 K"), 240, "K"),
        (each("{}.5 M"), 24.5, "M"),
        (each("{}千克"), 24, "kg"),
        (each("{}000元/平米"), 24_000, "¥/㎡"),
        (each("${}/hr"), 24, "$/hour"),
        (each("{}mg/dl"), 24, "mg/dL"),
        (each("{} bpm"), 24, "bpm"),
        ([*PLAIN, "50¹"], 50, None),
        ([*PLAIN, "50*"], 50, None),
        ([*PLAIN, "50[12]"], 50, None),
        (each("{:03}.50"), 24.5, None),
        (each("+{}"), 24, None),
    ],
)
def test_multiples_units_and_footnotes_are_read(values, last, unit):
    kind, parsed = infer_kind("v", distinct(values))
    assert (kind, parsed.meanings.readings["point"][-1]) == ("number", last)
    assert list(parsed.meanings.units) == ([unit] if unit else [])


def test_kelvin_is_told_from_thousands_by_the_header():
    assert read_numbers("colour temp", distinct(["2700K"])).readings["point"].tolist() == [2700]


@pytest.mark.parametrize(
    "values",
    [
        *map(each, ["{}B", "{}th", "{}01室", "{} Broadway", "{} Main Street", "{}@qq.com", "+33 612 345 6{:02}"]),
        [*each("2{:02}"), "207a", "207b"],
        [*PLAIN, "V58.61", "E849.7"],
        ["008.45", "250.00", "250.0", "250", "401.9"] * 5,
        ["2K", "4K", "8K"] * 9,
        ["<=50K", ">50K"] * 9,
        ["<10", "10-20", "20-30", ">30"] * 9,
        ["2²", "2³", "2⁴", "2⁵", "2⁶"],
    ],
    ids=lambda values: values[-1],
)
def test_codes_and_levels_stay_as_typed(read, values):
    assert read(values).frame.v.tolist() == values


def test_a_header_tells_dotted_codes_from_amounts(read):
    values = ["250.00", "250.0", "401.9", "428.0"] * 5
    assert read(values, "icd9").frame.icd9.tolist() == values
    assert read(values, "price").frame.price.nunique() == 3


def test_ids_that_became_floats_are_ids(read, tmp_path):
    ids = [1001.0 + 3 * n for n in range(30)] + [np.nan]
    pd.DataFrame({"order_id": ids, "mass": ids}).to_parquet(tmp_path / "t.parquet")
    assert read_table(tmp_path / "t.parquet").kinds == {"order_id": "id", "mass": "number"}
    assert read(ids, "order_id").kinds["order_id"] == "id"


def test_any_amount_reads_back_in_any_dress():
    random = np.random.default_rng(0)
    powers = {"": 0, "K": 3, "M": 6, "bn": 9, "万": 4, " million": 6}
    limits = {"{}": 0, "<{}": -1, ">= {}": 1, "{}以下": -1, "{}+": 1, "{}*": 0}
    drawn = [
        (f"{random.integers(1, 10**7) / 100:,.2f}", random.choice([*powers]), random.choice([*limits]))
        for _ in range(300)
    ]
    for dress in ("{}", "${}", "{}元/月", "{} km/h"):
        column = distinct([limit.format(dress.format(digits + power)) for digits, power, limit in drawn])
        numbers = read_numbers("v", column)
        wanted = [float(Decimal(digits.replace(",", "")).scaleb(powers[power])) for digits, power, _ in drawn]
        assert numbers.readings["point"][column.codes].tolist() == wanted
        assert numbers.sides[column.codes].tolist() == [limits[limit] for *_, limit in drawn]


def test_no_text_breaks_the_parser():
    random = np.random.default_rng(0)
    pieces = [*"0159.,-+<≥()[]*/ %$KMme万亿千元多¹²^", "以上", "kg", "per ", "９", "٣"]
    values = ["".join(random.choice(pieces, random.integers(1, 7))) for _ in range(3000)]
    numbers = read_numbers("v", column := distinct(values))
    read = column.text.filter(~np.isnan(numbers.readings["point"])).to_pylist()
    assert len(read) > 50
    assert all(any(map(str.isdigit, value)) for value in read)


def test_new_rows_get_the_companion_from_the_source_alone(read, tmp_path):
    reading = stored(read(["none", "some", "<1"] * 3 + PLAIN))
    new = pd.DataFrame({"V": ["SOME", "<2", ">90", "1.2K", ""] + ["none"] * 30, "other": "x"})
    new.to_csv(tmp_path / "new.csv", index=False)
    for table in (conform(new, reading), read_new_rows(tmp_path / "new.csv", reading)):
        assert table.frame[COMPANION].tolist()[:6] == ["some", "below the limit", *["(neither)"] * 3, "none"]
        assert table.frame.v.tolist()[1:4] == [2, 90, 1200]
    assert conform(pd.DataFrame({"v": [1.5, np.nan]}), reading).frame[COMPANION].tolist() == ["(neither)"] * 2
    with pytest.raises(InputError, match='lacks "v", which'):
        conform(new[["other"]], reading)


def test_rows_that_were_read_before_keep_their_remarks(read, tmp_path):
    table = read(["none", "some", "<1"] * 3 + PLAIN)
    pd.testing.assert_frame_equal(conform(table.frame, table.reading).frame, table.frame)
    both = with_test_file(table, "t.csv", tmp_path).frame
    assert both[COMPANION].tolist() == table.frame[COMPANION].tolist() * 2


@pytest.mark.parametrize(
    ("trained", "new", "units"),
    [("{} kg", "20 lb", "lb.*kg"), ("${}", "€5", r"€.*\$"), ("{} mg/dL", "5 mmol/L", "mmol/L.*mg/dL")],
)
def test_one_new_row_in_another_unit_is_refused(read, trained, new, units):
    reading = stored(read(each(trained)))
    with pytest.raises(InputError, match=f'column "v" has 1 value in {units}'):
        conform(pd.DataFrame({"v": [*each(trained), new]}), reading)


def test_a_model_takes_its_own_file_with_a_stray_unit_but_no_file_in_that_unit(read):
    own = [*each("{} kg"), "3 lb"]
    reading = stored(read(own))
    assert conform(pd.DataFrame({"v": own}), reading).frame.v.isna().tolist() == [False] * 24 + [True]
    with pytest.raises(InputError, match="24 values in lb"):
        conform(pd.DataFrame({"v": each("{} lb")}), reading)


def test_strays_that_all_differ_do_not_outvote_the_rows_of_a_long_column(monkeypatch):
    monkeypatch.setattr("stagebook.table.infer.PROBE_ABOVE", 200)
    values = [f"ask {n}" if n % 23 == 0 else f"{n % 41}.5万" for n in range(9000)]
    assert infer_kind("v", distinct(values))[0] == "number"


def test_the_columns_that_reading_adds_are_not_said_to_come_from_the_file(read):
    said = read(["<1", *PLAIN]).sentence()
    assert "2 columns (1 number and 1 category)" in said and said.endswith("Added 1 column for limits and remarks.")


def test_another_spelling_of_the_same_unit_is_accepted(read):
    new = pd.DataFrame({"v": ["2KG", "3公斤", "4"]})
    assert conform(new, stored(read(each("{} kg")))).frame.v.tolist() == [2, 3, 4]


def test_a_model_that_learned_limits_as_gaps_still_gets_gaps():
    reading = Reading.from_dict({"columns": [{"name": "v", "kind": "number", "unit": "克"}]})
    new = pd.DataFrame({"v": ["<5", "1.2K", "5*", "3万5", "2千克"]})
    for kept in (reading, Reading.from_dict(reading.to_dict())):
        assert conform(new, kept).frame.v.fillna(0).tolist() == [0, 0, 0, 0, 2000]


@pytest.mark.parametrize("role", [{"target": "v"}, {"columns": {"ignore": ["v"]}}, {"columns": {"weight": "v"}}])
def test_a_companion_is_no_feature_unless_its_source_is(read, role):
    table = read(["<1", *PLAIN])
    assert COMPANION in assign_roles(table, Params(data="t.csv", target="other")).explored
    assert COMPANION not in assign_roles(table, Params(**{"data": "t.csv", "target": "other"} | role)).explored


def test_losing_over_two_percent_or_any_of_the_target_is_a_finding(read):
    few, many = read([*PLAIN * 4, "ask Li"]), read([*PLAIN * 4, "ask Li", "ask Wu"])
    assert findings(few) == findings(many, "other", ["V"]) == []
    said = "2 of the 98 values in “v” (2%) could not be read as numbers, and so count as missing."
    assert findings(many) == [("lost_values", said)]
    assert [code for code, _ in findings(few, "V")] == ["lost_values"]
    assert [code for code, _ in findings(read([*PLAIN, ">30"]), "v")] == ["target_limits"]


@pytest.mark.parametrize("pounds", [["3 lb"], each("{} lb") * 4])
def test_a_second_unit_in_training_is_a_finding(read, pounds):
    ((code, message),) = findings(read(each("{} kg") * 4 + pounds))
    assert code == "lost_values"
    assert "unit" in message


@pytest.mark.parametrize(("left_out", "found"), [(3, []), (30, ["lost_rows"])])
def test_many_rows_left_out_are_a_finding(left_out, found):
    table = Table(pd.DataFrame(index=range(100)), Reading({}), changes=(Change("a subtotal", left_out, "row"),))
    assert [code for code, _ in findings(table)] == found
