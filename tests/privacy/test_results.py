"""No result of any task shows a private value. These labels are too plain for a search of the pages to judge."""

import ast
import base64
import json
import linecache
import re
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text

import stagebook as sb
from stagebook.deploy.archive import read_about
from stagebook.display import figures
from stagebook.display.aliases import Aliases, use_aliases
from stagebook.project import Project
from stagebook.runner.manifest import summarise
from stagebook.site.card import Card
from stagebook.site.front import Front
from stagebook.supervised.evaluation.inference import regression_design
from stagebook.trees import PrunedTreeRegressor

PRIVATE = re.compile(r"(?i)zq|(?<![\d.])7,?3\d\d,?\d{3}|7\.3\d*M|(?<![\d.])193\d\b")
"""Every private label has `zq`, every pay is about 7,350,000, and every birth is in the 1930s."""
QUICK = {"models": ["linear"], "effort": "quick"}
NO_LABELS = {
    "curves",
    "speed",
    "seasons",
    "classical",
    "stl",
    "stationarity",
    "correlogram",
    "arima",
    "steps",
    "histogram",
}
"""The slow cells that word no label, by their ids. Of the cells that end in "-plot", only the target's does."""


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    """A figure gives its texts, without the cost of drawing them."""

    def texts(figure):
        labels = [label for ax in figure.axes for label in (*ax.get_xticklabels(), *ax.get_yticklabels())]
        own = [*figure.texts, *(one for ax in figure.axes for one in (*ax.texts, ax.xaxis.label, ax.yaxis.label))]
        legends = [
            one
            for legend in [*figure.legends, *(ax.get_legend() for ax in figure.axes)]
            if legend
            for one in legend.findobj(Text)
        ]
        return (
            "<svg>"
            + " | ".join(one.get_text() for one in [*labels, *own, *legends])
            + " | ".join(ax.get_title("left") for ax in figure.axes)
        )

    monkeypatch.setattr(figures, "_svg", texts)
    monkeypatch.chdir(tmp_path)
    Path("params").mkdir()


def people(rows=240, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "who": rng.choice([f"zq{letter}" for letter in "abcd"], rows),
            "pay": rng.integers(7_310_000, 7_390_000, rows).astype(float),
            "born": pd.Timestamp("1931-01-01") + pd.to_timedelta(rng.integers(0, 2500, rows), "D"),
            "dose": rng.normal(size=rows).round(2),
        }
    )
    level = 2 * (table["who"] == "zqb") + (table["pay"] - 7_350_000) / 20_000 + (table["born"].dt.year - 1934) / 2
    table["level"] = (level + rng.normal(size=rows) * np.where(table["who"] == "zqc", 2.5, 0.3)).round(2)
    table.loc[:9, "pay"], table.loc[10:19, "who"] = np.nan, None
    return table


def in_capitals(rows):
    return rows.assign(who=rows["who"].str.upper())


def with_side(rows):
    return rows.assign(side=rows["dose"].gt(0).map({True: "zqup", False: "zqdown"}))


def with_wing(rows):
    return rows.assign(last=rows["who"].str[-1] + "-wing")


class Run:
    """A study's notebooks, run in this process. `shown` is all that its pages would be made from."""

    def __init__(self, table, cells=None, skip=(), **params):
        table.to_csv("table.csv", index=False)
        settings = {"data": "table.csv", "compute": {"jobs": 1}} | params
        Path("params/s.yaml").write_text(json.dumps(settings), encoding="utf-8")
        self.outputs, self.cells, self.skip = [], cells or {}, {"parameters", *NO_LABELS, *skip}
        facts = [self.run(file) for file in Project(Path.cwd()).stages("notebooks", params.get("task")).values()]
        self.summary, self.study = summarise("", facts), self.names["study"]
        card = Card(Front("s", self.summary), {}, read_about(self.study.path("model.skops")))
        self.outputs += [card.use.gives, card.request]

    def run(self, file, **names):
        self.names = {
            "params": "params/s.yaml",
            **{one.__name__: one for one in (in_capitals, with_side, with_wing)},
        } | names
        for cell in json.loads(file.read_text(encoding="utf-8"))["cells"]:
            is_plot = cell["id"].endswith("-plot") and cell["id"] != "target-plot"
            if cell["cell_type"] == "code" and cell["id"] not in self.skip and not is_plot:
                self.outputs.append(self.shown_by(self.cells.get(cell["id"], "".join(cell["source"])), cell["id"]))
                self.outputs += [figures.picture(plt.figure(number)) for number in plt.get_fignums()]
                plt.close("all")
        facts = self.names["study"]._trace.facts
        self.outputs.append(json.dumps(facts, ensure_ascii=False))
        return facts

    def shown_by(self, source, name):
        linecache.cache[f"<{name}>"] = (len(source), None, f"{source}\n".splitlines(keepends=True), name)
        tree = ast.parse(source)
        last = tree.body.pop() if tree.body and isinstance(tree.body[-1], ast.Expr) else None
        exec(compile(tree, f"<{name}>", "exec"), self.names)
        value = last and eval(compile(ast.Expression(last.value), name, "eval"), self.names)
        return value._repr_html_() if hasattr(value, "_repr_html_") else ""

    def monitor(self, table):
        table.to_csv("new.csv", index=False)
        file = Project(Path.cwd()).stages("notebooks", "monitor")["90_monitor"]
        return self.run(file, data="new.csv", model_file="", trust=[])

    @property
    def shown(self):
        return re.sub(r"base64,([^\"]*)", lambda found: base64.b64decode(found[1]).decode(), "\n".join(self.outputs))

    @property
    def leaks(self):
        shown = self.shown
        return [shown[max(0, found.start() - 60) : found.end() + 20] for found in PRIVATE.finditer(shown)]

    def alias(self, value):
        return self.study.read("aliases").set_index("value").loc[value, "alias"]


def test_private_features_act_and_go_by_their_aliases():
    table = people().assign(notes=lambda rows: "seen by " + rows["who"].fillna("nobody") + " in the ward today")
    run = Run(
        table,
        {"clean": "clean = in_capitals"},
        target="level",
        columns={"private": ["Who", "pay", "born"], "kinds": {"notes": "text"}},
        cleaning={"drop_rows": ["pay = 7310001"], "outliers": {"limit": 0.3}},
        features={"interactions": ["dose * who"], "formulas": {"double": "2 * pay"}},
        modeling=QUICK | {"models": ["linear", "cart"]},
        evaluation={"by": ["who", "pay"]},
    )
    later = people(seed=1).assign(notes="none", born=lambda rows: rows["born"].max())
    later.loc[:99, ["who", "pay"]] = "zqnew", 7_389_000
    later.loc[100:109, "pay"] = 1
    facts = run.monitor(later)

    assert run.leaks == []
    assert run.alias("zqb") == run.alias("ZQB")
    assert f"dose × who={run.alias('zqb')}" in run.shown
    assert {part["part"] for part in run.summary["scores_by"]["parts"]} >= {run.alias("zqc"), "(band 1 of 4)"}
    assert "“who 5”" in run.shown, "the new label"
    assert "The pages show no value of “who” (named in columns.private)" in run.shown
    assert run.summary["columns"]["double"]["private"] == "linked"
    assert facts["private"]["who"] == run.summary["columns"]["who"]["private"] == "declared"
    assert "zqb" in set(run.study.read("train")["who"])


@pytest.mark.parametrize("classes", [["zqno", "zqyes"], ["zqx", "zqy", "zqz"]])
def test_private_classes_go_by_their_aliases(classes):
    table = people().drop(columns=["pay", "born"])
    table["level"] = pd.qcut(table["level"], len(classes), labels=classes)
    costs = {"costs": {"false_positive": 1, "false_negative": 3}, "positive": "zqyes"} if len(classes) == 2 else {}
    run = Run(
        table,
        skip={"profile", "pairs", "gaps"},
        target="level",
        columns={"private": ["who", "level"]},
        features={"encode": "target"},
        modeling={"effort": "quick", "models": ["cart"], "metric": "f1"},
        evaluation=costs,
    )
    run.monitor(table)

    assert run.leaks == []
    assert set(run.summary["classes"]) == set(map(run.alias, classes))
    assert set(run.study.read("model").predict(table)) <= set(classes)


def test_a_private_amount_can_be_the_target():
    table = people().drop(columns=["born", "who"]).dropna()
    run = Run(table, skip={"profile", "pairs"}, target="pay", columns={"private": ["pay"]}, modeling=QUICK)
    assert run.monitor(table[["dose", "level"]])["private"] == {"pay": "declared"}, "with no private column at all"
    assert not [pay for pay in table["pay"] if f"{pay:,.0f}" in run.shown or f"{pay:.0f}" in run.shown]
    assert "Truth and prediction" not in run.shown
    assert run.summary["conclusion"] == "better"


def test_no_effect_or_node_gives_away_the_private_target_of_a_few_rows():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"years": rng.normal(size=80), "staff": 1.0, "bonus": rng.normal(size=80)})
    X.loc[0, "staff"], X.loc[1, "bonus"] = 0.0, 60.0
    y = pd.Series(np.where(X.index < 2, 900.0, 50 + X["years"]), name="pay")
    use_aliases(Aliases({"pay": "declared"}, target="pay"))
    graded = X.assign(grade=["a", "b"] * 39 + ["chief", "deputy"])
    design = regression_design(graded, y, dict.fromkeys(X, "number") | {"grade": "category"}, None)
    assert design.y.tolist() == y[2:-2].tolist() and list(design.X) == ["intercept", "years", "bonus", "grade=b"]
    rules = sb.describe_tree(PrunedTreeRegressor(min_samples_leaf=1, max_depth=3, ccp_alpha=0.0).fit(X, y))
    assert rules.tree.answers_[0, 0] > 70 and np.nanmax(rules._amounts) < 55


def test_the_settings_can_name_a_column_that_is_made_and_the_groups_phone_is_no_feature():
    table = people().drop(columns=["pay", "born"]).dropna()
    table["patient"] = table.index % 40
    table["phone"], table["height"] = (13_800_138_000 + 7919 * table["patient"]).astype(str), 150 + table["patient"] / 2
    cells = {"clean": "clean = with_side", "derive": "derive = with_wing"}
    columns = {"private": ["who", "Side"], "public": ["last"], "group": "patient", "kinds": {"phone": "category"}}
    run = Run(table, cells, {"profile", "pairs", "gaps"}, target="level", columns=columns, modeling=QUICK)
    assert run.leaks == [] and run.study.private["side"] == "declared" and "last" not in run.study.private
    assert {"phone", "height"} & set(run.study.read("cleaned")) == {"height"}
    assert "test_shift" not in {finding["code"] for finding in run.summary["findings"]}


@pytest.mark.parametrize("task", ["regression", "forecasting"])
def test_a_misspelt_private_column_is_refused_once_all_columns_are_made(task):
    table = people(60)[["dose", "level"]].assign(day=pd.date_range("2020-01-01", periods=60))
    with pytest.raises(sb.InputError, match=r'columns.private.*Did you mean "dose"'):
        Run(
            table,
            skip={"profile", "pairs", "gaps"},
            task=task,
            target="level",
            columns={"private": "doses", "time": "day"},
        )


def test_an_open_end_is_no_threshold():
    ends = np.array(["2020-01-03", "2020-01-10", "9999-12-31"] * 20, "datetime64[us]")
    tree = PrunedTreeRegressor().fit(pd.DataFrame({"to": ends}), np.tile([0.0, 0.0, 9.0], 20))
    assert sb.describe_tree(tree).to_frame()["if"].tolist() == ["to is not an open end", "to is an open end"]


@pytest.mark.parametrize("task", ["clustering", "anomaly"])
def test_clusters_and_flags_are_described_by_aliases(task):
    table = people().drop(columns="level").assign(known=lambda rows: np.where(rows.index % 20, "zqusual", "zqodd"))
    table.loc[200, "who"], table.loc[201, "pay"], table.loc[202, "born"] = "zqrare", 7_399_999, "1939-12-31"
    run = Run(
        table,
        skip={"profile", "pairs", "gaps", "means", "map"},
        task=task,
        target="known",
        columns={"private": ["who", "pay", "born", "known"]},
        modeling={"effort": "quick"},
        **{
            task: {"method": "k_means", "clusters": 4}
            if task == "clustering"
            else {"method": "nearest_neighbours", "budget": 30}
        },
    )
    run.monitor(table)

    assert run.leaks == []
    assert "who is “who " in run.shown
    if task == "anomaly":
        assert "zqrare" in run.study.read("flagged").to_numpy()


def test_series_and_their_regressors_go_by_aliases():
    rng, months = np.random.default_rng(0), pd.date_range("2020-01-01", periods=33, freq="MS")
    table = pd.MultiIndex.from_product([["zqa", "zqb"], months], names=["seller", "month"]).to_frame(index=False)
    table["helper"] = rng.choice(["zqx", "zqy"], len(table))
    table["sales"] = (rng.normal(50, 2, len(table)) + 9 * (table["helper"] == "zqx")).round()
    settings = {
        "task": "forecasting",
        "target": "sales",
        "columns": {"time": "month", "group": "seller", "private": ["seller", "helper"]},
        "forecasting": {"horizon": 3, "regressors": ["helper"]},
    }
    run = Run(table[table["month"] < months[-3]], {"candidates": "candidates = {'naive': fc.Naive()}"}, **settings)
    run.monitor(table.replace({"seller": {"zqb": "zqc"}}))

    assert run.leaks == []
    assert {line["name"] for line in run.summary["drivers"]["lines"]} == {"seller 1", "seller 2"}
    assert "helper=helper " in run.shown

    settings["columns"]["private"] = ["sales"]
    with pytest.raises(sb.InputError, match="a forecast's pages draw its target"):
        Run(table, **settings)
