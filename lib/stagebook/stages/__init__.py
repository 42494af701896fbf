"""What the notebooks call. Each function takes the study, and does the sizing, recording and saving for one cell."""
