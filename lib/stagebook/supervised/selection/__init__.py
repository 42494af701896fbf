"""The candidates, their cross-validation, and the choice among them."""
