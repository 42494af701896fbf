import bz2
import gzip
import io
import json
import lzma
import zipfile
from types import SimpleNamespace

import psutil
import pytest

from stagebook.errors import InputError
from stagebook.params.source import Source
from stagebook.table import intake, lines, read_table


@pytest.fixture
def read(tmp_path):
    def read(content, **settings):
        (tmp_path / "t").write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(Source(path="t", **settings), root=tmp_path)

    return read


@pytest.mark.parametrize("sample", [None, 10])
@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("".join(json.dumps({f"k{n}": 1}) + "\n" for n in range(19_000)), "hold only 10,000 values"),
        (json.dumps([{f"k{n}": 1 for n in range(30_000)}]), "30,000 columns"),
        ("," * 50_000 + "\n1\n", "50,001 columns"),
        (",".join(f"c{n}" for n in range(5000)) + "\n" + "1,2\n" * 50_000, "5,000 columns, but its first 2,001 rows"),
    ],
    ids=["a key for each row", "many keys", "many commas", "short rows"],
)
def test_a_small_file_that_spans_a_vast_grid_is_refused(read, content, said, sample):
    with pytest.raises(InputError, match=said):
        read(content, sample=sample)


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress])
@pytest.mark.parametrize("start", [b"a,b\n1,2\n", b'{"a": 1}\n{"a": 2}\n'])
@pytest.mark.parametrize(("endless", "said"), [(b"x", "2,000 characters on line 3"), (b"\n", "1,000 empty lines")])
def test_an_endless_line_or_endless_empty_ones_are_refused(read, monkeypatch, pack, start, endless, said):
    for name, value in {"BLOCK": 500, "MAX_LINE": 2000, "MOST_EMPTY_LINES": 1000}.items():
        monkeypatch.setattr(lines, name, value)
    with pytest.raises(InputError, match=said):
        read(pack(start + endless * 5000), sample=10)


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_lines_are_the_same_wherever_a_block_ends(monkeypatch, end):
    text = end.join(["a,b", "", "1,\x0c\u2028", "22,x"])
    for size in range(1, 12):
        monkeypatch.setattr(lines, "BLOCK", size)
        stream = io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8", newline="")
        found = lines.Lines(stream, intake.Intake(Source(path="t")), 1)
        assert list(found) == io.StringIO(text, newline="").readlines()


@pytest.mark.skipif(not psutil.LINUX, reason="Only Linux holds a process to these limits.")
def test_free_memory_knows_the_process_s_own_limits(monkeypatch):
    monkeypatch.setattr(psutil.Process, "memory_info", lambda _: SimpleNamespace(rss=400))
    for capped in (psutil.RLIMIT_AS, psutil.RLIMIT_DATA):
        limits = {capped: (1000, 1000)}
        monkeypatch.setattr(
            psutil.Process, "rlimit", lambda _, key, at=limits: at.get(key, (psutil.RLIM_INFINITY,) * 2)
        )
        assert intake.free_memory() == 600


def test_a_title_above_rows_with_no_header_does_not_hide_the_separator(read):
    assert read("Sales report\n\n" + "".join(f"k{n % 3},{512 + n},3.5\n" for n in range(30))).frame.shape == (30, 3)


def archive(*names):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as packed:
        for name in names:
            packed.writestr(name, "a,b\n1,2\n")
    return bytearray(file.getvalue())


def test_what_a_system_adds_to_an_archive_is_passed_over(read):
    names = ["d/", "d/t.csv", "d/.DS_Store", "__MACOSX/", "__MACOSX/d/._t.csv", "d/Thumbs.db", "LICENCE.txt"]
    assert len(read(archive(*names)).frame) == 1
    with pytest.raises(InputError, match="an archive of 2 files"):
        read(archive(*names, "d/u.csv"))


@pytest.mark.parametrize(("offset", "value", "said"), [(8, 1, "a password"), (10, 9, "Deflate64")])
def test_an_archive_that_cannot_be_unpacked_says_why(read, offset, value, said):
    content = archive("t.csv")
    content[content.index(b"PK\x01\x02") + offset] = value
    with pytest.raises(InputError, match=said):
        read(content)
