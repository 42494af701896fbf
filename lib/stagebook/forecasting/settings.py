"""The `forecasting` section of the parameter file, and the tables of the methods that it can name."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Literal, NamedTuple
from zoneinfo import available_timezones

from pydantic import AfterValidator, BeforeValidator, Field, field_validator

from stagebook.errors import suggest
from stagebook.forecasting.countries import as_word, country_codes
from stagebook.language import N_, tr
from stagebook.params.section import Choice, Many, Section

MINUTE = 60
HOUR = 60 * MINUTE
DAY = 24 * HOUR
WEEK = 7 * DAY
LONGEST_SEASON = 20_000
"""A week of minutes fits, and a day of seconds does not."""


class BacktestBudget(NamedTuple):
    """What a level of `modeling.effort` buys in a backtest. Every candidate is fitted once per window."""

    origins: int
    """At most this many per series."""
    windows: int
    """At most this many over all series."""


BUDGETS = {"quick": BacktestBudget(3, 80), "standard": BacktestBudget(8, 240), "thorough": BacktestBudget(16, 1200)}


class Frequency(NamedTuple):
    """A period of `step` units of a `TimeAxis`."""

    unit: str
    step: int
    about: str


# untranslated: for the manual
FREQUENCIES = {
    "minute": Frequency("second", MINUTE, "Seasons of a day and a week."),
    "hour": Frequency("second", HOUR, "Seasons of a day and a week."),
    "day": Frequency("second", DAY, "Seasons of a week and a year."),
    "week": Frequency("second", WEEK, "Weeks from Monday, with a season of 52."),
    "month": Frequency("month", 1, "Calendar months, with a season of 12."),
    "quarter": Frequency("month", 3, "Calendar quarters, with a season of 4."),
    "year": Frequency("month", 12, "Calendar years, with no season."),
}


class Aggregation(NamedTuple):
    """Its key is the name that pandas gives it."""

    about: str
    finding: str = ""


# untranslated: each `about` is for the manual
AGGREGATIONS = {
    "auto": Aggregation(
        "The sum if the rows look like transactions: over a tenth of the periods hold several (any, with "
        "`gaps: zero`), or they are scattered thinly over the periods of a chosen frequency. Otherwise the mean."
    ),
    "sum": Aggregation(
        "Sales, visits and other amounts that add up.", N_("{rows} share their {noun} with another, and were summed.")
    ),
    "mean": Aggregation(
        "Prices, temperatures and other readings.", N_("{rows} share their {noun} with another, and were averaged.")
    ),
    "last": Aggregation(
        "Balances and stocks, of which the closing value counts.",
        N_("{rows} share their {noun} with another, and were reduced to the last."),
    ),
}


class AbsenceRule(NamedTuple):
    about: str
    is_zero: Callable[[str], bool]
    """Whether a period with no row is zero, given the aggregation."""


# untranslated: for the manual
ABSENCE_RULES = {
    "auto": AbsenceRule(
        "Zero where rows are summed, and otherwise interpolated.", lambda aggregation: aggregation == "sum"
    ),
    "interpolate": AbsenceRule(
        "The value is unknown. It is filled in from its neighbours and the season, and never scored.", lambda _: False
    ),
    "zero": AbsenceRule("No row means that nothing happened, as in a list of sales.", lambda _: True),
}


class SeriesTransform(NamedTuple):
    about: str
    power: Callable[[float, bool], float]
    """The Box-Cox power, given the estimated one and whether the series has a season."""
    needs_positive: bool = False


# On a logarithm, a steady rise is forecast to compound without end. Higher floors would even out less of the spread.
LEAST_POWER = 0.5
LEAST_SEASONAL_POWER = 0.25

# untranslated: for the manual
TRANSFORMS = {
    "auto": SeriesTransform(
        "A cautious Box-Cox transform that stops short of the logarithm, or none unless all values are positive.",
        lambda estimated, seasonal: max(estimated, LEAST_SEASONAL_POWER if seasonal else LEAST_POWER),
    ),
    "none": SeriesTransform("The series as it is.", lambda *_: 1.0),
    "log": SeriesTransform("The logarithm, for growth by a steady percentage.", lambda *_: 0.0, needs_positive=True),
    "box_cox": SeriesTransform(
        "The power from 0 to 1 that evens out the spread.", lambda estimated, _: estimated, needs_positive=True
    ),
}

METHODS = {
    "Periods (`forecasting.frequency`)": {name: row.about for name, row in FREQUENCIES.items()},
    "Combining a period's rows (`forecasting.combine`)": {name: row.about for name, row in AGGREGATIONS.items()},
    "Periods with no row (`forecasting.gaps`)": {name: row.about for name, row in ABSENCE_RULES.items()},
    "Transforming a series (`forecasting.transform`)": {name: row.about for name, row in TRANSFORMS.items()},
}

if TYPE_CHECKING:
    FrequencyName = str
    AggregationName = str
    AbsenceRuleName = str
    TransformName = str
else:
    FrequencyName = Choice[Literal[tuple(FREQUENCIES)]]
    AggregationName = Choice[Literal[tuple(AGGREGATIONS)]]
    AbsenceRuleName = Choice[Literal[tuple(ABSENCE_RULES)]]
    TransformName = Choice[Literal[tuple(TRANSFORMS)]]

Order = Annotated[int, Field(ge=0, le=12)]
Differences = Annotated[int, Field(ge=0, le=2)]


class Forecasting(Section):
    """How far ahead to forecast, and how rows become evenly spaced series."""

    horizon: Annotated[int, Field(ge=1, le=5000)] | None = None
    """How many periods to forecast; as many are sealed for the test. Unless set: 5 years, 4 quarters, 12 months,
    13 weeks, 2 weeks of days or 2 days of hours, but at most a quarter of the longest series."""

    frequency: FrequencyName | None = None
    """The length of a period. Unless set, the rows' own spacing."""

    seasons: Many[Annotated[int, Field(ge=1, le=LONGEST_SEASON)]] | None = None
    """After how many periods the pattern repeats, such as `[24, 168]`; 1 for none. Unless set, from the frequency."""

    combine: AggregationName = "auto"
    """How the rows of one period become one value."""

    gaps: AbsenceRuleName = "auto"
    """What a period with no row means."""

    time_zone: str | None = None
    """The clock that the seasons follow, such as `Europe/Paris`. Unless set, the one that the times are written on."""

    regressors: Many[str] = Field(default=[])
    """Columns whose future values you will supply, such as a price or a holiday. No other column is used."""

    holidays: Annotated[Many[str], BeforeValidator(as_word), AfterValidator(country_codes)] | None = None
    """The country whose holidays move the series, such as `CN`, `US-CA` or `[CN, HK]`; `none` for no holidays.
    Unless set, the Spring Festival, Easter, the Eids and Thanksgiving are kept if the history clearly shows them."""

    quantiles: Many[Annotated[float, Field(gt=0, lt=1)]] = Field(default=[])
    """Service levels, such as `[0.9]`. `predict` adds `quantile_0.9`, which 90% of the values should not exceed."""

    totals: bool = False
    """Whether to forecast the totals over `columns.group` too, as rows whose key is `(all)`."""

    order: tuple[Order, Differences, Order] | None = None
    """`[p, d, q]` of the candidate "given ARIMA". Unless set, the orders that the features stage reads from the ACF."""

    seasonal_order: tuple[Order, Differences, Order] | None = None
    """`[P, D, Q]` of that candidate."""

    transform: TransformName = "auto"
    """The scale on which ARIMA and Holt-Winters are fitted."""

    model: str | None = None
    """The label of the candidate to deliver, such as `Theta`, whatever the backtest says."""

    baseline: Choice[Literal["auto", "seasonal_naive"]] = "auto"
    """What the forecast must beat. With `auto` it is the hardest of the naive rules: repeating any one of the
    seasons, the last value, or the mean. `seasonal_naive` always repeats the shortest season."""

    focus: str | None = None
    """Of many series, the one that the pages examine closely, such as `north / tea`. Unless set, the largest."""

    @field_validator("time_zone")
    @classmethod
    def _known_zone(cls, name: str) -> str:
        zones = {zone.casefold(): zone for zone in sorted(available_timezones())}
        if name.casefold() not in zones:
            raise ValueError(
                tr(
                    '"{name}" is not a time zone, such as Asia/Shanghai.{near}',
                    name=name,
                    near=suggest(name, zones.values()),
                )
            )
        return zones[name.casefold()]
