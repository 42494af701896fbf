"""The manual's examples run, and its links lead somewhere."""

import doctest
import re

import pytest

from scratch import REPOSITORY
from stagebook.params import document
from stagebook.params.schema import Params

PAGES = sorted([REPOSITORY / "README.md", *(REPOSITORY / "docs").glob("*.md")])
WITH_OWN_EXAMPLES = [page for page in PAGES if page.name != "api.md"]  # test_api.py runs those in a project


@pytest.mark.parametrize("page", WITH_OWN_EXAMPLES, ids=lambda page: page.stem)
def test_a_pages_python_examples_give_what_it_shows(page):
    options = doctest.NORMALIZE_WHITESPACE | doctest.ELLIPSIS
    assert doctest.testfile(str(page), module_relative=False, optionflags=options, encoding="utf-8").failed == 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_a_pages_parameters_are_valid_and_its_links_exist(page):
    text = page.read_text(encoding="utf-8")
    for block in re.findall(r"```yaml\n(.*?)```", text, re.DOTALL):
        given = {"data": "t.csv", "target": "y"}
        for entry in filter(str.strip, re.split(r"\n(?=\w)", block)):  # a key may be shown in several forms
            given |= document.parse(entry, page.name) or {}
            Params.model_validate(given | ({"columns": {"time": "t"}} if "columns" not in given else {}))
    for address in re.findall(r"\]\((?!https?:|#)([^)#]+)", text):
        assert (page.parent / address).exists(), address
