"""What a notebook opens: its parameters, and the files that stages hand on."""
