import numpy as np
import pandas as pd
import pytest

from stagebook.deploy.typical import middles
from stagebook.display.words import FEWEST_NAMED


@pytest.mark.parametrize("seed", range(20))
def test_a_groups_label_is_its_mode_among_the_gaps_and_the_labels_common_enough_to_name(seed):
    rng = np.random.default_rng(seed)
    labels = pd.Series(rng.choice(["东", "b", "a", "C", "d", None], 40, p=rng.dirichlet(np.ones(6) * 2)), dtype="str")
    groups = np.array_split(rng.permutation(40), 12)
    nameable = labels.isna() | (labels.map(labels.value_counts()) >= FEWEST_NAMED)
    modes = [labels[group][nameable[group]].mode(dropna=False).head(1).dropna() for group in groups]
    expected = [next(iter(mode), None) for mode in modes]
    assert middles(labels.to_frame("x"), groups, {"x": "category"}) == {"x": expected}


def test_a_made_up_moment_has_a_usual_time_of_day_and_a_plain_date_has_none():
    days = pd.Series(pd.date_range("2025-03-03", periods=5))
    rows = pd.DataFrame({"day": days, "at": days + pd.to_timedelta([13.51, 9, 17, 10, 15], "h")})
    made_up = middles(rows, [np.arange(5)], dict.fromkeys(rows, "date"))
    assert made_up == {"day": ["2025-03-05"], "at": ["2025-03-05 13:30:00"]}
