import numpy as np
import pandas as pd
import pytest

from stagebook.display import aliases
from stagebook.language import speaking
from stagebook.overview.picture import overview_picture


@pytest.fixture
def noise():
    return pd.DataFrame(np.random.default_rng(0).normal(size=(280, 2)).round(3), columns=["a", "b"])


def drawn(found):
    return overview_picture(found.layout, found.highlights())


def test_the_strongest_relation_is_drawn_unless_it_is_private(explored, noise, monkeypatch):
    found = explored(noise.assign(b=noise.a + noise.b / 2))
    assert drawn(found)["title"] == "How does “b” go with “a”?"
    assert 'alt="Line chart: the median of “b”' in drawn(found)["html"]
    monkeypatch.setattr(aliases, "_in_use", aliases.Aliases({"a": "declared", "b": "declared"}))
    assert drawn(found) is None


def test_a_cycle_is_drawn_by_its_phases_and_dates_stay_codes_in_the_summary(explored, noise):
    days = pd.date_range("2024-01-01", periods=280)
    found = explored(
        pd.DataFrame({"日期": days, "销量": noise.a + 5 * (days.day_of_week == 5) - 5 * (days.day_of_week == 1)})
    )
    with speaking("zh"):
        picture, period = drawn(found), found.layout.time.to_dict()
    assert picture["title"] == "“销量”在一周之内如何变化？"
    assert picture["html"].index("星期二") < picture["html"].index("星期六")
    assert (period["first"], period["spacing"]) == ("2024-01-01", "day")


def test_with_no_relation_the_gaps_are_drawn_or_else_one_column(explored, noise):
    assert drawn(explored(noise.assign(b=noise.b.mask(noise.index % 4 == 0))))["title"] == "Where are values missing?"
    assert drawn(explored(noise))["title"] == "Which values does “a” take?"


@pytest.mark.parametrize("more", [{}, {"seed": 3}])
def test_a_chinese_overview_suggests_chinese_studies(explored, noise, more):
    found = explored(noise[["a"]].assign(price=noise.a + noise.b / 2), objective="了解数据", **more)
    with speaking("zh"):
        studies = found.studies()
    assert "“price”能预测得多准？" in [one.question for one in studies]
    assert all(one.command.endswith("--set report.language=zh") for one in studies)


def test_targets_whose_long_names_begin_alike_get_studies_of_their_own(explored, noise):
    start = "customer satisfaction with the service that was given in the last year, "
    found = explored(noise.assign(**{start + "north": noise.a + noise.b**2, start + "south": noise.b + noise.a**2}))
    named = [one.command.partition("name=")[2].split()[0] for one in found.studies() if one.target]
    assert len(set(named)) == 2
