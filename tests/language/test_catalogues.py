"""Every sentence is marked, and every language has all of them, with the same fields."""

import json

import pytest
from babel.messages import Catalog

from scratch import REPOSITORY
from stagebook.language import FOLDER, LANGUAGES, catalogues
from stagebook.language.extraction import entries_in, files_with_messages
from stagebook.language.prose import prose_in
from unmarked import misfilled, unmarked


def sources():
    for file in files_with_messages(REPOSITORY / "lib", REPOSITORY / "notebooks"):
        text = file.read_text(encoding="utf-8")
        if file.suffix == ".ipynb":
            cells = json.loads(text)["cells"]
            yield from ((file, "".join(cell["source"])) for cell in cells if cell["cell_type"] == "code")
        elif file.suffix == ".py":
            yield file, text


def test_each_catalogue_is_whole_and_compiled():
    entries = catalogues.source_entries(REPOSITORY)
    for code in LANGUAGES[1:]:
        catalog = catalogues.updated(code, entries)
        assert list(catalogues.faults(catalog)) == []
        stale = [
            end for end, made in catalogues.written(catalog).items() if (FOLDER / f"{code}.{end}").read_bytes() != made
        ]
        assert not stale, "Run ./invoke translate."


def test_each_sentence_is_marked_and_is_given_its_fields():
    assert [(file.name, *fault) for file, code in sources() for fault in [*unmarked(code), *misfilled(code)]] == []


@pytest.mark.parametrize(
    ("translation", "fault"),
    [
        ("{name} 有 {n:,} 行，见 `rows`。", ""),
        ("", "No translation"),
        ("有 {n:,} 行，见 `rows`。", "Other fields"),
        ("{name} 有 {n} 行，见 `rows`。", "Other fields"),
        ("{name} 有 {n:,} 行，见 `行`。", "Other fields"),
    ],
)
def test_a_missing_or_mismatched_translation_is_a_fault(translation, fault):
    catalog = Catalog()
    catalog.add("{n:,} rows are in {name}: see `rows`.", translation)
    assert [found[: len(fault)] for found in catalogues.faults(catalog)] == ([fault] if fault else [])


def test_a_sentence_outside_tr_and_a_forgotten_field_are_found():
    assert [line for line, _ in unmarked('a = tr("It is fine.")\nb = f"It has {n} rows."')] == [2]
    assert list(misfilled('tr("{a} and {b}", a=1)')) == [(1, "no value for ['b']")]


def test_stock_prose_is_translated_both_ways_and_a_users_own_is_left():
    entries = entries_in(REPOSITORY / "notebooks" / "01_eda.ipynb")
    stock = [one.message for one in entries if one.context == "notebook"]
    own = "My own words, {kept} as they are."
    english = "\n\n".join([*stock, own])
    chinese = prose_in("zh", english)
    assert chinese.endswith(own) and not any(paragraph in chinese for paragraph in stock)
    assert prose_in("en", chinese) == english
