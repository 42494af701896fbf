"""Tells a formula in a figure's label, such as `$R^2$`, from dollar signs that are only text."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from matplotlib.figure import Figure
from matplotlib.mathtext import MathTextParser
from matplotlib.text import Text

DOLLAR = re.compile(r"(?<!\\)\$")
WIDE = re.compile("[\u2e80-\uffef]")
STAND_INS = range(0x2801, 0x2900)
"""Braille patterns, which matplotlib's font has. With `PADDING`, each is as wide as a Chinese character."""
PADDING = "\u2005"


def is_formula(label: str) -> bool:
    """Whether every pair of dollar signs encloses mathematics. Prices and names, as in `$5 to $10`, do not."""
    parts = DOLLAR.split(label)
    if len(parts) == 1 or len(parts) % 2 == 0:
        return False
    return all(_is_mathematics(*parts[at - 1 : at + 2]) for at in range(1, len(parts), 2))


def _is_mathematics(before: str, inside: str, after: str) -> bool:
    if re.search(r"[\\^{]", inside):
        return True
    if inside != inside.strip() or after[:1].isdigit() or not re.fullmatch(r"[\w(|-](.*[^\W_]|.*[)|'])?", inside):
        return False
    return inside.startswith("_") or not re.search(r"\w$", before, re.ASCII)


@contextmanager
def formulas_drawn(figure: Figure) -> Iterator[dict[int, str]]:
    """Have the labels that hold formulas drawn as such, if matplotlib can parse them.

    In such a label it would draw a box for each Chinese character. So others stand in while the figure is drawn,
    and this yields the table that translates the drawing back.
    """
    stand_ins: dict[str, int] = {}

    def stand_in(character: re.Match[str]) -> str:
        return chr(stand_ins.setdefault(character[0], STAND_INS[len(stand_ins) % len(STAND_INS)])) + PADDING

    labels = {text: (text.get_text(), text.get_parse_math()) for text in _formula_labels(figure)}
    for text, (label, _) in labels.items():
        drawable = WIDE.sub(stand_in, label)
        if all(map(_parses, drawable.split("\n"))):
            text.set(text=drawable, parse_math=True)
    try:
        yield {code: character for character, code in stand_ins.items()}
    finally:
        for text, (label, parse_math) in labels.items():
            text.set(text=label, parse_math=parse_math)


def _formula_labels(figure: Figure) -> list[Text]:
    """A tick's text is set anew in drawing, so it can have no stand-ins. The library's own ticks are data."""
    if figure.get_label():
        titles = [text for ax in figure.axes for text in ax.get_children() if isinstance(text, Text)]
        texts = [*figure.texts, *titles, *(axis.label for ax in figure.axes for axis in (ax.xaxis, ax.yaxis))]
    else:
        ticks = {tick for ax in figure.axes for tick in (*ax.get_xticklabels(), *ax.get_yticklabels())}
        texts = [text for text in figure.findobj(Text) if not (text in ticks and WIDE.search(text.get_text()))]
    return [text for text in texts if is_formula(text.get_text())]


def _parses(line: str) -> bool:
    try:
        MathTextParser("path").parse(line)
    except ValueError:
        return False
    return True
