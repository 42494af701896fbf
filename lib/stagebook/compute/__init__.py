"""Where work runs, and how an estimator is fitted: seeded, quiet and on one thread."""
