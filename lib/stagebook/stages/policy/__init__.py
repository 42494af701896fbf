"""The stages of `task: policy`."""
