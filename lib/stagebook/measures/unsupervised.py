"""Scores for clusters and anomalies."""

from stagebook.measures.kind import Measure

MEASURES = {
    "silhouette": Measure(
        "Silhouette", True, "ratio", "How much nearer rows are to their own cluster than to the next"
    ),
    "valley": Measure("Valley depth", True, "ratio", "How rows thin out between clusters: 1 is empty, 0 is no dip"),
    "stability": Measure("Stability", True, "ratio", "Agreement with clusters from other samples: 1 is the same"),
    "adjusted_rand": Measure("Adjusted Rand index", True, "ratio", "Match with known labels: 0 is chance, 1 is exact"),
    "planted_extremes": Measure("Planted extremes", True, "ratio", "ROC AUC for rows given one extreme value"),
    "planted_combinations": Measure("Planted combinations", True, "ratio", "ROC AUC for rows spliced from two others"),
    "precision_at_budget": Measure("Precision at the budget", True, "percent", "Share of reviewed rows that are real"),
    "flag_rate": Measure("Share flagged", False, "percent", "Rows above the cut that the training rows set"),
}
