"""The report: a small static site that is safe to send."""
