import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def weather():
    """Quinlan's fourteen Saturday mornings (Induction of Decision Trees, 1986)."""
    days = (
        "sunny hot high no N,sunny hot high yes N,overcast hot high no P,rain mild high no P,rain cool normal no P,"
        "rain cool normal yes N,overcast cool normal yes P,sunny mild high no N,sunny cool normal no P,"
        "rain mild normal no P,sunny mild normal yes P,overcast mild high yes P,overcast hot normal no P,"
        "rain mild high yes N"
    )
    columns = ["outlook", "temperature", "humidity", "windy", "play"]
    table = pd.DataFrame([day.split() for day in days.split(",")], columns=columns)
    return table.drop(columns="play"), table["play"]


@pytest.fixture
def loans():
    """A loan fails, nine times in ten, if the income is low and the city is one of two."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "income": rng.integers(10, 90, 1500) * 1000.0,
            "city": rng.choice(["北京", "Lyon", "Oslo", "Pune"], 1500),
            "noise": rng.normal(size=1500),
            "signed": pd.Timestamp("2021-01-01") + pd.to_timedelta(rng.integers(0, 900, 1500), "D"),
        }
    )
    risky = (X["income"] <= 40_000) & X["city"].isin(["北京", "Oslo"])
    return X, pd.Series(np.where(risky ^ (rng.random(1500) < 0.1), "failed", "paid")), risky
