"""What a task delivers. `predict`, `serve` and `monitor` know a model only through these classes."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np
import pandas as pd

from stagebook.clean import blank_sentinels
from stagebook.features.levels import Course
from stagebook.params.cleaning import Cleaning
from stagebook.params.schema import Params
from stagebook.scoring.bias import Bias
from stagebook.scoring.intervals import Score
from stagebook.table import Reading
from stagebook.table.names import match_names
from stagebook.table.reading import Spelling
from stagebook.table.roles import Roles

FEWEST_TIMES = 8
"""From this many distinct times on, a batch's evidence is counted in blocks of time. Fewer could show nothing."""


@dataclass(frozen=True)
class Truth:
    """Where new rows may hold their true answers, and the other columns that the study scored by."""

    target: str
    reading: Reading
    sentinels: tuple[str, ...] = ()
    group: str | None = None
    weight: str | None = None
    positive: str | None = None
    """The label that the study looked for, where the predictor itself does not know it."""
    costs: Sequence[float] | None = None
    """Of a false positive and of a false negative, if the study was judged by them."""
    time: str | None = None
    probability: str | None = None
    """The column with the logged probability of what was done in each row."""

    @property
    def spelling(self) -> Spelling:
        return self.reading.columns[self.target]


@dataclass(frozen=True, eq=False)
class Labelled:
    """New rows that came with their true answers: the columns of `truth`, and the model's `answers` for them."""

    truth: Truth
    rows: pd.DataFrame
    answers: pd.DataFrame
    study: Mapping[str, Score] = field(default_factory=dict)
    """The study's test scores."""
    headline: Sequence[str] = ()
    features: Sequence[str] = ()
    """`rows` has these too, if the predictor `rescores_by_features`."""

    @property
    def labels(self) -> pd.Series:
        target = self.truth.target
        return blank_sentinels(self.rows[target], target, Cleaning(sentinels=list(self.truth.sentinels)))

    @property
    def text_labels(self) -> pd.Series:
        labels = self.labels
        return labels.astype("str").str.removesuffix(".0") if labels.dtype.kind == "f" else labels.astype("str")

    @property
    def units(self) -> np.ndarray:
        """Rows of one group are one piece of evidence, as in the study."""
        alone = np.arange(len(self.rows))
        groups = pd.factorize(self.rows[self.truth.group])[0] if self.truth.group in self.rows else alone
        return pd.factorize(np.where(groups < 0, -1 - alone, groups))[0]

    @property
    def metadata(self) -> pd.DataFrame:
        """Each row's unit, and its weight and time where the rows bring those."""
        metadata = pd.DataFrame({"row": self.rows.index, "unit": self.units})
        if self.truth.weight in self.rows:
            metadata["weight"] = self.rows[self.truth.weight]
        times = self.rows.get(self.truth.time)
        if times is not None and times.notna().all() and times.nunique() >= FEWEST_TIMES:
            metadata["time"] = times.rank(method="dense")
        return metadata


class Judgement(NamedTuple):
    """A predictor's own verdict on new rows, where its scores beside the study's cannot give one."""

    action: str
    """`retrain`, `check` or `keep`."""
    verdict: str
    answer: str
    next_step: str
    conclusive: bool
    evidence: list[str]
    facts: dict[str, Any]
    """For `monitor.json`."""


class Rescored(NamedTuple):
    """The scores of new rows, how many rows they rest on, and what the reader should know about those."""

    scores: dict[str, Score]
    rows: int
    remark: str = ""
    biases: Mapping[str, Bias] = MappingProxyType({})
    expected: Mapping[str, float] = MappingProxyType({})
    """The scores that these very rows would give if the model's own probabilities or intervals were right."""
    has_run_out: bool = False
    """Whether the rows reach the last period of a forecast."""
    judgement: Judgement | None = None


class Encoded(NamedTuple):
    """Rows as features that each depend on one column, so that rows can be mixed without being encoded again."""

    features: np.ndarray
    sources: list[str]
    """The column behind each feature."""
    explained: Callable[[np.ndarray], np.ndarray]
    """`RowPredictor.explained`, from such features."""


class Predictor(ABC):
    task: ClassVar[str]
    """The name of its `Task`."""

    @abstractmethod
    def answer(self, X: Any) -> pd.DataFrame:
        """The columns that `predict` writes, one of which is `prediction`."""

    @abstractmethod
    def truth(self, reading: Reading, roles: Roles | None, params: Params | None) -> Truth | None:
        """How to read the true answers of new rows. None if the study had none."""

    @abstractmethod
    def rescore(self, new: Labelled) -> Rescored:
        """Those of the study's test scores that new rows can give."""

    @property
    def classes(self) -> tuple[str, ...]:
        """If there are any, `answer` gives a `probability_<class>` for each."""
        return ()

    @property
    def answers_with(self) -> str | None:
        """The column whose labels it predicts, and puts into the names of its outputs, if that is not the target."""
        return None

    def assumptions(self) -> list[str]:
        """Sentences for the model card."""
        return []


class RowPredictor(Predictor):
    """Answers each row by itself."""

    explains_shares: ClassVar[bool] = False
    """Whether `explained` runs from 0 to 1, and reads best as a percentage."""

    watches_shares: ClassVar[bool] = False
    """The same, for `watched`."""

    rescores_by_features: ClassVar[bool] = False

    @abstractmethod
    def explained(self, X: pd.DataFrame) -> np.ndarray:
        """The numbers that reasons can explain: a line per row, and a column per output."""

    def encoded(self, X: pd.DataFrame) -> Encoded | None:
        """A predictor that gives this gets its reasons sooner."""
        return None

    def trend(self, time: str | None) -> Course | None:
        """The trend that it carries on past its rows. It has no shape if none was found. None if none was tried."""
        return None

    def output_to_explain(self, outputs: np.ndarray) -> np.ndarray:
        """For each line of `explained`, the column that the row's reasons are about."""
        return outputs.round(12).argmax(axis=1)

    def output_name(self, output: int) -> str:
        """What `predict --reasons` calls that column."""
        return "prediction"

    @abstractmethod
    def watched(self, answers: pd.DataFrame) -> pd.DataFrame:
        """The numbers whose means are watched for drift, named for the reader.

        Means, because they are the same for training rows as for new ones even where a model has memorised the former.
        """

    @property
    def worked_cases(self) -> Literal["range", "labels", "outliers"]:
        """Which made-up rows show the model at work.

        They can span the `range` of the last watched number, stand for the commonest predicted `labels`, or be a row
        with a low explained number and `outliers` made from it.
        """
        return "range"

    @abstractmethod
    def describe_case(self, prediction: Any, output_name: str) -> tuple[str, str]:
        """The title of a worked case, and what its explained number is."""

    def truth(self, reading: Reading, roles: Roles | None, params: Params | None) -> Truth | None:
        if not roles or not params or (target := roles.target or roles.known_labels) is None:
            return None
        own = reading.columns[target]
        spellings = {
            target: Spelling("category", labels=self.classes, made_from=own.made_from) if self.classes else own
        }
        spellings |= {name: reading.columns[name] for name in (roles.weight, roles.time) if name}
        if roles.group:
            spellings[roles.group] = Spelling("id")
        typed = match_names([target], params.cleaning.columns).get(target)
        sentinels = (*params.cleaning.sentinels, *(params.cleaning.columns[typed].sentinels if typed else ()))
        sentinels = () if own.made_from else sentinels
        return Truth(target, Reading(spellings), sentinels, roles.group, roles.weight, time=roles.time)


class PeriodPredictor(Predictor):
    """Answers for the periods ahead, all at once. `answer` takes what is known about them, or None."""

    @abstractmethod
    def outlook(self) -> pd.DataFrame:
        """The answer when nothing more is known, with usual values assumed wherever one is needed."""

    @abstractmethod
    def beside_actuals(self, actuals: pd.DataFrame) -> Any:
        """A result that shows the answer beside what then happened."""

    def written(self, answers: pd.DataFrame) -> pd.DataFrame:
        """An answer, with its periods written as the study's table had them."""
        return answers

    @property
    def optional_actuals(self) -> list[str]:
        """The columns of its `truth` that new rows may lack."""
        return []
