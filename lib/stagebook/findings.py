"""What checks notice. A check passes, fires, or says why it could not run."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from stagebook.display.blocks import Html, Result, fold, markup
from stagebook.display.words import count, listing

Severity = Literal["serious", "warning", "note"]
SEVERITIES: tuple[Severity, ...] = ("serious", "warning", "note")


class Code(NamedTuple):
    """A kind of finding. `docs/findings.md` is generated from these."""

    title: str
    severity: Severity
    trigger: str
    risk: str
    remedy: str


CODES = {
    "target_copy": Code(
        "The target under another name",
        "warning",
        "A column's labels match the target's one to one, or its numbers rise or fall exactly with the target's.",
        "A model would read the answer from it and score perfectly, so the column is set aside.",
        "List it under columns.ignore, or under columns.trust if it is known before the outcome.",
    ),
    "suspected_leak": Code(
        "Too good to be true",
        "serious",
        "One column alone, or only its gaps, reaches ROC AUC 0.98 or R² 0.95 out of fold, "
        "and the other columns together are far weaker.",
        "It may be filled in after the outcome is known. Then the scores will not hold in use.",
        "List it under columns.ignore, or under columns.trust if it is known before the outcome.",
    ),
    "repeated_rows": Code(
        "Copied rows",
        "note",
        "Rows agree in every column but identifiers, more closely than chance explains.",
        "A copy in the test rows would flatter the score, so copies stay on one side of every split.",
        "If each copy is a case of its own, set cleaning.duplicates to keep.",
    ),
    "conflicting_labels": Code(
        "Conflicting labels",
        "note",
        "Copied rows have different targets.",
        "No model can get all of them right.",
        "Correct the labels, or add the column that tells these rows apart.",
    ),
    "empty_column": Code(
        "Empty columns",
        "note",
        "A column has no values in the training rows, or more gaps than cleaning.max_missing allows.",
        "Filling it in would be guesswork, so it is not used.",
        "Check the export, or raise cleaning.max_missing.",
    ),
    "constant_column": Code(
        "Constant columns",
        "note",
        "A column has one value and no gaps in the training rows.",
        "Nothing can be learned from it, so it is not used.",
        "Check the export if it ought to vary.",
    ),
    "rare_class": Code(
        "Rare classes",
        "warning",
        "A class has fewer than 10 training rows.",
        "It is learned poorly and its scores are uncertain. A class with one row is never tested.",
        "Collect more rows of it, or merge it with a similar class.",
    ),
    "imbalance": Code(
        "Strong imbalance",
        "note",
        "The largest class has at least 10 times the rows of the smallest.",
        "Always naming the largest class already gives a high accuracy.",
        "Judge the model by log loss, ROC AUC and recall, each against the baseline.",
    ),
    "collinear": Code(
        "Collinear columns",
        "note",
        "Two columns have an association of 0.95 or more, or a number is nearly a sum of others.",
        "They are all kept and predictions do not suffer, but they share the credit in the importances.",
        "List all but one under columns.ignore for importances that are easier to read.",
    ),
    "few_rows": Code(
        "Few rows",
        "warning",
        "There are fewer than 100 training rows, or fewer than 5 for each column.",
        "Scores are uncertain, and the choice of model may be luck.",
        "Read the intervals rather than the scores, and collect more rows.",
    ),
    "test_shift": Code(
        "Test rows unlike the training rows",
        "warning",
        "A column's distribution differs between training and test rows, significantly and by a clear margin.",
        "The test score describes other rows than those the model learned from.",
        "Check the split. If new rows will be like the test rows, believe the test score.",
    ),
    "failed_candidate": Code(
        "Failed candidates",
        "warning",
        "A candidate raised an error or predicted gaps in a fold.",
        "It has no score and cannot be chosen.",
        "Mend or remove it in the modeling notebook's candidates cell.",
    ),
    "no_signal": Code(
        "No better than the baseline",
        "serious",
        "No candidate's validation loss is below the baseline's by more than its 95% interval.",
        "Predictions are no better than guessing from the target alone. The simplest candidate is delivered.",
        "Add columns that bear on the target, or more rows.",
    ),
}


@dataclass(frozen=True)
class Finding:
    """One thing that a check noticed, in a sentence about this table. It holds no identifiers or free text."""

    code: str
    columns: tuple[str, ...]
    message: str

    def to_dict(self) -> dict[str, Any]:
        kind = CODES[self.code]
        said = {"code": self.code, "columns": list(self.columns), "message": self.message}
        return said | {"severity": kind.severity, "remedy": kind.remedy}


@dataclass(frozen=True, repr=False)
class Check(Result):
    """One check's outcome. It passed if it has neither findings nor a reason why it was `skipped`."""

    code: str
    findings: tuple[Finding, ...] = ()
    skipped: str = ""

    @property
    def columns(self) -> list[str]:
        """The columns that its findings name."""
        return list(dict.fromkeys(column for finding in self.findings for column in finding.columns))

    def sentence(self) -> str:
        outcome = " ".join(finding.message for finding in self.findings) or "none found."
        return f"{CODES[self.code].title}: {f'not checked. {self.skipped}' if self.skipped else outcome}"

    def _repr_html_(self) -> str:
        return Checks([self])._repr_html_()


@dataclass(frozen=True, repr=False)
class Checks(Result):
    """Several checks, shown together: what fired comes first."""

    checks: list[Check]

    @property
    def findings(self) -> list[Finding]:
        found = [finding for check in self.checks for finding in check.findings]
        return sorted(found, key=lambda finding: SEVERITIES.index(CODES[finding.code].severity))

    def sentence(self) -> str:
        passed = [CODES[check.code].title.lower() for check in self.checks if not check.findings and not check.skipped]
        return f"Looked for and not found: {listing(passed, most=20)}." if passed else ""

    def evidence(self) -> list[str]:
        cards = [_card(finding) for finding in self.findings]
        rest = [fold(f"{count(len(cards) - 8, 'more finding')}", *cards[8:])] if len(cards) > 8 else []
        return [*cards[:8], *rest, *(check.sentence() for check in self.checks if check.skipped)]

    def __repr__(self) -> str:
        return "\n".join(check.sentence() for check in self.checks)


def _card(finding: Finding) -> Html:
    kind = CODES[finding.code]
    return Html(
        f'<p class="finding {kind.severity}"><strong>{kind.title}.</strong> {markup(finding.message)} '
        f'<span class="aside">{markup(kind.remedy)}</span></p>'
    )
