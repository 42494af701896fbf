"""What a cell shows: a finding in words first, then its evidence. All text is escaped here."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from html import escape
from numbers import Real
from typing import TYPE_CHECKING, Any

from stagebook.display.words import UNDEFINED, count, number

if TYPE_CHECKING:
    import pandas as pd

MARK = '<div class="sb tex2jax_ignore mathjax_ignore">'
"""Opens every result, and tells JupyterLab that `$` in it is no formula."""

Formats = Mapping[str, Callable[[Any], str]]


class Html(str):
    """Markup that is safe as it is. Any other string is text."""


def markup(text: str) -> Html:
    return text if isinstance(text, Html) else Html(escape(text))


def paragraphs(*parts: str) -> Html:
    """Join blocks; plain text becomes a paragraph."""
    return Html("\n".join(part if isinstance(part, Html) else f"<p>{escape(part)}</p>" for part in parts if part))


def fold(title: str, *parts: str) -> Html:
    """Evidence that stays closed until the reader asks for it."""
    return Html(f"<details><summary>{markup(title)}</summary>{paragraphs(*parts)}</details>")


def table(frame: pd.DataFrame, formats: Formats | None = None, *, most: int = 30) -> Html:
    """The first `most` rows, rounded. A named index is shown, and `formats` words the columns that it names."""
    shown = frame.head(most)
    if any(name is not None for name in shown.index.names):
        shown = shown.reset_index(allow_duplicates=True)
    aligns = [' class="number"' if dtype.kind in "iuf" else "" for dtype in shown.dtypes]
    wordings = [(formats or {}).get(name, _word) for name in shown.columns]
    head = "".join(f"<th{align}>{escape(str(name))}</th>" for name, align in zip(shown.columns, aligns, strict=True))
    lines = [f'<div class="scroll"><table><thead><tr>{head}</tr></thead><tbody>']
    for row in shown.itertuples(index=False):
        cells = zip(row, wordings, aligns, strict=True)
        lines.append(f"<tr>{''.join(f'<td{align}>{markup(word(value))}</td>' for value, word, align in cells)}</tr>")
    lines.append("</tbody></table></div>")
    if len(frame) > most:
        lines.append(f'<p class="aside">And {count(len(frame) - most, "more line")}.</p>')
    return Html("\n".join(lines))


def _word(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, Real):
        return number(float(value))
    return UNDEFINED if str(value) in ("None", "NaT", "<NA>") else str(value).removesuffix(" 00:00:00")


class Result:
    """Something that a cell can show. As a dataclass, declare it with `repr=False`."""

    def sentence(self) -> str:
        """The finding, as plain text."""
        raise NotImplementedError

    def evidence(self) -> list[str]:
        """What stands under the sentence: tables, folds, galleries and further paragraphs."""
        return []

    def __repr__(self) -> str:
        return self.sentence()

    def _repr_html_(self) -> str:
        return f"{MARK}{paragraphs(self.sentence(), *self.evidence())}</div>"


class Note(Result):
    """A computed sentence, with a table under it if one is given."""

    def __init__(self, text: str, frame: pd.DataFrame | None = None) -> None:
        self.text, self.frame = text, frame

    def sentence(self) -> str:
        return self.text

    def evidence(self) -> list[str]:
        return [] if self.frame is None else [table(self.frame)]
