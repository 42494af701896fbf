"""Where the table comes from, how to read it, and how to name it without giving away a secret."""

import codecs
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any, Literal, Self
from urllib.parse import quote, unquote

from pydantic import ConfigDict, Field, ValidationError, field_validator, model_validator

from stagebook.display.words import listing
from stagebook.errors import InputError, suggest
from stagebook.language import tr
from stagebook.params.query import EARLIER, without_literals
from stagebook.params.secrets import (
    HIDDEN,
    LOGIN,
    SCHEME,
    SECRET_NAME,
    VARIABLE,
    WEB,
    hide,
    secret_literals,
    secret_spans,
    substitute,
)
from stagebook.params.section import Choice, Many, Section

EXAMPLES = Path(__file__).parent.parent / "examples"
SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "pipe": "|", "space": " "}
ORIGINS = ("path", "url", "sql", "example", "stack", "tables")
OWN_SETTINGS = {*ORIGINS, "query", "sample"}
"""The others say how to read, and hold for each part of a source that does not set them itself."""
NAMED_PARTS = 4
"""In a label. A judgement: it has to fit in a sentence."""


class Source(Section):
    """The table to study: files, web addresses, a query or a bundled example, and how to read them."""

    model_config = ConfigDict(hide_input_in_errors=True)

    path: str | None = None
    """A file, relative to the project: delimited text, Excel, Parquet, JSON Lines or HTML, also compressed. Or a
    folder, a pattern such as `months/*.csv`, or a list, whose files are stacked by column name."""
    url: str | None = None
    """The http(s) address of such a file, or of a page with a table."""
    sql: str | None = None
    """An SQLAlchemy URL. Write `${NAME}` to take it, or a part of it, from the environment."""
    query: str | None = None
    """The one SELECT statement to run on `tables` or `sql`. On `sql`, give it an ORDER BY to keep the rows' order."""
    tables: dict[str, "Source"] | None = None
    """Sources under the names that `query` knows them by. Each takes the settings of `data`."""
    stack: tuple["Source", ...] | None = None
    """Sources to put one under another, each with any settings of its own. A list as `data` or `path` means this."""
    example: str | None = None
    """A table that comes with Stagebook, such as `penguins` or `concrete`."""
    sheet: str | None = None
    """The name of a workbook's sheet. By default the first that holds a table. A pattern such as `*` stacks several."""
    table: int | None = Field(default=None, ge=1)
    """Which table of a web page, of several in a file or a sheet, or which list of a JSON object, counting from 1."""
    encoding: str | None = None
    """A text file's encoding, such as `big5`. UTF-8, UTF-16, GBK and Windows-1252 are told apart without it."""
    separator: str | None = None
    """What stands between values: `comma`, `semicolon`, `tab`, `pipe`, `space` or any one character."""
    quotes: Choice[Literal["doubled", "backslash", "none"]] = "doubled"
    """How a quotation mark is written inside a quoted value. With `none`, it is a character like any other."""
    header: int | None = Field(default=None, ge=0, le=1000)
    """The line that names the columns, counting from 1, or 0 if there is none. By default it is found."""
    footer: int | None = Field(default=None, ge=0, le=1000)
    """How many closing rows to leave out. By default totals, subtotals and closing notes; 0 keeps every row."""
    decimal: Choice[Literal["point", "comma"]] | None = None
    """The decimal mark, for numbers such as 1.234 that can be read either way."""
    date_order: Choice[Literal["day_first", "month_first", "year_first"]] | None = None
    """What comes first, for dates such as 01/02/2024 that can be read either way."""
    match_case: bool = False
    """Keep labels apart that differ only in letter case."""
    sample: int | None = Field(default=None, ge=1)
    """Study this many rows, drawn at random with the study's seed. The rest are never held in memory."""
    as_is: Many[str] | None = None
    """For `predict` and `monitor`: columns whose new scale is meant, and a query's tables that rightly end early."""

    @model_validator(mode="before")
    @classmethod
    def _from_address(cls, given: Any) -> Any:
        if isinstance(given, list | tuple):
            return {"stack": given}
        if isinstance(given, dict) and not given.get("stack"):
            for key in ("path", "url"):
                if isinstance(given.get(key), list | tuple):
                    return {**given, key: None, "stack": given[key]}
        if not isinstance(given, str | Path):
            return given
        address = str(given).strip()
        if WEB.match(address):
            return {"url": address}
        return {"sql": address} if SCHEME.match(address) else {"path": address}

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        given = ["path" if name == "stack" else name for name in ORIGINS if getattr(self, name)]
        if len(given) != 1:
            raise ValueError(
                tr("Give exactly one of path, url, sql, tables and example, not {keys}.", keys=listing(given))
                if given
                else tr("Give exactly one of path, url, sql, tables and example, not none.")
            )
        if self.tables and not self.query:
            raise ValueError(tr('tables and query go together, as in {tables: {a: a.csv}, query: "select * from a"}.'))
        if not self.tables and bool(self.sql) != bool(self.query):
            raise ValueError(
                tr(
                    'sql and query go together, as in {sql: "${DB_URL}", query: "select * from sales"}. To query '
                    "files, name them under tables."
                )
            )
        if any(part.tables for part in self.parts):
            raise ValueError(
                tr("tables cannot stand inside a list or other tables. Name them all once, for one query.")
            )
        if any(part.sample for part in self.stack or ()):
            raise ValueError(tr("sample is drawn from all the files, as in {path: [a.csv, b.csv], sample: 1000}."))
        if self.url and not (WEB.match(self.url) or VARIABLE.match(self.url)):
            raise ValueError(tr("url must start with http:// or https://. For a file on this machine, use path."))
        return self

    @field_validator("path", "url", mode="before", json_schema_input_type=str | tuple[Any, ...] | None)
    @classmethod
    def _path_as_text(cls, path: Any) -> Any:
        return str(path) if isinstance(path, Path) else path

    @field_validator("example")
    @classmethod
    def _known_example(cls, name: str) -> str:
        known = sorted(file.stem for file in EXAMPLES.glob("*.csv"))
        if name.lower() not in known:
            raise ValueError(tr('There is no example "{name}".{advice}', name=name, advice=suggest(name, known)))
        return name.lower()

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str) -> str:
        try:
            "".encode(codecs.lookup(name).name)
        except LookupError:
            raise ValueError(
                tr('"{name}" is not an encoding. Try utf-8, gbk, big5, shift_jis or cp1252.', name=name)
            ) from None
        return name

    @field_validator("separator")
    @classmethod
    def _one_character(cls, word: str) -> str:
        character = {**SEPARATORS, "\\t": "\t"}.get(word.lower(), word)
        if len(character) != 1 or character in '"\\\r\n':
            raise ValueError(
                tr(
                    '"{word}" is not a separator. Give one character, or one of {separators}.',
                    word=word,
                    separators=", ".join(SEPARATORS),
                )
            )
        return character

    @field_validator("decimal", mode="before", json_schema_input_type=Literal["point", "comma", "dot", ".", ","] | None)
    @classmethod
    def _mark_by_name(cls, mark: Any) -> Any:
        return {".": "point", "dot": "point", ",": "comma"}.get(str(mark), mark)

    @classmethod
    def of(cls, given: "Source | str | Path | Sequence[Any]") -> "Source":
        """A source from what a caller passed, refused in a plain message."""
        try:
            return given if isinstance(given, Source) else cls.model_validate(given)
        except ValidationError as error:
            fault = error.errors()[0]["msg"].removeprefix("Value error, ")
            raise InputError(tr("{subject}: {said}", subject="data", said=fault)) from None

    def __repr_args__(self) -> Iterator[tuple[str, Any]]:
        shown = self.redacted().model_dump(exclude_defaults=True)
        shown |= {key: getattr(self, key) for key in ("stack", "tables") if key in shown}
        yield from (shown | ({"query": without_literals(self.query)} if self.query else {})).items()

    @property
    def parts(self) -> list["Source"]:
        """The sources of `stack` or `tables`, each with the reading settings that stand beside those."""
        shared = self.model_dump(exclude_defaults=True, exclude=OWN_SETTINGS)
        return [
            part.model_copy(update=shared | part.model_dump(exclude_defaults=True, exclude=OWN_SETTINGS))
            for part in self.stack or (self.tables or {}).values()
        ]

    @property
    def named_parts(self) -> dict[str, "Source"]:
        """`tables`, as they are to be read."""
        return dict(zip(self.tables, self.parts, strict=True)) if self.tables else {}

    def walk(self) -> Iterator["Source"]:
        """This source and all those within it."""
        yield self
        for part in self.parts:
            yield from part.walk()

    @property
    def meant(self) -> set[str]:
        """`as_is`, wherever it is set."""
        return {name for one in self.walk() for name in one.as_is or ()}

    @property
    def stacks_sheets(self) -> bool:
        """Whether `sheet` is a pattern. Excel allows neither sign in a sheet's name."""
        return bool(re.search(r"[*?]", self.sheet or ""))

    @property
    def is_masked(self) -> bool:
        """Whether it is a stored copy that lacks a password."""
        return any(HIDDEN in one.address for one in self.walk())

    @property
    def address(self) -> str:
        """The path, URL or example as it was typed. A source with parts has none."""
        return self.path or self.url or self.sql or self.example or ""

    @property
    def stem(self) -> str:
        """A name for a study that was given none."""
        if self.example:
            return self.example
        if self.tables:
            return next(iter(self.tables))
        if self.stack:
            first, *others = (PureWindowsPath(part.path or "").parent.name for part in self.stack)
            is_shared = first.strip(".") and set(others) == {first} and self.stack[0].label() == self.stack[0].path
            return first if is_shared else self.stack[0].stem
        if self.query:
            query = without_literals(self.query)
            table = re.search(r"\bfrom\s+(?:[\w\"`\[\]?]+\.)*[\"`\[]?(\w+)", query, re.IGNORECASE)
            return table[1] if table else "query"
        name = VARIABLE.sub(r"\1", PureWindowsPath(unquote(self.label())).name).replace(HIDDEN, "")
        stem = PurePosixPath(re.sub(r"(?i)\.(gz|bz2|xz|zip)$", "", name)).stem
        if self.path and re.search(r"[*?]", stem):  # sales_*.csv is sales, and months/*.csv is months
            names = (stem, *reversed(PureWindowsPath(VARIABLE.sub(r"\1", self.path)).parent.parts))
            fixed = (re.sub(r"[-_ ]*[*?]+[-_ ]*", " ", name).strip() for name in names)
            stem = next((name for name in fixed if re.search(r"\w", name)), "")
        return stem or "table"

    def label(self) -> str:
        """What to call the source on a published page."""
        if self.example:
            return tr("the {name} example", name=self.example)
        if self.tables:
            named = [name for name in self.tables if not name.endswith(EARLIER)]
            return tr("a query over {tables}", tables=listing(named, NAMED_PARTS))
        if self.stack:
            return listing(list(dict.fromkeys(part.label() for part in self.stack)), NAMED_PARTS)
        address = hide(self.address) if self._may_hold_secrets else self.address
        if not (self._may_hold_secrets or SCHEME.match(address)):
            path = PureWindowsPath(address)
            return path.name if path.anchor or address.startswith(("~", "..")) else address
        address = re.split(r"[?#;]", LOGIN.sub("", address))[0]
        if not self.sql or VARIABLE.fullmatch(address):
            return address
        scheme, _, rest = address.partition("://")
        name = PureWindowsPath(rest.partition("/")[2]).name
        return (
            tr("the {kind} database {name}", kind=scheme.partition("+")[0], name=name).strip()
            if rest
            else tr("the database")
        )

    def redacted(self) -> Self:
        """A copy that is safe to store: typed passwords and tokens are replaced by `***`."""
        if self.tables:
            return self.model_copy(update={"tables": {name: part.redacted() for name, part in self.tables.items()}})
        if self.stack:
            return self.model_copy(update={"stack": tuple(part.redacted() for part in self.stack)})
        if not self._may_hold_secrets:
            return self
        field = next(name for name in ("path", "url", "sql") if getattr(self, name))
        return self.model_copy(update={field: hide(self.address)})

    def secrets(self) -> list[str]:
        """Every password and token of the address, the query and the environment, in each spelling, longest first."""
        variables = self._variables()
        found = [value for name, value in variables.items() if SECRET_NAME.search(name) or SCHEME.match(value)]
        for address in (self.address, substitute(self.address)):
            if self._may_hold_secrets or SCHEME.match(address):
                found += [address[start:end] for start, end in secret_spans(address)]
        found += secret_literals(substitute(self.query or ""))
        decoded = [unquote(word) for word in found]
        spellings = {*found, *decoded, *(quote(word, safe="") for word in decoded)}
        spellings.update(word for part in self.parts for word in part.secrets())
        return sorted(spellings - {"", HIDDEN}, key=lambda word: (-len(word), word))

    def scrub(self, message: str) -> str:
        """A message from a driver or a server, without the secrets in it."""
        for secret in self.secrets():
            message = message.replace(secret, HIDDEN)
        return message

    def expand(self, text: str) -> str:
        """The address or the query with each `${NAME}` read from the environment."""
        for name in VARIABLE.findall(text):
            if not os.environ.get(name):
                raise InputError(
                    tr("data uses ${{{name}}}, but the environment variable {name} is not set.", name=name)
                )
        return substitute(text)

    def file(self, root: Path) -> Path | None:
        """The local file, folder or pattern, if the source is one. `listing` finds the files behind any source."""
        if self.example:
            return EXAMPLES / f"{self.example}.csv"
        if not self.path or WEB.match(path := self.expand(self.path)):
            return None
        return root / (Path(path).expanduser() if path.startswith(("~/", "~\\")) else path)

    @property
    def _may_hold_secrets(self) -> bool:
        return bool(self.url or self.sql or SCHEME.match(self.address))

    def _variables(self) -> dict[str, str]:
        names = VARIABLE.findall(f"{self.address} {self.query}")
        return {name: os.environ[name] for name in names if name in os.environ}
