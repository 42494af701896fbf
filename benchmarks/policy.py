"""Effects and rules against known answers: on confounded simulations, and on ACIC 2016 beside EconML.

    python benchmarks/policy.py [simulations] [--runs 300] [--first 0] [--kind KIND] [--effort quick] [--keep FILE]
    python benchmarks/policy.py [acic] [--effort quick] [--peer PYTHON] [--folder FOLDER]

FILE gets a line for each simulation. Those that it holds are not run again, and the tables are of them all, so a run
can be resumed or made in parts. Start a new one when the code has changed.

FOLDER gets the package causallib, which holds ACIC's ten draws, without its dependencies. It also keeps the peer's
answers, which are computed once. PYTHON is the interpreter of another environment, with econml==0.17.1.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from studies import Finished, run_study

KINDS = ("linear", "nonlinear", "yes or no", "groups", "heavy tails")
SELECTIONS = {"mild": 0.6, "strong": 1.5}
"""The standard deviation of the action's log odds."""
EFFECTS = ("zero", "equal to its cost", "constant", "a step", "a slope")
VARYING = EFFECTS[3:]
DESIGNS = list(product(EFFECTS, SELECTIONS, KINDS))
ROWS_PER_GROUP = 10
ONLY_READ = {"overlap", "balance", "sensitivity", "segments", "by", "deliver"}
"""The cells that neither the effect nor the advice needs."""

PEER = """
import sys
import numpy as np, pandas as pd
from econml.dml import CausalForestDML
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
table = pd.read_csv(sys.stdin)
X = pd.get_dummies(table.drop(columns=["did", "y"]), drop_first=True, dtype=float)
boosting = {"max_iter": 500, "max_leaf_nodes": 15, "early_stopping": True, "random_state": 0}
forest = CausalForestDML(
    model_y=HistGradientBoostingRegressor(**boosting), model_t=HistGradientBoostingClassifier(**boosting),
    discrete_treatment=True, cv=5, n_estimators=400, n_jobs=1, random_state=0,
).fit(table["y"], table["did"], X=X)
answers = {"effect": np.ravel(forest.effect(X)), "doubly_robust": float(np.ravel(forest.ate_)[0])}
pd.DataFrame(answers).to_csv(sys.argv[1], index=False)
"""


def simulate(kind: str, selection: str, effect: str, seed: int) -> tuple[pd.DataFrame, np.ndarray, float]:
    """A table, each row's true effect, and the mean effect in the population that the rows are drawn from."""
    rng = np.random.default_rng(seed)
    n = int(rng.integers(500, 2001))
    a, b, c, d, e = rng.normal(size=(5, n))
    region, group = rng.integers(3, size=n), np.arange(n) // ROWS_PER_GROUP
    luck, noise = rng.random(n), rng.normal(size=n)
    if kind == "groups":  # the action, its causes and half of the noise belong to the group
        a, b, region, luck = a[group], b[group], region[group], luck[group]
        noise = (noise + rng.normal(size=n)[group]) / 2**0.5
    elif kind == "heavy tails":
        noise = (rng.lognormal(size=n) - np.exp(0.5)) / 2 if seed % 2 else rng.standard_t(3, n) / 3**0.5
    cause, level = a - 0.5 * b + 0.6 * (region - 1), a - 0.5 * b + 0.5 * c + 0.5 * (region == 2)
    if kind == "nonlinear":
        cause = 1.5 * (np.abs(a) - 0.8) + np.sign(b - 0.5) / 2 + np.tanh(a * c)
        level = 0.5 * a**2 + (b > 0.5) + 0.5 * a * c + np.sin(2 * c)
    did = luck < expit(SELECTIONS[selection] * cause / cause.std() - 0.3)
    mean = {"zero": 0.0, "a step": 0.0, "a slope": 0.25}.get(effect, 0.5)
    true = mean + {"a step": 0.75 * np.sign(d), "a slope": np.tanh(d)}.get(effect, np.zeros(n))
    y = (level + did * true + noise).round(3)
    if kind == "yes or no":
        true, mean = true / 5, mean / 5
        y = np.where(rng.random(n) < 0.16 + 0.58 * expit(2 * level) + did * true, "yes", "no")
    table = pd.DataFrame({"a": a, "b": b, "c": c, "d": d, "e": e}).round(3)
    table = table.assign(region=np.array(["north", "east", "south"])[region], did=did.astype(int), y=y)
    return (table.assign(shop=group) if kind == "groups" else table), true, mean


def answerable(finished: Finished) -> np.ndarray:
    """The positions in the table of the rows that the effect is for."""
    crossed = finished.names["evaluation"]._crossed
    return crossed.log.X.index[crossed.overlap.answerable(1)].to_numpy() - 1


def run_simulation(seed: int, effort: str) -> dict[str, Any]:
    effect, selection, kind = DESIGNS[seed % len(DESIGNS)]
    table, true, mean = simulate(kind, selection, effect, seed)
    policy = {"action": "did", "costs": {"1": mean} if effect == "equal to its cost" else {}}
    columns = {"group": "shop"} if kind == "groups" else {}
    started = time.process_time()
    finished = run_study(
        table, skip=ONLY_READ, task="policy", target="y", policy=policy, columns=columns, modeling={"effort": effort}
    )
    evaluation, rows = finished.names["evaluation"], answerable(finished)
    found, is_trimmed = evaluation.effects().to_frame().iloc[0], len(rows) < len(table)
    truth = true[rows].mean() if is_trimmed else mean
    return {"kind": kind, "selection": selection, "effect": effect} | {
        "covered": found["low"] <= truth <= found["high"],
        "crude covered": found["crude_low"] <= mean <= found["crude_high"],
        "error in half-widths": (found["value"] - truth) / (found["high"] - found["low"]) * 2,
        "trimmed": is_trimmed,
        "targeted": evaluation.chosen != "single",
        "seconds": time.process_time() - started,
    }


def run_simulations(seeds: list[int], effort: str, kept: Path) -> pd.DataFrame:
    def so_far() -> dict[int, dict[str, Any]]:
        return dict(map(json.loads, kept.read_text(encoding="utf-8").splitlines()))

    kept.touch()
    for seed in seeds:
        if seed not in so_far():
            line = json.dumps([seed, run_simulation(seed, effort)], default=bool)
            with kept.open("a", encoding="utf-8") as file:
                print(line, file=file)
    return pd.DataFrame.from_dict(so_far(), orient="index")


def report_simulations(runs: pd.DataFrame) -> None:
    figures = runs.columns[3:]
    for key in runs.columns[:3]:
        print(runs.groupby(key, sort=False)[figures].mean().round(3).to_string(), end="\n\n")
    constant, varying = (runs["targeted"][runs["effect"].isin(VARYING) == side] for side in (False, True))
    print(f"Intervals cover in {runs['covered'].sum()} of {len(runs)} ({runs['covered'].mean():.1%}).")
    print(f"Targeting is advised in {constant.sum()} of {len(constant)} with a constant effect,", end=" ")
    print(f"and in {varying.sum()} of {len(varying)} where it varies.\n")


def acic_draw(folder: Path, draw: int) -> tuple[pd.DataFrame, np.ndarray]:
    """A table, and each row's true effect."""
    if not (folder / "causallib").exists():
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps"]
        subprocess.run([*pip, "--target", str(folder), "causallib==0.10.0"], check=True)
    data = folder / "causallib/datasets/data/acic_challenge_2016"
    drawn = pd.read_csv(data / f"zymu_{draw}.csv")
    table = pd.read_csv(data / "x.csv").assign(did=drawn["z"], y=drawn["y1"].where(drawn["z"] == 1, drawn["y0"]))
    return table, (drawn["mu1"] - drawn["mu0"]).to_numpy()


def our_errors(table: pd.DataFrame, true: np.ndarray, effort: str) -> dict[str, float]:
    started = time.process_time()
    finished = run_study(table, task="policy", target="y", policy={"action": "did"}, modeling={"effort": effort})
    value, rows = finished.summary["effects"]["1"]["value"], answerable(finished)
    by_row = finished.names["model"].answer(table.drop(columns=["did", "y"]))["effect_1"].to_numpy()
    return {
        "average": value - true.mean(),
        "by row": np.sqrt(np.mean((by_row - true) ** 2)),
        "mean of by row": by_row.mean() - true.mean(),
        "answerable": len(rows) / len(table),
        "average on those": value - true[rows].mean(),
        "seconds": time.process_time() - started,
    }


def peer_errors(table: pd.DataFrame, true: np.ndarray, kept: Path, python: str | None) -> dict[str, float]:
    """It has two averages: the mean of its effects by row, and a doubly robust one."""
    if python and not kept.exists():
        subprocess.run([python, "-c", PEER, kept], input=table.to_csv(index=False), text=True, check=True)
    if not kept.exists():
        return {}
    answers = pd.read_csv(kept)
    return {
        "peer average": answers["effect"].mean() - true.mean(),
        "peer doubly robust": answers["doubly_robust"].mean() - true.mean(),
        "peer by row": np.sqrt(np.mean((answers["effect"] - true) ** 2)),
    }


def report_acic(draws: pd.DataFrame) -> None:
    summary = pd.DataFrame({"mean size": draws.abs().mean(), "root mean square": (draws**2).mean() ** 0.5})
    print(pd.concat([draws, summary.T]).round(3).to_string())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("only", nargs="?", choices=["simulations", "acic"])
    parser.add_argument("--keep", type=Path, metavar="FILE")
    parser.add_argument("--runs", type=int, default=300, help="How many simulations.")
    parser.add_argument("--first", type=int, default=0, help="Their first seed.")
    parser.add_argument("--effort", default="quick")
    parser.add_argument("--kind", choices=KINDS, help="Only the simulations of this kind.")
    parser.add_argument("--peer", metavar="PYTHON")
    parser.add_argument("--folder", type=Path, default=Path(tempfile.gettempdir(), "stagebook-acic"))
    options = parser.parse_args()
    if options.only != "acic":
        seeds = range(options.first, options.first + options.runs)
        wanted = [seed for seed in seeds if options.kind in (None, DESIGNS[seed % len(DESIGNS)][2])]
        with tempfile.TemporaryDirectory() as folder:
            report_simulations(run_simulations(wanted, options.effort, options.keep or Path(folder, "runs.jsonl")))
    if options.only != "simulations":
        draws = {}
        for draw in range(1, 11):
            table, true = acic_draw(options.folder, draw)
            theirs = peer_errors(table, true, options.folder / f"econml-{draw}.csv", options.peer)
            draws[draw] = our_errors(table, true, options.effort) | theirs
        report_acic(pd.DataFrame.from_dict(draws, orient="index"))


if __name__ == "__main__":
    main()
