"""The synthetic notebook: a made-up table is learned from the training rows, judged, and saved."""
