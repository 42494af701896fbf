"""How often each kind of claim is made where it is false, and withheld where it is true."""

import argparse
import importlib
import pkgutil
import zlib
from collections.abc import Callable

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import situations

Situation = Callable[[np.random.Generator], list[situations.Claim]]


def all_situations() -> dict[str, Situation]:
    modules = [importlib.import_module(f"situations.{one.name}") for one in pkgutil.iter_modules(situations.__path__)]
    return {f"{one.__module__.split('.')[-1]}.{one.__name__}": one for module in modules for one in module.SITUATIONS}


def run(name: str, seed: int) -> list[dict[str, object]]:
    claims = all_situations()[name](np.random.default_rng([zlib.crc32(name.encode()), seed]))
    return [{"situation": name, "kind": kind, "made": bool(made), "true": bool(true)} for kind, made, true in claims]


def rates(claims: pd.DataFrame) -> pd.Series:
    def share(wrong: pd.Series) -> str:
        return f"{wrong.sum()} of {len(wrong)} ({wrong.mean():.1%})" if len(wrong) else ""

    return pd.Series(
        {"made when false": share(claims.made[~claims.true]), "withheld": share(~claims.made[claims.true])}
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", help="Parts of the situations' names.")
    parser.add_argument("--seeds", type=int, default=40)
    parser.add_argument("--first", type=int, default=0, help="The first seed.")
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()
    names = [name for name in all_situations() if not options.only or any(part in name for part in options.only)]
    seeds = range(options.first, options.first + options.seeds)
    runs = Parallel(options.jobs)(delayed(run)(name, seed) for name in names for seed in seeds)
    claims = pd.DataFrame([claim for one in runs for claim in one])
    for keys in (["situation", "kind"], ["kind"]):
        print(claims.groupby(keys)[["made", "true"]].apply(rates).to_string(), end="\n\n")
    print(f"{len(names)} situations, {len(seeds)} seeds each.")


if __name__ == "__main__":
    main()
