"""All names and numbers here are made up."""

import re

import numpy as np
import pandas as pd
import pytest
from IPython.core.formatters import DisplayFormatter
from matplotlib.figure import Figure

from stagebook.display.aliases import Aliases
from stagebook.display.figures import picture
from stagebook.site import privacy
from stagebook.site.breakdowns import text_of
from stagebook.site.gate import Gate
from stagebook.site.settings import publishable
from stagebook.study.hiding import hide

NAMES = ["Anna Okafor", "Bo Lindqvist", "Carmen de la Fuente", "Dmitri Volkov", "Eli Rossi"]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    rng, folder = np.random.default_rng(0), tmp_path_factory.mktemp("stage")
    table = pd.DataFrame({"doctor": rng.choice(NAMES, 200), "grade": rng.choice(["Junior", "Senior"], 200)})
    table = table.assign(ward=rng.choice(["East", "West"], 200), pay=rng.normal(5e4, 9e3, 200).round(2))
    table["y"] = table.doctor.map(dict(zip(NAMES, [30, 10, 50, 20, 40], strict=True))) + rng.random(200)
    table.loc[0, "grade"] = "CEO"
    table.to_parquet(folder / "train.parquet")
    kinds = dict.fromkeys(["doctor", "grade", "ward"], "category")
    aliases = hide(Aliases(), table, kinds, {"doctor": "names", "pay": "declared"}, folder).labels["doctor"]
    assert list(map(aliases.get, NAMES)) != sorted(aliases.values())
    return table, table.assign(doctor=table.doctor.map(aliases)), folder


def made(code, table):
    ax = Figure().subplots() if "ax=ax" in code else None
    value = eval(code, {"t": table, "pd": pd, "ax": ax})
    if isinstance(value, pd.DataFrame):  # with the classes that a stage's kernel adds
        return {"data": {"text/html": value.to_html(classes="tex2jax_ignore"), "text/plain": repr(value)}}
    if isinstance(value, str):
        return {"text": value}
    return {"data": {"text/html": picture(ax.figure)} if ax else DisplayFormatter().format(value)[0]}


def published(study, code, table=None, **options):
    gate = Gate.of([study[2]], {"data": {"path": "t.csv"}})
    screen = privacy.PrivacyFilter([study[2] / "train.parquet"], study[0].columns, gate, **options)
    return screen.screened([made(code, study[0] if table is None else table)], code)[0]


@pytest.mark.parametrize(
    "code",
    [
        "t.groupby('doctor').y.mean()",
        "t.groupby('doctor').y.mean().to_string()",
        "t.groupby('doctor').y.agg(['mean', 'size'])",
        "t.groupby('doctor', as_index=False).y.mean()",
        "t.groupby('doctor', as_index=False).y.mean().to_string()",
        "t.groupby(['ward', 'doctor']).y.mean()",
        "t.groupby(['doctor', 'ward']).y.mean()",
        "t.groupby(['ward', 'doctor'])[['y']].mean()",
        "t.groupby(['doctor', 'ward'])[['y']].mean()",
        "t.groupby(['ward', 'doctor'], as_index=False).y.mean()",
        "pd.crosstab(t.doctor, t.ward, margins=True)",
        "pd.crosstab(t.ward, t.doctor)",
        "t.groupby('doctor').y.mean().sort_values()",
    ],
)
def test_a_table_by_real_names_reads_as_if_it_were_made_from_the_aliases(study, code):
    shown, wanted = text_of(published(study, code)), text_of(made(code, study[1]))
    assert shown.replace("\0", " ").split() == wanted.replace("\0", " ").split()


@pytest.mark.parametrize("code", ["t.groupby('doctor').y.mean()", "t.groupby('doctor', as_index=False).y.mean()"])
def test_padding_does_not_tell_the_length_of_a_name(study, code):
    lines = text_of(published(study, f"{code}.to_string()")).splitlines()[1:]
    assert len({re.sub(r"\d", "0", line) for line in lines}) == 1


@pytest.mark.parametrize(
    "code",
    [
        "t.groupby('doctor').y.mean().plot.barh(ax=ax)",
        "t.groupby('doctor').y.mean().to_dict()",
        "t.groupby('doctor')[['y']].mean().style",
        "t.groupby('doctor').y.mean().reset_index().sort_values('y')",
    ],
)
def test_what_cannot_be_reordered_is_withheld_unless_it_is_made_from_the_aliases(study, code):
    assert published(study, code)["data"] == {"text/html": privacy.as_html(privacy.ORDER)}
    assert "doctor 3" in text_of(published(study, code, study[1]))


@pytest.mark.parametrize("show_rows", [False, True])
@pytest.mark.parametrize(
    ("code", "note"),
    [
        ("t.groupby('grade').pay.mean().div(1000).round()", privacy.SMALL_GROUP),
        ("f'{t[t.grade == \"CEO\"].pay.mean() / 1000:.0f}k'", privacy.SMALL_GROUP),
        ("f'lowest {t.pay.min():,.0f}'", privacy.VALUES),
        ("t[t.grade != 'CEO'].groupby('grade').pay.mean().div(1000).round()", None),
        ("t.groupby('grade').y.mean().round()", None),
    ],
)
def test_one_persons_private_number_is_withheld_even_where_rows_are_shown(study, code, note, show_rows):
    assert published(study, code, show_rows=show_rows).get("data", {}).get("text/html") == (
        note and privacy.as_html(note)
    )


def test_the_manifest_has_no_secret_and_no_threshold_of_a_private_column():
    custom = {
        "密码": "Mima8899xq",
        "dsn": "Server=db;Uid=me;Pwd={open;sesame77};",
        "hook": "see https://me:Hunter22x@host/a",
        "headers": ["Authorization: Bearer abc.def-77"],
        "cut": 3,
    }
    cleaning = {"columns": {"Pay": {"max": 912344.0}, "y": {"max": 60}}, "drop_rows": ["pay > 9e5", "y < 7"]}
    features = {"columns": {"pay": {"bin": {"edges": [31000], "bins": 2}}}, "formulas": {"rich": "pay > 88000"}}
    params = {"data": {"path": "t.csv"}, "custom": custom, "cleaning": cleaning, "features": features}
    shown = str(publishable(params, "t.csv", ["pay"]))
    assert not re.search("Mima|sesame|Hunter|abc|912344|9e5|31000|88000", shown)
    assert all(kept in shown for kept in ("Server=db", "'cut': 3", "'max': 60", "y < 7", "'bins': 2"))
    assert Gate.of([], params).data("Mima8899xq open;sesame77 Hunter22x abc.def-77") == "*** *** *** ***"


@pytest.mark.parametrize(
    ("rule", "shown"),
    [
        ("health == depressed", 'health == "alias"'),
        ("HEALTH <> “depressed” or Health = fit", 'HEALTH <> "alias" or Health = (hidden)'),
        ("'depressed' = `health` and dept = Sales", '"alias" = `health` and dept = Sales'),
        ("health not in 【depressed、抑郁、health、3】", 'health not in 【"alias"、(hidden)、(hidden)、(hidden)】'),
        ("5 < pay / 12 < 9e3 and age > 60", "(hidden) < pay / (hidden) < (hidden) and age > 60"),
        ("log(pay - 31000) * hours", "log(pay - (hidden)) * hours"),
        ("pay >= 2020-01-31 or health is missing", "pay >= (hidden) or health is missing"),
        ("dept in [health, 7]", "dept in [health, 7]"),
        ("health == 'depressed", "(hidden)"),
    ],
)
def test_a_rule_shows_no_private_value_however_it_is_typed(rule, shown):
    params = {"data": {"path": "t.csv"}, "cleaning": {"drop_rows": [rule]}}
    found = publishable(params, "t.csv", ["health", "pay"], lambda _, typed: {"depressed": '"alias"'}.get(typed))
    assert found["cleaning"]["drop_rows"] == [shown]
