"""The estimators that a model file may hold. None of them draws or words a result."""
