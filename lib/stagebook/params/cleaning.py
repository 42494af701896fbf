"""The `cleaning` section of the parameter file, and the methods that it can name.

A method is one row here. A row names its function and does not import it, so that reading parameters loads no pandas.
"""

from datetime import date
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from stagebook.language import N_, tr
from stagebook.params.section import Choice, Kind, Many, Section


class Imputation(NamedTuple):
    """A way to fill missing values in some `kinds` of column. `done` is how the ledger words it.

    `statistic` gives each numeric column's fill value, unless that is given. A multivariate method looks at up to
    `predictors` related values of the row, and takes the fill value only where the row has none of them.
    """

    kinds: tuple[Kind, ...]
    advice: str
    done: str
    statistic: str | None = None
    predictors: int = 0


class OutlierRule(NamedTuple):
    """A way to find outliers: its usual `limit`, and the function that gives each column's `bounds`."""

    limit: float
    advice: str
    bounds: str


class OutlierAction(NamedTuple):
    """What becomes of an outlier: the `replacement` of a column's other values, or else the nearest bound."""

    advice: str
    done: str
    replacement: str | None = None


_NUMBERS: tuple[Kind, ...] = ("number",)
_BOTH: tuple[Kind, ...] = ("number", "category")

# The numbers of predictors trade accuracy for time, and a search for neighbours slows fastest with each one.
# untranslated: only the manual shows the advice
IMPUTATIONS = {
    "median": Imputation(
        _NUMBERS,
        "The middle value: a safe choice, which extreme values do not move.",
        N_("filled with the median, {fill}"),
        "stagebook.clean.statistics:median",
    ),
    "mean": Imputation(
        _NUMBERS,
        "The average: for a symmetric column whose mean should stay as it is.",
        N_("filled with the mean, {fill}"),
        "stagebook.clean.statistics:mean",
    ),
    "mode": Imputation(
        _BOTH,
        "The commonest value: when most rows share one value.",
        N_("filled with the mode, {fill}"),
        "stagebook.clean.statistics:mode",
    ),
    "minimum": Imputation(
        _NUMBERS,
        "The smallest value: when a gap means too little to measure.",
        N_("filled with the minimum, {fill}"),
        "stagebook.clean.statistics:minimum",
    ),
    "maximum": Imputation(
        _NUMBERS,
        "The largest value: when a gap means off the scale, or not yet.",
        N_("filled with the maximum, {fill}"),
        "stagebook.clean.statistics:maximum",
    ),
    "constant": Imputation(
        _BOTH, "The value of `fill`: when a gap has a known meaning, such as 0.", N_("filled with the constant, {fill}")
    ),
    "neighbours": Imputation(
        _BOTH,
        "What the 5 most similar rows have: when rows form groups.",
        N_("filled from similar rows"),
        "stagebook.clean.statistics:median",
        predictors=5,
    ),
    "model": Imputation(
        _BOTH,
        "A linear model of related columns: when columns move together.",
        N_("filled by a model"),
        "stagebook.clean.statistics:median",
        predictors=10,
    ),
    "level": Imputation(
        ("category",),
        "A label of its own, (missing): when leaving it blank may say something.",
        N_("labelled (missing)"),
    ),
}

# The usual limits are conventions: Tukey's fences, three sigma, and the 1st and 99th percentiles.
# untranslated: only the manual shows the advice
OUTLIER_RULES = {
    "iqr": OutlierRule(
        1.5,
        "Over `limit` interquartile ranges outside the quartiles: assumes no shape.",
        "stagebook.clean.statistics:iqr_bounds",
    ),
    "z_score": OutlierRule(
        3.0,
        "Over `limit` standard deviations from the mean: for bell-shaped columns.",
        "stagebook.clean.statistics:z_score_bounds",
    ),
    "percentile": OutlierRule(
        0.01,
        "In the lowest or highest `limit` share of values: to trim long tails.",
        "stagebook.clean.statistics:percentile_bounds",
    ),
}

# untranslated: only the manual shows the advice
OUTLIER_ACTIONS = {
    "keep": OutlierAction("Count them and change nothing: extreme values are usually real.", N_("outliers kept")),
    "clip": OutlierAction(
        "Move them to the nearest limit: when they are real but would sway a linear model.",
        N_("outliers moved to the limits"),
    ),
    "mean": OutlierAction(
        "Replace them with the mean of the other values: when they are errors in a symmetric column.",
        N_("outliers replaced by the mean"),
        "stagebook.clean.statistics:mean",
    ),
    "median": OutlierAction(
        "Replace them with the median of the other values: when they are errors in a skewed column.",
        N_("outliers replaced by the median"),
        "stagebook.clean.statistics:median",
    ),
    "gap": OutlierAction(
        "Turn them into gaps, which are then filled like any other: when they are errors worth marking.",
        N_("outliers turned into gaps"),
        "stagebook.clean.statistics:missing",
    ),
}


def imputations_for(kind: Kind) -> tuple[str, ...]:
    return tuple(name for name, method in IMPUTATIONS.items() if kind in method.kinds)


if TYPE_CHECKING:
    Method = str
    NumberMethod = str
    CategoryMethod = str
    Rule = str
    Action = str
else:
    Method = Choice[Literal[tuple(IMPUTATIONS)]]
    NumberMethod = Choice[Literal[imputations_for("number")]]
    CategoryMethod = Choice[Literal[tuple(name for name in imputations_for("category") if name != "constant")]]
    Rule = Choice[Literal[tuple(OUTLIER_RULES)]]
    Action = Choice[Literal[tuple(OUTLIER_ACTIONS)]]


def _as_share(given: Any) -> Any:
    text = str(given).strip()
    try:
        value = float(text.removesuffix("%"))
    except ValueError:
        raise ValueError(tr('"{text}" is not a share from 0 to 1, such as 0.4.', text=text)) from None
    if text.endswith("%") or not 0 <= value <= 1:
        example = value if 0 <= value <= 100 else 40
        raise ValueError(
            tr(
                "{text} is not a share from 0 to 1. Write {example:g}% as {share:g}.",
                text=text,
                example=example,
                share=example / 100,
            )
        )
    return value


def _as_bound(given: Any) -> Any:
    for read in (float, date.fromisoformat):
        try:
            return read(str(given).strip())
        except ValueError:
            continue
    raise ValueError(tr('"{given}" is neither a number nor a date such as 2024-12-31.', given=given))


Share = Annotated[float, BeforeValidator(_as_share)]
Bound = Annotated[float | date, BeforeValidator(_as_bound)]


class OutlierSettings(Section):
    """How outliers are found among numbers, and what is done with them. An action alone will do: `outliers: clip`."""

    rule: Rule | None = None
    """How the limits are learned: iqr (unless set), z_score or percentile."""

    limit: Annotated[float, Field(gt=0)] | None = None
    """How far out an outlier lies. Unless set: 1.5 for iqr, 3 for z_score and 0.01 for percentile."""

    action: Action | None = None
    """What is done with an outlier: keep (unless set), clip, mean, median or gap."""

    @model_validator(mode="before")
    @classmethod
    def _action_alone(cls, given: Any) -> Any:
        return {"action": given} if isinstance(given, str) else given

    @model_validator(mode="after")
    def _limit_fits_rule(self) -> Self:
        if self.rule == "percentile" and self.limit is not None and self.limit >= 0.5:
            raise ValueError(
                tr(
                    "limit is {limit:g}, but for percentile it is the share in each tail, below 0.5. Write 0.01 for "
                    "the 1st and 99th percentiles.",
                    limit=self.limit,
                )
            )
        return self


class ColumnCleaning(Section):
    """Cleaning for one column. What is not set here follows the settings for all columns."""

    sentinels: Many[str] = Field(default=[])
    """Further values that stand for a gap in this column."""

    min: Bound | None = None
    """The smallest valid number or the earliest valid date. Anything below it becomes a gap."""

    max: Bound | None = None
    """The largest valid number or the last valid day. Anything above it becomes a gap."""

    allowed: Many[str] = Field(default=[])
    """The only valid values, in any letter case. Any other becomes a gap."""

    impute: Method | None = None
    """How this column's gaps are filled."""

    fill: str | None = None
    """The number or label that fills this column's gaps. It implies `impute: constant`."""

    outliers: OutlierSettings = OutlierSettings()
    """How this column's outliers are found and treated."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.min is not None and self.max is not None:
            if type(self.min) is not type(self.max):
                raise ValueError(tr("min and max must both be numbers or both be dates."))
            if self.min > self.max:  # type: ignore[operator]
                raise ValueError(tr("min is above max, so no value would be valid. Swap them."))
        if self.fill is not None and self.impute not in (None, "constant"):
            raise ValueError(tr("fill has no effect with impute: {impute}. Remove one of them.", impute=self.impute))
        return self


class Cleaning(Section):
    """Which rows and columns are left out, and how values are mended. The defaults suit most tables."""

    drop_rows: Many[str] = Field(default=[])
    """Rows that meet this condition, or any in a list, are left out: `age < 18 or country in [test, demo]`."""

    duplicates: Choice[Literal["merge", "merge_equal", "keep"]] = "merge"
    """Which rows count once: proven copies (merge), equal rows with any identifier (merge_equal), or none (keep).

    In a forecast, merge counts equal rows once unless rows are summed, and merge_equal even then.
    """

    max_missing: Share = 0.95
    """A column with a larger share of gaps in the training rows is not used."""

    max_missing_in_row: Share = 1.0
    """A training row with a larger share of gaps is left out. Test rows always stay."""

    sentinels: Many[str] = Field(default=[])
    """Values that stand for a gap in any column, the target included, such as -999, unknown or 1900-01-01."""

    impute: NumberMethod = "median"
    """How gaps in numbers are filled: median, mean, mode, minimum, maximum, constant, neighbours or model."""

    impute_categories: CategoryMethod = "level"
    """How gaps in categories are filled: level (a label of their own), mode, neighbours or model."""

    fill: float = 0.0
    """The number that `impute: constant` fills in."""

    indicators: bool = True
    """Whether a column whose gaps are filled gets a companion, such as `age is missing`, that marks them."""

    outliers: OutlierSettings = OutlierSettings()
    """How outliers are found among numbers, and what is done with them. Unless set, they are counted and kept."""

    columns: dict[str, ColumnCleaning] = Field(default={})
    """Settings for single columns, by name in any letter case."""

    @field_validator("columns", mode="before")
    @classmethod
    def _name_alone(cls, given: Any) -> Any:
        """A name with nothing under it sets nothing."""
        return {name: own or {} for name, own in given.items()} if isinstance(given, dict) else given
