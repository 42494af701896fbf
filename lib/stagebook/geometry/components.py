"""The components that `features.extract` adds to each answer."""

from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline


def extracts(preparation: Pipeline) -> bool:
    return preparation.named_steps.get("extract") not in (None, "passthrough")


def named_components(components: Any) -> dict[str, np.ndarray]:
    return {f"component_{at}": values for at, values in enumerate(np.asarray(components, float).T, 1)}
