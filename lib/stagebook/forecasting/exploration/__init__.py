"""The sections of the exploration, cleaning and features pages."""
