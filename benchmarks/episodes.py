"""Policies over several steps, on problems that value iteration solves exactly.

python benchmarks/episodes.py regret [EPISODES]      whole studies: how far the advice falls short of the best policy
python benchmarks/episodes.py coverage [LOGS]        how often a value's 95% interval holds the exact value
"""

import sys
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from stagebook.policy.average_effects import with_interval
from stagebook.policy.episodes.valuing import EpisodeValuer
from stagebook.policy.values import value_score
from studies import Finished, run_study

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from solved import PROBLEMS, Problem


def study_of(problem: Problem, table: pd.DataFrame, **policy: Any) -> Finished:
    policy = {"action": "did", "baseline": problem.labels[0], "sequential": True, "discount": problem.discount} | policy
    columns = {"group": "episode", "time": "step"}
    return run_study(
        table, task="policy", target="earned", columns=columns, policy=policy, modeling={"effort": "quick"}
    )


def regret(episodes: int = 600, *names: str) -> None:
    for name in names or PROBLEMS:
        problem = PROBLEMS[name]
        table, states = problem.table(episodes), np.arange(len(problem.states))
        done = study_of(problem, table)
        rows = problem.rows(states.repeat(20), np.random.default_rng(0)).assign(step=0)
        advised = done.names["model"].answer(rows)["prediction"].to_numpy()[:, None] == np.array(problem.labels)
        policies = {
            "best": problem.q().argmax(axis=1),
            "advised": advised.reshape(len(states), 20, -1).mean(axis=1),
            "myopic": np.where(problem.practice > 0, problem.rewards, -np.inf).argmax(axis=1),
            "today": problem.practice,
        }
        values = ", ".join(f"{title} {problem.value(policy):.2f}" for title, policy in policies.items())
        print(f"{name}, {len(table):,} rows, {done.summary['policy']['chosen']}: {values}")


def coverage(logs: int = 40, *names: str) -> None:
    """Each log has 320 training and 80 sealed episodes."""
    for name in names or PROBLEMS:
        problem, found = PROBLEMS[name], []
        policies = {"best": problem.q().argmax(axis=1), "single": np.zeros(len(problem.states), int)}
        for seed in range(logs):
            episodes = problem.episodes(problem.table(400, seed))
            train, sealed = (episodes.take(np.flatnonzero((episodes.episode < 320) == side)) for side in (True, False))
            valuer = EpisodeValuer(train, sealed, make_pipeline(StandardScaler()), seed)
            pairs = {"today": (valuer.today(), problem.value(problem.practice, valuer.horizon))}
            for title, policy in policies.items():
                estimate = valuer.value(lambda X, policy=policy, problem=problem: policy[problem.state_of(X)])
                pairs[title] = estimate, problem.value(policy, valuer.horizon)
            pairs["lead"] = tuple(one - other for one, other in zip(pairs["best"], pairs["today"], strict=True))
            for title, (estimate, exact) in pairs.items():
                score = (with_interval if title == "lead" else value_score)(estimate, valuer.units)
                found.append((title, score.low <= exact <= score.high, score.value - exact, score.high - score.low))
        means = pd.DataFrame(found, columns=["of", "covered", "bias", "width"]).groupby("of").mean()
        print(
            name,
            *(
                f"{of} {line.covered:.0%} (bias {line.bias:+.2f}, width {line.width:.2f})"
                for of, line in means.iterrows()
            ),
            sep=" | ",
        )


if __name__ == "__main__":
    parts = {"regret": regret, "coverage": coverage}
    for part in sys.argv[1:2] or parts:
        parts[part](*map(int, sys.argv[2:3]), *sys.argv[3:])
