import numpy as np
import pandas as pd
import pytest

from simulated import labels, noise
from stagebook.features import ElapsedTime

DAY = np.repeat(np.arange(300.0), 5)
OTHER = noise(1500, 2)
X = np.column_stack([DAY, (DAY // 30 + 6) % 12, DAY % 7, OTHER, DAY + 2 * noise(1500, 3)])
LATER = np.array([[330, 5, 3, 0.5, 333]])


def fitted(level):
    return ElapsedTime().fit(X, labels(level + 20 * OTHER + noise(1500), time=DAY))


def test_a_calm_last_fortnight_is_not_carried_forward_by_the_day_the_month_or_a_second_date():
    step = fitted(-2 * (DAY >= 286))
    assert step.clocks_.tolist() == [0, 1, 4]
    assert step.transform(LATER).tolist() == [[0, 0, 3, 0.5, 0]]


@pytest.mark.parametrize("level", [DAY / 50, 5 * (DAY > 150)], ids=["trend", "shift"])
def test_a_steady_trend_or_a_lasting_shift_is_used_though_another_column_drowns_it(level):
    assert fitted(level).transform(LATER)[0, 0] >= 270


def test_a_weak_trend_gives_new_rows_the_level_of_a_long_last_stretch():
    step = fitted(DAY / 500)
    assert step.transform(LATER)[0, 0] == 300 * (1 - step.stretch_) in (225, 270)


def test_without_a_time_nothing_changes():
    frame = pd.DataFrame(X).add_prefix("x")
    assert ElapsedTime().fit_transform(frame, labels(noise(1500))).equals(frame)
