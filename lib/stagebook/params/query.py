"""The literals of an SQL query, which may be a person's name or a token. No dialect is assumed: in doubt, hide."""

import re
from collections.abc import Iterator

EARLIER = "@earlier"
"""After a table's name, for new rows: where its earlier rows are, which the query draws on but does not answer for."""
LITERAL = r"""
    (?P<name>(?:\b(?:from|join|as)\s+|\.)"\w[\w ]*" | "\w[\w ]*"(?=\.) | `[^`]*` | \$\{\w+\})
  | (?P<comment>(?:--|\#|//)[^\n]* | /\*(?:(?:(?!\*/).)*?/\*.*\*/|.*?(?:\*/|\Z)))
  | \bn?q'(?:\[.*?\]|\(.*?\)|\{.*?\}|<.*?>|(?P<mark>\S).*?(?P=mark))'
  | \$(?P<tag>\w*)\$.*?(?:\$(?P=tag)\$|\Z)
  | (?P<quote>['"])(?:ESCAPE(?P=quote){2}|(?!(?P=quote)).)*+(?P=quote)?
  | (?<![\w$])\.?\d(?:e[-+]\d|[\w.])*
"""
READINGS = [
    re.compile(LITERAL.replace("ESCAPE", escape).replace(r"|\#|//", comments), re.VERBOSE | re.DOTALL | re.IGNORECASE)
    for escape in ("", r"\\.|")
    for comments in ("", r"|\#|//")
]
"""Databases differ in whether a backslash escapes a quotation mark, and in what begins a comment."""


def literal_spans(query: str) -> Iterator[tuple[int, int]]:
    """Where any database would see a string, a number or a comment. In some, double quotes make a string."""
    spans = sorted(found.span() for reading in READINGS for found in reading.finditer(query) if not found["name"])
    start = end = 0
    for first, last in spans:
        if first >= end:
            if end:
                yield start, end
            start = first
        end = max(end, last)
    if end:
        yield start, end


def without_literals(query: str) -> str:
    """The query with a `?` for each literal, and with no comments."""
    parts, done = [], 0
    for start, end in literal_spans(query):
        parts += [query[done:start], "" if query.startswith(("--", "/*", "#", "//"), start) else "?"]
        done = end
    return ("".join(parts) + query[done:]).strip()
