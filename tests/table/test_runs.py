"""Rows that are read in bulk give what they give one by one. `FUZZ_SEEDS=100:5000 pytest ...` tries more files."""

import csv
import io
import os
from random import Random

import pytest

from stagebook.errors import InputError
from stagebook.params.source import Source
from stagebook.table import cells, delimited, lines, read_table
from stagebook.table.columnar import as_columns
from stagebook.table.intake import Intake
from stagebook.table.runs import Screen
from stagebook.table.sources import read_batches

SEEDS = range(*map(int, os.environ.get("FUZZ_SEEDS", "0:40").split(":")))
HEADER = "city,sales,day\n"
ODD_LINES = [
    *["", "", " ", ",,", " ,\u3000,", "North,,", "North, ,", "Source: us", "Rome,5", "Rome,5,2024-01-01,", "a,b,c,d"],
    *["city,sales,day", "city,5,x", "shop,staff,opened", "\nshop,staff,opened", "Total,99999,", "Rome,,2024-01-01"],
    *["Rome,NA,7", "Rome,NA,1999", '"a\nb",5,', '"a"b,5,x', '"open,5,x', '5" pipe,5,x', '"a ""b""",5,x', '"",,""'],
    *["\ufeffRome,5,x", "Ro\0me,5,x", "a\\,b,5,x", " Rome, 5, x", ' "a,b",5,x', "Rome,5,x\rBonn,6,y", "|,|,|"],
]


def rows(count, start=0):
    return "".join(
        f"{['Rome', '北京', 'Sète'][n % 3]},{n * 37 % 101},2024-03-{n % 28 + 1:02}\n" for n in range(start, count)
    )


@pytest.fixture
def runs(monkeypatch):
    """The length of each stretch that is read in bulk. Blocks hold some 80 rows."""
    monkeypatch.setattr(lines, "FIRST_BLOCK", 100)
    monkeypatch.setattr(lines, "BLOCK", 400)
    monkeypatch.setattr(cells, "BATCH_CELLS", 1)
    for name, value in {"FIRST_RUN": 1300, "LONGEST_RUN": 1600, "RUN_PER_COLUMN": 0, "SHORTEST_RUN": 1}.items():
        monkeypatch.setattr(delimited, name, value)
    lengths, abridged = [], Screen.abridged

    def counted(screen, table):
        if seen := abridged(screen, table):
            lengths.append(len(table))
        return seen

    monkeypatch.setattr(Screen, "abridged", counted)
    return lengths


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "t.csv").write_text(text, encoding="utf-8", newline="")
        return read_table(tmp_path / "t.csv")

    return read


@pytest.mark.parametrize(
    "spelled",
    [
        lambda text: text,
        lambda text: text.replace("\n", "\r\n").replace(",", ";"),
        lambda text: text.replace("Rome", '"Rome"'),
        lambda text: text.replace(",", ", "),
    ],
)
def test_most_rows_of_a_clean_file_are_read_in_bulk(read, runs, spelled):
    frame = read(spelled(HEADER + rows(1000))).frame
    assert frame["sales"].tolist() == [n * 37 % 101 for n in range(1000)]
    assert frame["city"].tolist() == (["Rome", "北京", "Sète"] * 334)[:1000]
    assert sum(runs) > 800


def test_gaps_in_the_first_column_of_numbers_are_no_reason_to_read_row_by_row(read, runs):
    frame = read("a,b,c\n" + "".join(f"x,{['1', '', 'NA'][n % 3]},{n}.5\n" for n in range(1500))).frame
    assert frame["b"].count() == 500
    assert sum(runs) > 1200


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("Rome,5,x,y", "4 values on line 602,"),
        ('"a"b,5,x', "starts on line 602\\."),
        ("shop,staff,opened", "another starts on line 602\\."),
    ],
)
def test_a_fault_under_rows_that_were_read_in_bulk_is_named_by_its_line(read, runs, line, said):
    with pytest.raises(InputError, match=said):
        read(f"{HEADER}{rows(600)}{line}\n{rows(300)}")
    assert runs


def messy_text(random):
    body = rows(random.randint(300, 700)).splitlines()
    for _ in range(random.choice([1, 1, 2, 5])):
        body.insert(random.choice([len(body), *random.sample(range(len(body)), 4)]), random.choice(ODD_LINES))
    text = (
        random.choice([HEADER, HEADER, HEADER, "Sales\n\n" + HEADER, ""]) + "\n".join(body) + random.choice(["\n", ""])
    )
    for old, new in random.sample([("\n", "\r\n"), ("\n", "\r"), (",", ", "), (",", "\t"), ("Sète", '"Sète"')], 2):
        text = text.replace(old, new) if random.random() < 0.5 else text
    return text


@pytest.mark.parametrize("seed", SEEDS)
def test_a_messy_file_gives_the_same_batches_notes_and_refusals_as_row_by_row(tmp_path, monkeypatch, runs, seed):
    random = Random(seed)
    (tmp_path / "t.csv").write_text(messy_text(random), encoding="utf-8", newline="")
    settings = random.choice([{}] * 7 + [{"footer": 0}, {"footer": 25}, {"quotes": "none"}, {"quotes": "backslash"}])
    is_new = random.random() < 0.3

    def outcome():
        intake = Intake(Source(path="t.csv", **settings), tmp_path, new_rows=is_new, keeps_totals=is_new)
        try:
            return [batch.to_pydict() for batch in read_batches(intake)], intake.changes(), intake.form
        except InputError as error:
            return str(error)

    in_bulk = outcome()
    monkeypatch.setattr(delimited, "as_columns", lambda *_: None)
    assert in_bulk == outcome()


@pytest.mark.parametrize("quotes", delimited.QUOTING)
@pytest.mark.parametrize("is_spaced", [False, True])
def test_arrow_cuts_lines_as_the_csv_module_does_or_not_at_all(quotes, is_spaced):
    random = Random(0)
    dialect = {"delimiter": ",", "skipinitialspace": is_spaced, **delimited.QUOTING[quotes]}
    pieces = ["a", "é", '"', '""', '"a"', '"a,"', " ", "\\", "\0", "\ufeff", "\r", "\n", ",", "\x85"]
    cut = 0
    for _ in range(10 * len(SEEDS)):
        values = ["".join(random.choices(pieces, k=random.choice([0, 1, 1, 2]))) for _ in range(4)]
        text = "{},{}{end}{},{}".format(*values, end=random.choice(["\n", "\r\n", "\r"]))
        if table := as_columns([text[:3], text[3:]], ["x", "y"], dialect):
            typed = io.StringIO(text, newline="").readlines()
            expected = [row or ["", ""] for row in csv.reader(typed, strict=True, **dialect)]
            assert [list(row.values()) for row in table.to_pylist()] == expected
            assert len(table) == len(typed)
            cut += 1
    assert cut > 20
