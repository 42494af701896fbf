"""The `features` section of the parameter file, and the methods that it can name.

A method is one row here. A row names its code and does not import it, so that reading parameters loads no pandas.
"""

import re
from collections.abc import Mapping
from itertools import pairwise
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple, Self

from pydantic import Field, field_validator, model_validator

from stagebook.params.section import Choice, Many, Section


class Scaler(NamedTuple):
    """`make` gives a scikit-learn scaler, and `guard` changes the settings of the `Scaled` around it."""

    advice: str
    make: str | None
    guard: Mapping[str, Any] = {}


class Encoder(NamedTuple):
    """`make` builds the step from the method's settings. It gives `width` features for each column."""

    advice: str
    make: str | None
    width: Literal["open", "levels", "one", "classes", "buckets", "terms"]


class DateCycle(NamedTuple):
    """The `features` of a date, and the days that the training dates must span for these to be used unasked."""

    advice: str
    features: tuple[str, ...]
    days: int


class Selection(NamedTuple):
    """A way to choose columns: the `settings` that it takes beside `k` and `percentile`, and its usual `threshold`.

    The `function` of a wrapper searches among sets of columns. That of any other method scores each column.
    """

    family: Literal["filter", "wrapper", "embedded"]
    settings: tuple[str, ...]
    advice: str
    function: str
    threshold: str | None = None


class Extraction(NamedTuple):
    """`make` gives a scikit-learn estimator for a number of components: `components` unless that is set."""

    advice: str
    make: str
    components: float = 10


SCALINGS = {
    "standard": Scaler(
        "Mean 0 and standard deviation 1: the usual choice, which lets one penalty suit every column.",
        "sklearn.preprocessing:StandardScaler",
    ),
    "min_max": Scaler(
        "From 0 to 1: for columns with natural limits and no outliers.", "sklearn.preprocessing:MinMaxScaler"
    ),
    "max_abs": Scaler(
        "Divided by the largest size: when zero and the sign should keep their meaning.",
        "sklearn.preprocessing:MaxAbsScaler",
    ),
    "robust": Scaler(
        "By the median and the quartiles: when outliers would squeeze the other values together.",
        "stagebook.features.numbers:QuartileScaler",
    ),
    "log": Scaler(
        "The logarithm, then standard: for amounts such as income, where ratios matter more than differences.",
        "stagebook.features.numbers:log_scaler",
    ),
    "power": Scaler(
        "The Yeo-Johnson power that is closest to a bell shape: for skewed columns of any sign.",
        "stagebook.features.numbers:PowerScaler",
        {"reach": 0.0, "most_rows": 20_000},
    ),
    "unit_norm": Scaler(
        "Each row's numbers get a length of 1: when only their proportions matter. For all columns at once.",
        "sklearn.preprocessing:Normalizer",
        {"reach": None, "spare_flags": False},
    ),
    "none": Scaler("As they are: when the columns already share a unit.", None),
}
BINNINGS = {
    "equal_frequency": "About as many rows in each bin: lets a linear model bend, even on a skewed column.",
    "equal_width": "Equal steps from the smallest value to the largest: for evenly spread columns.",
    "edges": "At the given `edges`, with `labels` if you like: when the limits have a meaning, such as ages 18 and 65.",
}
ENCODINGS = {
    "auto": Encoder(
        "one_hot up to `max_levels` levels, and target beyond. With no target, the rarest levels are pooled.",
        None,
        "open",
    ),
    "one_hot": Encoder(
        "A 0/1 feature for each of k levels, with rare ones pooled: for a few levels that have no order.",
        "stagebook.features.plan:one_hot",
        "levels",
    ),
    "dummy": Encoder(
        "k - 1 features, leaving out the commonest level: for a model with no penalty.",
        "stagebook.features.plan:dummy",
        "levels",
    ),
    "ordinal": Encoder(
        "One number, the level's place in `order`: for grades and sizes.", "stagebook.features.plan:ordinal", "one"
    ),
    "target": Encoder(
        "How the target differs in other rows of that level: for many levels, such as postcodes.",
        "stagebook.features.plan:by_target",
        "classes",
    ),
    "hashing": Encoder(
        "Levels share a fixed number of `buckets`: for very many levels, with or without a target.",
        "stagebook.features.plan:hashing",
        "buckets",
    ),
}
# A cycle can be told from a trend only once it has begun to repeat.
DATE_PARTS = {
    "time": DateCycle("Elapsed time, which stops at the last training date: for a trend.", ("time",), 0),
    "season": DateCycle(
        "The month, and a wave over the year. Unless named, it needs 18 months of dates.",
        ("month", "year sin", "year cos"),
        548,
    ),
    "day": DateCycle("The day of the month: for paydays and billing. Unless named, it needs 90 days.", ("day",), 90),
    "weekday": DateCycle(
        "The day of the week, the weekend, and a wave over the week. Unless named, it needs 14 days.",
        ("weekday", "weekend", "week sin", "week cos"),
        14,
    ),
    "hour": DateCycle(
        "The hour, and a wave over the day. Unless named, it needs 2 days.", ("hour", "day sin", "day cos"), 2
    ),
}
TEXT_METHODS = {
    "tfidf": Encoder(
        "Weighted counts of words and word pairs, or of characters and their pairs in Chinese: the usual choice.",
        "stagebook.features.text:TfidfEncoder",
        "terms",
    ),
    "hashing": Encoder(
        "All n-grams share `terms` buckets: when rare words matter, or the model must hold no vocabulary.",
        "stagebook.features.text:HashingTextEncoder",
        "terms",
    ),
}
SELECTIONS = {
    "variance": Selection(
        "filter",
        ("threshold",),
        "Drops columns that hardly vary within their range. Needs no target.",
        "stagebook.features.scores:variance",
        threshold="0",
    ),
    "k_best": Selection(
        "filter", (), "The same as f_test: a quick first cut of a wide table.", "stagebook.features.scores:f_test"
    ),
    "f_test": Selection(
        "filter",
        (),
        "The F test of each column alone: finds straight trends and shifts in the mean.",
        "stagebook.features.scores:f_test",
    ),
    "pearson": Selection(
        "filter",
        ("threshold",),
        "The size of the correlation with the target: for straight trends.",
        "stagebook.features.scores:pearson",
    ),
    "chi_squared": Selection(
        "filter",
        (),
        "The test of independence, with numbers in bins: for categories.",
        "stagebook.features.scores:chi_squared",
    ),
    "mutual_information": Selection(
        "filter",
        ("threshold",),
        "Bits shared with the target: finds any shape, such as a U.",
        "stagebook.features.scores:mutual_information",
    ),
    "recursive": Selection(
        "wrapper",
        ("fits", "judge"),
        "Refits and drops the weakest in turn: when columns overlap.",
        "stagebook.features.searches:recursive",
    ),
    "forward": Selection(
        "wrapper",
        ("fits", "judge"),
        "Best-first search from no columns: when a few should do.",
        "stagebook.features.searches:forward",
    ),
    "hill_climbing": Selection(
        "wrapper",
        ("fits", "judge"),
        "Keeps the random changes that help: to refine a first cut.",
        "stagebook.features.searches:hill_climbing",
    ),
    "l1": Selection(
        "embedded",
        ("threshold",),
        "What a lasso keeps: for many columns, of which few have an effect.",
        "stagebook.features.scores:l1",
        threshold="0",
    ),
    "forest": Selection(
        "embedded",
        ("threshold",),
        "A random forest's importances: for bends and interactions.",
        "stagebook.features.scores:forest",
        threshold="mean",
    ),
    "boosting": Selection(
        "embedded",
        ("threshold",),
        "Boosted trees' importances: as forest, but keeps fewer twins.",
        "stagebook.features.scores:boosting",
        threshold="mean",
    ),
}
EXTRACTIONS = {
    "pca": Extraction(
        "The directions with the most variance: for many correlated numbers.",
        "sklearn.decomposition:PCA",
        components=0.95,
    ),
    "svd": Extraction(
        "Truncated SVD, which is PCA without centring: for text and other counts.", "sklearn.decomposition:TruncatedSVD"
    ),
    "kernel_pca": Extraction(
        "PCA through a radial kernel: for rings and other curved structure.", "stagebook.features.extract:kernel_pca"
    ),
    "lda": Extraction(
        "The directions that part the classes best, at most one fewer than there are classes.",
        "stagebook.features.extract:lda",
    ),
    "ica": Extraction(
        "Independent components: when the columns are mixtures of separate signals.", "stagebook.features.extract:ica"
    ),
}
METHODS: dict[str, dict[str, Any]] = {
    "Scaling numbers (`features.scale`)": SCALINGS,
    "Binning numbers (`features.bin`)": BINNINGS,
    "Encoding categories (`features.encode`)": ENCODINGS,
    "Parts of dates (`features.dates`)": DATE_PARTS,
    "Encoding text (`features.text`)": TEXT_METHODS,
    "Selecting columns (`features.select`)": SELECTIONS,
    "Extracting components (`features.extract`)": EXTRACTIONS,
}

if TYPE_CHECKING:
    Scaling = str
    BinMethod = str
    EncodeMethod = str
    DatePart = str
    TextMethod = str
    SelectMethod = str
    ExtractMethod = str
else:
    Scaling = Choice[Literal[tuple(SCALINGS)]]
    BinMethod = Choice[Literal[tuple(BINNINGS)]]
    EncodeMethod = Choice[Literal[tuple(ENCODINGS)]]
    DatePart = Choice[Literal[tuple(DATE_PARTS)]]
    TextMethod = Choice[Literal[tuple(TEXT_METHODS)]]
    SelectMethod = Choice[Literal[tuple(SELECTIONS)]]
    ExtractMethod = Choice[Literal[tuple(EXTRACTIONS)]]

_NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?"
THRESHOLD = re.compile(rf"(?P<alone>{_NUMBER})|(?:(?P<factor>{_NUMBER})\s*\*\s*)?(?P<of>mean|median)")
TIMES = re.compile(r"\s*[*×＊]\s*")


def read_threshold(text: str | float) -> tuple[float, str | None]:
    """`0.1*mean` gives (0.1, "mean"), and a number alone (0.1, None)."""
    if not (found := THRESHOLD.fullmatch(str(text).strip().lower())):
        raise ValueError(f'"{text}" is not a threshold. Write a number from 0 up, mean, median, or such as 0.1*mean.')
    return float(found["alone"] or found["factor"] or 1), found["of"]


class MethodSection(Section):
    """A section that may be written as its method alone."""

    @model_validator(mode="before")
    @classmethod
    def _method_alone(cls, given: Any) -> Any:
        return {"method": given} if isinstance(given, str) else given


class Binning(Section):
    """How numbers are cut into bins. A method or a number of bins alone will do: `bin: 4`."""

    method: BinMethod | None = None
    """equal_frequency (unless set), equal_width, or edges, which giving `edges` implies."""

    bins: Annotated[int, Field(ge=2, le=100)] | None = None
    """How many bins are learned: 5 unless set. Tied values can make them fewer."""

    edges: Many[float] = Field(default=[])
    """Where each bin after the first begins, rising: [18, 65] makes three bins, and 18 falls in the second."""

    labels: Many[str] = Field(default=[])
    """A name for each bin between given edges. With one fewer than edges, the outer edges are only the range's ends."""

    ordered: bool = False
    """Whether the column becomes the bin's number, and not a category."""

    @model_validator(mode="before")
    @classmethod
    def _short_forms(cls, given: Any) -> Any:
        if isinstance(given, str | int):
            return {"bins" if str(given).isdigit() else "method": given}
        return {"edges": given} if isinstance(given, list) else given

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if not self.edges and (self.labels or self.method == "edges"):
            raise ValueError("edges are needed, such as edges: [18, 65] with labels: [child, adult, senior].")
        if self.edges and (self.bins or self.method not in (None, "edges")):
            raise ValueError("edges fix the bins, so bins and method have no effect. Remove one or the other.")
        if any(low >= high for low, high in pairwise(self.edges)):
            raise ValueError("edges must rise from each to the next.")
        if self.labels and (abs(len(self.labels) - len(self.edges)) != 1 or len(self.labels) < 2):
            raise ValueError(f"the edges make {len(self.edges) + 1} bins, so labels needs that many names.")
        if len(set(self.labels)) < len(self.labels):
            raise ValueError("labels names two bins alike. Give each its own name.")
        return self


class Encoding(MethodSection):
    """How categories become numbers. A method alone will do: `encode: target`."""

    method: EncodeMethod = "auto"
    """auto, one_hot, dummy, ordinal, target or hashing."""

    min_rows: Annotated[int, Field(ge=1)] = 3
    """For one_hot and dummy: levels with fewer rows are pooled."""

    max_levels: Annotated[int, Field(ge=2, le=5000)] = 50
    """For one_hot and dummy: the most levels that get a feature of their own."""

    smoothing: Annotated[float, Field(gt=0)] = 10
    """For target: each level counts this many further rows at the overall mean."""

    buckets: Annotated[int, Field(ge=2, le=5000)] = 32
    """For hashing: the number of features."""


class TextEncoding(MethodSection):
    """How free text becomes numbers. A method alone will do: `text: hashing`."""

    method: TextMethod = "tfidf"
    """tfidf or hashing."""

    terms: Annotated[int, Field(ge=1, le=5000)] | None = None
    """The most terms or buckets for each column: 400 unless set, and fewer in a very large table."""

    ngrams: Annotated[int, Field(ge=1, le=4)] = 2
    """The longest run of words, or of Chinese characters, that counts as a term."""


class Selecting(MethodSection):
    """Which columns are kept. The features that come from one column stay or go together."""

    method: SelectMethod = "k_best"
    """A filter, a wrapper or an embedded method, from the table below."""

    k: Annotated[int, Field(ge=1)] | None = None
    """How many columns are kept, or at most for forward and hill_climbing. Unless set, the method decides."""

    percentile: Annotated[float, Field(ge=1, le=100)] | None = None
    """In place of `k`, the percentage of the columns that is kept, from 1 to 100. Filters keep 50 unless set."""

    threshold: str | None = None
    """In place of `k`, the score to reach: a number, mean, median, or such as `0.1*mean`. For trees: mean."""

    fits: Annotated[int, Field(ge=10, le=100_000)] | None = None
    """The most fits that a wrapper may spend on one choice: 300 unless set."""

    judge: Choice[Literal["linear", "forest"]] | None = None
    """The model with which a wrapper compares sets of columns: linear (unless set) or forest."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if len(given := [key for key in ("k", "percentile", "threshold") if getattr(self, key) is not None]) > 1:
            raise ValueError(f"{' and '.join(given)} each say how many columns stay. Keep one.")
        for key in ("threshold", "fits", "judge"):
            if getattr(self, key) is not None and key not in SELECTIONS[self.method].settings:
                takers = [name for name, method in SELECTIONS.items() if key in method.settings]
                raise ValueError(f"{key} has no effect with {self.method}. It is for {', '.join(takers)}.")
        if self.threshold is not None:
            read_threshold(self.threshold)
        return self


class Extracting(MethodSection):
    """How the features are replaced by a few components. A method alone will do: `extract: pca`."""

    method: ExtractMethod = "pca"
    """pca, svd, kernel_pca, lda or ica."""

    components: Annotated[float, Field(gt=0, le=1000)] | None = None
    """How many, or for pca a share of the variance. Unless set: 0.95 for pca, and at most 10 for the others."""

    @model_validator(mode="after")
    def _share_is_for_pca(self) -> Self:
        if self.components and self.components % 1 and (self.components > 1 or self.method != "pca"):
            raise ValueError(f"components is {self.components:g}, but must be whole, or for pca a share below 1.")
        return self


class ColumnFeatures(Section):
    """Features from one column, which may be a constructed one. A setting here replaces that for all columns."""

    scale: Scaling | None = None
    """How this number is scaled."""

    binarize: float | None = None
    """This number becomes 1 above the threshold, and 0 otherwise."""

    bin: Binning | None = None
    """How this number is cut into bins."""

    encode: Encoding | None = None
    """How this category, or this number's bins, are encoded."""

    order: Many[str] = Field(default=[])
    """This category's levels from lowest to highest, in any letter case. It implies `encode: ordinal`."""

    dates: Many[DatePart] = Field(default=[])
    """The parts that this date gives."""

    text: TextEncoding | None = None
    """How this text is encoded."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if len(given := [key for key in ("scale", "binarize", "bin") if getattr(self, key) is not None]) > 1:
            raise ValueError(f"{' and '.join(given)} cannot both apply to one column. Keep one.")
        if self.scale == "unit_norm":
            raise ValueError("unit_norm scales whole rows. Set it for all columns, as features.scale.")
        if self.order and self.encode and self.encode.method not in ("auto", "ordinal"):
            raise ValueError(f"order has no effect with encode: {self.encode.method}. Remove one of them.")
        return self


class Features(Section):
    """How columns become the numbers that a model takes. The defaults suit most tables."""

    formulas: dict[str, str] = Field(default={})
    """New columns by name, such as `burden: debt / income`. Later formulas and settings can use them."""

    interactions: Many[str] = Field(default=[])
    """Pairs of numbers or categories whose effects depend on each other, as `age * plan`; or `all` pairs of numbers."""

    scale: Scaling = "standard"
    """How numbers are scaled: one of the methods listed under Scaling numbers."""

    binarize: float | None = None
    """Numbers become 1 above this threshold, and 0 otherwise."""

    bin: Binning | None = None
    """How numbers are cut into bins. Unless set, they are not."""

    encode: Encoding = Encoding()
    """How categories become numbers."""

    dates: Many[DatePart] = Field(default=[])
    """The parts that dates give: time, season, day, weekday, hour. Unless set, all that the dates span enough of."""

    elapsed_time: Choice[Literal["auto", "always"]] = "auto"
    """In a study that is split by time: `auto` uses the features that only tell the time if the recent level has
    foretold the next, and `always` uses them regardless."""

    text: TextEncoding = TextEncoding()
    """How free text becomes numbers."""

    columns: dict[str, ColumnFeatures] = Field(default={})
    """Settings for single columns, by name in any letter case."""

    select: Selecting | None = None
    """Which columns are kept. Unless set, all are."""

    extract: Extracting | None = None
    """Components that replace the features, after any selection. Unless set, there are none."""

    @field_validator("columns", mode="before")
    @classmethod
    def _name_alone(cls, given: Any) -> Any:
        """A name with nothing under it sets nothing."""
        return {name: own or {} for name, own in given.items()} if isinstance(given, dict) else given

    @field_validator("interactions")
    @classmethod
    def _pairs(cls, given: list[str]) -> list[str]:
        for text in given:
            if text.strip().lower() != "all" and (len(pair := TIMES.split(text.strip())) != 2 or not all(pair)):
                raise ValueError(f'"{text}" is not a pair of columns. Write two names with * between them, or all.')
        return given

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.bin and self.binarize is not None:
            raise ValueError("bin and binarize cannot both apply to all columns. Move one under columns.")
        return self
