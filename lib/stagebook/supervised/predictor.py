"""What is delivered for classes or amounts: the fitted recipe, and the rule that turns its output into answers."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from stagebook.validation.outcome import classes_of, decide, predictions


@dataclass(frozen=True, eq=False)
class Predictor:
    pipeline: Any
    positive: str | None = None
    threshold: float = 0.5

    @property
    def classes(self) -> tuple[str, ...]:
        return classes_of(pd.Series(self.pipeline.classes_)) if hasattr(self.pipeline, "classes_") else ()

    def answer(self, X: pd.DataFrame) -> pd.DataFrame:
        """The columns that `predict` writes."""
        classes = self.classes
        predicted = predictions(self.pipeline, X, classes)
        if not classes:
            return pd.DataFrame({"prediction": predicted}, X.index)
        chosen = np.array(classes)[decide(predicted, classes, self.positive, self.threshold)]
        chances = {f"probability_{label}": predicted[:, at] for at, label in enumerate(classes)}
        return pd.DataFrame({"prediction": chosen} | chances, X.index)
