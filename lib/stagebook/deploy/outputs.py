"""Words for a model's outputs and biases, which its file and `monitor.json` name in English whatever the language."""

from stagebook.language import NC_, trc

NAMES = (
    NC_("output", "mean prediction"),
    NC_("output", "mean probability of {label}"),
    NC_("output", "share flagged"),
    NC_("output", "share in cluster {label}"),
    NC_("output", "share of rows advised {label}"),
    NC_("output", "mean"),
    NC_("output", "rate of {label}"),
)
SCORES = {
    "mean prediction": NC_("output", "prediction"),
    "mean probability of {label}": NC_("output", "probability of {label}"),
    "score": NC_("output", "detector's score"),
}
"""The number itself, where the name is that of its mean."""


def output_in_words(name: str) -> str:
    template, label = _parted(name)
    return trc("output", template, label=label) if template in NAMES else name


def score_in_words(name: str) -> str:
    template, label = _parted(name)
    return trc("output", SCORES[template], label=label) if template in SCORES else name


def _parted(name: str) -> tuple[str, str]:
    for template in NAMES:
        start, field, _ = template.partition("{label}")
        if field and name.startswith(start):
            return template, name.removeprefix(start)
    return name, ""
