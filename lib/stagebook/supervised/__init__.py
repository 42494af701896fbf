"""Classification and regression: the candidates, the choice among them, and its evaluation."""
