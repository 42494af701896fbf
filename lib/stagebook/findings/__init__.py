"""What checks notice. A check passes, fires, or says why it could not run."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

from stagebook.display.blocks import Html, Result, fold, markup
from stagebook.display.words import count
from stagebook.findings import files, tables
from stagebook.findings.code import SEVERITIES, Code
from stagebook.language import language, sentences, tr, with_commas
from stagebook.registry import tasks

__all__ = ["SEVERITIES", "Check", "Checks", "Code", "Finding", "codes", "withheld", "withholding"]


def codes() -> dict[str, Code]:
    """Every kind of finding, by its code. What pages show of it is in the language in use."""
    return _codes_in(language())


@cache
def _codes_in(_language: str) -> dict[str, Code]:
    own = {name: code for task in tasks().values() for name, code in task.findings.items()}
    return {
        name: code._replace(title=tr(code.title), remedy=tr(code.remedy), clear=tr(code.clear))
        for name, code in (tables.CODES | files.CODES | own).items()
    }


def withholding(findings: Iterable[Mapping[str, Any]]) -> list[Mapping[str, Any]]:
    """Those of the findings of `summary.json` that withhold the verdict."""
    return [found for found in findings if found["code"] in codes() and codes()[found["code"]].withholds]


def withheld(findings: Iterable[Mapping[str, Any]]) -> dict[str, Any]:
    """What the front page says in place of a verdict, if any of these findings of `summary.json` withholds it."""
    if not (doubts := withholding(findings)):
        return {}
    said = {"verdict": tr("No verdict yet."), "answer": doubts[0]["message"], "next_step": doubts[0]["remedy"]}
    return said | {"conclusion": "withheld"}


@dataclass(frozen=True)
class Finding:
    """One thing that a check noticed, in a sentence about this table. It holds no identifiers or free text.

    >>> finding = sb.Finding("suspected_leak", ("refund",), "“refund” is filled in after the outcome.")
    >>> sb.Check(finding.code, (finding,))
    Too good to be true: “refund” is filled in after the outcome.
    """

    code: str
    columns: tuple[str, ...]
    message: str

    def to_dict(self) -> dict[str, Any]:
        kind = codes()[self.code]
        said = {"code": self.code, "columns": list(self.columns), "message": self.message}
        return said | {"severity": kind.severity, "remedy": kind.remedy}


@dataclass(frozen=True, repr=False)
class Check(Result):
    """One check's outcome. It passed if it has neither findings nor a reason why it was `skipped`.

    `code` is one of those in docs/findings.md. `study.note(check)` puts its findings on the report's front page.

    >>> sb.Check("suspected_leak", skipped="The rows are too few.")
    Too good to be true: not checked. The rows are too few.
    """

    code: str
    findings: tuple[Finding, ...] = ()
    skipped: str = ""
    was_tried: bool = False
    """Whether a check that is `skipped` did run, and could not tell."""

    @property
    def columns(self) -> list[str]:
        """The columns that its findings name."""
        return list(dict.fromkeys(column for finding in self.findings for column in finding.columns))

    def sentence(self) -> str:
        title = codes()[self.code].title
        if self.skipped and self.was_tried:
            return tr("{title}: cannot tell. {reason}", title=title, reason=self.skipped)
        if self.skipped:
            return tr("{title}: not checked. {reason}", title=title, reason=self.skipped)
        if found := sentences(*(finding.message for finding in self.findings)):
            return tr("{title}: {findings}", title=title, findings=found)
        return tr("{title}: none found.", title=title)

    def _repr_html_(self) -> str:
        return Checks([self])._repr_html_()


@dataclass(frozen=True, repr=False)
class Checks(Result):
    """Several checks, shown together: what fired comes first."""

    checks: list[Check]

    @property
    def findings(self) -> list[Finding]:
        found = [finding for check in self.checks for finding in check.findings]
        return sorted(found, key=lambda finding: SEVERITIES.index(codes()[finding.code].severity))

    @property
    def doubts(self) -> list[dict[str, Any]]:
        """For the library: the findings that withhold the verdict, as plain data."""
        return [finding.to_dict() for finding in self.findings if codes()[finding.code].withholds]

    def sentence(self) -> str:
        passed = [codes()[check.code].clear for check in self.checks if not check.findings and not check.skipped]
        if len(passed) < 2:
            return tr("The checks found {nothing}.", nothing=passed[0]) if passed else ""
        others = with_commas(passed[:-1])
        return tr("The checks found {nothing} and {last}.", nothing=others, last=passed[-1])

    def evidence(self) -> list[str]:
        cards = [_card(finding) for finding in self.findings]
        rest = [fold(count(len(cards) - 8, "more finding"), *cards[8:])] if len(cards) > 8 else []
        return [*cards[:8], *rest, *(check.sentence() for check in self.checks if check.skipped)]

    def __repr__(self) -> str:
        return "\n".join(check.sentence() for check in self.checks)


def _card(finding: Finding) -> Html:
    kind = codes()[finding.code]
    title = tr("{title}.", title=kind.title)
    return Html(
        f'<p class="finding {kind.severity}"><strong>{title}</strong> {markup(finding.message)} '
        f'<small class="aside">{markup(kind.remedy)}</small></p>'
    )
