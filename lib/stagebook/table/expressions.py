"""A small language for conditions and formulas over a table's columns. It is parsed, and never run as Python."""

import ast
import operator
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import reduce
from itertools import pairwise
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from stagebook.display.labels import shorten
from stagebook.errors import InputError, suggest
from stagebook.language import N_, tr
from stagebook.table.names import match_key, match_names

MOST_CHARACTERS = 10_000
"""A judgement: far more than anyone types, and little enough to parse at once."""
MOST_DEPTH = 100
"""Keeps the evaluator's recursion well within Python's limit."""

FUNCTIONS: dict[str, Callable] = {"abs": np.abs, "exp": np.exp, "log": np.log, "log10": np.log10, "sqrt": np.sqrt}
ARITHMETIC: dict[type, Callable] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
}
COMPARISONS: dict[type, Callable] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
EQUALITIES = (ast.Eq, ast.NotEq, ast.In, ast.NotIn)
TRUTH_WORDS = {"true": ("true", "yes", "y", "1", "是"), "false": ("false", "no", "n", "0", "否")}
SPELLINGS = {"=": "==", "<>": "!=", "≠": "!=", "≤": "<=", "≥": ">=", "^": "**", "、": ",", "【": "[", "】": "]"}
SPELLINGS |= {"&": "and", "&&": "and", "|": "or", "||": "or", "!": "not", "×": "*", "÷": "/"}
DATE = r"\d{4}[-/]\d\d?[-/]\d\d?(?:[\sT]\d\d?:\d\d(?::\d\d)?)?"
TOKEN = re.compile(
    rf"""\s*(?:`(?P<column>[^`]+)`
    |(?P<quoted>"[^"]*"|'[^']*'|“[^”]*”|‘[^’]*’)
    |(?P<date>{DATE})(?![\w.])
    |(?P<number>(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)(?![\w.])
    |(?P<missing>is\s+(?:not\s+)?(?:missing|null|empty))\b
    |(?P<keyword>and|or|not|in)(?![\w.])
    |(?P<word>\w[\w.]*)
    |(?P<sign>[<>=!＜＞＝！]{{1,2}}|\*\*|&&|\|\||\S))""",
    re.VERBOSE | re.IGNORECASE,
)
HINT = N_("Put labels in quotes and names with spaces or signs in backticks: `unit price` > 5 and city = 'New York'.")
UNCLOSED = N_(
    "a {mark} is not closed. In a parameter file, a # after a space ends the line unless all of it is in quotes."
)


class Term(NamedTuple):
    """A name or a value as it was typed. `form` is the group of `TOKEN` that it matched."""

    form: str
    text: str


Value: TypeAlias = pd.Series | Term


def label_key(label: object) -> str:
    """The form in which labels are compared: letter case, stray spaces and a whole number's `.0` do not count."""
    return re.sub(r"^(-?\d+)\.0+$", r"\1", match_key(str(label)))


def truth_label(label: str) -> str:
    """`true` or `false` for any usual word for one of them, such as Yes or 0. Another label stays as it is."""
    return next((truth for truth, words in TRUTH_WORDS.items() if label_key(label) in words), label)


def is_among(labels: pd.Series, wanted: Iterable[str]) -> np.ndarray:
    """Which labels are one of `wanted`. A missing one is none of them."""
    keys = set(map(label_key, wanted))
    codes, distinct = pd.factorize(labels)
    return np.array([*(label_key(label) in keys for label in distinct.tolist()), False])[codes]


@dataclass(frozen=True, eq=False, repr=False)
class Expression:
    """A parsed condition or formula. Each name in `tree` stands for one of the `terms`."""

    text: str
    tree: ast.expr
    terms: dict[str, Term]

    def __repr__(self) -> str:
        return f"parse({self.text!r})"

    def columns(self, available: Iterable[str]) -> list[str]:
        """The columns that it reads, as `available` spells them."""
        return list(dict.fromkeys(self._bind(list(available)).values()))

    @property
    def is_condition(self) -> bool:
        return isinstance(self.tree, ast.Compare | ast.BoolOp) or isinstance(getattr(self.tree, "op", None), ast.Not)

    def asked_if_missing(self, available: Iterable[str]) -> list[str]:
        """The columns that it tests with `is missing` or `is not missing`."""
        bound = self._bind(list(available))
        tested = (left for sign, left, _ in self._comparisons() if isinstance(sign, ast.Is | ast.IsNot))
        return list(dict.fromkeys(bound[key] for side in tested for key in _keys(side) if key in bound))

    def labels(self, frame: pd.DataFrame) -> Iterator[tuple[str, str]]:
        """Each label that it looks for, after the column in which it looks."""
        bound = self._bind(list(frame.columns))
        for sign, *sides in self._comparisons():
            for subject, other in (sides, sides[::-1]) if isinstance(sign, EQUALITIES) else ():
                column = bound.get(subject.id) if isinstance(subject, ast.Name) else None
                if column is None or not _is_label(frame[column]):
                    continue
                for item in other.elts if isinstance(other, ast.List | ast.Tuple) else [other]:
                    if isinstance(item, ast.Name) and item.id not in bound:
                        yield column, self.terms[item.id].text

    def masked(self, available: Collection[str], stand_in: str) -> str:
        """The text, with `stand_in` for each label, number and date."""
        calls = (node.func for node in ast.walk(self.tree) if isinstance(node, ast.Call))
        kept = {*self._bind(list(available)), *(key for call in calls for key in _keys(call))}
        return self.rewritten({key: stand_in for key in self.terms if key not in kept})

    def values_beside(self, columns: Collection[str]) -> dict[str, str | None]:
        """The keys of the labels, numbers and dates that could tell a value of one of these `columns`.

        Each has the column that it is directly compared with, if any. A bare word after `=` counts as a label.
        """
        nodes = list(ast.walk(self.tree))
        listed = {key for node in nodes if isinstance(node, ast.List | ast.Tuple) for key in _keys(node)}
        words = {key: term.text for key, term in self.terms.items() if term.form in ("word", "column")}
        named = {key: name for key in words.keys() - listed for name in match_names([words[key]], columns).values()}
        rights = (right for sign, _, right in self._comparisons() if isinstance(sign, EQUALITIES))
        bare = {right.id for right in rights if isinstance(right, ast.Name) and self.terms[right.id].form == "word"}
        values = self.terms.keys() - words.keys() | listed | bare
        compared = {key for node in nodes if isinstance(node, ast.Compare) for key in _keys(node)}
        found: dict[str, str | None] = dict.fromkeys(values - compared if named else ())
        for _, *sides in self._comparisons():
            if any(key in named for side in sides for key in _keys(side)):
                found |= {key: None for side in sides for key in _keys(side) if key in values and key not in found}
            for subject, other in (sides, sides[::-1]):
                if isinstance(subject, ast.Name) and subject.id in named:
                    items = other.elts if isinstance(other, ast.List | ast.Tuple) else [other]
                    found |= {item.id: named[subject.id] for item in items if isinstance(item, ast.Name)}
        return {key: column for key, column in found.items() if key in values and key not in named}

    def rewritten(self, texts: Mapping[str, str]) -> str:
        """The text, with other `texts` for some of the `terms`, by their keys."""
        keys = iter(self.terms)

        def shown(token: re.Match[str]) -> str:
            if token.lastgroup in ("keyword", "missing", "sign") or (key := next(keys)) not in texts:
                return token[0]
            return token[0].removesuffix(token[0].lstrip()) + texts[key]

        return TOKEN.sub(shown, self.text)

    def evaluate(self, frame: pd.DataFrame, *, keep_open: bool = False) -> pd.Series:
        """One value for each row. Where a missing value leaves a condition open it is false, unless `keep_open`."""
        evaluator = _Evaluator(self, frame, self._bind(list(frame.columns)))
        with np.errstate(all="ignore"):
            result = evaluator.value(self.tree)
        if isinstance(result, Term):
            result = evaluator.numbers(result)
        if result.dtype.kind == "b" and not keep_open:
            result = result.fillna(False).astype(bool)
        return result.rename(self.text)

    def _comparisons(self) -> Iterator[tuple[ast.cmpop, ast.expr, ast.expr]]:
        for node in ast.walk(self.tree):
            if isinstance(node, ast.Compare):
                links = zip(node.ops, pairwise([node.left, *node.comparators]), strict=True)
                yield from ((sign, left, right) for sign, (left, right) in links)

    def _bind(self, available: list[str]) -> dict[str, str]:
        """The column behind each name. A bare word is a label in a list, and after `=` if no column has that name."""
        nodes = list(ast.walk(self.tree))
        not_columns = [node.func for node in nodes if isinstance(node, ast.Call)]
        not_columns += [item for node in nodes if isinstance(node, ast.List | ast.Tuple) for item in node.elts]
        skipped = {node.id for node in not_columns if isinstance(node, ast.Name)}
        rights = (right for sign, _, right in self._comparisons() if isinstance(sign, EQUALITIES))
        optional = {right.id for right in rights if isinstance(right, ast.Name)}
        bound = {}
        for key, term in self.terms.items():
            if term.form not in ("word", "column") or key in skipped:
                continue
            if (column := match_names([term.text], available).get(term.text)) is not None:
                bound[key] = column
            elif term.form == "column" or key not in optional:
                raise _error(
                    self.text,
                    tr(
                        'there is no column "{text}".{near}',
                        text=term.text,
                        near=suggest(term.text, map(str, available)),
                    ),
                )
        return bound


def parse_expression(text: str) -> Expression:
    """Read a condition such as `age < 18 or city in [Paris, Lyon]`, or a formula such as `debt / income`."""
    if len(text) > MOST_CHARACTERS:
        raise _error(
            text,
            tr(
                "it has {size:,} characters, and the limit is {most_characters:,}. Split it up.",
                size=len(text),
                most_characters=MOST_CHARACTERS,
            ),
        )
    terms: dict[str, Term] = {}
    source = " ".join(_words(text, terms))
    too_deep = _error(text, tr("it is nested more than {most_depth} deep. Split it up.", most_depth=MOST_DEPTH))
    try:
        tree = ast.parse(source, mode="eval").body
    except SyntaxError as error:
        raise (
            too_deep if "nested" in error.msg else _error(text, tr("it cannot be read. {hint}", hint=tr(HINT)))
        ) from None
    except (RecursionError, MemoryError):
        raise too_deep from None
    level: list[ast.AST] = [tree]
    for _ in range(MOST_DEPTH + 2):
        level = [child for node in level for child in ast.iter_child_nodes(node)]
    if level:
        raise too_deep
    return Expression(text.strip(), tree, terms)


def _words(text: str, terms: dict[str, Term]) -> Iterator[str]:
    """Python's words for the text. Names and values go into `terms`, so that Python's rules never apply to them."""
    for match in TOKEN.finditer(text.strip()):
        form = str(match.lastgroup)
        typed = match[form]
        if form == "keyword":
            yield typed.lower()
        elif form == "missing":
            yield "is not None" if "not" in typed.lower() else "is None"
        elif form == "sign":
            sign = unicodedata.normalize("NFKC", typed)
            if sign not in SPELLINGS and not re.fullmatch(r"[-+*/()\[\],<>]|[<>=!]=|\*\*", sign):
                raise _error(
                    text,
                    tr(UNCLOSED, mark=typed)
                    if sign in "'\"`"
                    else tr("{typed} has no meaning here. {hint}", typed=typed, hint=tr(HINT)),
                )
            yield SPELLINGS.get(sign, sign)
        else:
            key = f"term{len(terms)}"
            terms[key] = Term(form, typed[1:-1] if form == "quoted" else typed)
            yield key


def _keys(part: ast.expr) -> list[str]:
    return [node.id for node in ast.walk(part) if isinstance(node, ast.Name)]


def _error(text: str, problem: str) -> InputError:
    return InputError(tr('In "{text}", {problem}', text=shorten(text, 80), problem=problem))


@dataclass
class _Evaluator:
    """Works out a tree on a table. Truth has three values here, so that `not` leaves a missing value open."""

    expression: Expression
    frame: pd.DataFrame
    bound: dict[str, str]

    def value(self, node: ast.expr) -> Value:
        match node:
            case ast.Name(id=key):
                return self.frame[self.bound[key]] if key in self.bound else self.expression.terms[key]
            case ast.BoolOp(op=word, values=parts):
                return reduce(operator.and_ if isinstance(word, ast.And) else operator.or_, map(self.truth, parts))
            case ast.UnaryOp(op=ast.Not(), operand=inner):
                return ~self.truth(inner)
            case ast.UnaryOp(op=sign, operand=inner):
                return self.signed(self.value(inner), negative=isinstance(sign, ast.USub))
            case ast.BinOp(left=left, op=sign, right=right) if type(sign) in ARITHMETIC:
                return self.calculate(type(sign), self.value(left), self.value(right))
            case ast.Call(func=ast.Name(id=key), args=[inner], keywords=[]):
                return _finite(self.function(self.expression.terms[key].text)(self.numbers(self.value(inner))))
            case ast.Compare(left=left, ops=signs, comparators=rights):
                links = zip(signs, pairwise([left, *rights]), strict=True)
                return reduce(operator.and_, (self.test(type(sign), *sides) for sign, sides in links))
        raise self.error(tr("a part cannot be read. {hint}", hint=tr(HINT)))

    def error(self, problem: str) -> InputError:
        return _error(self.expression.text, problem)

    def function(self, name: str) -> Callable:
        if name.lower() not in FUNCTIONS:
            raise self.error(tr('"{name}" is not a function.{near}', name=name, near=suggest(name, FUNCTIONS)))
        return FUNCTIONS[name.lower()]

    def truth(self, node: ast.expr) -> pd.Series:
        value = self.value(node)
        if isinstance(value, Term) or value.dtype.kind != "b":
            raise self.error(tr("and, or and not need whole comparisons: write x = 1 or x = 2, or x in [1, 2]."))
        return value.astype("boolean")

    def signed(self, value: Value, *, negative: bool) -> Value:
        if isinstance(value, Term) and value.form == "number" and not value.text.startswith("-"):
            return Term("number", f"-{value.text}" if negative else value.text)
        return -self.numbers(value) if negative else self.numbers(value)

    def calculate(self, sign: type, left: Value, right: Value) -> pd.Series:
        if sign is ast.Sub and (_is_date(left) or _is_date(right)):
            return (self.dates(left) - self.dates(right)) / pd.Timedelta(days=1)
        first, second = self.numbers(left), self.numbers(right)
        return _finite(ARITHMETIC[sign](first, second)).mask(first.isna() | second.isna())

    def test(self, sign: type, left: ast.expr, right: ast.expr) -> pd.Series:
        subject = self.value(left)
        if sign in COMPARISONS:
            return self.compare(sign, subject, self.value(right))
        if isinstance(subject, Term):
            raise self.error(tr('a column is needed in place of "{text}". {hint}', text=subject.text, hint=tr(HINT)))
        if sign in (ast.Is, ast.IsNot):
            if not isinstance(right, ast.Constant):
                raise self.error(tr('"is missing" ends a comparison.'))
            return (subject.isna() if sign is ast.Is else subject.notna()).astype("boolean")
        found = self.member(subject, right.elts if isinstance(right, ast.List | ast.Tuple) else [right])
        return found if sign is ast.In else ~found

    def member(self, subject: pd.Series, items: list[ast.expr]) -> pd.Series:
        terms = [term for term in map(self.value, items) if isinstance(term, Term)]
        if not terms or len(terms) < len(items):
            raise self.error(tr("in needs a list of values, such as [1, 2]. {hint}", hint=tr(HINT)))
        if _is_date(subject):
            return reduce(operator.or_, (self.compare(ast.Eq, subject, term) for term in terms))
        found = (
            is_among(subject, [t.text for t in terms]) if _is_label(subject) else subject.isin(map(self.number, terms))
        )
        return pd.Series(found, subject.index, dtype="boolean").mask(subject.isna())

    def compare(self, sign: type, left: Value, right: Value) -> pd.Series:
        if isinstance(left, Term) and isinstance(right, Term):
            raise self.error(tr("no column is compared. {hint}", hint=tr(HINT)))
        sides = (left, right)
        if any(map(_is_date, sides)):
            first, second = map(self.dates, sides)
            if any(isinstance(side, Term) and ":" not in side.text for side in sides):  # a day means all of that day
                first, second = first.dt.normalize(), second.dt.normalize()
        elif sign in (ast.Eq, ast.NotEq) and all(isinstance(side, Term) or _is_label(side) for side in sides):
            first, second = map(self.labels, sides)
        else:
            first, second = map(self.numbers, sides)
        return COMPARISONS[sign](first, second).astype("boolean").mask(first.isna() | second.isna())

    def number(self, term: Term) -> float:
        try:
            return float(term.text)
        except ValueError:
            hint = suggest(term.text, map(str, self.frame.columns)) if term.form == "word" else ""
            raise self.error(
                tr('a number is needed, but "{text}" is neither one nor a column.{hint}', text=term.text, hint=hint)
            ) from None

    def numbers(self, value: Value) -> pd.Series:
        if isinstance(value, Term):
            return _finite(pd.Series(self.number(value), self.frame.index))
        if _is_date(value):
            raise self.error(
                tr('"{name}" holds dates, which can only be compared or subtracted from each other.', name=value.name)
            )
        try:
            return _finite(value.astype(float))
        except ValueError:
            raise self.error(
                tr(
                    '"{name}" holds labels, not numbers. Use =, != or in [...] with it. If it was read wrongly, set '
                    "its kind under columns.kinds.",
                    name=value.name,
                )
            ) from None

    def dates(self, value: Value) -> pd.Series:
        if isinstance(value, pd.Series):
            if not _is_date(value):
                raise self.error(
                    tr('"{name}" holds no dates. If it should, say so under columns.kinds.', name=value.name)
                )
            return value
        text = re.sub("[年月]", "-", value.text).removesuffix("日")
        moment = pd.to_datetime(text, errors="coerce", yearfirst=True) if re.fullmatch(DATE, text) else pd.NaT
        if pd.isna(moment):
            raise self.error(tr('"{text}" is not a date such as 2024-12-31.', text=value.text))
        return pd.Series(moment, self.frame.index)

    def labels(self, value: Value) -> pd.Series:
        if isinstance(value, Term):
            return pd.Series(label_key(value.text), self.frame.index, dtype="str")
        codes, distinct = pd.factorize(value)
        keys = pd.array([label_key(label) for label in distinct.tolist()], dtype="str")
        return pd.Series(keys.take(codes, allow_fill=True), value.index)


def _is_date(value: Value) -> bool:
    return isinstance(value, pd.Series) and value.dtype.kind == "M"


def _is_label(value: Value) -> bool:
    """Whether it is a column of labels. One of true and false counts as such."""
    return isinstance(value, pd.Series) and value.dtype.kind not in "iufM"


def _finite(values: Any) -> pd.Series:
    return values.where(np.isfinite(values))
