import json
import sys

import numpy as np
import pandas as pd
import pytest

import stagebook as sb
from stagebook.errors import InputError, StageError
from stagebook.params.loading import load_params, parse_setting
from stagebook.site.inline import inline_page
from stagebook.site.render import render
from stagebook.stages import frames
from stagebook.study.kept_frame import as_rows
from stagebook.table import read_table

FRAME = pd.DataFrame({"x": np.arange(30) / 2, "y": np.arange(30) % 3})


@pytest.fixture
def here(scratch, monkeypatch):
    """A folder in which the command only notes its words, and ends as the file `ending` says."""
    program = (
        "import json, pathlib, sys; pathlib.Path('words').write_text(json.dumps(sys.argv[1:])); print('stage done');"
        "code = int(pathlib.Path('ending').read_text()); print('the cause' * code, file=sys.stderr); sys.exit(code)"
    )
    scratch.write("ending", "0")
    monkeypatch.chdir(scratch.root)
    monkeypatch.setattr(frames, "COMMAND", [sys.executable, "-S", "-c", program])
    monkeypatch.setattr(frames, "_show", lambda folders: None)
    monkeypatch.setattr(frames, "finished_study", lambda project, name: name.partition("@")[0])
    return scratch


def test_the_table_and_its_settings_are_kept_for_the_commands(here, capsys):
    assert sb.report(FRAME, "Y", modeling={"effort": "quick"}, columns={"ignore": FRAME.columns[:1]}) == "y"
    params = load_params(here.root / "params/y.yaml")
    assert (params.target, params.modeling.effort, params.columns.ignore) == ("y", "quick", ["x"])
    assert read_table(params.data, root=here.root).frame.to_numpy().tolist() == FRAME.to_numpy().tolist()
    assert here.json("words") == ["report", "--params", "params/y.yaml"] and "stage done" in capsys.readouterr().out

    before = here.contents("data")
    sb.report(FRAME.copy(), "y")
    assert here.contents("data") == before, "or every call would rerun the study"
    assert load_params(here.root / "params/y.yaml").columns.ignore == []


def test_an_edited_parameter_file_stays_and_the_call_goes_over_it(here):
    sb.report(FRAME, "y")
    edited = here.read("params/y.yaml") + "modeling: {tolerance: 0.02}  # mine\n"
    here.write("params/y.yaml", edited)
    sb.report(FRAME, "y", modeling={"effort": "quick"}, objective="为什么: a=b")
    settings = [parse_setting(word.removeprefix("--set=")) for word in here.json("words")[3:]]
    ran = load_params(here.root / "params/y.yaml", settings)
    assert here.read("params/y.yaml") == edited
    assert (ran.modeling.effort, ran.modeling.tolerance, ran.objective) == ("quick", 0.02, "为什么: a=b")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("data/y.parquet", "the user's"),
        ("params/y.yaml", "data: mine.csv\ntarget: y"),
        ("runs/y/manifest.json", json.dumps({"params": {"data": {"path": "mine.csv"}}})),
    ],
)
def test_nothing_of_the_users_is_overwritten(here, name, text):
    here.write(name, text)
    with pytest.raises(InputError, match="another name"):
        sb.report(FRAME, "y")
    assert here.contents("data", "params", "runs") == {name: text.encode()}


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ({"frame": FRAME, "target": "yy"}, 'Did you mean "y"'),
        ({"frame": FRAME, "target": "y", "modelling": {}}, 'Did you mean "modeling"'),
        ({"frame": FRAME, "target": "y", "name": "../up"}, "cannot name a study"),
        ({"frame": FRAME, "target": "y", "data": "a.csv"}, "Leave out data"),
        ({"frame": FRAME, "target": FRAME.y}, "name of one column"),
        ({"frame": FRAME, "target": "y", "effort": "quick"}, "belongs under modeling"),
        ({"frame": FRAME, "target": "y", "columns": {"ignore": ["z"]}}, "the DataFrame has no such column"),
        ({"frame": FRAME[:0], "target": "y"}, "0 rows"),
        ({"frame": "a.csv"}, "not str"),
    ],
)
def test_a_mistaken_call_writes_nothing(here, call, message):
    with pytest.raises(InputError, match=message):
        sb.report(**call)
    assert [path.name for path in here.root.iterdir()] == ["ending"]


@pytest.mark.parametrize(("code", "error", "files_left"), [(2, InputError, 0), (1, StageError, 2)])
def test_a_failure_is_raised_and_only_a_refused_study_is_taken_away(here, code, error, files_left):
    here.write("ending", str(code))
    with pytest.raises(error, match="the cause"):
        sb.report(FRAME, "y")
    assert len(here.contents("data", "params")) == files_left


def test_any_dataframe_keeps_its_meaning(here):
    frame = pd.DataFrame(
        {
            "grade": pd.Categorical(np.arange(30) % 15),
            "band": pd.cut(np.arange(30), [0, 10, 30]),
            "mixed": [1, "a", None] * 10,
            "flag": pd.array([True, False, None] * 10),
            7: pd.arrays.SparseArray(np.arange(30.0)),
            "y": FRAME.y.to_numpy(),
        },
        pd.date_range("2024-01-01", periods=30, name="day"),
    )
    sb.report(frame, "y")
    params = load_params(here.root / "params/y.yaml")
    table = read_table(params.data, root=here.root, kinds=params.columns.kinds)
    labels = dict.fromkeys(["grade", "band", "mixed", "flag"], "category")
    assert table.kinds == labels | {"7": "number", "y": "number", "day": "date"}
    assert table.frame.band.dropna().iloc[0] == "(0, 10]"
    assert table.frame.isna().sum().tolist() == [0, 1, 10, 10, 0, 0, 0]


def test_an_index_is_kept_only_where_it_says_something():
    assert list(as_rows(FRAME[FRAME.y > 0])) == ["x", "y"]
    assert list(as_rows(FRAME.set_index("x", drop=False))) == ["x", "y"]
    assert list(as_rows(FRAME.groupby("y").agg(["min", "max"]))) == ["x min", "x max", "y"]
    assert list(as_rows(pd.concat([FRAME, FRAME.x], axis=1).rename(index=str))) == ["x", "y", "x (2)", "index"]


def test_the_inline_page_styles_only_itself_and_links_to_the_report(tmp_path):
    page = render("layout", title="t", tabs=[("01_eda.html", "<b>")], body="<h1>Why?</h1>")
    (tmp_path / "index.html").write_text(page, encoding="utf-8")
    shown = inline_page(tmp_path / "index.html", "../reports/my study")
    assert '<a href="../reports/my%20study/01_eda.html">&lt;b&gt;</a>' in shown and "<h1>Why?</h1>" in shown
    assert shown.startswith("<style>.sb-front.sb-front {") and ":root" not in shown


def test_a_refused_call_leaves_the_last_good_table_and_settings(here):
    sb.report(FRAME, "y")
    before = here.contents("data", "params")
    here.write("ending", "2")
    with pytest.raises(InputError):
        sb.report(FRAME.head(12), "y", seed=3)
    assert here.contents("data", "params") == before


def test_another_dataframe_gets_another_name_and_the_same_one_keeps_its_own(here):
    other = FRAME.add_prefix("other ")
    names = [sb.report(frame) for frame in (FRAME, other, FRAME.assign(z=1), other.head(20))]
    assert names == ["table", "table-2", "table", "table-2"]


def test_a_column_that_was_hidden_stays_hidden_until_it_is_named_as_public(here):
    manifest = {"params": {"data": {"path": "data/y.parquet"}, "columns": {"private": ["x"]}}}
    here.write("runs/y/manifest.json", json.dumps(manifest))
    for columns, private in (({}, ["x"]), ({"public": ["x"]}, [])):
        sb.report(FRAME, "y", columns=columns)
        assert load_params(here.root / "params/y.yaml").columns.private == private
    here.write("params/y.yaml", "data: data/y.parquet\ntarget: y")
    with pytest.raises(InputError, match=r"add “x” to columns\.private there"):
        sb.report(FRAME, "y", columns={"private": "x"})


def test_an_index_of_identifiers_names_the_rows_and_a_pivots_total_is_no_row(here):
    sb.report(FRAME.set_axis(pd.Index([f"E{number:04}" for number in range(30)], name="工号")), "y")
    assert load_params(here.root / "params/y.yaml").columns.id == ["工号"]
    sb.report(FRAME.set_axis(pd.RangeIndex(1990, 2020, name="year")), "y", name="y")
    assert load_params(here.root / "params/y.yaml").columns.id == []
    assert as_rows(FRAME.pivot_table("x", "y", margins=True)).y.tolist() == [0, 1, 2]


def test_a_study_is_not_named_after_a_person(here):
    pivot = pd.DataFrame(np.arange(120).reshape(30, 4), columns=["Anna Meyer", "Tunde Okafor", "Priya Raman", "赵建国"])
    assert sb.report(pivot, "Anna Meyer") == "table"


def test_another_question_about_one_dataframe_displaces_no_model(here):
    asked = [{"target_from": "x > 3"}, {"task": "anomaly"}, {}]
    assert [sb.report(FRAME, **settings) for settings in asked] == ["target", "anomaly", "table"]
