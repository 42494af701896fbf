"""A study's published pages as one HTML file, for e-mail."""

import html
import re
from pathlib import Path
from urllib.parse import unquote

from stagebook.errors import InputError
from stagebook.files import value_digest, write_text
from stagebook.site.charts import with_plotly
from stagebook.site.gate import Gate
from stagebook.site.render import render

SEAL = re.compile(r"<!-- written by Stagebook: (\w+) -->\n\Z")
HEAD_BYTES = 100_000
"""Well over a page's styles and navigation, after which it shows what it is."""


def export_site(site: Path, out: Path, gate: Gate | None = None) -> None:
    """It is made from the published pages alone, which a `gate` searches again in case they were edited."""
    if not (site / "index.html").exists():
        raise InputError(f'The study "{site.name}" has no report. Run `report` first.')
    front = (site / "index.html").read_text(encoding="utf-8")
    links = re.findall(r'<a href="([^"/]+\.html)"[^>]*>([^<]*)</a>', _part(front, "header"))
    tabs = [(f"#page-{number}", html.unescape(label)) for number, (_, label) in enumerate(links)]
    pages = [_part((site / unquote(address)).read_text(encoding="utf-8"), "main") for address, _ in links]
    body = "\n".join(f'<div class="sheet" id="page-{number}">{page}</div>' for number, page in enumerate(pages))
    for (address, _), (anchor, _) in zip(links, tabs, strict=True):
        body = body.replace(f'href="{address}"', f'href="{anchor}"')
    page = render("layout", title=html.unescape(_part(front, "title")), tabs=tabs, body=body)
    write_sealed(out, with_plotly(gate.page(out.name, page) if gate else page))


def write_sealed(file: Path, page: str) -> None:
    """A page ends with a digest of its name and content, which tells it from a user's copy or edit of it."""
    page = page.replace("\r\n", "\n").replace("\r", "\n")
    write_text(file, f"{page}<!-- written by Stagebook: {value_digest([file.name, page])} -->\n")


def is_as_written(file: Path) -> bool:
    page = file.read_text(encoding="utf-8", errors="replace")
    seal = SEAL.search(page)
    return bool(seal and seal[1] == value_digest([file.name, page[: seal.start()]]))


def origin_of(file: Path) -> tuple[str, list[str]]:
    """Whether a file is an `export` or a `comparison`, and of which studies. Any other is of none."""
    with file.open("rb") as stream:
        head = stream.read(HEAD_BYTES).decode(errors="replace")
    if re.search(r'class="brand"[^>]*>Stagebook<', head):
        if re.search(r'<main>\s*<div class="sheet" id="page-0">', head):
            return "export", [html.unescape(_part(head, "title")).rpartition(" · ")[2]]
        if names := re.search(r'<main>\s*<article class="plain">\s*<h1>How do “(.*)” and “(.*)” differ', head):
            return "comparison", list(map(html.unescape, names.groups()))
    return "", []


def _part(page: str, tag: str) -> str:
    start = page.index(">", page.index(f"<{tag}")) + 1
    return page[start : page.rindex(f"</{tag}>") if tag == "main" else page.index(f"</{tag}>")]
