import numpy as np
import pandas as pd
import pytest

from stagebook.features import CalendarParts


def parts(encoder, *moments):
    rows = pd.DataFrame({"at": pd.to_datetime(list(moments))})
    return pd.DataFrame(encoder.transform(rows), columns=encoder.get_feature_names_out())


def fitted(days, **settings):
    return CalendarParts(**settings).fit(pd.DataFrame({"at": pd.date_range("1969-01-01", periods=days * 24, freq="h")}))


def test_a_known_moment_gives_its_calendar_parts():
    found = parts(fitted(800), "1969-07-20 20:30").iloc[0]
    assert found[[f"at: {part}" for part in ("month", "day", "weekday", "weekend", "hour")]].tolist() == pytest.approx(
        [7, 20, 6, 1, 20.5]
    )


def test_seasons_need_enough_span_unless_they_are_named():
    assert "at: month" not in fitted(300).get_feature_names_out()
    assert fitted(300, parts=["season"]).get_feature_names_out().tolist() == [
        "at: month",
        "at: year sin",
        "at: year cos",
    ]


def test_elapsed_time_stops_at_the_last_training_date():
    assert parts(fitted(30), "1969-01-30 23:00", "2050-01-01 00:00")["at: time"].nunique() == 1


def test_a_gap_gets_the_median_and_a_mark():
    encoder = CalendarParts().fit(pd.DataFrame({"at": pd.to_datetime(["1970-01-01", "1970-01-03", None])}))
    assert parts(encoder, None).iloc[0].to_dict() == {"at: time": 1, "at: missing": 1}


def test_a_column_with_no_dates_in_a_fold_still_works():
    encoder = CalendarParts().fit(pd.DataFrame({"at": pd.to_datetime([None, None])}))
    assert np.isfinite(parts(encoder, "2024-01-01")).all(axis=None)
