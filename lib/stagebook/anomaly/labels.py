"""Which of the known labels mark an anomaly."""

import pandas as pd

from stagebook.display.words import quoted
from stagebook.errors import InputError, suggest

AFFIRMATIVE = ("yes", "true", "1", "y", "是", "异常")


def known_anomalies(labels: pd.Series | None, training: pd.Index, positive: str | None = None) -> pd.Series | None:
    """1 for an anomaly, 0 for another row, a gap for no label. Its name says which labels are odd.

    Unless `positive` names one, all but the commonest label in the `training` rows are.
    """
    if labels is None:
        return None
    counts = labels.loc[training].value_counts()
    if positive is not None:
        spellings = {label.casefold(): label for label in labels.dropna().unique()}
        if (label := spellings.get(positive.strip().casefold().removesuffix(".0"))) is None:
            raise InputError(
                f'evaluation.positive is "{positive}", but "{labels.name}" has no such label.'
                f"{suggest(positive, spellings.values())}"
            )
        return (labels == label).astype(float).where(labels.notna()).rename(f"{quoted(labels.name)} is {quoted(label)}")
    if labels.nunique() < 2 or counts.empty or counts.max() < counts.sum() / 2:
        raise InputError(
            f'target is "{labels.name}", but its labels do not part a usual majority from the anomalies. Label the '
            "usual rows too, name the odd label as evaluation.positive, or remove target."
        )
    usual = min(counts.index, key=lambda label: (-counts[label], label.casefold() in AFFIRMATIVE, label))
    return (labels != usual).astype(float).where(labels.notna()).rename(f"{quoted(labels.name)} is not {quoted(usual)}")
