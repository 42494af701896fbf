"""What is delivered for classes or amounts: the fitted recipe, and the rule that turns its output into answers."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from stagebook.supervised.bands import Band
from stagebook.validation.outcome import Outcome, classes_of, decide, predict_outcome, predictions


@dataclass(frozen=True, eq=False)
class Predictor:
    pipeline: Any
    positive: str | None = None
    threshold: float = 0.5
    band: Band | None = None

    @property
    def classes(self) -> tuple[str, ...]:
        return classes_of(pd.Series(self.pipeline.classes_)) if hasattr(self.pipeline, "classes_") else ()

    def answer(self, X: pd.DataFrame) -> pd.DataFrame:
        """The columns that `predict` writes."""
        classes, features = self.classes, self.pipeline[:-1].transform(X)
        predicted = predictions(self.pipeline[-1], features, classes)
        if not classes:
            bounds = (
                {}
                if self.band is None
                else dict(zip(("low", "high"), self.band.around(predicted, features).T, strict=True))
            )
            return pd.DataFrame({"prediction": predicted} | bounds, X.index)
        chosen = np.array(classes)[decide(predicted, classes, self.positive, self.threshold)]
        chances = {f"probability_{label}": predicted[:, at] for at, label in enumerate(classes)}
        return pd.DataFrame({"prediction": chosen} | chances, X.index)

    def explained(self, X: pd.DataFrame) -> np.ndarray:
        """What reasons explain: the amount, or each class's probability."""
        return predictions(self.pipeline, X, self.classes).reshape(len(X), -1)

    def outcome(self, X: pd.DataFrame, y: pd.Series) -> Outcome:
        """Its answers for labelled rows, beside the truth."""
        if self.band is None:
            return predict_outcome(self.pipeline, X, y).deciding(self.positive, self.threshold)
        answers = self.answer(X)
        return Outcome(y, answers.prediction.to_numpy(), bounds=answers[["low", "high"]].to_numpy())
