"""How the chosen model does on the test rows, and what it has learned."""
