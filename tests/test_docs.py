"""The manual's examples run, and its links lead somewhere."""

import doctest
import re

import pytest

from scratch import REPOSITORY
from stagebook.params import document
from stagebook.params.schema import Params

PAGES = sorted([*REPOSITORY.glob("README*.md"), *(REPOSITORY / "docs").glob("*.md")])
WITH_OWN_EXAMPLES = [page for page in PAGES if page.name != "api.md"]  # test_api.py runs those in a project


@pytest.mark.parametrize("page", WITH_OWN_EXAMPLES, ids=lambda page: page.stem)
def test_a_pages_python_examples_give_what_it_shows(page):
    options = doctest.NORMALIZE_WHITESPACE | doctest.ELLIPSIS
    assert doctest.testfile(str(page), module_relative=False, optionflags=options, encoding="utf-8").failed == 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_a_pages_parameters_are_valid(page):
    text = page.read_text(encoding="utf-8")
    for block in re.findall(r"```yaml\n(.*?)```", text, re.DOTALL):
        given = {"data": "t.csv", "target": "y"}
        for entry in filter(str.strip, re.split(r"\n(?=\w)", block)):  # a key may be shown in several forms
            given |= document.parse(entry, page.name) or {}
            Params.model_validate(given | ({"columns": {"time": "t"}} if "columns" not in given else {}))


@pytest.mark.parametrize("page", [*PAGES, REPOSITORY / "CHANGELOG.md"], ids=lambda page: page.stem)
def test_a_pages_links_lead_to_a_file_and_a_heading(page):
    for address, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        linked = page.parent / address if address else page
        assert linked.exists(), address
        if anchor:
            headings = re.findall(r"^#+ (.+)", linked.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in headings], address
