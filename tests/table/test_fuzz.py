"""Any bytes end in a table or an InputError, and soon. `FUZZ_SEEDS=100:5000 pytest ...` tries other and more seeds."""

import bz2
import csv
import gzip
import io
import json
import lzma
import os
import zipfile
from contextlib import contextmanager
from datetime import date, datetime, timedelta
from decimal import Decimal
from html import escape
from random import Random

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from stagebook.errors import InputError
from stagebook.table import read_new_rows, read_table
from stagebook.table.expressions import parse_expression

SEEDS = range(*map(int, os.environ.get("FUZZ_SEEDS", "0:12").split(":")))
MOST_SECONDS = 3
NAMES = ["id", "price", "date", "city", "dob", "电话"]
COLUMNS = [
    lambda n: 1001 + n,
    lambda n: n * 1.25,
    lambda n: f"{n},5 kg",
    lambda n: f"<{n}" if n % 4 == 0 else f"{n}.5K",
    lambda n: f"2024-03-{n + 1:02}",
    lambda n: f"{n + 1}/02/{n + 40} 10:30",
    lambda n: f"2024-{n % 12 + 1:02}-01T00:00:00+0{n % 2}:00",
    lambda n: f"{n}:30:00",
    lambda n: 45000 + n,
    lambda n: ["Rome", "北京", "Sète"][n % 3],
]
ODD_NUMBERS = "NA - . , e 1e999 -1e-999 1e 0x1F inf ١٢٣ ² ½ １２ 1.2.3 1,2,3 (5 5% $ < >=1e400 1.5万亿 9e307M #N/A"
ODD_DATES = "0000-00-00 0001-01-01 9999-12-31 2024-02-30 99999999 20241399250000 2024Q5 2024-W99 25:61:61 12月"
ODD_TEXT = [
    *ODD_NUMBERS.split(),
    *ODD_DATES.split(),
    *["Total", "Subtotal", "合计"],
    *["", " ", "9" * 400, "9" * 30 + ":00:00", "2024-03-01T00:00+99:99", "9999-12-31T23:59:59-12:00", "2024年13月"],
    *['"', "a\nb", "\0", "\x1f", "\ufeff", "\u202e", "😀", "ß" * 300, "{0}", "(?P<", "\\", "column 1", "# note"],
]
ODD_VALUES = [
    None,
    True,
    0,
    -1,
    2**63,
    10**30,
    1e308,
    -1e308,
    5e-324,
    float("inf"),
    float("nan"),
    [],
    [1, {}],
    {"a": {}},
]
TYPED = [
    (pa.timestamp("us"), [0, 2**62, -(2**62)]),
    (pa.timestamp("ns", "Europe/Berlin"), [0, 2**63 - 1]),
    (pa.timestamp("ms", "+14:00"), [0, 2**60]),
    (pa.date32(), [0, 2**31 - 1, -(2**31)]),
    (pa.duration("s"), [1, 2**62]),
    (pa.time64("ns"), [1, 10**13]),
    (pa.uint64(), [0, 2**64 - 1]),
    (pa.float32(), [0.1, float("inf"), 3e38]),
    (pa.decimal128(38, 3), [Decimal("1.234"), Decimal(10**34)]),
    (pa.binary(), [b"text", b"\xff\0"]),
    (pa.list_(pa.timestamp("us")), [[], [2**62]]),
    (pa.struct({"on": pa.date32()}), [{"on": 0}, {"on": 2**31 - 1}]),
    (pa.map_(pa.string(), pa.binary()), [[("a", b"\xff")]]),
    (pa.null(), [None]),
]
SPLICES = [*(bytes([mark]) for mark in b'\0\xff\n\r",;<>[]{}:\\'), b"999999999", b"-1", b"\xff\xff\xff\x7f", b"\\ud800"]
TERMS = "x x day city flag `x` `no` 1 0 -1 1e999 .5 2024-03-01 9999-99-99 0001-01-01 '' 'Rome' '2024年3月1日' ٣ ²"
OPERATORS = "+ - * / ^ = != < >= and or in"
SIGNS = "** ( ) [ ] , not abs( log( None ! & | ' ` . ; \0 【 】"
WORDS = [*TERMS.split(), *OPERATORS.split(), *SIGNS.split(), "is missing", "is not null", "9" * 400]


def grid(random):
    """A header and rows of ordinary columns, with odd cells among them."""
    columns = random.choices(COLUMNS, k=random.randint(1, 4))
    rows = [random.sample(NAMES, len(columns))]
    rows += [[column(n) for column in columns] for n in range(random.choice([0, 1, 3, 25, 25]))]
    for _ in range(random.choice([0, 1, 2, 8])):
        random.choice(rows)[random.randrange(len(columns))] = random.choice(random.choice([ODD_TEXT, ODD_VALUES]))
    return rows


def mutated(content, random):
    content = bytearray(content)
    for _ in range(random.choice([1, 1, 2, 6])):
        start = random.randint(0, len(content))
        piece = random.choice([b"", random.randbytes(1), random.choice(SPLICES), content[start : start + 30] * 3])
        length = random.choice([len(piece), len(piece), len(piece), 0, 1, 20, len(content)])
        content[start : start + length] = piece
    return bytes(content)


def delimited(random):
    text = io.StringIO()
    rows = [row[: random.choice([0, 1, *[9] * 30])] for row in grid(random)]
    csv.writer(text, delimiter=random.choice(",;\t| ")).writerows(rows)
    return text.getvalue().encode(random.choice(["utf-8", "utf-8", "utf-16", "gb18030", "cp1252"]), "replace")


def json_text(random):
    names, *rows = grid(random)
    names = [str(name) for name in names]
    records = [dict(zip(names, row, strict=True)) for row in rows]
    by_column = {name: {n: record[name] for n, record in enumerate(records)} for name in names}
    envelope = {random.choice(["total", "links", "next", "columns"]): random.choice(ODD_VALUES), "data": records}
    split = {"columns": names, "index": list(range(1, len(rows) + 1)), "data": rows}
    documents = random.choice([records, rows, [records], [rows], [by_column], [envelope], [split], records[:1]])
    return "\n".join(map(json.dumps, documents)).encode()


def page(random):
    def cell(value):
        span = f" {random.choice(['row', 'col'])}span={random.choice(['0', '2', '²', '-1', '9' * 12, '9' * 5000])}"
        return (
            f"<td{span if random.random() < 0.03 else ''}>{escape(str(value))}{random.choice(['', '', '<sup>1</sup>'])}"
        )

    rows = "".join(f"<tr>{''.join(map(cell, row))}" for row in grid(random))
    charset = random.choice(["utf-8", "utf-8", "gbk", "utf-16", "idna", "hex", "undefined", "unicode_escape", ""])
    return f'<html><meta charset="{charset}"><table>{rows}</table>'.encode()


def workbook(random):
    options = {"in_memory": True, "nan_inf_to_errors": True, "default_date_format": "yyyy-mm-dd"}
    with xlsxwriter.Workbook(file := io.BytesIO(), options) as book:
        sheet = book.add_worksheet()
        for line, row in enumerate(grid(random)):
            sheet.write_row(line, 0, [str(cell) if isinstance(cell, list | dict) else cell for cell in row])
        odd = random.choice([date(9999, 12, 31), datetime(1900, 1, 1), timedelta(-3), 1e300, -5, "=1/0"])
        style = book.add_format({"num_format": random.choice(["[h]:mm:ss", "yyyy-mm-dd", "hh:mm"])})
        sheet.write(random.randrange(9), random.randrange(4), odd, style)
        if random.random() < 0.3:
            sheet.merge_range(random.randrange(3), 0, random.randrange(3, 40), random.randrange(3), "merged")
    with zipfile.ZipFile(file) as packed:
        parts = {name: packed.read(name) for name in packed.namelist()}
    if random.random() < 0.4:  # inside the archive, where no checksum notices
        name = random.choice(["xl/worksheets/sheet1.xml", random.choice(list(parts))])
        parts[name] = mutated(parts[name], random)
    return zipped(parts, zipfile.ZIP_DEFLATED)


def ods(random):
    def repeated(what):
        times = random.choice(["0", "2", "-1", "1000", "9" * 9, "9" * 30])
        return f' table:number-{what}-repeated="{times}"' if random.random() < 0.02 else ""

    def cell(value):
        sort = "float" if isinstance(value, float) else random.choice(["date", "time", "boolean", *["string"] * 40])
        name = "value" if sort == "float" else f"{sort}-value"
        typed = f'office:value-type="{sort}" office:{name}="{escape(str(value))}"'
        return f"<table:table-cell {typed}{repeated('columns')}></table:table-cell>"

    rows = (f"<table:table-row{repeated('rows')}>{''.join(map(cell, row))}</table:table-row>" for row in grid(random))
    content = f'<office:spreadsheet><table:table table:name="a">{"".join(rows)}</table:table></office:spreadsheet>'
    parts = {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": "<manifest/>",
        "content.xml": mutated(content.encode(), random) if random.random() < 0.3 else content,
    }
    return zipped(parts, zipfile.ZIP_DEFLATED)


def parquet(random):
    names, *rows = grid(random)
    columns = {str(name): pa.array([str(row[at]) for row in rows], pa.string()) for at, name in enumerate(names)}
    sort, values = random.choice(TYPED)
    columns[random.choice(NAMES)] = pa.array(random.choices([*values, None], k=len(rows)), sort)
    options = {"compression": random.choice(["none", "snappy"]), "store_schema": random.random() < 0.5}
    pq.write_table(pa.table(columns), file := io.BytesIO(), **options)
    return file.getvalue()


def zipped(parts, method):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, content in parts.items():
            archive.writestr(zipfile.ZipInfo(name), content, method)
    return file.getvalue()


def packed(random):
    content = random.choice([delimited, json_text, parquet])(random)
    method = random.choice([zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
    packers = [lambda: gzip.compress(content, mtime=0), lambda: bz2.compress(content)]
    packers += [lambda: lzma.compress(content, preset=0), lambda: zipped({"表.csv": content}, method)]
    return random.choice(packers)()


def noise(random):
    start = random.choice([b"", b"", b"PAR1", b"PK\x03\x04", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", b"\xff\xfe", b"<p>"])
    size = random.choice([0, 3, 60, 600])
    return start + random.choice([random.randbytes(size), b"".join(random.choices(SPLICES, k=size))])


def processor_time():
    return sum(os.times()[:4])  # with that of child processes


@contextmanager
def answered_or_refused(case):
    start = processor_time()
    try:
        yield
    except InputError:
        pass
    except BaseException as error:  # a panic in Rust is no Exception
        error.add_note(f"The case: {case!r}")
        raise
    assert processor_time() - start < MOST_SECONDS, case


def try_file(write, seed, path):
    random = Random(f"{write.__name__} {seed}")
    content = write(random)
    reading = None
    for version in (content, mutated(content, random)):
        path.write_bytes(version)
        with answered_or_refused((write.__name__, seed)):
            table = read_table(path)
            reading = reading or table.reading
            json.dumps(table.describe(), allow_nan=False)
    if reading:
        path.write_bytes(random.choice([content, version, write(random)]))
        with answered_or_refused((write.__name__, seed)):
            read_new_rows(path, reading, optional=list(reading.columns))


@pytest.mark.parametrize("write", [delimited, json_text, page, workbook, ods, parquet, packed, noise])
def test_any_bytes_end_in_a_table_or_a_refusal(tmp_path, write):
    for seed in SEEDS[::6] if write in (workbook, ods) else SEEDS:  # each starts a process
        try_file(write, seed, tmp_path / "t")


def formula(random, depth):
    if not depth or random.random() < 0.3:
        return random.choice(TERMS.split())
    form = random.choice(["{} % {}", "({} % {})", "not {}", "-{}", "log({})", "{} in [{}]", "{} is missing"])
    sign = random.choice(OPERATORS.split())
    return form.replace("%", sign).format(formula(random, depth - 1), formula(random, depth - 1))


def try_expression(seed, frame):
    random = Random(seed)
    soup = random.choice([" ", ""]).join(random.choices(WORDS, k=random.randint(0, 6)))
    nested = random.choice(WORDS) * random.choice([99, 3000]) + "x"
    damaged = mutated(formula(random, 3).encode(), random).decode(errors="surrogateescape")
    for text in (soup, nested, damaged, *(formula(random, depth) for depth in (1, 1, 2, 2, 3))):
        with answered_or_refused(text):
            assert len(parse_expression(text).evaluate(frame)) == len(frame)


FRAME = pd.DataFrame(
    {
        "x": [1.5, None, -1e308],
        "day": pd.Series(["2024-03-01", None, "9999-12-31"], dtype="datetime64[us]"),
        "city": ["Rome", None, "1"],
        "flag": ["True", "False", None],
    }
)


def test_any_text_ends_in_a_value_for_each_row_or_a_refusal():
    for seed in range(SEEDS.start * 4, SEEDS.stop * 4):
        try_expression(seed, FRAME)
