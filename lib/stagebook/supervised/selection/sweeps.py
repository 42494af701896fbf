"""What each search tried, and how each setting fared."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from stagebook.display import theme
from stagebook.display.blocks import Result
from stagebook.display.figures import gallery, panel
from stagebook.display.labels import wrapped
from stagebook.display.measures import measure
from stagebook.display.words import count, listing, model_name, quoted, quoted_model
from stagebook.language import sentences, tr
from stagebook.scoring.metrics import usual_metric
from stagebook.scoring.scorers import OwnScorer
from stagebook.supervised.selection.candidates import was_searched
from stagebook.supervised.selection.cross_validation import BASELINE, IN_MEMBER, Trials

MOST_PANELS = 12


@dataclass(frozen=True, eq=False, repr=False)
class Sweeps(Result):
    """Per candidate, a line for each combination with its inner `loss`, averaged over the outer folds."""

    tables: dict[str, pd.DataFrame]
    metric: str

    def to_frame(self) -> pd.DataFrame:
        return pd.concat(self.tables, names=["candidate", "trial"])

    def sentence(self) -> str:
        return sentences(*(_in_words(model_name(label), tried) for label, tried in self.tables.items()))

    def evidence(self) -> list[str]:
        varied = [
            (label, key)
            for label, t in self.tables.items()
            for key in t
            if key != "loss" and t[key].astype(str).nunique() > 1
        ]
        return [gallery(self._panel(label, key) for label, key in varied[:MOST_PANELS])]

    def _panel(self, label: str, key: str) -> Any:
        tried, kind = self.tables[label], measure(self.metric)
        ax = panel(
            tr(
                "Inner loss of {model} against {setting}; best with {best}",
                model=model_name(label),
                setting=key,
                best=_best(tried),
            )
        )
        numeric = all(isinstance(value, int | float) and not isinstance(value, bool) for value in tried[key])
        values = tried[key].astype(float) if numeric else pd.Series(wrapped(tried[key], 10))
        ax.scatter(values, tried.loss, s=22, c=np.where(tried.loss == tried.loss.min(), theme.CONTRAST, theme.ACCENT))
        if numeric and values.min() > 0 and values.max() / values.min() > 30:
            ax.set_xscale("log")
        shortfall = tr("{score} short of perfect", score=kind.inline) if kind.higher_is_better else kind.inline
        title = wrapped(map(model_name, [label, *self.tables]), 26)[0]
        ax.set(title=title, xlabel=wrapped([key, *tried], 30)[0], ylabel=wrapped([shortfall], 20)[0])
        return ax


def study_sweeps(trials: Trials, metric: str) -> Sweeps | None:
    """None if no search was asked for."""
    tables = {}
    for label, folds in trials.sweeps.items():
        if was_searched(trials.candidates[label]):
            losses = pd.DataFrame([[loss for _, loss in sweep] for sweep in folds]).mean()
            tables[label] = pd.DataFrame([settings for settings, _ in folds[0]], dtype=object).assign(loss=losses)
    if isinstance(metric, OwnScorer):  # a search goes by the usual loss instead
        metric = usual_metric(trials.outcomes[BASELINE])
    return Sweeps(tables, metric) if tables else None


def chosen_settings(trials: Trials) -> list[str]:
    """A sentence for each search of scikit-learn's, with the settings that it chose most often."""
    said = []
    for label, folds in trials.searched.items():
        settings, times = Counter(map(settings_in_words, folds)).most_common(1)[0]
        said.append(
            tr(
                "The search in {model} chose {settings} in {times} of {folds}.",
                model=quoted_model(label),
                settings=settings,
                times=times,
                folds=count(len(folds), "fold"),
            )
        )
    return said


def settings_in_words(settings: Mapping[str, Any]) -> str:
    worded = {key: f"{value:.4g}" if isinstance(value, float) else value for key, value in settings.items()}
    return listing((f"{_setting(key)} = {value}" for key, value in worded.items()), 12)


def _setting(key: str) -> str:
    setting, _, member = key.partition(IN_MEMBER)
    return tr("{setting} of {model}", setting=setting, model=model_name(member)) if member else setting


def _in_words(label: str, tried: pd.DataFrame) -> str:
    if len(tried) == 1:
        return tr("{model} had one combination to try: {best}.", model=quoted(label), best=_best(tried))
    if tried.loss.nunique(dropna=False) == 1:
        return tr(
            "{model} scored alike with all {combinations:,} combinations, and takes {best}.",
            model=quoted(label),
            combinations=len(tried),
            best=_best(tried),
        )
    return tr(
        "Of {combinations}, {model} did best with {best}.",
        combinations=count(len(tried), "combination"),
        model=quoted(label),
        best=_best(tried),
    )


def _best(tried: pd.DataFrame) -> str:
    return settings_in_words(tried.iloc[tried.loss.fillna(np.inf).argmin()].drop("loss").to_dict())
