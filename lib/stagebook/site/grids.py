"""Finds the grids of values in an output, whether it is an HTML table, a printed one, or nested lists and dicts."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

Grid = list[list[str]]
"""Lines of equally many cells. Headers and labels are cells like any other."""

NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d{1,3})?")
MYRIADS = re.compile(r"(?<![\d.,])(\d{1,3}(?:,\d{3})+|\d+)(\.\d+)? ?([万亿])(?!亿)")
SEPARATORS = r"\s,;|，；、："
WORD = rf"\d{{4}}-\d\d-\d\d[ T]\d\d:[\d:.+-]+|[^{SEPARATORS}]+"
EMPTY_FIELD = re.compile(r"^(?=,)|(?<=,)(?=,|$)")
WRAPPED = re.compile(r"(?:Timestamp|np\.\w+)\(('[^']*'|[^(),]*)[^()]*\)")
QUOTED = r"""'[^'\n]*'|"[^"\n]*\""""
INNERMOST = re.compile(rf"""(?:({QUOTED}): ?)?[(\[{{]((?:{QUOTED}|[^()\[\]{{}}'"])*+)[)\]}}]""")
"""Brackets that hold no others, with the key that they stand under."""
ITEM = re.compile(rf"(?:({QUOTED}|\w+)(?:: ?|=))?({QUOTED}|[^\s,]+)")


def has_number(line: Iterable[str]) -> bool:
    return any(map(NUMBER.fullmatch, line))


def in_digits(text: str) -> str:
    """12.35万 becomes 12.35e4, which still shows how far it was rounded."""
    return MYRIADS.sub(
        lambda found: f"{found[1].replace(',', '')}{found[2] or ''}e{4 if found[3] == '万' else 8}", text
    )


def transposed(grid: Grid) -> Grid:
    return [list(line) for line in zip(*grid, strict=True)]


def html_grids(page: str) -> Iterator[Grid]:
    from bs4 import BeautifulSoup

    for table in BeautifulSoup(page, "lxml").find_all("table"):
        lines: Grid = []
        for row in table.find_all("tr"):
            line = []
            for cell in row.find_all(["th", "td"], recursive=False):
                span = str(cell.get("colspan", ""))
                line += [unformatted(cell.get_text().strip())] * (int(span) if span.isdecimal() else 1)
            lines.append(_continued(line, lines[-1]) if lines else line)
        yield from _by_width(lines)


def printed_grids(text: str, names: Collection[str], phrases: Iterable[str]) -> Iterator[Grid]:
    """Tables set out with spaces, commas or bars. A cell is one word, or one of the columns' `names` or `phrases`."""
    whole = sorted((phrase for phrase in {*names, *phrases} if phrase.strip() and phrase in text), key=len)
    cell = re.compile("|".join([*(rf"{re.escape(phrase)}(?![^{SEPARATORS}])" for phrase in reversed(whole)), WORD]))
    for block in re.split(r"\n\s*\n", text):
        lines: Grid = []
        headers = []
        for printed in block.splitlines():
            line, indented = cell.findall(EMPTY_FIELD.sub("nan", printed.removesuffix("\\"))), printed.startswith(" ")
            line = [word if word in whole else unformatted(word) for word in line]
            if not has_number(line) and any(word in names for word in line):
                headers.append((line, indented))
            if indented and lines and has_number(lines[-1]):
                line = _continued(line, lines[-1])
            lines.append(line)
        for grid in _by_width(lines):
            width = len(grid[0])
            yield [_padded(line, width, indented) for line, indented in headers if len(line) < width] + grid


def bracketed_grids(text: str) -> Iterator[Grid]:
    """Lists, tuples, arrays and dicts, as Python or JSON writes them. A dict gives a line of keys too."""
    lines = []
    for label, inside in INNERMOST.findall(WRAPPED.sub(r"\1", text)):
        items = ITEM.findall(inside)
        keys = ["", *(key.strip("'\"") for key, _ in items)]
        if any(keys) and not has_number(keys):
            lines.append(keys)
        lines.append([label.strip("'\""), *(value.strip("'\"") for _, value in items)])
    return _by_width(lines)


def unformatted(cell: str) -> str:
    """A styled number without its currency sign and separators."""
    bare = in_digits(re.sub("[,$€£¥￥元]", "", cell))
    return bare if NUMBER.fullmatch(bare) else cell


def _continued(line: list[str], above: list[str]) -> list[str]:
    """pandas leaves out the outer labels that a line shares with the one above."""
    return above[: max(0, len(above) - len(line))] + line


def _padded(header: list[str], width: int, indented: bool) -> list[str]:
    """The columns' names stand to the right, and those of the index to the left."""
    blanks = [""] * (width - len(header))
    return blanks + header if indented else header + blanks


def _by_width(lines: Grid) -> Iterator[Grid]:
    grids = defaultdict(list)
    for line in lines:
        grids[len(line)].append(line)
    return (grid for width, grid in grids.items() if width > 1)
