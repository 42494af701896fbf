"""Scores for classes and amounts."""

from stagebook.measures.kind import Measure

MEASURES = {
    "accuracy": Measure("Accuracy", True, "percent", "Share of rows given the right class"),
    "error_rate": Measure("Error rate", False, "percent", "Share of rows given the wrong class"),
    "precision": Measure("Precision", True, "percent", "Share of a class's predictions that are right"),
    "recall": Measure("Recall", True, "percent", "Share of a class's rows that are found"),
    "f1": Measure("F1", True, "ratio", "Precision and recall in one figure"),
    "f_beta": Measure("F-beta", True, "ratio", "Like F1, but recall counts beta times as much"),
    "roc_auc": Measure("ROC AUC", True, "ratio", "Ranking: 0.5 is chance, 1 is perfect"),
    "average_precision": Measure("Average precision", True, "ratio", "Precision over all thresholds: 1 is perfect"),
    "log_loss": Measure("Log loss", False, "ratio", "Error of the probabilities: 0 is perfect"),
    "brier": Measure("Brier score", False, "ratio", "Squared error of the probabilities"),
    "cost": Measure("Cost per row", False, "amount", "What the mistakes cost, on average"),
    "mape": Measure("MAPE", False, "percent", "Average miss, as a share of the truth"),
    "coverage": Measure("Coverage", True, "percent", "Share of true values inside their 95% interval"),
    "rmse": Measure("RMSE", False, "amount", "Root mean squared error, which stresses large misses"),
    "mae": Measure("Mean error", False, "amount", "Average size of a miss, in the target's units"),
    "r2": Measure("R²", True, "ratio", "Share of the target's variance that is explained"),
}
