"""What `clean(rows)` and `derive(rows)` do reaches new rows, or is refused in its own notebook."""

import numpy as np
import pandas as pd
import pytest

from stagebook.errors import InputError

TITLE = """
import re
TITLE = re.compile(r"^(\\w+)\\.")

def clean(rows):
    rows["title"] = rows["name"].str.extract(TITLE)
    return rows
"""
BURDEN = """
import numpy as np
CAP = study.params.custom["cap"]

def ratio(top, bottom):
    return np.minimum(top / bottom, CAP)

def derive(rows):
    return rows.assign(burden=ratio(rows.debt, rows.income), big=rows.debt > 25, band=pd.cut(rows.debt, [0, 20, 99]))
import pandas as pd
"""


def test_both_reach_new_rows_with_their_helpers_imports_and_constants(by_hand, loans):
    by_hand.study(loans(240), custom={"cap": 1000})
    assert "clean(rows) adds “title”." in repr(by_hand.run(1, 2, replace={"clean": TITLE})["columns"])
    columns = by_hand.run(3, replace={"derive": BURDEN})["columns"]
    assert {"burden", "big"} <= set(columns.numbers) and {"title", "band"} <= set(columns.categories)
    assert "name" not in [*columns.categories, *columns.many_levels, *columns.texts]
    by_hand.run(4, 5)
    with pytest.raises(InputError, match="--trust cells"):
        by_hand.model()
    model, new = by_hand.model(trust=["cells"]), loans(100, seed=1)
    assert abs(model.predict(new) - new.y).median() < 0.15
    assert model.predict(new.head(1)) == pytest.approx(model.predict(new)[:1])
    assert np.isfinite(model.predict(new.head(2).assign(name=None, debt=np.nan, income=0))).all()


def test_an_untouched_study_saves_no_code_and_any_cell_can_be_run_twice(by_hand, loans):
    by_hand.run(1, 2, 3, 4, 5, times=2)
    assert list(by_hand.model().features) == ["debt", "income", "city", "shop"]


def test_what_derive_leaves_missing_is_filled_and_marked_and_it_sees_sentinels_as_missing(by_hand, loans):
    table = loans(240)
    table.loc[:40, "income"] = -999
    by_hand.study(table, cleaning={"sentinels": ["-999"]}).given(1, 2)
    names = by_hand.run(3, replace={"derive": "def derive(rows):\n    return rows.assign(r=rows.debt / rows.income)"})
    rows = names["overview"].fitted[:-1].transform(names["X"])
    markers = [name for name in rows if name.startswith("r") and name != "r"]
    assert rows.r.min() > 0 and rows[markers].sum().tolist() == [(names["X"].income == -999).sum()]


def test_clean_may_change_a_columns_kind_and_drop_others(by_hand, loans):
    source = (
        "def clean(rows):\n    rows['shop'] = rows.shop.str[:-2].astype(float)\n    return rows.drop(columns='city')"
    )
    by_hand.run(1, 2, replace={"clean": source})
    assert by_hand.run(3)["columns"].numbers == ["debt", "income", "shop"]
    by_hand.run(4, 5)
    assert list(by_hand.facts["coefficients"]) == ["intercept", "debt", "income", "shop"]
    assert list(by_hand.model(trust=["cells"]).features) == ["debt", "income", "shop"]


@pytest.mark.parametrize(
    ("line", "told"),
    [
        ("rows['centred'] = rows.debt - rows.debt.mean()", "“centred” depends on the other rows.*StandardScaler"),
        ("rows['r'] = rows.debt.rank()", "“r” depends.*QuantileTransformer"),
        ("rows['debt'] = rows.debt.clip(upper=rows.debt.quantile(0.99))", "“debt” depends.*Outliers"),
        ("rows['m'] = rows.groupby('city').debt.transform('mean')", "“m” depends.*GroupedTargetEncoder"),
        ("rows['before'] = rows.debt.shift()", "“before” depends"),
        ("rows['place'] = rows.index", "“place” depends"),
        ("rows = pd.get_dummies(rows, columns=['city'])", "“city_.*OneHot"),
        ("rows['z'] = rows['y'] * 2", "asks for “y”. That is the target"),
        ("rows['z'] = rows.y", "asks for “y”. That is the target"),
        ("rows['z'] = rows['name'].str[0]", "asks for “name”. It was left out in cleaning"),
        ("rows = rows[rows.debt > 9]", "every new row needs an answer"),
        ("rows = rows.debt", "must give a DataFrame"),
        ("rows['z'] = rows.debt - pd.Timestamp.now().year", "reads the clock"),
        ("rows['z'] = rows.city.map(MEANS)", "uses MEANS, which comes from the study's rows"),
        ("rows['z'] = X.debt", "uses X, which comes from the study's rows"),
        ("rows['z'] = study.params.seed", "Take what it needs into a constant"),
    ],
)
def test_what_could_not_reach_a_new_row_is_refused_by_name(by_hand, line, told):
    source = f"import pandas as pd\nMEANS = y.groupby(X.city).mean()\ndef derive(rows):\n    {line}\n    return rows"
    by_hand.given(1, 2)
    with pytest.raises(InputError, match=told):
        by_hand.run(3, replace={"derive": source})


def test_clean_must_take_a_missing_identifier(by_hand):
    source = "def clean(rows):\n    return rows.assign(title=rows.name.apply(lambda name: name.split()[0]))"
    with pytest.raises(InputError, match="fails where “name” is missing"):
        by_hand.run(1, 2, replace={"clean": source})


def test_a_lookup_table_and_a_sort_keep_each_row_its_own_values(by_hand, loans):
    source = """
import pandas as pd
NUMBERS = X.select_dtypes("number").columns
RATES = pd.DataFrame({"city": ["北京", "Oslo", "Lima"], "rate": [1.0, 2.0, None]})
def derive(rows):
    rows = rows.merge(RATES, how="left").sort_values("debt")
    return rows.assign(total=rows[NUMBERS].sum(axis=1))
"""
    by_hand.given(1, 2)
    by_hand.run(3, replace={"derive": source})
    by_hand.run(4, 5)
    new = loans(9, seed=2)
    made = dict(by_hand.model(trust=["cells"]).predictor.pipeline[0].steps)["derive"].transform(new.iloc[:, 1:5])
    pd.testing.assert_series_equal(made.rate, new.city.map({"北京": 1.0, "Oslo": 2.0}), check_names=False)
    assert made.total.tolist() == pytest.approx(new.debt + new.income)


STEP = """
from sklearn.preprocessing import FunctionTransformer
def add(rows):
    rows["extra"] = {}
    return rows
"""


def test_a_function_transformer_and_a_class_from_a_cell_reach_the_model(by_hand, loans):
    steps = "steps = [*sb.column_steps(study, mending, derive), ('mine', FunctionTransformer(add))]"
    cell = f"{STEP.format('rows.debt / rows.income')}\n{steps}\ncolumns = sb.sort_columns(study, steps, X, y)"
    own = """
from sklearn.linear_model import Ridge
class Shifted(Ridge):
    def predict(self, X):
        return super().predict(X) + SHIFT
SHIFT = 0.25
candidates = {"shifted": Shifted(0.01)}
"""
    by_hand.given(1, 2)
    by_hand.run(3, replace={"columns": cell})
    by_hand.run(4, replace={"candidates": own})
    by_hand.run(5)
    new = loans(200, seed=1).query("not name.str.startswith('Dr')")
    assert np.median(by_hand.model(trust=["cells"]).predict(new) - new.y) == pytest.approx(0.25 + 2 / 3, abs=0.2)


@pytest.mark.parametrize(
    ("step", "made", "told"),
    [
        ("add", "rows.debt * 2", "No encoder takes “extra”"),
        ("lambda rows: rows", "0", "Write it with def"),
    ],
)
def test_a_step_whose_column_no_encoder_takes_or_that_cannot_be_saved_is_refused(by_hand, step, made, told):
    by_hand.given(1, 2)
    with pytest.raises(InputError, match=told):
        by_hand.run(3, after={"encode": f"{STEP.format(made)}\nsteps.append(('mine', FunctionTransformer({step})))"})


def test_a_step_that_depends_on_other_rows_is_refused(by_hand):
    step = STEP.format("0").replace('rows["extra"] = 0', "rows['debt'] -= rows.debt.mean()")
    by_hand.given(1, 2)
    with pytest.raises(InputError, match='In the step "mine", a row\'s value of “debt” depends'):
        by_hand.run(3, after={"encode": f"{step}\nsteps.append(('mine', FunctionTransformer(add)))"})


def test_a_chain_of_string_methods_takes_rows_that_all_lack_the_text(by_hand, loans):
    source = "def clean(rows):\n    return rows.assign(title=rows['name'].str.split('.').str[0].str.split(' ').str[0])"
    by_hand.run(1, 2, replace={"clean": source})
    by_hand.run(3, 4, 5)
    model = by_hand.model(trust=["cells"])
    assert np.isfinite(model.predict(loans(1).assign(name=None))).all()
    assert "Ann" not in str(dict(model.predictor.pipeline[0].steps)["clean"].shapes)


def test_a_fitted_attribute_that_cannot_be_saved_is_refused_where_its_step_is_added(by_hand):
    own = """
from sklearn.base import BaseEstimator, TransformerMixin
class Counts(TransformerMixin, BaseEstimator):
    def fit(self, X, y=None):
        self.counts_ = X.city.value_counts()
        return self
    def transform(self, X):
        return X
steps.append(("counts", Counts()))
"""
    by_hand.given(1, 2)
    with pytest.raises(InputError, match="to_dict"):
        by_hand.run(3, after={"encode": own})
