"""The names of scores."""

from stagebook.measures import forecasting, supervised, unsupervised
from stagebook.measures.kind import Measure

MEASURES = supervised.MEASURES | forecasting.MEASURES | unsupervised.MEASURES


def measure(name: str) -> Measure:
    """Any other name is a scikit-learn scorer's, for which higher is always better."""
    return MEASURES.get(name) or Measure(name.replace("_", " "), True, "ratio", "A scikit-learn scorer")
