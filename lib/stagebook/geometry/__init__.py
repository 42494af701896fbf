"""What the tasks with no target share: scales, samples, known labels, components and the table of scores."""
