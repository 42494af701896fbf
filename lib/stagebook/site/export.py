"""A study's published pages as one HTML file, for e-mail."""

import html
import posixpath
import re
from pathlib import Path
from urllib.parse import unquote

from stagebook.errors import InputError
from stagebook.files import value_digest, write_text
from stagebook.site.charts import with_plotly
from stagebook.site.gate import Gate
from stagebook.site.render import render

SEAL = re.compile(r"<!-- written by Stagebook: (\w+) -->\n\Z")
LOCAL_LINK = re.compile(r'(?P<tag><a\b[^<>]*?)\shref="(?!#|//|[A-Za-z][\w+.-]*:)(?P<address>[^"]+)"')
HEAD_BYTES = 100_000
"""Well over a page's styles and navigation, after which it shows what it is."""


def export_site(site: Path, out: Path, gate: Gate | None = None, name: str = "") -> None:
    """It is made from the published pages alone, which a `gate` searches again in case they were edited.

    It holds the pages of the tabs, and those that they link to. `name` may be that of one run, as in `churn@2`.
    """
    name = name or site.name
    if not (site / "index.html").exists():
        raise InputError(f'The study "{name}" has no report. Run `report` first.')
    front = (site / "index.html").read_text(encoding="utf-8")
    links = re.findall(r'<a href="([^"/]+\.html)"[^>]*>([^<]*)</a>', _part(front, "header"))
    tabs = [(f"#page-{number}", html.unescape(label)) for number, (_, label) in enumerate(links)]
    pages = {page: _main(site / page) for page in (_linked("", address) for address, _ in links)}
    linked = (_linked(page, link["address"]) for page, text in pages.items() for link in LOCAL_LINK.finditer(text))
    ours = {file.relative_to(site).as_posix() for file in site.rglob("index.html")}
    pages |= {page: _main(site / page) for page in linked if page in ours and page not in pages}
    anchors = {page: f"page-{number}" for number, page in enumerate(pages)}
    body = "\n".join(
        f'<div class="sheet" id="{anchors[page]}">{_relinked(page, text, anchors)}</div>'
        for page, text in pages.items()
    )
    question = html.unescape(_part(front, "title")).rpartition(" · ")[0]
    page = render("layout", title=f"{question} · {name}", tabs=tabs, body=body)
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


def _main(file: Path) -> str:
    return _part(file.read_text(encoding="utf-8"), "main")


def _linked(page: str, address: str) -> str:
    """The file that a link on `page` leads to. Both are given from the site's folder."""
    file = unquote(html.unescape(address).partition("#")[0])
    return posixpath.normpath(posixpath.join(posixpath.dirname(page), file))


def _relinked(page: str, text: str, anchors: dict[str, str]) -> str:
    """A link to a file that the export does not hold becomes plain text."""

    def relink(link: re.Match[str]) -> str:
        anchor = anchors.get(_linked(page, link["address"]))
        return f'{link["tag"]} href="#{anchor}"' if anchor else link["tag"]

    return LOCAL_LINK.sub(relink, text)


def _part(page: str, tag: str) -> str:
    start = page.index(">", page.index(f"<{tag}")) + 1
    return page[start : page.rindex(f"</{tag}>") if tag == "main" else page.index(f"</{tag}>")]
