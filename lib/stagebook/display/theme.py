"""The colours, the type and the styles that pages, notebooks and figures share."""

from functools import cache
from pathlib import Path

INK = "#1d2733"
MUTED = "#5d6875"
RULE = "#dfe3e8"
ACCENT = "#1f6f8b"
CONTRAST = "#d1762b"
BASELINE = "#98a2ad"
PALETTE = [ACCENT, CONTRAST, "#5b9a68", "#8a62a8", "#c4514f", "#b39b2e", "#6fb1cf", BASELINE]
CHINESE_FONTS = "'PingFang SC', 'Microsoft YaHei', 'Noto Sans CJK SC', 'Source Han Sans SC', sans-serif"
"""A Chinese page takes its quotation marks from these too."""
FONTS = f"system-ui, 'Segoe UI', Roboto, Helvetica, Arial, {CHINESE_FONTS}"

STYLES_MARK = '<style class="sb-styles">'
"""Opens the one output that styles a notebook's results in JupyterLab."""
IN_JUPYTERLAB = f"""--accent: color-mix(in srgb, #2b8cae 75%, var(--jp-content-font-color0, {INK}));
--muted: color-mix(in srgb, var(--jp-content-font-color0, {INK}) 65%, transparent);
--rule: {BASELINE}50; --baseline: {BASELINE}; --contrast: {CONTRAST};
tbody tr:nth-child(n) {{ background: none; }}
p {{ margin: 0.5rem 0; }}
h3 {{ font-size: 1.02rem; font-weight: 600; margin: 1.4rem 0 0.3rem; }}
"""
"""The colours follow JupyterLab's theme, light or dark."""


@cache
def result_styles() -> str:
    return Path(__file__).with_name("results.css").read_text(encoding="utf-8")


def notebook_styles() -> str:
    """They reach only the inside of results. The class is repeated to outweigh JupyterLab's own rules."""
    return f"{STYLES_MARK}.sb.sb.sb {{\n{IN_JUPYTERLAB}{result_styles()}}}</style>"
