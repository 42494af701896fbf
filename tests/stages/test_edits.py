"""An edit to a table itself reaches the model, or is refused with the lines to paste."""

import pytest
from sklearn.base import clone
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

from stagebook.errors import InputError
from stagebook.estimators.blend import Blend
from stagebook.stages.edits import fingerprint


@pytest.mark.parametrize(
    ("stage", "cell", "edit", "told"),
    [
        (1, "read", "table.frame['debt'] = table.frame['debt'] * 2", "has set “debt”"),
        (1, "train", "train['ltv'] = train.debt / 2", r"def clean\(rows\):\n +rows\['ltv'\] = rows.debt / 2\n +return"),
        (1, "train", "train = train[train.debt > 5]", "In 02_cleaning"),
        (2, "open", "train['debt'] = train['debt'] / train['income']", r"rows\['debt'\] = rows\['debt'\] / rows\['inc"),
        (2, "open", "train['debt'] = train['debt'].clip(upper=49)", "has set “debt”"),
        (2, "open", "train.loc[train.debt > 49, 'debt'] = 49", "has set “debt”"),
        (2, "open", "train = train.assign(ltv=1.0)", r"rows = rows.assign\(ltv=1.0\)"),
        (2, "open", "train = train.reset_index(drop=True)", "lost their row numbers"),
        (2, "open", "train['y'] = train['y'] + 1", "TransformedTargetRegressor"),
        (2, "open", "train = train.drop(columns='y')", "dropped the target"),
        (2, "rows", "kept.rows['ltv'] = 1.0", "has set “ltv”"),
        (2, "columns", "train['ltv'] = 1.0", "has set “ltv”"),
        (2, "columns", "train = train.head(100)", "Move it above"),
        (3, "open", "X['ltv'] = X.debt / X.income", r"def derive\(rows\):\n +rows\['ltv'\] = rows.debt / rows.income"),
        (3, "open", "X = X.drop(columns='city')", r"rows = rows.drop\(columns=\['city'\]\)"),
        (3, "preparation", "preparation.set_params(encode__categories__max_levels=2)", "Move it above"),
        (4, "open", "X, y = X.head(99), y.head(99)", "which rows there are"),
        (4, "open", "y = y * 2", "changed the target"),
        (4, "compare", "candidates.clear()", "`candidates` was changed after"),
        (4, "curves", "scoring = 'r2'", "`scoring` was changed after the cell that calls compare_models"),
        (4, "curves", "leaderboard.choose('ridge regression')", r"leaderboard = leaderboard.choose\('ridge"),
        (5, "errors", "rule = sb.choose_threshold(study)", "`rule` was changed after"),
        (2, "open", "train['debt'] = train.debt.clip(upper=train.debt.median())", "from its other rows.*Outliers"),
        (5, "test", "X_test['debt'] = 0.0", "has set “debt”"),
    ],
)
def test_an_edit_that_new_rows_would_not_get_is_refused(by_hand, stage, cell, edit, told):
    by_hand.given(*range(1, stage))
    with pytest.raises(InputError, match=told):
        by_hand.run(stage, after={cell: edit})


def test_rows_and_columns_may_be_dropped_in_cleaning_and_a_value_corrected_by_its_row_number(by_hand):
    train = by_hand.run(1)["train"]
    row = train.debt.idxmax()
    edit = f"train = train[train.debt > 9].drop(columns='city')\ntrain.loc[{row}, 'debt'] = 10.5"
    kept = by_hand.run(2, after={"open": edit})["kept"]
    gone = (train.debt <= 9).sum()
    assert repr(kept) == (
        f"The notebook corrects 1 value. The notebook leaves out {gone} training rows. The other {192 - gone} all stay."
    )
    X = by_hand.run(3, 4, 5)["X"]
    assert X.debt[row] == 10.5 and X.debt.min() > 9
    model = by_hand.model()
    assert "city" not in model.features and model.training.rows == 240 - (train.debt <= 9).sum()


def test_a_fingerprint_sees_a_setting_deep_inside_a_long_list_and_is_that_of_a_copy():
    members = [(str(at), make_pipeline(Ridge(at + 2))) for at in range(60)]
    blend = Blend(members, [1] * 60)
    before = fingerprint(blend)
    assert fingerprint(clone(blend)) == before
    members[30][1].set_params(ridge__tol=0.5)
    assert fingerprint(blend) != before
