"""A page's pictures as bitmaps that are sharp on paper. A figure's text is drawn in this machine's fonts."""

import base64
import html
import io
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote_to_bytes

import matplotlib as mpl
import resvg_py
from matplotlib.font_manager import findSystemFonts
from matplotlib.ft2font import FT2Font
from PIL import Image

from stagebook.display import theme

DPI, SCREEN_DPI = 300, 96
OWN_FONTS = Path(mpl.get_data_path(), "fonts", "ttf")
LATIN = "'DejaVu Sans'"
"""The figures were laid out in it."""
CHINESE = (
    "'Noto Sans CJK SC', 'Source Han Sans SC', 'Noto Sans SC', 'Microsoft YaHei', 'PingFang SC', 'Hiragino Sans GB', "
    f"'WenQuanYi Micro Hei', SimHei, {LATIN}"
)
HAN = re.compile("[\u2e80-\u9fff]")
OUTSIDE = re.compile(r"""\bhref\s*=\s*(["'])(?!#|data:).*?\1""", re.DOTALL)
"""A browser loads no file that a picture names, and so neither does this."""


class Picture(NamedTuple):
    png: bytes
    width: float
    height: float
    """Both in points."""
    text: str = ""


def pictures_at(addresses: Iterable[str]) -> dict[str, Picture | None]:
    """The cores share the drawing, which is most of an export's time."""
    from stagebook.compute.parallel import parallel_map  # a web page needs this module, but draws nothing

    distinct = list(dict.fromkeys(addresses))
    return dict(zip(distinct, parallel_map(picture_at, zip(distinct)), strict=True))


def picture_at(address: str) -> Picture | None:
    """From a `data:` address. None if it holds no picture that can be drawn."""
    kind, _, packed = address.partition(",")
    try:
        content = base64.b64decode(packed) if kind.endswith(";base64") else unquote_to_bytes(packed)
        return _drawn(content.decode()) if kind.startswith("data:image/svg") else _bitmap(content, SCREEN_DPI)
    except (ValueError, OSError, Image.DecompressionBombError):
        return None


def undrawable(texts: Iterable[str]) -> str:
    """The characters that no font here has."""
    lacking = {character for text in texts for character in text if character.isprintable() and not character.isascii()}
    for file in [str(OWN_FONTS / "DejaVuSans.ttf"), *(findSystemFonts() if lacking else ())]:
        try:
            font = FT2Font(file)
        except (OSError, RuntimeError):
            continue
        if not (lacking := {character for character in lacking if not font.get_char_index(ord(character))}):
            break
    return "".join(sorted(lacking))


def _drawn(svg: str) -> Picture:
    text = html.unescape("".join(re.findall(r">([^<>]+)</t(?:ext|span)>", svg)))
    svg = OUTSIDE.sub("", svg).replace(theme.FONTS, CHINESE if HAN.search(text) else LATIN)
    fonts = {"font_dirs": [str(OWN_FONTS)], "font_family": "DejaVu Sans", "sans_serif_family": "DejaVu Sans"}
    png = resvg_py.svg_to_bytes(svg, background="#fff", dpi=SCREEN_DPI, zoom=DPI / SCREEN_DPI, **fonts)  # type: ignore[arg-type]
    return _bitmap(png, DPI)._replace(text=text)


def _bitmap(content: bytes, dpi: float) -> Picture:
    """Word reads PNG and JPEG as they are."""
    image = Image.open(io.BytesIO(content))
    if image.format not in ("PNG", "JPEG"):
        image.convert("RGBA").save(converted := io.BytesIO(), "PNG")
        content = converted.getvalue()
    return Picture(content, 72 * image.width / dpi, 72 * image.height / dpi)
