"""The methods that the `features` section can name.

A method is one row here. A row names its code and does not import it, so that reading parameters loads no pandas.
"""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple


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


SCALINGS = {  # untranslated: only the manual shows the advice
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
BINNINGS = {  # untranslated: only the manual shows the advice
    "equal_frequency": "About as many rows in each bin: lets a linear model bend, even on a skewed column.",
    "equal_width": "Equal steps from the smallest value to the largest: for evenly spread columns.",
    "edges": "At the given `edges`, with `labels` if you like: when the limits have a meaning, such as ages 18 and 65.",
}
ENCODINGS = {  # untranslated: only the manual shows the advice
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
DATE_PARTS = {  # untranslated: only the manual shows the advice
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
TEXT_METHODS = {  # untranslated: only the manual shows the advice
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
SELECTIONS = {  # untranslated: only the manual shows the advice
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
EXTRACTIONS = {  # untranslated: only the manual shows the advice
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
