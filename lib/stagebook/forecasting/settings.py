"""The `forecasting` section of the parameter file."""

from typing import Annotated, Literal, NamedTuple

from pydantic import Field

from stagebook.params.section import Choice, Many, Section


class Budget(NamedTuple):
    """What a level of `modeling.effort` buys in a backtest. Every candidate is fitted once per window."""

    origins: int
    """At most this many per series."""
    windows: int
    """At most this many over all series."""


BUDGETS = {"quick": Budget(3, 80), "standard": Budget(8, 240), "thorough": Budget(16, 1200)}

METHODS: dict[str, dict[str, str]] = {
    "Combining a period's rows (`forecasting.combine`)": {
        "auto": "The sum if the rows look like transactions: over a tenth of the periods hold several, or they are "
        "scattered thinly over the periods of a chosen frequency. Otherwise the mean.",
        "sum": "Sales, visits and other amounts that add up.",
        "mean": "Prices, temperatures and other readings.",
        "last": "Balances and stocks, of which the closing value counts.",
    },
    "Periods with no row (`forecasting.gaps`)": {
        "auto": "Zero where rows are summed, and otherwise interpolated.",
        "interpolate": "The value is unknown. It is filled in from its neighbours and the season, and never scored.",
        "zero": "No row means that nothing happened, as in a list of sales.",
    },
}

Order = Annotated[int, Field(ge=0, le=12)]
Differences = Annotated[int, Field(ge=0, le=2)]


class Forecasting(Section):
    """How far ahead to forecast, and how rows become evenly spaced series."""

    horizon: Annotated[int, Field(ge=1, le=5000)] | None = None
    """How many periods to forecast; as many are sealed for the test. Unless set: 5 years, 4 quarters, 12 months,
    13 weeks, 2 weeks of days or 2 days of hours, but at most a quarter of the longest series."""

    frequency: Choice[Literal["minute", "hour", "day", "week", "month", "quarter", "year"]] | None = None
    """The length of a period: minute, hour, day, week, month, quarter or year. Unless set, the rows' own spacing."""

    seasons: Many[Annotated[int, Field(ge=1, le=20_000)]] | None = None
    """After how many periods the pattern repeats, such as `[24, 168]`; 1 for none. Unless set, from the frequency."""

    combine: Choice[Literal["auto", "sum", "mean", "last"]] = "auto"
    """How the rows of one period become one value."""

    gaps: Choice[Literal["auto", "interpolate", "zero"]] = "auto"
    """What a period with no row means."""

    regressors: Many[str] = Field(default=[])
    """Columns whose future values you will supply, such as a price or a holiday. No other column is used."""

    order: tuple[Order, Differences, Order] | None = None
    """`[p, d, q]` of the candidate "given ARIMA". Unless set, the orders that the features stage reads from the ACF."""

    seasonal_order: tuple[Order, Differences, Order] | None = None
    """`[P, D, Q]` of that candidate."""

    transform: Choice[Literal["auto", "none", "log", "box_cox"]] = "auto"
    """The scale on which ARIMA and Holt-Winters are fitted: none, log, box_cox, or auto for a cautious Box-Cox."""

    model: str | None = None
    """The label of the candidate to deliver, such as `Theta`, whatever the backtest says."""

    focus: str | None = None
    """Of many series, the one that the pages examine closely. Unless set, the largest."""
