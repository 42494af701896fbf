from dataclasses import replace
from pkgutil import resolve_name

import pytest

from scratch import REPOSITORY
from stagebook.upgrade import code, stamps
from stagebook.upgrade.notebook import REVIEW, upgrade_copy, upgrade_own_stage
from stagebook.upgrade.places import places_of
from stagebook.upgrade.stamps import Cell, Origin

RELEASED = {name: stamps.unpack(packed) for name, packed in stamps.released()["notebooks"].items()}


def cells(**sources):
    return [Cell(id, "code", source) for id, source in sources.items()]


def upgraded(base, mine, stock):
    result = upgrade_copy(Origin("01_a.ipynb", base, stamped=True), mine, stock)
    return {cell.id: cell.source for cell in result.cells}, result.notes


def stock_of(name):
    return stamps.cells_of(stamps.read_notebook(REPOSITORY / "notebooks" / name))


def from_release(name, after=None, change=None):
    """`after` adds a cell after a released one, and `change` replaces some text in one."""
    mine = []
    for cell in RELEASED[name]:
        old, new = (change or {}).get(cell.id, ("", ""))
        assert old in cell.source
        mine.append(replace(cell, source=cell.source.replace(old, new)))
        if cell.id in (after or {}):
            mine.append(Cell("mine", "code", after[cell.id]))
    result = upgrade_copy(Origin(name, RELEASED[name], stamped=False), mine, stock_of(name))
    return {cell.id: cell.source for cell in result.cells}, result.notes


def test_untouched_cells_are_replaced_and_own_cells_keep_their_place():
    found, notes = upgraded(cells(a="1", b="2"), cells(top="0", a="1", mine="9", b="2"), cells(a="10", new="5", b="20"))
    assert list(found.items()) == [("top", "0"), ("a", "10"), ("mine", "9"), ("new", "5"), ("b", "20")]
    assert not notes


def test_an_edit_stays_where_the_package_changed_another_cell():
    assert upgraded(cells(a="1", b="2"), cells(a="7", b="2"), cells(a="1", b="3")) == ({"a": "7", "b": "3"}, [])


def test_changes_to_different_lines_are_merged():
    found, notes = upgraded(cells(a="x = 1\ny = 2"), cells(a="x = 5\ny = 2\nz = 3"), cells(a="x = 1\ny = 4"))
    assert (found, notes) == ({"a": "x = 5\ny = 4\nz = 3"}, [])


def test_changes_to_the_same_line_are_shown_and_listed():
    result = upgrade_copy(Origin("a", cells(a="x = 1"), stamped=True), cells(a="x = 5"), cells(a="x = 2"))
    stock, aside = result.cells
    assert stock.source == "x = 2" and "# -x = 1\n# +x = 5" in aside.source and aside.tags == [REVIEW]
    assert [id for id, _ in result.notes] == [aside.id]


def test_an_edit_of_a_cell_that_the_package_dropped_is_listed():
    found, notes = upgraded(cells(a="1", b="x = 2"), cells(a="1", b="x = 3"), cells(a="1"))
    assert "+x = 3" in found[notes[0][0]]


def test_a_deleted_cell_stays_deleted_unless_another_now_needs_it():
    base, mine = cells(a="x = 1", b="2"), cells(b="2")
    assert upgraded(base, mine, cells(a="x = 3", b="4")) == ({"b": "4"}, [])
    found, notes = upgraded(base, mine, cells(a="x = 3", b="x + 1"))
    assert list(found) == ["a", "b"] and notes[0][0] == "a"


def test_a_pasted_cell_is_known_by_its_text():
    assert upgraded(cells(a="x = 1"), cells(pasted="x = 1"), cells(a="x = 2")) == ({"a": "x = 2"}, [])


def test_a_change_that_later_cells_no_longer_read_is_listed():
    base = cells(a="x = [1]", b="print(x)")
    _, notes = upgraded(base, [base[0], *cells(mine="x.append(2)"), base[1]], cells(a="x = y = [1]", b="print(y)"))
    assert notes == [("mine", "It changes `x`, which Stagebook's later cells no longer read.")]


@pytest.mark.parametrize("name", RELEASED)
def test_every_released_cell_has_a_place_that_exists(name):
    places = places_of(name, [cell.id for cell in RELEASED[name]])
    assert {id for ids in places.values() for id in ids} <= {cell.id for cell in stock_of(name)}


@pytest.mark.parametrize("name", RELEASED)
def test_an_untouched_released_notebook_becomes_the_packages(name):
    assert from_release(name) == ({cell.id: cell.source for cell in stock_of(name)}, [])


def test_every_released_name_leads_to_something():
    assert all(resolve_name(home) is not None for home in stamps.released()["names"].values())


def test_the_parameters_cell_keeps_its_study():
    found, _ = from_release("monitor/90_monitor.ipynb", change={"cell-02": ("default", "贷款")})
    assert found["parameters"].startswith('params = "params/贷款.yaml"\n')


def test_an_added_candidate_joins_the_new_cell_with_the_names_that_it_needs():
    added = 'candidates["mine"] = make_pipeline(sb.Screen(), Ridge(random_state=seed))'
    found, notes = from_release("04_modeling.ipynb", change={"cell-11": ("}\nif", f"}}\n{added}\nif")})
    assert "sb.default_candidates(study)" in found["candidates"] and not notes
    assert found["candidates"].endswith(added.replace("Screen", "KBestFeatures"))
    assert code.needed(found["candidates"]) == {"sb", "study"}


@pytest.mark.parametrize(
    ("name", "id"),
    [
        ("04_modeling.ipynb", "cell-11"),
        ("anomaly/04_modeling.ipynb", "cell-05"),
        ("clustering/04_modeling.ipynb", "cell-07"),
        ("forecasting/04_modeling.ipynb", "cell-07"),
    ],
)
def test_an_entry_added_to_any_tasks_candidates_stays_running_code(name, id):
    found, notes = from_release(name, change={id: ("candidates = {\n", 'candidates = {\n    "mine": None,\n')})
    assert '\n    "mine": None,\n' in found["candidates"]
    assert not [text for _, text in notes if "no longer" in text]


def test_a_released_variable_is_supplied_or_listed():
    found, notes = from_release("04_modeling.ipynb", after={"cell-15": "print(roles.target, board.chosen, trials)"})
    assert found["mine"] == 'roles = study.read("roles")\n\nprint(roles.target, leaderboard.chosen, trials)'
    assert notes == [("mine", "It uses `trials`, which no longer exists.")]


def test_rows_dropped_from_a_variable_that_is_no_longer_handed_on_are_listed():
    _, notes = from_release("02_cleaning.ipynb", after={"cell-05": "rows = rows[rows.age > 18]"})
    assert notes == [("mine", "It changes `rows`, which Stagebook's later cells no longer read.")]


def test_in_an_own_stage_only_names_change():
    source = 'print("北京 sb.Screen", sb.Screen)  # sb.Screen\nsb.infer_effects'
    result = upgrade_own_stage(cells(a="import stagebook as sb", b=source))
    assert result.cells[1].source == source.replace(", sb.Screen", ", sb.KBestFeatures")
    assert result.notes == [("b", "It uses `sb.infer_effects`, which no longer exists.")]
