"""What a cell shows: a finding in words first, then its evidence. All text is escaped here."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from html import escape
from numbers import Real
from typing import TYPE_CHECKING, Any

from stagebook.display.words import UNDEFINED, are_years, digits_in_column, largest_of, number
from stagebook.language import sentences, tr, trn

if TYPE_CHECKING:
    import pandas as pd

MARK = '<div class="sb tex2jax_ignore mathjax_ignore">'
"""Opens every result, and tells JupyterLab that `$` in it is no formula."""
YEAR_HEADING = re.compile(r"year|yr|年", re.IGNORECASE)
"""By its values alone, a column of counts could pass for years."""

Formats = Mapping[str, Callable[[Any], str]]


class Html(str):
    """Markup that is safe as it is. Any other string is text."""


def markup(text: str) -> Html:
    return text if isinstance(text, Html) else Html(escape(text))


def paragraphs(*parts: str) -> Html:
    """Join blocks; plain text becomes a paragraph."""
    return Html("\n".join(part if isinstance(part, Html) else f"<p>{escape(part)}</p>" for part in parts if part))


def annotated(text: str, note: str) -> Html:
    """A label with a note under it in small type, which stays apart from it even where there are no styles."""
    return Html(f'{markup(text)}<br><small class="meaning">{markup(note)}</small>')


def ranged(text: str, interval: str = "") -> Html:
    """A figure, and any interval in brackets and small type."""
    return Html(f'{markup(text)} <small class="range">({markup(interval)})</small>') if interval else markup(text)


def fold(title: str, *parts: str, is_code: bool = False) -> Html:
    """Evidence that stays closed until the reader asks for it. A Word file leaves out what `is_code`."""
    tag = '<details class="technical">' if is_code else "<details>"
    return Html(f"{tag}<summary>{markup(title)}</summary>{paragraphs(*parts)}</details>")


def table(frame: pd.DataFrame, formats: Formats | None = None, *, most: int = 30) -> Html:
    """The first `most` rows, rounded. A named index is shown, and `formats` words the columns that it names."""
    shown = frame.head(most)
    if any(name is not None for name in shown.index.names):
        shown = shown.reset_index(allow_duplicates=True)
    wordings = [(formats or {}).get(name) or _wording(values) for name, values in shown.items()]
    lines = [[word(value) for word, value in zip(wordings, row, strict=True)] for row in shown.itertuples(index=False)]
    drawn = grid(list(map(str, shown.columns)), lines, numeric=[dtype.kind in "iuf" for dtype in shown.dtypes])
    if len(frame) <= most:
        return drawn
    rest = trn("And {n:,} more line.", "And {n:,} more lines.", len(frame) - most)
    return Html(f'{drawn}\n<p class="aside">{escape(rest)}</p>')


def grid(header: Sequence[str], lines: Iterable[Sequence[str]], numeric: Sequence[bool] = ()) -> Html:
    """A table of cells that are already worded. Its `numeric` columns are aligned to the right."""
    aligns = [' class="number"' if right else "" for right in numeric or [False] * len(header)]

    def row(tag: str, cells: Sequence[str]) -> str:
        parts = [f"<{tag}{align}>{markup(cell)}</{tag}>" for align, cell in zip(aligns, cells, strict=True)]
        return f"<tr>{''.join(parts)}</tr>"

    head = f'<div class="scroll"><table><thead>{row("th", header)}</thead><tbody>'
    return Html("\n".join([head, *(row("td", line) for line in lines), "</tbody></table></div>"]))


def _wording(values: pd.Series) -> Callable[[Any], str]:
    known = values.dropna().tolist() if values.dtype.kind in "iuf" else []
    digits, largest = digits_in_column(known), largest_of(known)
    is_year = bool(YEAR_HEADING.search(str(values.name))) and are_years(known)
    return lambda value: _word(value, digits, largest, is_year)


def _word(value: Any, digits: int, largest: float, is_year: bool) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return tr("yes") if value else tr("no")
    if isinstance(value, Real):
        return number(float(value), digits, largest=largest, is_year=is_year)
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
    """A computed sentence, with a table under it if one is given.

    >>> sb.Note("Two islands.", pd.DataFrame({"rows": [9, 4]}))
    Two islands.
    """

    def __init__(self, text: str, frame: pd.DataFrame | None = None) -> None:
        self.text, self.frame = text, frame

    def sentence(self) -> str:
        return self.text

    def evidence(self) -> list[str]:
        return [] if self.frame is None else [table(self.frame)]


class Together(Result):
    """Several results in one output. Those that are None are left out, and with none the cell shows nothing."""

    def __init__(self, *parts: Result | None) -> None:
        self.parts = [part for part in parts if part is not None]

    def sentence(self) -> str:
        return sentences(*map(repr, self.parts))

    def _repr_html_(self) -> str:
        return "\n".join(part._repr_html_() for part in self.parts)

    def _ipython_display_(self) -> None:
        from IPython.display import display

        display(*self.parts)


def section(title: str, result: Result | None, about: str = "") -> str:
    """A result inside another, under a heading and a word on its method. Nothing, if there is no result."""
    if result is None:
        return ""
    method = Html(f'<p class="aside">{markup(about)}</p>') if about else ""
    return paragraphs(Html(f"<h3>{markup(title)}</h3>"), method, result.sentence(), *result.evidence())
