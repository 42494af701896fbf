"""A published front page as a notebook's output."""

import re
from pathlib import Path
from urllib.parse import quote

from bs4 import BeautifulSoup

SCOPE = "sb-front"
FRAME = """
background: #fff; color: var(--ink); font: 15px/1.5 var(--fonts); overflow-wrap: break-word;
.bar { position: static; }
.bar nav { flex-wrap: wrap; }
"""


def inline_page(page: Path, folder: str) -> str:
    """Its styles reach nothing else in the notebook, and its links lead to `folder`, where its own pages lie."""
    soup = BeautifulSoup(page.read_text(encoding="utf-8"), "lxml")
    assert soup.html and soup.style and soup.body
    for link in soup.select("a[href]:not([href^='#'])"):
        link["href"] = f"{quote(folder)}/{link['href']}"
    styles = re.sub(r"^:root\b", "&", soup.style.text, flags=re.MULTILINE)
    # The class is repeated to outweigh JupyterLab's own rules.
    shown = f'<div class="{SCOPE}" lang="{soup.html.get("lang", "")}">{soup.body.decode_contents()}</div>'
    return f"<style>.{SCOPE}.{SCOPE} {{{styles}{FRAME}}}</style>{shown}"
