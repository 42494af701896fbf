"""The last stage of a study for each value: they are set side by side, and their models become one."""
