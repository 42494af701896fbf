"""Finds the passwords and tokens in an address, a query or a setting, and fills in those of the environment."""

import os
import re
from collections.abc import Iterator
from urllib.parse import quote

from stagebook.params.query import literal_spans
from stagebook.secrecy import is_distinctive

HIDDEN = "***"
VARIABLE = re.compile(r"\$\{([A-Za-z_]\w*)\}")
WEB = re.compile(r"https?://", re.IGNORECASE)
SCHEME = re.compile(r"[\w+]{2,}://")
LOGIN = re.compile(
    r"(?<=://)(?!(?:(?<=http://)|(?<=https://))[^/@]*:\d+/)"  # in host:8080/lib@1.0, the @ is part of the path
    r"(?:[^:/?]*:(?P<password>.*)|(?P<user>[^:/?]+))@",
    re.DOTALL | re.IGNORECASE,
)
ESCAPED = re.compile(r"(?=.*%)(?:[\w.~+-]|%[\dA-F]{2})+", re.ASCII | re.IGNORECASE)
"""A value that was escaped before it was put in the environment."""
OPTION = re.compile(r"(?:^|[?&;#\s])(?P<key>[^=?&;#\s/]+)=(?P<value>[^&;#]+)")
CHINESE_SECRET = "密[码碼钥鑰匙]|[秘私][钥鑰]|口令|令牌|凭[证据]|憑[證據]|授[权權][码碼]"
SECRET_NAME = re.compile(
    r"(?<!com)(?<!by)pass(?!enger|age|ed|es|i[nv])|pwd?(?![a-z])|secret|token(?!i[sz])|(?<!mon)(?<!tur)(?<!hoc)key(?!word)"
    r"|sig(?!n|ma|ht)|signature|(?<!de)(?<!as)sign(?![a-z])|auth(?!or(?!i[sz]))|cred(?!i[tb])|session|jwt|connect\b|^code$"
    rf"|{CHINESE_SECRET}",
    re.IGNORECASE,
)
"""Parts of the names of secrets, which are often run together, as in PGPASS, but not ordinary words that hold them."""
COMPARED = re.compile(r"(\w+)\W*?(?:=|<>|\blike|\bin|:|\()[\s(]*\w?$", re.IGNORECASE)
"""The name that a literal after this text is compared with, or given to."""
PASSWORD_NAME = re.compile(rf"passw|passph|pwd|secret|token|api_?key|crypt|{CHINESE_SECRET}", re.IGNORECASE)
"""Narrower, for a query, where a `key` or a `session` is mostly an ordinary column."""
CREDENTIAL = re.compile(
    r"\b(?:bearer|basic(?= +\S*[\d=])) +(?P<token>[\w.~+/=-]{6,})"
    rf"|(?:passw(?:or)?d|pwd|secret|token|api[_-]?key|{CHINESE_SECRET})['\"]?\s*[=:：]\s*"
    r"(?P<value>\{[^}]*}|'[^']*'|\"[^\"]*\"|[^;&]+(?=;)|[^\s;&]+)",
    re.IGNORECASE,
)
"""In a header or a connection string, where a value may be quoted and hold any mark."""
OPAQUE = re.compile(
    r"(?<![\w-])(?:[\w-]*?(?=[A-Za-z]*\d+[A-Za-z]+\d)[A-Za-z\d]{16,}[\w-]*|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})"
)
"""A run of letters and digits that nobody chose as a name, as in a link that gives access to whoever holds it."""


def substitute(text: str) -> str:
    """Fill in the variables that are set. In a login or an option's value, marks such as @ and & are escaped.

    A variable elsewhere may hold a whole address, or several options, and stays as it is.
    """
    spans = []
    if SCHEME.match(text) or re.match(rf"{VARIABLE.pattern}\S*\?\S*$", text):
        if login := LOGIN.search(text):
            spans.append(login.span("password"))
        start = text.find("?", login.end() if login else 0)
        spans += [option.span("value") for option in OPTION.finditer(text, start)] if start >= 0 else []

    def value(variable: re.Match[str]) -> str:
        given = os.environ.get(variable[1], variable[0])
        is_part = variable[1] in os.environ and any(start <= variable.start() < end for start, end in spans)
        return quote(given, safe="") if is_part and not ESCAPED.fullmatch(given) else given

    return VARIABLE.sub(value, text)


def secrets_in(text: str) -> list[str]:
    """The passwords and tokens in a setting of the user's own, such as an address, a connection string or a header."""
    given = [text[start:end].strip("{}'\"") for start, end in _credential_spans(text)]
    return [*given, *OPAQUE.findall(text)]


def without_secrets(text: str) -> str:
    return hide(text, [*_credential_spans(text), *secret_spans(text)])


def _credential_spans(text: str) -> list[tuple[int, int]]:
    spans = [found.span("token" if found["token"] else "value") for found in CREDENTIAL.finditer(text)]
    return spans + (secret_spans(text) if "://" in text else [])


def secret_literals(query: str) -> Iterator[str]:
    """Those that look like a token, or stand as a password. Any other, such as 'paid', may be an ordinary label."""
    for start, end in literal_spans(query):
        literal = query[start:end]
        yield from OPAQUE.findall(literal)
        name = COMPARED.search(query[max(0, start - 80) : start])
        text = literal.strip("'\"$")
        if name and PASSWORD_NAME.search(name[1]) and is_distinctive(text) and not VARIABLE.fullmatch(text):
            yield text


def secret_spans(address: str) -> list[tuple[int, int]]:
    """Where an address holds a password, a token in place of a user, or a token in its path or options."""
    spans = []
    rest = 0
    if login := LOGIN.search(address):
        rest = login.end()
        if login["password"] or (login["user"] and WEB.match(address)):
            spans.append(login.span("password" if login["password"] else "user"))
        if login["password"] is not None and (token := OPAQUE.match(address, login.start())):
            spans.append(token.span())
    for option in OPTION.finditer(address):
        if SECRET_NAME.search(option["key"]) or OPAQUE.search(option["value"]):
            spans.append(option.span("value"))
    if WEB.match(address) and (path := re.compile(r"(?<![:/])[/?]").search(address, rest)):
        spans += [token.span() for token in OPAQUE.finditer(address, path.start())]
    return [(start, end) for start, end in spans if not VARIABLE.fullmatch(address, start, end)]


def hide(address: str, spans: list[tuple[int, int]] | None = None) -> str:
    parts = []
    done = 0
    for start, end in sorted(spans or secret_spans(address)):
        if start >= done:
            parts += [address[done:start], HIDDEN]
        done = max(done, end)
    return "".join(parts) + address[done:]
