"""All names and numbers here are made up."""

import base64
import json
import random

import numpy as np
import pandas as pd
import plotly.express as px
import pytest
import seaborn as sns
from IPython.core.formatters import DisplayFormatter
from matplotlib.figure import Figure

from stagebook.display.aliases import Aliases
from stagebook.display.figures import picture
from stagebook.errors import InputError
from stagebook.site.charts import PLOTLY, chart_html
from stagebook.site.gate import Gate
from stagebook.site.passages import passages
from stagebook.site.privacy import PrivacyFilter
from stagebook.study.hiding import hide

TOKEN = "tk_Zx81aa2Qq77abcdefg"
QUERY = f"select *\nfrom t where city = 'Graz' and owner = '{TOKEN}'"
NOTE = "Her landlord in Linz rang twice about the unpaid rent, and she cried"
LABELS = {
    "patient": ["Anna Okafor", "Siobhán O'Neill", "Mark", "May", "Pearson", "Rossi", "Grace", "Austin", "Will Price"],
    "经纪人": ["孙立新", "王伟", "高峰"],
    "tel": ["(415) 555-0199", "+8613812345678", "13911220001"],
    "mail": ["ann.okafor@private.example", "b@private.example"],
    "agent": ["A", "B", "C"],
    "badge": ["P0012", "Cluster 2", "4830271", "badge_1", "badge_2"],
}


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    columns = {name: np.resize(labels, 600) for name, labels in LABELS.items()}
    columns |= {"id": 100_000 + np.arange(600), "pay": rng.normal(5000, 900, 600).round(2), "y": rng.normal(size=600)}
    notes = [NOTE, "good", "very good", *(f"some more words on case {number}" for number in range(597))]
    return pd.DataFrame(columns | {"note": notes, "shop": np.resize(["Austin Motors", "王伟路店"], 600)})


@pytest.fixture(scope="module")
def gate(table, tmp_path_factory):
    folder = tmp_path_factory.mktemp("stage")
    kinds = dict.fromkeys([*LABELS, "shop"], "category")
    reasons = dict.fromkeys([*LABELS, "id", "pay", "note"], "declared") | {"patient": "names", "经纪人": "names"}
    hide(Aliases(), table, kinds, reasons, folder)
    return Gate.of([folder], {"data": {"sql": "sqlite://", "query": QUERY}, "custom": {"api_token": "s3cr3t-t0ken"}})


def alias(gate, value):
    return next(filter(None, (column.alias_of(value) for column in gate.values.columns)))


@pytest.mark.parametrize(
    ("text", "shown", "value"),
    [
        ("Ask Anna Okafor.", "Ask {}.", "Anna Okafor"),
        ("ANNA  OKAFOR's", "{}'s", "Anna Okafor"),
        (r"'x\nAnna Okafor'", r"'x\n{}'", "Anna Okafor"),
        ("patient_Anna\nOkafor", "patient_{}", "Anna Okafor"),
        ("Dr Okafor, or Okafor, Anna", "Dr (hidden), or (hidden), (hidden)", None),
        ("Rossi sold most", "{} sold most", "Rossi"),
        ("best = 'Grace'", "best = '{}'", "Grace"),
        ("by Will Price", "by {}", "Will Price"),
        ("只看孙立新的客户", "只看{}的客户", "孙立新"),
        ("王伟的业绩", "{}的业绩", "王伟"),
        (json.dumps("孙立新"), '"{}"', "孙立新"),
        ("call (415) 555-0199.", "call {}.", "(415) 555-0199"),
        ("415.555.0199", "{}", "(415) 555-0199"),
        ("电话138 1234 5678。", "电话{}。", "+8613812345678"),
        ("13,911,220,001", "{}", "13911220001"),
        ("+8613911220001", "+{}", "13911220001"),
        ("to Ann.Okafor%40private.example", "to {}", "ann.okafor@private.example"),
        ("4,830,271 and p0012x", "{} and p0012x", "4830271"),
        ("4830271.000000", "{}", "4830271"),
        ("139****0001, not 139****0002", "(hidden), not 139****0002", None),
        ("Siobhan O’Neill", "{}", "Siobhán O'Neill"),
        ("Ms O'Neill, or Siobhan", "Ms (hidden), or (hidden)", None),
        ("孙主任和高峰医生", "(hidden)和{}医生", "高峰"),
        ("昨天王伟来过", "昨天(hidden)来过", None),
        ('agent == "A" and y > 2', 'agent == "{}" and y > 2', "A"),
        ("t['patient'].isin(['May'])", "t['patient'].isin(['{}'])", "May"),
        ("id != 100234, as id 100235", "id != (hidden), as id (hidden)", None),
        (f"“{NOTE}” she said", "“(hidden)” she said", None),
        (f"{NOTE[:46]}...  3", "(hidden)  3", None),
        (f"{NOTE[:18]}… 3", "(hidden) 3", None),
        ("ann.okafor@pri…", "(hidden)", None),
        (f"{TOKEN} s3cr3t-t0ken", "*** ***", None),
        (repr(QUERY), r'"select *\nfrom t where city = ? and owner = ?"', None),
    ],
)
def test_a_private_value_becomes_its_alias_in_any_spelling(gate, text, shown, value):
    assert gate.data(text) == shown.format(value and alias(gate, value))


@pytest.mark.parametrize(
    "text",
    [
        "Mark the rows of May. A Pearson correlation will price it. Grace periods are good, very good.",
        "May",
        "国王伟大，提高医生水平",
        "see anna: okafor too",
        "Austin Motors and 王伟路店, in the 高峰时段",
        "Cluster 2 has 100,234 rows, or 100234, of 100,000",
        "0.4830271, 14830271, 4830271.5, 1,4,830,271 and 483.0271",
        "Rossini, Graz, agent 1, badge 1, badge 2 and patient 3",
        "data:image/png;base64," + "abcd" * 30 + "/P0012+abcd",
    ],
)
def test_ordinary_words_and_numbers_are_left_alone(gate, text):
    assert gate.page("a.html", f"<p>{text}</p>") == f"<p>{text}</p>"


def test_random_figures_are_never_taken_for_values(gate):
    rng = random.Random(0)
    amounts = (rng.lognormvariate(5, 4) for _ in range(2000))
    text = " ".join(f"{one:,.0f} {one:.3g}" for one in amounts)
    assert gate.find(text) == []


def test_recorded_data_keeps_its_shape(gate):
    facts = {"by": {"A": 1, "B": 2}, "best": {"agent": "C", "tel": 13911220001}, "rows": 100234, "mean": 0.5}
    assert gate.data({"id": 100234, "top": {"100001": 1, "100002": 2}}) == {
        "id": "(hidden)",
        "top": {"(hidden) 1": 1, "(hidden) 2": 2},
    }
    by = {alias(gate, "A"): 1, alias(gate, "B"): 2}
    best = {"agent": alias(gate, "C"), "tel": alias(gate, "13911220001")}
    assert gate.data(facts) == facts | {"by": by, "best": best}


def test_figures_and_marked_up_text_are_rewritten_too(gate, table):
    ax = Figure().subplots()
    ax.bar(["Anna\nOkafor", "Siobhán O'Neill", "孙立新"], [1, 2, 3])
    chart = chart_html(json.loads(px.bar(x=["Anna Okafor", "孙立新"], y=[1, 2]).to_json()))
    page = gate.page("a.html", f"{picture(ax.figure)}{chart}<p><b>Anna</b> Okafor, Siobh&aacute;n O&#39;Neill</p>")
    text = " ".join(passages(page))
    assert not any(part in text + page for part in ("Anna", "Okafor", "Neill", "孙立新"))
    assert text.count(alias(gate, "Anna Okafor")) == 4


@pytest.mark.parametrize(
    ("page", "said"),
    [
        ('<script>show("\\u5b59\\u7acb\\u65b0")</script>', "经纪人"),
        (f'<img src="data:image/svg+xml;base64,{base64.b64encode(b"<svg><!-- Rossi --></svg>").decode()}">', "patient"),
        (f"<!-- {TOKEN} -->", "a password or a token"),
    ],
)
def test_what_cannot_be_rewritten_stops_all_the_files(gate, tmp_path, page, said):
    with pytest.raises(InputError, match=rf"02_own\.html .*{said}") as caught:
        gate.write(tmp_path, {"index.html": "<p>Fine</p>", "02_own.html": page}, tmp_path)
    assert not any(value in str(caught.value) for value in ("孙立新", "Rossi", TOKEN))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("code", "is_withheld"),
    [
        ("t.groupby('agent').y.mean()", True),
        ("t.groupby('id').y.mean().head(3).to_dict()", True),
        ("by_agent.to_dict()", True),
        ("by_agent.to_frame()", True),
        ("t['经纪人'].str[0].value_counts()", True),
        ("t.pay.max()", True),
        ("t.describe()", True),
        ("t.describe().to_string()", True),
        ("sns.barplot(t, x='agent', y='y', errorbar=None, ax=ax)", True),
        ("sns.scatterplot(t[:50], x='pay', y='y', ax=ax)", True),
        ("px.bar(by_agent.reset_index(), x='agent', y='y')", True),
        ("t.pay.mean()", False),
        ("t.dtypes", False),
        ("t.isna().sum()", False),
        ("t.drop(columns=['id', 'pay']).describe()", False),
        ("t.select_dtypes('number').corr()", False),
        ("t.groupby('shop').pay.mean()", False),
        ("t.groupby('mail').y.mean()", False),
        ("sns.barplot(t, x='mail', y='y', errorbar=None, ax=ax)", True),
    ],
)
def test_an_output_by_values_too_plain_to_replace_is_withheld(gate, table, code, is_withheld):
    ax = Figure().subplots() if "ax=ax" in code else None
    value = eval(code, {"t": table, "by_agent": table.groupby("agent").y.mean(), "sns": sns, "px": px, "ax": ax})
    if code.startswith("px"):
        output = {"data": {PLOTLY: json.loads(value.to_json())}}
    elif isinstance(value, str):
        output = {"text": value}
    else:
        output = {"data": {"text/html": picture(ax.figure)} if ax else DisplayFormatter().format(value)[0]}
    assert PrivacyFilter([], table.columns, gate).exposes(output, code) == is_withheld
