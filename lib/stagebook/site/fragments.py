"""Makes a user's Markdown and outputs fit for a page that loads nothing. What cannot be shown leaves a note."""

import base64
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Any
from urllib.parse import unquote

from stagebook.display.blocks import MARK, markup
from stagebook.display.words import quoted
from stagebook.language import N_, tr
from stagebook.site.charts import CHART, PLOTLY, chart_html

NOT_SHOWN = N_(
    "This output needs JupyterLab or the network, so the report cannot show it. It is in the notebook under `runs/`."
)
RICH = {"text/html", "text/markdown", "text/latex", "image/svg+xml", "image/png", "image/jpeg"}
"""The forms of an output that the template shows, besides plain text."""
SIGNATURES = {
    "image/png": rb"\x89PNG\r\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"RIFF....WEBP",
    "image/avif": rb"....ftypavif",
    "image/bmp": rb"BM....\0\0\0\0",
    "image/svg+xml": rb"(\xef\xbb\xbf)?(\s|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>\[]*(\[.*?\])?\s*>)*+<svg\b",
}
"""How each kind of picture begins. A file's name proves nothing."""
REMOTE = re.compile(r"[a-z][a-z0-9+.-]+:|//|\\\\", re.IGNORECASE)

Attachments = Mapping[str, Mapping[str, str]]


class PictureError(Exception):
    """Its message is the note for the page, with a field for the picture's name."""


@dataclass(frozen=True)
class Pictures:
    """A notebook names its pictures from the folder `home`. Only those under `root` may be published."""

    home: Path
    root: Path

    def embedded(self, address: str, attachments: Attachments) -> str:
        if address.startswith("data:"):
            return address
        if address.startswith("attachment:"):
            name = address.removeprefix("attachment:")
            forms = attachments.get(name) or attachments.get(unquote(name)) or {}
            kind = next((kind for kind in forms if kind.startswith("image/")), None)
            if kind is None:
                raise PictureError(N_("The picture {name} is not attached to its cell."))
            return f"data:{kind};base64,{forms[kind]}"
        if REMOTE.match(address):
            raise PictureError(N_("The picture {name} is on the network, from which the report loads nothing."))
        content = self._read(unquote(_without_query(address)))
        kind = next((kind for kind, start in SIGNATURES.items() if re.match(start, content, re.DOTALL)), None)
        if kind is None:
            raise PictureError(N_("The file {name} is not a picture, so it is left out."))
        return f"data:{kind};base64,{base64.b64encode(content).decode()}"

    def _read(self, name: str) -> bytes:
        try:
            file = (self.home / name).resolve()
            if not file.is_relative_to(self.root.resolve()):
                raise PictureError(N_("The picture {name} lies outside the project, so it is left out."))
            return file.read_bytes()
        except (OSError, ValueError) as error:
            raise PictureError(N_("The picture {name} was not found.")) from error


def showable(forms: dict[str, Any]) -> dict[str, Any]:
    """An output's forms, by MIME type, as the template can show them."""
    if PLOTLY in forms and (chart := chart_html(forms[PLOTLY])):
        return {"text/html": chart}
    rich = {kind: form for kind, form in forms.items() if kind in RICH}
    if _needs_network(rich.get("text/html", "")):
        del rich["text/html"]
    if rich or set(forms) <= {"text/plain"}:
        return rich or forms
    if kind := next((kind for kind in forms if kind in SIGNATURES), None):
        return {"text/html": f'<img src="data:{kind};base64,{forms[kind]}">'}
    return {"text/html": _not_shown()}


def from_markdown(source: str) -> str:
    from stagebook.site.markdown import render_markdown

    return render_markdown(source)


def contained(fragment: str, pictures: Pictures, attachments: Attachments | None = None) -> str:
    """A user's HTML with its tags balanced, so that it cannot break the page around it, and its pictures inside it."""
    from bs4 import BeautifulSoup

    if fragment.startswith((MARK, CHART)):  # made by the library
        return fragment
    soup = BeautifulSoup(fragment, "html.parser")
    for other_size in soup.select("picture > source"):
        other_size.unwrap()
    for image in soup.find_all("img"):
        address = str(image.get("src", "")).strip()
        try:
            image["src"] = pictures.embedded(address, attachments or {})
        except PictureError as error:
            note = soup.new_tag("span", attrs={"class": "aside"})
            note.string = tr(str(error), name=quoted(_file_name(address)))
            image.replace_with(note)
        image["alt"] = image.get("alt") or tr("Figure")
        del image["srcset"]
    for framed in soup.select("iframe, embed, object, video, audio"):
        framed.replace_with(BeautifulSoup(_not_shown(), "html.parser"))
    return str(soup)


def _not_shown() -> str:
    return f'<p class="aside">{markup(tr(NOT_SHOWN))}</p>'


def _needs_network(fragment: str) -> bool:
    """Whether it shows nothing until a script has fetched more, as Altair's charts do."""
    from bs4 import BeautifulSoup

    if "<script" not in fragment or "* plotly.js v" in fragment:  # `to_html` brings the whole script along
        return False
    soup = BeautifulSoup(fragment, "html.parser")
    fetches = any(script.get("src") or "https://" in str(script) for script in soup.find_all("script"))
    return fetches and not soup.get_text().strip() and not soup.find(["img", "svg"])


def _without_query(address: str) -> str:
    return re.split("[?#]", address)[0]


def _file_name(address: str) -> str:
    """Without the folders, and without the parts of an address that may hold a password."""
    path = re.sub(r"^attachment:|^(\w+:)?//[^/]*", "", _without_query(address))
    return PureWindowsPath(unquote(path)).name
