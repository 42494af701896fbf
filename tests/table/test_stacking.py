import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from stagebook.errors import InputError
from stagebook.params.listing import digest_of, list_files
from stagebook.params.source import Source
from stagebook.study.file_names import with_safe_names
from stagebook.table import header, read_new_rows, read_table, source_digest, stream_new_rows, totals
from stagebook.table.losses import check_reading


@pytest.fixture(autouse=True)
def _in_a_folder_named_like_a_pattern(tmp_path, monkeypatch):
    (tmp_path / "p[1]*").mkdir()
    monkeypatch.chdir(tmp_path / "p[1]*")


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text, encoding="utf-8")


def stack(*texts, **options):
    write({f"m/{number}.csv": text for number, text in enumerate(texts, 1)})
    return read_table("m", root=Path.cwd(), **options)


def names(data):
    return [member.name for member in list_files(Source.of(data), Path.cwd()).members]


def sales(rng, size):
    return pd.DataFrame(
        {
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 365, size), "D"),
            "price": rng.uniform(0.5, 9, size).round(3),
            "units": rng.integers(900, 3000, size),
            "rate": np.where(rng.random(size) < 0.2, np.nan, rng.normal(size=size).round(2)),
            "shop": rng.choice(["北京", "Köln", "Paris"], size),
        }
    )


def titled(rows, file):
    text = rows.rename(columns=lambda name: f" {name.upper()} ").to_csv(index=False, sep="\t", date_format="%d %b %Y")
    Path(f"{file}.txt").write_text(f"Monthly sales\n\n{text}Source: the tills\n", encoding="utf-16")


WRITERS = [
    lambda rows, file: rows.to_csv(f"{file}.csv", index=False, date_format="%m/%d/%Y", encoding="gb18030"),
    lambda rows, file: rows.assign(units=rows.units.map("{:_}".format).str.replace("_", ".")).to_csv(
        f"{file}.csv", index=False, sep=";", decimal=",", date_format="%d/%m/%y"
    ),
    lambda rows, file: rows.to_csv(f"{file}.csv.gz", date_format="%d.%m.%Y"),
    lambda rows, file: rows.to_parquet(f"{file}.parquet", index=False),
    lambda rows, file: rows.assign(day=rows.day.astype("datetime64[ms]").astype(int)).to_json(
        f"{file}.json", orient="records"
    ),
    titled,
]


@pytest.mark.parametrize("seed", range(2))
def test_files_in_any_spelling_give_what_one_clean_file_does(seed):
    rng = np.random.default_rng(seed)
    rows = sales(rng, 240)
    rows.to_csv("clean.csv", index=False)
    Path("m").mkdir()
    for number, writer in enumerate(rng.permutation(len(WRITERS))):
        part = rows[40 * number : 40 * number + 40]
        WRITERS[writer](part[rng.permutation(rows.columns)], f"m/part-{5 * number}")
    clean, stacked = read_table("clean.csv"), read_table("m")
    pd.testing.assert_frame_equal(stacked.frame.rename(columns=str.lower), clean.frame, check_like=True)
    assert [file["rows"] for file in stacked.describe()["files"]] == [40] * 6
    assert stacked.digest == source_digest("m") == digest_of(Source.of("m"), Path())
    chunks = stream_new_rows("m", clean.reading, chunk_rows=150)
    pd.testing.assert_frame_equal(pd.concat(chunk.frame for chunk in chunks), clean.frame)


def test_an_ambiguous_file_follows_its_siblings_also_in_new_rows():
    table = stack("d;x\n01/02/2024;1.234\n03/02/2024;2.000\n", "d;x\n02/25/2024;1.500,5\n02/26/2024;7,5\n")
    assert table.frame.x.tolist() == [1234, 2000, 1500.5, 7.5]
    assert table.frame.d.dt.month.tolist() == [1, 3, 2, 2]
    assert "1.csv: 2 rows, UTF-8 text separated by semicolons, decimal commas, dates month first" in table.as_text()
    write({"old.csv": "d,x\n25/01/2024,1.5\n02/01/2024,2.5\n"})
    pd.testing.assert_frame_equal(read_new_rows("m", read_table("old.csv").reading).frame, table.frame)


@pytest.mark.parametrize(
    ("one", "other", "open_", "setting", "values"),
    [
        ("25/01/2024", "01/26/2024", "01/02/2024", {"date_order": "day_first"}, ["2024-01-26", "2024-02-01"]),
        ("1.5", "2,5", "1.234", {"decimal": "comma"}, ["2.5", "1234.0"]),
    ],
)
def test_siblings_that_disagree_decide_nothing(one, other, open_, setting, values):
    with pytest.raises(InputError, match=r'^m/3.csv: column "v" holds'):
        stack(*(f"k\tv\na\t{value}\nb\t{value}\n" for value in (one, other, open_)))
    table = read_table(Source.of(["m/1.csv", "m/2.csv", {"path": "m/3.csv", **setting}]))
    assert table.frame.v.astype(str).tolist()[2::2] == values
    assert not (table.reading.columns["v"].decimal or table.reading.columns["v"].date_order)


def test_daily_files_with_short_years_are_judged_together():
    with pytest.raises(InputError, match="day first or year first"):
        stack(*(f"d,x\n{day},1\n{day},2\n" for day in ("24/03/25", "24/03/26", "24/04/01")))
    table = stack(*(f"d,x\n{day},1\n{day},2\n" for day in ("25/03/24", "26/03/24", "01/04/24")))
    assert table.frame.d.astype(str).tolist()[::2] == ["2024-03-25", "2024-03-26", "2024-04-01"]


def test_a_sample_is_of_all_files_and_each_keeps_its_spelling():
    days = [*range(1, 13)] * 3 + [25]
    write(
        {
            "m/1.csv": "d,n\n" + "".join(f"{day:02}/03/2024,{n}.5\n" for n, day in enumerate(days)),
            "m/2.csv": "d,n\n" + "".join(f"03/{day:02}/2024,{n}.5\n" for n, day in enumerate(days, 37)),
        }
    )
    table = read_table(Source(path="m", sample=10), seed=1)
    assert table.form["sampled_from"] == 74 and table.frame.index.min() < 38 < table.frame.index.max()
    assert (table.frame.n + 0.5 == table.frame.index).all() and (table.frame.d.dt.month == 3).all()


def test_labels_and_kinds_are_decided_over_all_files():
    table = stack("zip,ok,size,note\n00501,True,3万,\n10001,False,2.5万,\n", "", "zip,ok\n",
                  "zip,ok,size,note\n501,1,28000,a\n10001,0,31000,A\n")  # fmt: skip
    assert table.frame.drop(columns="note").to_numpy().tolist() == [
        ["00501", "True", 30_000],
        ["10001", "False", 25_000],
        ["00501", "True", 28_000],
        ["10001", "False", 31_000],
    ]
    assert table.frame.note.nunique() == 1


@pytest.mark.parametrize(
    ("second", "said"),
    [
        ("shop,prize\nc,3\nd,4\n", r'^m/2.csv lacks "price", which m/1.csv has. Did you mean "prize"\?.*ignore'),
        ("shop,price,tax\nc,3,1\nd,4,1\n", r'^m/1.csv lacks "tax", which m/2.csv has'),
        ("c,3\nd,4\ne,5\n", "^m/2.csv has no header"),
        ("shop,price\na,1 kg\nb,2 kg\n", "^m/2.csv holds the same rows as m/1.csv"),
        ("price;shop\n2 kg;b\n1 kg;a\n", "^m/2.csv holds the same rows as m/1.csv"),
        ("shop,price\n" + "".join(f"c,{n} lb\n" for n in range(12)), '"price" is in kg, but in m/2.csv it is in lb'),
    ],
)
def test_files_that_do_not_fit_are_refused_by_name(second, said):
    with pytest.raises(InputError, match=said):
        stack("shop,price\na,1 kg\nb,2 kg\n", second, kinds={"price": "number"} if "same" in said else {})


def test_an_ignored_column_may_be_lacking_but_not_one_that_a_model_needs():
    table = stack("x,tax\n1.5,2.5\n", "x\n3.5\n", optional=["TAX"])
    assert table.frame.tax.isna().tolist() == [False, True]
    with pytest.raises(InputError, match=r'^m/2.csv lacks "tax", which the model needs'):
        read_new_rows("m", table.reading)


def test_a_folder_gives_its_tables_in_natural_order_and_says_what_else_it_holds():
    tables = ["a2.csv", "a10.CSV", "sub/deep/b.csv"]
    others = [".DS_Store", "~$a.xlsx", "README.md", "x.pdf", "runs/s/t.csv", "out/_predictions.json", "out/p.csv"]
    write({name: f"x,y\n{n}.5,1\n" for n, name in enumerate([*tables, *others])} | {"notes.txt": "Ask Ann, or Bo.\n"})
    assert read_table(".").frame.x.tolist() == [0.5, 1.5, 2.5]
    assert "notes.txt: 0 rows, passed over" in read_table(".").as_text()
    assert list_files(Source.of("."), Path()).lines() == [
        "Passed over (hidden, or a program's own): .DS_Store and ~$a.xlsx.",
        "Passed over (not a table): README.md and x.pdf.",
        "Passed over (earlier predictions): out.",
    ]
    assert names("*.csv") == tables[:2]
    assert names("**/*.csv") == tables
    assert names("s*") == names(["sub", "sub/deep/b.csv"]) == tables[2:]


def test_what_exists_under_its_very_name_is_no_pattern():
    write({name: f"x\n{n}.5\n" for n, name in enumerate(["g[1].csv", "g1.csv", "d[1]/a.csv", "d1/a.csv", "*.tsv"])})
    read = [read_table(data).frame.x.tolist() for data in ("g[1].csv", "g[12].csv", "d[1]", "d[1]/*.csv", "*.tsv")]
    assert read == [[0.5], [1.5], [2.5], [2.5], [4.5]]
    with pytest.raises(InputError, match=r"^d1/\*.xlsx matches no file"):
        read_table("d1/*.xlsx")


def test_the_values_in_the_names_of_folders_are_columns():
    write({f"t/shop={shop}/part.csv": "x\n1.5\n2.5\n" for shop in ("a", "b%20c")})
    assert read_table("t").frame.shop.tolist() == ["a", "a", "b c", "b c"]


@pytest.mark.parametrize(
    ("files", "shown"),
    [
        (["Anna Meyer.csv", "John Smith.csv", "Maria Rossi.csv"], "file 1"),
        (["2024_王建国.csv", "2024_孙立新.csv"], "file 1"),
        (["sales_2024-01.csv", "sales_2024-02.csv"], "sales_2024-01.csv"),
        (["April.csv", "June.csv", "May.csv"], "April.csv"),
        (["1月.csv", "2月.csv"], "1月.csv"),
    ],
)
def test_a_page_numbers_files_that_are_named_after_people(files, shown):
    write({f"m/{name}": f"x\n{n}.5\n" for n, name in enumerate(files)})
    assert f">{shown}<" in with_safe_names(read_table("m"), [])._repr_html_()


def test_the_digest_of_local_files_needs_no_pandas():
    write({"m/1.csv": "x\n1\n"})
    code = (
        "import sys, pathlib; from stagebook.params.listing import *; import stagebook.study.data_files;"
        "assert digest_of(Source.of(['m', 'm/*.csv']), pathlib.Path()) and 'pandas' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True, env=os.environ)


def test_a_late_file_s_titles_and_subtotals_are_found_after_many_plain_ones(monkeypatch):
    for module in (header, totals):
        monkeypatch.setattr(module, "HABIT", 2)
    plain = [f"shop,x\na,{n}.5\nb,{n}.25\n" for n in range(4)]
    table = stack(*plain, "Sales\n\nshop,x\na,11.5\nb,20.25\nSubtotal,31.75\nc,7\nd,8.5\nSubtotal,15.5\ne,1\n")
    assert table.frame.shop.tolist() == [*"ab" * 5, *"cde"]


def findings(table, **settings):
    return [finding.message for check in check_reading(table, **settings) for finding in check.findings]


def shares(start, end, factor=1):
    return "n,share\n" + "".join(f"{n}.5,{n % 4 * 5 * factor / 100}\n" for n in range(start, end))


def test_a_file_in_percent_among_fractions_is_named():
    table = stack(shares(100, 140), shares(140, 180, 100), shares(180, 220))
    said = "“share” is about 100 times as large in “2.csv” as in “1.csv” and “3.csv”."
    assert findings(table) == [said] and said in table.as_text()
    assert not findings(table, ignore=["share"])
    assert not findings(stack(shares(100, 140), shares(140, 180, 300), shares(180, 220)))


def test_files_that_share_rows_are_named_safely():
    write({"m/Anna Meyer.csv": shares(0, 40), "m/John Smith.csv": shares(30, 60), "m/Maria Rossi.csv": shares(60, 90)})
    table = read_table("m")
    assert "10 of the 30 rows of “John Smith.csv” are also in “Anna Meyer.csv”." in table.as_text()
    said = "10 of the 30 rows of “file 2” are also in “file 1”."
    assert findings(with_safe_names(table, [])) == [said]
    assert findings(read_table(Source(tables={"t": "m"}, query="from t"))) == [f"In the table “t”: {said}"]


def test_rows_that_are_equal_by_chance_are_no_overlap():
    rng = np.random.default_rng(0)
    assert not findings(
        stack(*(pd.DataFrame(rng.integers(0, 9, (99, 3))).add_prefix("q").to_csv(index=False) for _ in "ab"))
    )


def flags(*pairs):
    return [f"x,ok\n{n}.5,{yes}\n{n}.25,{no}\n" for n, (yes, no) in enumerate(pairs)]


def test_each_file_s_yes_and_no_become_the_first_one_s_also_in_new_rows():
    table = stack(*flags("10", "是否", ("TRUE", "false"), ("Ja", "Nein"), "YN", ("SÍ", "No")))
    assert table.frame.ok.tolist() == [*"是否" * 6]
    for pair, values in [(("Yes", "No"), ["Yes", "No"]), ("10", [1, 0])]:
        write({"old.csv": flags(pair)[0]})
        assert read_new_rows("m", read_table("old.csv").reading).frame.ok.tolist() == values * 6


@pytest.mark.parametrize("pairs", [("FF", "NN"), (("yes", "否"), "10"), (("yes", "no"), "12")])
def test_other_labels_are_not_taken_for_yes_and_no(pairs):
    assert stack(*flags(*pairs)).frame.ok.tolist() == [word for pair in pairs for word in pair]


def test_no_is_not_0_among_amounts():
    write({"old.csv": "x,ok\n1.5,0\n2.5,1\n3.5,7\n", "new.csv": flags(("no", "7"))[0]})
    assert read_new_rows("new.csv", read_table("old.csv").reading).frame.ok.isna().tolist() == [True, False]


def test_unread_sheets_are_named_and_a_pattern_stacks_them():
    with pd.ExcelWriter("b.xlsx") as book:
        for month in (1, 2):
            pd.DataFrame({"x": [month + 0.5, 7.5], "y": ["a", "b"]}).to_excel(
                book, sheet_name=f"{month}月", index=False
            )
        pd.DataFrame({"total": [19.0], "of": ["x"]}).to_excel(book, sheet_name="汇总", index=False)
    first = read_table("b.xlsx")
    assert "not read: “2月” and “汇总”" in first.as_text()
    assert findings(first) == ["“b.xlsx” has 1 unread sheet with the same columns as the one that was read."]
    source = Source(path="b.xlsx", sheet="*月")
    table = read_table(source)
    assert table.frame.x.tolist() == [1.5, 7.5, 2.5, 7.5] and not findings(table)
    assert table.digest == digest_of(source, Path())


def test_another_table_is_to_be_moved_out_and_not_to_have_its_columns_ignored():
    with pytest.raises(InputError, match=r"^m/1.csv is another table than m/2.csv: .* Move it out") as caught:
        stack("shop,total\na,9.5\n", "shop,day,price,units\na,mon,1.5,2\nb,tue,2.5,3\n")
    assert "ignore" not in str(caught.value)


def test_a_table_is_not_passed_over_for_its_name():
    write({f"m/{name}": f"x,y\n{n}.5,1\n" for n, name in enumerate(["2023.csv", "_2024.csv", "licence.csv"])})
    write({"m/_log.csv": "job,state\na,done\n", "m/_metadata": "x", "m/LICENCE": "x,y"})
    assert read_table("m").frame.x.tolist() == [0.5, 1.5, 2.5]
    before = digest_of(Source.of("m"), Path())
    write({"m/_2024.csv": "x,y\n9.5,1\n"})
    assert digest_of(Source.of("m"), Path()) != before


@pytest.mark.parametrize(("since", "found"), [("", 0), ("2024-01-01", 1)])
def test_scattered_equal_rows_are_an_overlap_only_if_they_are_dated(since, found):
    years = ["shop,staff,day\n" + "".join(f"s{n},{n % 2 * year + 3},{since}\n" for n in range(40)) for year in (1, 2)]
    assert len(findings(stack(*years))) == found


def test_new_rows_that_lack_several_columns_say_which_the_near_name_is_for():
    write({"new.csv": "x,cust\n1.5,a\n"})
    with pytest.raises(InputError, match=r'Did you mean "cust" for "customer"\?'):
        read_new_rows("new.csv", stack("x,customer,y\n1.5,a,2.5\n").reading)
