"""The numerical methods that candidates and pages share."""
