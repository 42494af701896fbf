"""What the last notebook of a study for each value calls."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from stagebook.deploy.model import Model
from stagebook.display.blocks import Note, Result
from stagebook.display.side_by_side import SideBySide
from stagebook.display.words import count, quoted
from stagebook.language import N_, sentences, tr
from stagebook.stages.each.forecasts import join_forecasts
from stagebook.stages.each.front import EachSummary
from stagebook.stages.each.joined import Joined, PooledRun, commonest_score, read_if_any
from stagebook.stages.each.picture import leads_picture
from stagebook.stages.each.rows import join_row_models
from stagebook.study.parts import read_parts
from stagebook.study.study import Study

NO_MODEL = N_("These studies fit no model, so there is none to save, and nothing to set against a pooled one.")


@dataclass(frozen=True, eq=False, repr=False)
class EachComparison(Result):
    """The studies of each value, beside each other and beside the pooled study of all the rows."""

    _study: Study
    _summary: EachSummary

    def to_frame(self) -> pd.DataFrame:
        """A line per value, with what `summary.json` has under `each`, unrounded."""
        entries = self._summary.entries
        return pd.json_normalize(list(entries.values())).set_axis(pd.Index(entries, name=self._summary.column))

    def verdict(self) -> Result:
        """Whether the separate models beat the pooled one on all the sealed rows, and what to do next."""
        if "verdict" not in self._facts:
            return Note(tr(NO_MODEL))
        return Note(sentences(*(self._facts[key] for key in ("verdict", "answer", "next_step"))))

    def deliver(self) -> Model | Result:
        """Save one `model.skops` that sends each row to its value's model, and make it the front page's subject."""
        self._study.record(**self._facts)
        joined = self._summary.joined
        if joined.routed and "picture" not in joined.facts:  # the pooled study's would show another model
            self._study.record(picture=leads_picture(self._facts))
        return joined.deliver() if joined.deliver else Note(tr(NO_MODEL))

    def sentence(self) -> str:
        parts = [part for part in self._summary.parts if part.value is not None]
        done = sum(part.state == "done" for part in parts)
        return tr(
            "Of the {values} of {column}, {done:,} got a study.",
            values=count(len(parts), "value"),
            column=quoted(self._summary.column),
            done=done,
        )

    def evidence(self) -> list[str]:
        return [SideBySide(self._facts, links=False).html()]

    @cached_property
    def _facts(self) -> dict[str, Any]:
        return self._summary.facts()


def compare_each(study: Study) -> EachComparison:
    """Set the studies of each value side by side, and pair their models with the pooled one on the sealed rows.

    >>> each = sb.compare_each(sb.open_study("penguins-each"))
    >>> each.to_frame()["rows"].to_dict()
    {'Adelie': 152, 'Chinstrap': 68, 'Gentoo': 124}
    """
    parts, pooled = read_parts(study), read_if_any(PooledRun(study), "model")
    if not isinstance(pooled, Model) or not pooled.training:
        joined = Joined(score=commonest_score(part.summary for part in parts.all))
    elif pooled.by_row:
        joined = join_row_models(study, parts.column, pooled, parts.pooled, parts.all)
    else:
        joined = join_forecasts(study, pooled, parts.all)
    return EachComparison(study, EachSummary(parts.column, parts.all, parts.pooled, joined))
