"""Outputs are made as IPython makes them, from a table that the filter has on file."""

import json

import numpy as np
import pandas as pd
import plotly.express as px
import plotly.graph_objects as go
import pytest
import statsmodels.formula.api as smf
from IPython.core.formatters import DisplayFormatter

from stagebook.display.aliases import Aliases
from stagebook.site.charts import PLOTLY
from stagebook.site.gate import Gate
from stagebook.site.privacy import PrivacyFilter
from stagebook.site.private_values import PrivateValues
from stagebook.study.hiding import hide


@pytest.fixture(scope="module", params=[300, 20_000])
def study(request, tmp_path_factory):
    """In the larger table, nearly any few common values are those of some row."""
    rng, size = np.random.default_rng(0), request.param
    table = pd.DataFrame(
        {
            "home": rng.choice(["owner", "rents a flat", "with parents", "其他"], size),
            "job": rng.choice(["fixed", "part time", "freelance"], size),
            "age": rng.integers(18, 70, size),
            "children": rng.poisson(1, size),
            "income": np.where(rng.random(size) < 0.1, np.nan, rng.lognormal(5, 0.5, size).round()),
            "loan size": rng.integers(5, 60, size) * 50,
            "rate": rng.normal(0, 1, size),
            "opened": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 900, size), "D"),
            "late": rng.integers(0, 2, size),
            "email": [f"p{number}@private.example" for number in range(size)],
        }
    ).rename_axis("row")
    table.to_parquet(file := tmp_path_factory.mktemp("rows") / "train.parquet")
    hide(Aliases(), table, {}, {"email": "emails"}, file.parent)
    gate = Gate(PrivateValues.in_folders([file.parent]))
    train = table.drop(columns="email")
    names = {
        "table": table,
        "train": train,
        "rows": train.reset_index(drop=True),
        "numbers": train.select_dtypes("number"),
    }
    return PrivacyFilter([file], table.columns, gate), names | {"np": np, "pd": pd, "smf": smf, "px": px, "go": go}


def withheld(study, code):
    """Whether it is withheld as a cell's result, and whether when it is printed."""
    privacy, names = study
    value = eval(code, names)
    if isinstance(value, go.Figure):
        return {privacy.exposes({"data": {PLOTLY: json.loads(value.to_json())}})}
    printed = {privacy.exposes({"text": f"Here it is:\n{value}\n"})}
    if isinstance(value, str):
        return printed
    shown = {privacy.exposes({"data": DisplayFormatter().format(value)[0]})}
    return shown if "style" in code else shown | printed


@pytest.mark.parametrize(
    "code",
    [
        "train.groupby('home', as_index=False)[['income', 'loan size']].mean()",
        "train.groupby('home', as_index=False)[['income', 'loan size', 'age']].mean().round()",
        "train.groupby('home', as_index=False)[['income', 'loan size', 'age']].mean().to_dict('records')",
        "train.groupby('home', as_index=False)[['income', 'loan size', 'age']].mean().to_string(index=False)",
        "train.groupby('home', as_index=False)[['income', 'loan size', 'age']].mean().style.format(precision=1)",
        "train.groupby('home', as_index=False)[['income', 'loan size', 'age']].median()",
        "train.groupby('home', as_index=False)[['children', 'late']].median()",
        "train.groupby('home')[['children', 'late', 'age']].min()",
        "train.groupby('home', as_index=False).income.max()",
        "train.groupby('late', as_index=False).age.median()",
        "train.groupby(['home', 'job']).income.max().to_frame()",
        "train.groupby(['home', 'job']).income.max()",
        "train.groupby(['home', 'job', 'late'], as_index=False).size()",
        "train.groupby('home').income.describe()",
        "train.groupby('job').agg({'income': ['min', 'max'], 'age': ['min', 'max']})",
        "train.describe()",
        "train.describe(include='all').T",
        "train.describe().T.round(2).reset_index()",
        "numbers.describe().to_dict()",
        "numbers.median()",
        "numbers.quantile([0.1, 0.5, 0.9])",
        "train[['age', 'children']].quantile([0.1, 0.5, 0.9])",
        "train[['age', 'children']].describe(percentiles=np.linspace(0.05, 0.95, 19))",
        "train.groupby(pd.cut(train.rate, 3))[['age', 'children']].median()",
        "train.groupby('job', as_index=False)[['age', 'loan size', 'children']].quantile(0.4, 'lower')",
        "train.isna().sum()",
        "train.nunique()",
        "pd.crosstab(train.home, train.late, margins=True)",
        "pd.crosstab(train.children, train.late)",
        "train.value_counts(['home', 'job']).reset_index()",
        "train.age.value_counts().reset_index()",
        "train.pivot_table('income', 'home', 'job', 'median')",
        "numbers.corr().round(1)",
        "numbers.corr().to_numpy()",
        "smf.ols('income ~ age + children + home', train).fit().summary()",
        "smf.ols('income ~ age + children + rate', train).fit().params.reset_index()",
        "px.scatter(train, x='age', y='income', color='home')",
        "px.bar(train.groupby('home', as_index=False).income.mean(), x='home', y='income', text='income')",
    ],
)
def test_an_aggregate_is_published(study, code):
    assert withheld(study, code) == {False}


@pytest.mark.parametrize(
    "code",
    [
        "train.head()",
        "train.income.head()",
        "train.head().style",
        "train.reset_index().head()",
        "rows",
        "rows.head(1)",
        "rows.head(3).T",
        "rows.iloc[7]",
        "rows.iloc[7].to_dict()",
        "rows.sample(5, random_state=0).round({'rate': 1})",
        "rows[['home', 'job', 'late']].head(8)",
        "rows[['age', 'income']].head(8)",
        "rows.nlargest(3, 'income')[['home', 'age', 'income']]",
        "rows.head().iloc[:, 2:7].assign(ratio=rows.income / rows.age, age=rows.age + 0.75)",
        "rows.head().rename(columns=str.upper)",
        "rows.head().to_string(index=False)",
        "rows.head().to_string(header=False)",
        "rows[['home', 'job']].head(9).to_string(index=False)",
        "rows.head().to_csv()",
        "rows.head().to_dict()",
        "rows.head().to_dict('list')",
        "rows.head().to_dict('records')",
        "rows.head().to_dict('index')",
        "rows.head().to_dict('split')",
        "rows.drop(columns='opened').head().to_json(orient='records')",
        "list(rows.head().itertuples())",
        "numbers.head().to_numpy()",
        "rows.head().style.hide().format(precision=1, thousands=',')",
        "rows.groupby('home').first()",
        "rows.groupby('rate', as_index=False)[['age', 'income']].mean()",
        "pd.concat([numbers.groupby('late').mean(), numbers.head(1).set_index('late')])",
        "table.email.value_counts()",
        "px.scatter(table, x='age', y='income', hover_name='email')",
        "px.scatter(train, x='age', y='income', hover_data=['loan size', 'rate'])",
        "px.parallel_coordinates(numbers)",
        "go.Figure(go.Table(cells={'values': [rows[name].head() for name in numbers]}))",
    ],
)
def test_real_rows_are_withheld_in_any_form(study, code):
    assert withheld(study, code) == {True}


def test_made_up_rows_are_published(study):
    assert withheld(study, "rows.head().assign(age=[101, 102, 103, 104, 105])[['age', 'job']]") == {False}


def test_the_default_notebooks_outputs_are_judged_without_reading_the_rows(study, tmp_path):
    unread = PrivacyFilter([tmp_path / "absent.parquet"], study[0].names, Gate())
    assert not unread.exposes({"data": DisplayFormatter().format(study[1]["train"].describe().T.round(2))[0]})
    assert not unread.exposes({"text": "StratifiedKFold(n_splits=5, random_state=0, shuffle=True)\nneg_log_loss"})
