"""The colours and the type that pages and figures share."""

INK = "#1d2733"
MUTED = "#5d6875"
RULE = "#dfe3e8"
ACCENT = "#1f6f8b"
CONTRAST = "#d1762b"
BASELINE = "#98a2ad"
PALETTE = [ACCENT, CONTRAST, "#5b9a68", "#8a62a8", "#c4514f", "#b39b2e", "#6fb1cf", BASELINE]
FONTS = "system-ui, 'Segoe UI', Roboto, Helvetica, Arial, 'PingFang SC', 'Microsoft YaHei', sans-serif"
