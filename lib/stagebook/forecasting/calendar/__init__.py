"""What the dates tell: the pattern over the year, peaks on fixed dates, and holidays."""
