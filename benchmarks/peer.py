"""Runs one peer on train.csv in the working folder, in the peer's own environment.

python peer.py mljar|autogluon TARGET TASK     writes scored.csv for test.csv
python peer.py ydata                           writes profile.html
"""

import sys

import pandas as pd


def mljar(train: pd.DataFrame, rows: pd.DataFrame, target: str, task: str) -> pd.DataFrame:
    from supervised import AutoML

    model = AutoML(mode="Explain", ml_task="regression" if task == "regression" else "auto", results_path="mljar")
    model.fit(train.drop(columns=target), train[target])
    model.report()
    return model.predict_all(rows).rename(columns=lambda name: name.replace("prediction_", "probability_"))


def autogluon(train: pd.DataFrame, rows: pd.DataFrame, target: str, task: str) -> pd.DataFrame:
    from autogluon.tabular import TabularPredictor

    regression = task == "regression"
    model = TabularPredictor(target, "regression" if regression else None, "rmse" if regression else "log_loss")
    model.fit(train, presets="best_quality", time_limit=120, dynamic_stacking=False, num_stack_levels=0)
    return (
        model.predict(rows).to_frame("prediction")
        if regression
        else model.predict_proba(rows).add_prefix("probability_")
    )


if __name__ == "__main__":
    peer, *job = sys.argv[1:]
    given = pd.read_csv("train.csv")
    if peer == "ydata":
        from ydata_profiling import ProfileReport

        ProfileReport(given).to_file("profile.html")
    else:
        new = pd.read_csv("test.csv").drop(columns=job[0])
        {"mljar": mljar, "autogluon": autogluon}[peer](given, new, *job).to_csv("scored.csv", index=False)
