import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest

from by_hand import ByHand


def draw_loans(rows, seed=0):
    """`y` is debt over income, 2 more for a doctor, plus a little noise."""
    rng = np.random.default_rng(seed)
    titles = rng.choice(["Dr", "Mr", "Ms"], rows)
    table = pd.DataFrame(
        {
            "name": [f"{title}. Ann Lee{seed}x{at}" for at, title in enumerate(titles)],
            "debt": rng.uniform(1, 50, rows).round(2),
            "income": np.exp(rng.uniform(0, 4, rows)).round(2),
            "city": rng.choice(["北京", "Oslo", "Lima"], rows),
            "shop": rng.integers(0, 20, rows).astype(str).astype(object) + "号店",
        }
    )
    return table.assign(y=(table.debt / table.income + 2 * (titles == "Dr") + rng.normal(0, 0.1, rows)).round(3))


@pytest.fixture(scope="session")
def loans():
    return draw_loans


@pytest.fixture
def by_hand(tmp_path, monkeypatch):
    with mpl.rc_context(), np.printoptions():
        yield ByHand(tmp_path, monkeypatch).study(draw_loans(240))
