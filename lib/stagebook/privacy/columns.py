"""Decide which of a table's columns are private."""

from collections.abc import Collection, Mapping

import pandas as pd

from stagebook.params.section import Kind


def find_private(
    frame: pd.DataFrame, kinds: Mapping[str, Kind], *, private: Collection[str] = (), public: Collection[str] = ()
) -> dict[str, str]:
    """The private columns, each with the code of its reason. `private` and `public` name columns, and overrule."""
    found = {name: kind for name, kind in kinds.items() if kind in ("id", "text") and name not in public}
    return found | dict.fromkeys(private, "declared")
