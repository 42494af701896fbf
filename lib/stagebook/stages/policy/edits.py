"""Refuses what the cleaning of a policy's rows may not do to the actions."""

import numpy as np
import pandas as pd

from stagebook.clean.pandas_step import differing_rows
from stagebook.display.words import FEWEST_NAMED, count
from stagebook.errors import InputError
from stagebook.language import tr
from stagebook.policy.actions import Actions
from stagebook.study.study import Study


def check_log_unchanged(study: Study, train: pd.DataFrame) -> None:
    """The first stage has read the actions and their probabilities, and spread the split over them."""
    original = study.read("train")
    for setting, name in study.read("roles").reserved.items():
        is_comparable = name in train and train.index.isin(original.index).all()
        if is_comparable and differing_rows(original.loc[train.index, name], train[name]).any():
            raise InputError(
                tr(
                    'A cell has changed "{name}", which {setting} names, but the first stage has already read it for '
                    "training and test rows alike. Correct it in the data file, or leave those rows out with "
                    "cleaning.drop_rows.",
                    name=name,
                    setting=setting,
                )
            )


def check_actions_stay(study: Study, kept: pd.Index) -> None:
    actions = Actions(**study.read("actions"))
    sizes = np.bincount(study.read("decisions").loc[kept, "action"], minlength=len(actions))
    if sizes.min() < FEWEST_NAMED:
        rows, action = count(int(sizes.min()), "training row"), actions.name(int(sizes.argmin()))
        raise InputError(
            tr(
                "The cleaning leaves {rows} that got {action}, but the sealed rows keep that action. To leave an "
                "action out of the whole study, set cleaning.drop_rows, as in `{column} == LABEL`.",
                rows=rows,
                action=action,
                column=actions.column,
            )
        )
