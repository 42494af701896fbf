from stagebook.display.measures import Measure
from stagebook.findings import Code
from stagebook.params.section import Section
from stagebook.task import Task, Use


class Standing(Section):
    """Which column ranks the rows."""

    column: str = "x"
    """A number."""


STANDING = Task(
    "standing",
    Use("To rank new rows among the study's.", "The share of rows that lie below.", "It knows one column only."),
    needs_target=False,
    looks_for="each row's standing",
    settings=Standing,
    findings={"ties": Code("Tied rows", "note", "Values repeat.", "They share a rank.", "Measure finer.", "no tie")},
    measures={"rank_gap": Measure("Rank gap", False, "ratio", "Distance from the known standing")},
    saved={"Ranker": "stagebook.standing.predictor.Ranker"},
)
