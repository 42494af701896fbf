"""A study's published pages as one file to hand in: a web page or a Word document."""

import html
import posixpath
import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from stagebook.errors import InputError
from stagebook.files import value_digest, write_text
from stagebook.language import speaking, tr
from stagebook.site.charts import with_plotly
from stagebook.site.gate import Gate
from stagebook.site.render import render
from stagebook.site.word import seal

WEB_PAGE, WORD = (".html", ".htm"), ".docx"
SEAL = re.compile(r"<!-- written by Stagebook: (\w+) -->\n\Z")
LOCAL_LINK = re.compile(r'(?P<tag><a\b[^<>]*?)\shref="(?!#|//|[A-Za-z][\w+.-]*:)(?P<address>[^"]+)"')
COMPARED = re.compile(
    r'<main>\s*<article class="plain"'
    r'(?: data-first="(.*?)" data-second="(.*?)"|>\s*<h1>How do “(.*)” and “(.*)” differ)'
)
"""Earlier releases named the studies only in the heading."""
HEAD_BYTES = 100_000
"""Well over a page's styles and navigation, after which it shows what it is."""


def export_site(site: Path, out: Path, gate: Gate | None = None, name: str = "") -> str:
    """It is made from the published pages alone, which a `gate` searches again in case they were edited.

    It holds the pages of the tabs, and those that they link to. `name` may be that of one run, as in `churn@2`.
    The result is what the user must be told of the file, if anything.
    """
    name = name or site.name
    if not (site / "index.html").exists():
        raise InputError(tr('The study "{name}" has no report. Run `report` first.', name=name))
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
    tag = found[1] if (found := re.search('<html lang="(.+?)"', front)) else ""
    with speaking(tag.partition("-")[0]):
        page = render("layout", title=f"{question} · {name}", tabs=tabs, body=body)
        page = gate.page(out.name, page) if gate else page
        if out.suffix.lower() == WORD:
            from stagebook.site.word.document import write_document

            title = html.unescape(_part(page, "title"))
            return write_document(_part(page, "main"), out, title=title, study=name, language=tag)
    write_sealed(out, with_plotly(page))
    return ""


def check_export_name(file: Path) -> None:
    """People go on writing in a Word file, so only one that is still as it was exported is replaced."""
    if file.suffix.lower() not in (*WEB_PAGE, WORD):
        raise InputError(tr('--out is "{file}". End its name in .html for a web page, or .docx for Word.', file=file))
    if file.suffix.lower() == WORD and file.exists() and not is_as_written(file):
        raise InputError(
            tr("--out would replace {file}, which was edited or is no export. Give another name.", file=file)
        )


def write_sealed(file: Path, page: str) -> None:
    """A page ends with a digest of its name and content, which tells it from a user's copy or edit of it."""
    page = page.replace("\r\n", "\n").replace("\r", "\n")
    write_text(file, f"{page}<!-- written by Stagebook: {value_digest([file.name, page])} -->\n")


def is_as_written(file: Path) -> bool:
    if file.suffix.lower() == WORD:
        return bool(seal.study_of(file))
    page = file.read_text(encoding="utf-8", errors="replace")
    found = SEAL.search(page)
    return bool(found and found[1] == value_digest([file.name, page[: found.start()]]))


def single_pages(reports: Path) -> Iterator[tuple[Path, str, list[str]]]:
    """Each export and comparison under the folder, with its `origin_of`."""
    for file in sorted(reports.rglob("*")):
        if file.suffix.lower() in (*WEB_PAGE, WORD) and file.is_file() and not file.is_symlink():
            kind, names = origin_of(file)
            if kind:
                yield file, kind, names


def origin_of(file: Path) -> tuple[str, list[str]]:
    """Whether a file is an `export` or a `comparison`, and of which studies. Any other is of none.

    A Word file that was edited or renamed has become the user's own.
    """
    if file.suffix.lower() == WORD:
        return ("export", [study]) if (study := seal.study_of(file)) else ("", [])
    with file.open("rb") as stream:
        head = stream.read(HEAD_BYTES).decode(errors="replace")
    if re.search(r'class="brand"[^>]*>Stagebook<', head):
        if re.search(r'<main>\s*<div class="sheet" id="page-0">', head):
            return "export", [html.unescape(_part(head, "title")).rpartition(" · ")[2]]
        if names := COMPARED.search(head):
            return "comparison", [html.unescape(name) for name in names.groups() if name]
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
