"""A column that names a person is no feature unless the parameters ask, and the front page says which it is."""

import numpy as np
import pandas as pd
import pytest

from stagebook.runner.manifest import summarise
from stagebook.site.front import Front

LEFT_OUT = "Left out for naming or reaching a person: “姓名”."


@pytest.mark.parametrize(
    ("settings", "used", "said"),
    [
        ({}, ["x"], LEFT_OUT),
        ({"columns": {"private": ["姓名"]}, "report": {"show_rows": True}}, ["x"], LEFT_OUT),
        ({"columns": {"kinds": {"姓名": "category"}}}, ["姓名", "x"], "used by the model: “姓名” (people's names)."),
    ],
)
def test_names_that_recur_are_features_only_on_request(by_hand, settings, used, said):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {"姓名": ["孙立新", "周小梅", "吴文斌"] * 15, "x": rng.normal(size=45), "y": rng.normal(size=45)}
    )
    by_hand.study(table, target="y", **settings).run(1)
    explored = by_hand.facts
    assert list(by_hand.run(2)["columns"].X) == used
    assert said in Front("s", summarise("", [explored, by_hand.facts])).limits
