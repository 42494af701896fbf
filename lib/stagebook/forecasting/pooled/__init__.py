"""One regression model over all the series, and the weight that it earns in a combination."""
