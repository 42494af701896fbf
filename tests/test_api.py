"""Every public name is documented, is seen by editors, and does what its example shows."""

import ast
import doctest
import inspect
import re
import shutil
import subprocess
import sys
from contextlib import nullcontext
from importlib import import_module
from pkgutil import resolve_name

import matplotlib as mpl
import nbformat
import numpy as np
import pandas as pd
import pytest
from IPython.core.completer import Completer

import stagebook as sb
from scratch import REPOSITORY, Heard, Scratch
from stagebook import forecasting as fc
from stagebook.cli.api_page import PREFIXES, api_page, members, public_names
from stagebook.runner import kernels
from stagebook.runner.nbval_stages import SCRATCH_FOLDER
from stagebook.runner.verify import verify

pytestmark = pytest.mark.xdist_group("notebooks")  # after nbval, on its worker

STUDIES = [
    "default",
    "concrete",
    "airline",
    "penguin-groups",
    "concrete-anomalies",
    "penguin-overview",
    "penguins-each",
    "pensions",
]
QUICKER = {"penguin-groups": "clustering: {max_clusters: 3}\n"}
PUBLIC = public_names()
EXPORTED = [name for name in PUBLIC if name.startswith(("sb.", "fc."))]
NOTEBOOKS = sorted((REPOSITORY / "notebooks").rglob("[0-9]*.ipynb"))
RELEASED = """
    check_leaks check_target_copies compare_rows describe_target find_gaps load_model meanwhile open_study relate_pairs
    relate_to_target clean.Imputer clean.Mender clean.Outliers clean.ledger features.origins forecasting.Drift
    forecasting.Statsmodels params.source.Source table.read_table trees.MultiwayTree trees.PrunedTreeClassifier
    trees.PrunedTreeRegressor trees.describe_tree Study.read Study.write Study.record Study.note Study.save_rows
    Study.path Model.predict Model.predict_proba Model.answer Model.explain Model.forecast
"""
"""What the manual of the first release shows."""


def docstrings():
    for name, value in PUBLIC.items():
        yield name, value.__doc__ or ""
        if inspect.isclass(value):
            yield from ((f"{name}.{written.partition('(')[0]}", text) for written, text in members(value))


EXAMPLES = {name: text for name, text in docstrings() if ">>> " in text}


def code_of(notebook):
    return "\n".join(cell.source for cell in nbformat.read(notebook, 4).cells if cell.cell_type == "code")


def names_used(notebook):
    return set(re.findall(r"\b(?:sb|fc)\.\w+", code_of(notebook)))


@pytest.fixture(scope="module")
def finished(tmp_path_factory, shared_kernels, pytestconfig):
    """A project in which the example studies have been run. Each goes on from the stages that ran for nbval's sake."""
    project = Scratch(tmp_path_factory.mktemp("examples"))
    for study in STUDIES:  # nbval runs them at their own effort
        text = (REPOSITORY / f"params/{study}.yaml").read_text(encoding="utf-8")
        text += "" if "effort" in text else "modeling: {effort: quick}\n"
        project.write(f"params/{study}.yaml", text + QUICKER.get(study, ""))
        if (begun := pytestconfig.stash.get(SCRATCH_FOLDER, project.root) / study).is_dir():
            shutil.copytree(begun, project.job(study).folders.next_run)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(kernels, "open_kernels", lambda: nullcontext(shared_kernels))
        for study in STUDIES:
            project.report(study)
    return project


def test_every_public_name_has_an_example():
    assert [name for name in PUBLIC if name not in EXAMPLES] == []


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_gives_what_it_shows(name, finished, monkeypatch):
    monkeypatch.chdir(finished.root)
    monkeypatch.setattr(sys, "path", list(sys.path))
    for draft in finished.root.glob("runs/*.draft"):
        shutil.rmtree(draft)
    names = {"sb": sb, "fc": fc, "pd": pd, "np": np, "__name__": "example"}
    example = doctest.DocTestParser().get_doctest(EXAMPLES[name], names, name, None, 0)
    with mpl.rc_context(), np.printoptions():
        outcome = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE | doctest.ELLIPSIS).run(example)
    assert outcome.attempted and not outcome.failed


@pytest.mark.parametrize("study", STUDIES)
def test_every_key_of_a_summary_is_on_its_page(finished, study):
    page = (REPOSITORY / "docs/summary.md").read_text(encoding="utf-8")
    described = set(re.findall(r"`(\w+)`", page))
    summary = finished.json(f"reports/{study}/summary.json")
    named_by_the_data = {
        "columns",
        "classes",
        "importance",
        "coefficients",
        "candidates",
        "steps",
        "ledger",
        "unchecked",
        "each",
        "effects",
        "answered",
        "overlap",
        "sensitivity",
    }

    def keys(value, parent=""):
        if isinstance(value, list):
            for item in value:
                yield from keys(item)
        elif isinstance(value, dict):
            for key, item in value.items():
                if parent not in named_by_the_data:
                    yield key
                yield from keys(item, "" if parent in named_by_the_data else key)

    assert set(keys(summary)) - described == set()


@pytest.mark.parametrize("study", ["airline", "concrete-anomalies"])
def test_a_forecast_and_a_study_with_no_target_verify(finished, warm, study):
    shutil.copytree(finished.root, warm.root, dirs_exist_ok=True)
    assert "is reproduced" in verify(warm.job(study).folders, Heard())


def test_every_example_is_among_those_that_are_run():
    assert {file.stem for file in (REPOSITORY / "params").glob("*.yaml")} == set(STUDIES)


def test_every_name_completes_on_tab():
    completer = Completer({"sb": sb, "fc": fc})
    offered = {prefix + match for prefix in ("sb", "fc") for match in _endings(completer.attr_matches(f"{prefix}."))}
    listed = {f"{prefix}.{name}" for package, prefix in PREFIXES.items() for name in dir(import_module(package))}
    assert set(EXPORTED) <= offered & listed


def _endings(matches):
    return [match[match.index(".") :] for match in matches]


@pytest.mark.system
def test_a_type_checker_sees_every_signature(tmp_path):
    lines = ["import stagebook as sb", "from stagebook import forecasting as fc"]
    (tmp_path / "use.py").write_text("\n".join([*lines, *(f"reveal_type({name})" for name in EXPORTED)]))
    command = [sys.executable, "-m", "mypy", "--follow-imports=silent", str(tmp_path / "use.py")]
    said = subprocess.run(command, cwd=REPOSITORY, capture_output=True, encoding="utf-8", check=False).stdout
    revealed = dict(zip(EXPORTED, re.findall(r'Revealed type is "(.*)"', said), strict=True))
    assert "error" not in re.findall(r": (error|note):", said), said
    assert [name for name, seen in revealed.items() if not seen.startswith(("def (", "def [", "Overload("))] == []
    assert "test_size: " in revealed["sb.seal_test_rows"]


@pytest.mark.parametrize("notebook", NOTEBOOKS, ids=lambda file: f"{file.parent.name}/{file.stem}")
def test_a_notebook_uses_only_exported_names(notebook):
    imported = set()
    for node in ast.walk(ast.parse(code_of(notebook))):
        if isinstance(node, ast.Import):
            imported |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            imported |= {f"{node.module}.{alias.name}" for alias in node.names}
    assert {name for name in imported if name.startswith("stagebook")} <= set(PREFIXES)
    assert names_used(notebook) <= set(EXPORTED)


def test_the_five_default_notebooks_use_few_names():
    default = [file for file in NOTEBOOKS if file.parent.name == "notebooks"]
    assert len(default) == 5 and len(set().union(*map(names_used, default))) <= 45


@pytest.mark.parametrize("name", RELEASED.split())
def test_a_name_that_the_first_release_documents_is_still_there(name):
    assert callable(resolve_name(f"stagebook.{name}"))


def test_the_page_has_every_name_and_what_a_result_offers():
    page = api_page()
    assert re.findall(r"^### `(.*)`", page, re.MULTILINE).count("sb.evaluate") == 1
    assert set(re.findall(r"^### `(.*)`", page, re.MULTILINE)) == set(PUBLIC)
    assert "sb.seal_test_rows(study, question, *, test_size=0.2)" in page
    assert "- `choose(label)`: " in page and "- `threshold`: " in page
