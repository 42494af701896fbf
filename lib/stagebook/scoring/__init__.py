"""Scores with honest intervals, from predictions on rows that the model did not see."""
