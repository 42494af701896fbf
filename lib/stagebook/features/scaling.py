"""One scale for every column, which a few wild values cannot bend."""

import numpy as np

TRIMMED = 0.01
"""The share that is winsorised on each side. More would resist more wild values, and understate a long tail."""


def centre_and_spread(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's mean and standard deviation, with the outermost 1% on each side pulled in. NaN is ignored.

    A column that varies only in those outermost values keeps its plain deviation, and a constant one gets 1.
    """
    ordered = np.sort(values, axis=0)
    present = ~np.isnan(values)
    known = present.sum(axis=0)
    trimmed = np.where(known > 10, np.ceil(TRIMMED * known), 0).astype(int)
    low, high = (
        np.take_along_axis(ordered, np.maximum(at, 0)[None], axis=0)[0] for at in (trimmed, known - 1 - trimmed)
    )
    pulled = np.nan_to_num(np.where(low < high, np.clip(values, low, high), values))
    rows = np.maximum(known, 1)
    centre = pulled.sum(axis=0) / rows
    offsets = (pulled - centre) * present
    reach = np.abs(offsets).max(axis=0)
    varies = reach > 1e-13 * np.abs(centre)
    reach = np.where(varies, reach, 1.0)  # dividing by it first keeps the squares of huge values finite
    return centre, np.where(varies, reach * np.sqrt(((offsets / reach) ** 2).sum(axis=0) / rows), 1.0)


def softened(scaled: np.ndarray, knee: float) -> np.ndarray:
    """Unchanged up to `knee`, and logarithmic beyond. Nothing is clipped: a larger value stays larger."""
    size = np.abs(scaled)
    far = size > knee
    result = scaled.copy()
    result[far] = np.sign(scaled[far]) * (knee + np.log1p(np.minimum(size[far], 1e300) - knee))
    return result
