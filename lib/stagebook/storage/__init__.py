"""Objects as files, without pickle."""
