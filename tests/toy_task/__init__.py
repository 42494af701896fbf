"""A task that Stagebook does not have: where a row stands among the training rows, in one column."""
