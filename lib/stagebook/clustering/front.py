"""What the front page says about clusters."""

from collections.abc import Mapping
from typing import Any

from stagebook.clustering.portraits import Portraits
from stagebook.display.words import count, percent
from stagebook.scoring.scorecard import Scorecard

MOST_LINES = 6


def front_page(model: Mapping[str, Any], board: Scorecard, portraits: Portraits) -> dict[str, Any]:
    """The keys for `summary.json`. `model` is what the modeling stage chose."""
    found, natural, rows = len(portraits.names), model["natural"], len(portraits.members)
    noun = "cluster" if natural else "segment"
    sizes = f"{percent(portraits.sizes[-1] / rows)} to {percent(portraits.sizes[0] / rows)} of the {rows:,} rows"
    if natural:
        verdict, answer = f"The rows form {count(found, noun)}.", f"They hold from {sizes}, and stand out"
        answer += " from what one cloud of rows would show."
    else:
        verdict = f"The {count(found, noun)} are a convenient cut, not natural groups."
        answer = f"They hold from {sizes}, but are no better parted than pieces of one cloud would be."
    if (match := board.test.get("adjusted_rand")) and match.value == match.value:
        answer += f" On rows that they never saw, they match the known labels at {match.value:z.2f}, where 1 is exact."
    lines = [
        {"name": f"{at}. {name}", "size": size, "remark": f"{count(size, 'row')}, {percent(size / rows)}"}
        for at, (name, size) in enumerate(zip(portraits.names, portraits.sizes, strict=True), 1)
    ]
    more = f"The {MOST_LINES} largest of {found}. " * (found > MOST_LINES)
    return {
        "question": "Which groups do the rows fall into?",
        "verdict": verdict,
        "answer": answer,
        "tone": "" if natural else "warning",
        "model": {**model, "clusters": found},
        "headline": [name for name in ("adjusted_rand", "silhouette", "valley", "stability") if name in board.test][:3],
        "scores_note": "On the sealed test rows, with 95% intervals. The baseline cuts one simulated cloud.",
        "limits": "Every column counts alike. Other columns would give other groups, and none says why rows differ.",
        "drivers": {
            "title": f"The {noun}s",
            "lines": lines,
            "note": f"{more}Named by what sets each apart. The evaluation gives their rules and profiles.",
        },
        **board.to_dict(),
        **portraits.to_dict(),
    }
