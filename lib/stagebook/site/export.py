"""A study's published pages as one HTML file, for e-mail."""

import html
import re
from pathlib import Path
from urllib.parse import unquote

from stagebook.errors import InputError
from stagebook.files import write_text
from stagebook.site.charts import with_plotly
from stagebook.site.render import render


def export_site(site: Path, out: Path) -> None:
    """It is made from the published pages alone, so it is as safe to send as they are."""
    if not (site / "index.html").exists():
        raise InputError(f'The study "{site.name}" has no report. Run `report` first.')
    front = (site / "index.html").read_text(encoding="utf-8")
    links = re.findall(r'<a href="([^"/]+\.html)"[^>]*>([^<]*)</a>', _part(front, "header"))
    tabs = [(f"#page-{number}", html.unescape(label)) for number, (_, label) in enumerate(links)]
    pages = [_part((site / unquote(address)).read_text(encoding="utf-8"), "main") for address, _ in links]
    body = "\n".join(f'<div class="sheet" id="page-{number}">{page}</div>' for number, page in enumerate(pages))
    for (address, _), (anchor, _) in zip(links, tabs, strict=True):
        body = body.replace(f'href="{address}"', f'href="{anchor}"')
    write_text(out, with_plotly(render("layout", title=html.unescape(_part(front, "title")), tabs=tabs, body=body)))


def _part(page: str, tag: str) -> str:
    start = page.index(">", page.index(f"<{tag}")) + 1
    return page[start : page.rindex(f"</{tag}>") if tag == "main" else page.index(f"</{tag}>")]
