"""The words for the codes that summaries and manifests hold."""

from stagebook.language import NC_, trc

TASKS = (
    NC_("task", "classification"),
    NC_("task", "regression"),
    NC_("task", "clustering"),
    NC_("task", "anomaly"),
    NC_("task", "forecasting"),
    NC_("task", "policy"),
    NC_("task", "explore"),
)
KINDS = (NC_("kind", "number"), NC_("kind", "category"), NC_("kind", "date"), NC_("kind", "text"), NC_("kind", "id"))
AGAINST_BASELINE = {
    "better": NC_("conclusion", "better"),
    "not_better": NC_("conclusion", "no better"),
    "worse": NC_("conclusion", "worse"),
    "cannot_tell": NC_("conclusion", "cannot tell"),
    "withheld": NC_("conclusion", "withheld"),
}


def task_word(name: str) -> str:
    """Any further task marks its own name in the same way."""
    return trc("task", name)


def kind_word(kind: str) -> str:
    return trc("kind", kind)


def conclusion_word(conclusion: str) -> str:
    return trc("conclusion", AGAINST_BASELINE[conclusion])
