"""The backtest, the choice, the test and the refit: the modeling and evaluation pages."""
