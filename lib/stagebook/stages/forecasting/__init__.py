"""What the forecasting notebooks call."""
