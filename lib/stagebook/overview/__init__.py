"""The task with no target: what a table holds, what is wrong with it, and which studies it could serve."""
