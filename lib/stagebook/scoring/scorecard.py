"""A model's scores on the test rows, beside the baseline's and its own in validation."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from stagebook.display.blocks import Result, fold
from stagebook.display.intervals import score_table
from stagebook.language import tr
from stagebook.scoring.intervals import Score, written


@dataclass(frozen=True, eq=False, repr=False)
class Scorecard(Result):
    """`finding` stands above the table, `titles` head its columns, and `notes` stand under it."""

    finding: str
    test: Mapping[str, Score]
    baseline: Mapping[str, Score]
    validation: Mapping[str, Score]
    titles: tuple[str, str, str] = field(default_factory=lambda: (tr("Test"), tr("Baseline"), tr("Validation")))
    folded: Collection[str] = ()
    """The scores that show only when the reader asks for more."""
    notes: Sequence[str] = ()

    def to_dict(self) -> dict[str, Any]:
        """For `summary.json`."""
        return {"test": written(self.test), "baseline": written(self.baseline), "validation": written(self.validation)}

    def to_frame(self) -> pd.DataFrame:
        sides = {"test": self.test, "baseline": self.baseline, "validation": self.validation}
        lines = {(side, name): vars(score) for side, scores in sides.items() for name, score in scores.items()}
        return pd.DataFrame(lines).T.rename_axis(["rows", "metric"])

    def sentence(self) -> str:
        return self.finding

    def evidence(self) -> list[str]:
        columns = dict(zip(self.titles, self.to_dict().values(), strict=True))
        shown = [name for name in self.test if name not in self.folded]
        more = [name for name in self.test if name in self.folded]
        return [
            score_table(columns, shown),
            fold(tr("More scores"), score_table(columns, more)) if more else "",
            *self.notes,
        ]
