"""A synthetic table is judged beside the real one, and saved."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from stagebook.compute.rows import sample
from stagebook.display.blocks import Note, Result
from stagebook.display.words import count, listing, names, quoted
from stagebook.errors import InputError
from stagebook.files import replacing
from stagebook.language import N_, sentences, tr
from stagebook.params.section import Kind
from stagebook.stages.edits import changed_too_late
from stagebook.stages.synthetic import files
from stagebook.stages.synthetic.real import RealRows
from stagebook.stages.synthetic.recipes import by_recipe
from stagebook.stages.synthetic.terms import Terms
from stagebook.study.study import Study
from stagebook.synthesis import fidelity, usefulness
from stagebook.synthesis.closeness import Closeness, measure_closeness
from stagebook.synthesis.measured import MOST_ROWS, Unmeasured, too_few
from stagebook.synthesis.synthesizer import Synthesizer
from stagebook.task import learns

MOST_COMPARED = 5 * MOST_ROWS
"""A budget of time: so many synthetic rows show a distribution to within a third of a percent."""
MOST_CLASSES = 20
"""A budget of time, for the column that an exploration's model predicts."""
NOT_ANONYMOUS = N_(
    "Synthetic is not anonymous: the table carries what its model learned from real rows, and no check here proves "
    "that nobody can be recognised."
)
COPIES = N_(
    "No table was written. {finding} If a cell changes `made`, keep the real rows out of it. Otherwise raise "
    "min_samples_leaf in the synthetic notebook, which `stagebook new --dir . --add synthetic` copies."
)
TONES = {"nearer": "warning", "cannot_tell": "warning", "not_nearer": ""}
UNJUDGED = N_("The rows are too few to show whether the synthetic ones lie too near the real ones.")
NOTHING_TO_PREDICT = N_("This cannot be measured: the table has no related columns of which one could be predicted.")
DISGUISED = N_("The labels or scales of {columns} are made up, which the measures allow for.")
SAVED = N_("Saved {rows} of {columns} as {file}.")
LEFT_OUT = N_("The settings for a rerun lack what holds private values: {settings}.")
REAL_VALUES = N_(
    "The synthetic rows hold real values of the private column {column}. Leave it among the synthesizer's `private`, "
    "or if it may be sent, add it to columns.public and run `report` again."
)


@dataclass(frozen=True, eq=False, repr=False)
class SyntheticTable(Result):
    """Synthetic rows, and the ways of setting them against the real ones."""

    _study: Study
    _real: RealRows
    _terms: Terms
    _made: pd.DataFrame

    def distributions(self) -> Result:
        """How far each column lies from the training rows', by the drift test."""
        return self._distributions

    def relations(self) -> fidelity.Relations:
        """How strongly each pair of columns goes together in both tables. `to_frame` has them all."""
        return self._relations

    def distinction(self) -> Result:
        """The ROC AUC of a classifier that tries to tell synthetic rows from real ones."""
        return self._distinction

    def usefulness(self) -> Result:
        """What the study's recipe learns from the synthetic rows, beside what it learns from the real ones."""
        return self._usefulness

    def closeness(self) -> Closeness | Unmeasured:
        """Whether the synthetic rows lie too near the training rows. `to_frame` has their distances."""
        return self._closeness

    def save(self, made: pd.DataFrame, out: str = "synthetic.csv") -> Note:
        """Write the rows that were judged, and record the page's figures and the settings for a rerun.

        By hand, the file is the draft's, at `study.path(out)`. The command moves it to its `--out`.
        Rows that copy real ones are refused.
        """
        if not self._made.equals(made):
            raise changed_too_late("made", "assess_synthetic")
        if isinstance(self._closeness, Closeness) and self._closeness.verdict == "copies":
            raise InputError(tr(COPIES, finding=self._closeness.sentence()))
        study, table, name = self._study, files.as_table(self._study, self._real, made), Path(out).name
        with replacing(study.path(name)) as partial:
            files.write_rows(table, partial)
        settings, left_out = files.settings_for(study, self._real, table, self._terms, out)
        lacking = [tr(LEFT_OUT, settings=listing(left_out))] if left_out else []
        closeness = self._closeness.to_dict()
        findings = [one.sentence() for one in (self._usefulness, self._distinction) if not isinstance(one, Unmeasured)]
        cautions = [one.caution for one in (self._relations, self._distributions) if not isinstance(one, Unmeasured)]
        study.record(
            verdict=self._closeness.sentence() if isinstance(self._closeness, Closeness) else tr(UNJUDGED),
            answer=sentences(*findings, *cautions),
            next_step=sentences(tr(NOT_ANONYMOUS), *lacking),
            tone=TONES[closeness["conclusion"]],
            file=name,
            rows=len(table),
            seed=self._real.seed,
            fidelity={"columns": self._distributions, "relations": self._relations, "classifier": self._distinction},
            usefulness=self._usefulness,
            closeness=closeness,
            params=settings,
        )
        saved = tr(SAVED, rows=count(len(table), "row"), columns=count(table.shape[1], "column"), file=quoted(name))
        return Note(sentences(saved, *lacking))

    def sentence(self) -> str:
        invented = [name for name in self._real.kinds if name not in self._kinds]
        disguised = [name for name in self._kinds if name in self._real.private]
        said = [
            tr("Made {rows}.", rows=count(len(self._made), "row")),
            tr("The values of {columns} are not compared.", columns=names(invented)) if invented else "",
            tr(DISGUISED, columns=names(disguised)) if disguised else "",
        ]
        return sentences(*said)

    @property
    def _kinds(self) -> dict[str, Kind]:
        return self._terms.kinds

    @cached_property
    def _rows(self) -> pd.DataFrame:
        return self._terms.with_real_labels(self._made)

    @cached_property
    def _train(self) -> pd.DataFrame:
        return self._terms.on_made_scales(self._real.train)

    @cached_property
    def _sealed(self) -> pd.DataFrame:
        return self._terms.on_made_scales(self._real._sealed)

    @cached_property
    def _options(self) -> dict[str, Any]:
        return {"group": self._real.group, "seed": self._real.seed}

    @cached_property
    def _distributions(self) -> fidelity.Distributions | Unmeasured:
        made, train = (sample(rows, MOST_COMPARED, self._real.seed) for rows in (self._rows, self._train))
        return fidelity.compare_distributions(made, train, self._kinds, group=self._real.group)

    @cached_property
    def _relations(self) -> fidelity.Relations:
        return fidelity.compare_relations(self._rows, self._train, self._kinds)

    @cached_property
    def _distinction(self) -> Result:
        """Sealed rows that are the latest differ in their time by design."""
        kinds = {name: kind for name, kind in self._kinds.items() if name != self._real._roles.time}
        found = fidelity.distinguishability(self._rows, self._train, self._sealed, kinds, **self._options)
        return too_few() if pd.isna(found.value) else fidelity.Distinction(found)

    @cached_property
    def _usefulness(self) -> Result:
        """An exploration has no recipe. Its target is predicted, or else a column of its closest pair."""
        if learns(self._study.params.task):
            enough = sample(self._rows, MOST_COMPARED, self._real.seed)
            return by_recipe(self._study, self._real, self._terms.on_real_scales(enough))
        pairs = self._relations.to_frame().sort_values("training", key=abs, ascending=False, kind="stable")
        wanted: list[Any] = [self._real.target, *pairs[["first", "second"]].to_numpy().ravel()]
        for target in (name for name in wanted if self._kinds.get(name) in ("number", "category")):
            if self._kinds[target] == "number" or self._train[target].nunique() <= MOST_CLASSES:
                return usefulness.by_plain_model(
                    self._rows, self._train, self._sealed, self._kinds, target, **self._options
                )
        return Unmeasured(tr(NOTHING_TO_PREDICT))

    @cached_property
    def _closeness(self) -> Closeness | Unmeasured:
        return measure_closeness(self._rows, self._train, self._sealed, self._kinds, **self._options)


def assess_synthetic(study: Study, real: RealRows, synthesizer: Synthesizer, made: pd.DataFrame) -> SyntheticTable:
    """Set the rows `made` against the `real` ones. They come from the fitted `synthesizer`, and may have been edited.

    >>> study = sb.open_study("default")
    >>> real = sb.real_rows(study)
    >>> synthesizer = sb.Synthesizer(kinds=real.kinds, private=real.private).fit(real.train)
    >>> sb.assess_synthetic(study, real, synthesizer, synthesizer.sample(300)).closeness().copied.value
    0.0
    """
    if not isinstance(made, pd.DataFrame) or made.empty:
        raise InputError(tr("`made` must be a DataFrame with some rows."))
    if odd := list(made.columns.symmetric_difference(real.train.columns)):
        raise InputError(
            tr(
                "`made` must have the table's own columns, so that the study runs on it, but differs in {columns}. To "
                'send nothing of a column, empty it: made["name"] = None',
                columns=names(odd),
            )
        )
    for name in (name for name in real.private if real.kinds[name] not in ("number", "date")):
        if made[name].isin(real.train[name].dropna()).any():
            raise InputError(tr(REAL_VALUES, column=quoted(name)))
    return SyntheticTable(study, real, Terms(real, synthesizer), made.copy(deep=False))
