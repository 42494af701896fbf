"""Carries an analyst's edits of a forecast's table to the model, or refuses them with the lines that would work."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from stagebook.clean.pandas_step import RowFunction, differing_columns, differing_rows, does_nothing, label
from stagebook.display.words import count, names, quoted
from stagebook.errors import InputError
from stagebook.forecasting.columns import MOST_LEVELS, MOST_REGRESSORS, SeriesColumns, labels_of
from stagebook.forecasting.series import SeriesLayout
from stagebook.language import N_, sentences, tr
from stagebook.stages import own_code
from stagebook.stages.edits import CLEAN, DERIVE, MOST_CORRECTED, check_columns_unchanged, check_same_rows
from stagebook.study.study import Study

FEW_CORRECTED = 3
"""So many values of a series may be corrected even if it is short, unless they are all that it has."""
TARGET_IS_HIDDEN = N_(
    "That is the target, which future periods do not have. To correct it, edit `train` in 02_cleaning."
)


@dataclass(frozen=True, eq=False)
class EditedPeriods:
    """`periods` has a line for each period from a series' first value on, so a dropped one has become missing."""

    periods: pd.DataFrame
    sentences: list[str]


def apply_edits(train: pd.DataFrame, original: pd.DataFrame, columns: SeriesColumns) -> EditedPeriods:
    """Periods and series may have been dropped from `train`, and some values corrected or set to NaN."""
    target = columns.target
    edited = _in_place(train, original, columns)
    check_columns_unchanged(edited[edited.columns.difference(original.columns)], original, None, DERIVE)
    check_same_rows(original.drop(columns=original.columns.difference(edited.columns)), original, None, CLEAN)
    regressors = list(columns.regressors)
    check_columns_unchanged(edited[regressors], original, None, CLEAN, correcting=True)

    periods = original.copy()
    periods.loc[edited.index, regressors] = edited[regressors]
    periods[target] = edited[target].astype(float)
    series, is_known = columns.names(original), periods[target].notna()
    is_corrected = is_known & differing_rows(original[target], periods[target])
    _check_corrections(is_corrected, is_known & (original[target].ne(0) | is_corrected), series, target)
    has_begun = is_known.groupby(series).cummax()
    if has_begun.groupby(series).sum().max() < 2:
        raise InputError(
            tr("A cell has left fewer than two periods of {target} in `train`. Keep more.", target=quoted(target))
        )

    is_dropped = ~is_known.groupby(series).transform("any")
    done = {
        N_("The notebook leaves out {number} series."): series[is_dropped].nunique(),
        N_("The notebook leaves out {periods} at the start."): (~has_begun & ~is_dropped).sum(),
        N_("The notebook marks {values} as missing."): (has_begun & ~is_known & original[target].notna()).sum(),
        N_("The notebook corrects {values}."): is_corrected.sum()
        + sum(differing_rows(original[name], periods[name]).sum() for name in regressors),
    }
    said = [
        tr(template, number=f"{number:,}", periods=count(number, "period"), values=count(number, "value"))
        for template, number in done.items()
        if number
    ]
    return EditedPeriods(periods[has_begun], said)


def _in_place(train: pd.DataFrame, original: pd.DataFrame, columns: SeriesColumns) -> pd.DataFrame:
    """`train` under the original's row numbers. Its time and group say which period a row is."""
    needed = [*columns.keys, columns.target]
    if not isinstance(train, pd.DataFrame) or not set(needed) <= set(train):
        raise InputError(
            tr("`train` must stay a DataFrame with the columns {columns}. Work on a copy.", columns=names(needed))
        )
    if train[columns.target].dtype.kind not in "fiu" or np.isinf(train[columns.target]).any():
        raise InputError(
            tr("A cell has put something other than finite numbers and NaN in {target}.", target=quoted(columns.target))
        )
    keys, original_keys = (pd.MultiIndex.from_frame(frame[columns.keys]) for frame in (train, original))
    rows = original_keys.get_indexer(keys)
    if (rows < 0).any() or keys.has_duplicates:
        raise InputError(
            tr(
                "A cell has added rows to `train`, or changed {columns}, which the sealed periods would not follow. "
                "Add rows to the table itself. For periods of another length, set in the parameter file:\n\n"
                "    forecasting: {{frequency: quarter, combine: sum}}",
                columns=names(columns.keys),
            )
        )
    return train.set_axis(original.index[rows]).sort_index()


def _check_corrections(is_corrected: pd.Series, is_counted: pd.Series, series: pd.Series, target: str) -> None:
    """Zeros do not count, since most transforms leave them as they are."""
    corrected, counted = is_corrected.groupby(series).sum(), is_counted.groupby(series).sum()
    allowed = np.maximum(MOST_CORRECTED * counted, np.clip(counted - 1, 1, FEW_CORRECTED))
    if (corrected > allowed).any():
        raise InputError(
            tr(
                "A cell has changed {target} in over a tenth of a series' periods, but the sealed periods and the "
                "forecast would keep the original scale. To fit on another scale, set in the parameter file:\n\n"
                "    forecasting: {{transform: log}}\n\n"
                "To leave a stretch out, drop its rows from `train`. To forecast something else, make that a column "
                "of the table, and name it as target.",
                target=quoted(target),
            )
        )


def add_function(
    study: Study, layout: SeriesLayout, periods: pd.DataFrame, function: RowFunction | None
) -> tuple[SeriesLayout, list[str]]:
    """The layout with `clean` or `derive` among its functions, and sentences on what that does."""
    if function is None or does_nothing(function):
        return layout, []
    columns = layout.columns
    given = columns.prepare(periods)
    made = own_code.try_function(function, given, {columns.target: tr(TARGET_IS_HIDDEN)})
    if changed := differing_columns(given[columns.keys], made.filter(columns.keys)):
        raise InputError(
            tr(
                "{function} changes {columns}, which says where a period belongs. Leave it.",
                function=label(function),
                columns=names(changed),
            )
        )
    regressors = {name: _labels(made[name], function) for name in made if name not in columns.keys}
    own_code.hide_made(
        study, given, made, {name: "category" if some else "number" for name, some in regressors.items()}
    )
    if len(regressors) > MOST_REGRESSORS:
        raise InputError(
            tr(
                "{function} gives {given} regressors, but the limit is {most}.",
                function=label(function),
                given=len(regressors),
                most=MOST_REGRESSORS,
            )
        )
    for name, labels in columns.modelled.items():
        if name in regressors and not differing_rows(given[name], made[name]).any():
            regressors[name] = labels  # those of the whole table
    columns = replace(columns, functions=(*columns.functions, function), made=regressors)

    blanks = {name: periods[name].mask(np.ones(len(periods), bool)) for name in columns.regressors}
    try:
        bare = columns.prepare(periods.assign(**blanks))
    except InputError as error:
        remark = tr("Their regressors were missing, as they are until they are supplied.")
        raise InputError(sentences(str(error), remark)) from error
    calendar = [name for name in regressors if not differing_rows(made[name], bare[name]).any()]
    layout = replace(layout, columns=replace(columns, calendar=tuple(calendar)))
    _check_calendar(layout, periods, function)
    return layout, own_code.describe_function(function, given, made)


def _labels(values: pd.Series, function: RowFunction) -> list[str]:
    labels = [] if values.dtype.kind == "f" else labels_of(values)
    if values.dtype.kind == "M" or len(labels) > MOST_LEVELS or values.isna().all():
        raise InputError(
            tr(
                "{function} gives {column}, which cannot be a regressor. Give numbers, true or false, or up to {most} "
                "labels.",
                function=label(function),
                column=quoted(str(values.name)),
                most=MOST_LEVELS,
            )
        )
    return labels


def _check_calendar(layout: SeriesLayout, periods: pd.DataFrame, function: RowFunction) -> None:
    """Nobody will supply what follows from the time, so it must be known in the sealed and the future periods."""
    columns = layout.columns
    ends = pd.Series(layout.axis.positions(periods[columns.time])).groupby(columns.names(periods).to_numpy()).max()
    steps = np.arange(1, 2 * layout.horizon + 1)
    grid = pd.MultiIndex.from_arrays([ends.index.repeat(len(steps)), (ends.to_numpy()[:, None] + steps).ravel()])
    ahead = columns.prepare(layout.as_rows(pd.DataFrame(np.nan, grid, list(columns.regressors))))
    if unknown := [name for name in columns.calendar if ahead[name].isna().any()]:
        raise InputError(
            tr(
                "{function} leaves {columns} missing in periods that will be forecast. Give every period a value:\n\n"
                '    rows["{column}"] = rows["{column}"].fillna(0)',
                function=label(function),
                columns=names(unknown),
                column=unknown[0],
            )
        )
