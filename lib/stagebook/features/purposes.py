"""What each step does, for the drawing of the pipeline."""

import re
from typing import Any

from stagebook.display.labels import shorten
from stagebook.language import N_, tr

PURPOSES = {
    "Mender": N_("Turns codes for missing, and values that are not allowed, into gaps."),
    "Outliers": N_("Finds the outliers of every numeric column, and treats them if the settings say so."),
    "Imputer": N_("Leaves no gap among numbers, labels or texts."),
    "Formulas": N_("Works out new columns from formulas such as debt / income."),
    "Bins": N_("Cuts numbers into bins, or into 0 and 1 at a threshold."),
    "Interactions": N_("Adds a column for each pair whose effects depend on each other."),
    "OneHot": N_("Each level gets a 0/1 feature, and rare levels share one."),
    "Ordinal": N_("Each level becomes its place in an order."),
    "HashingEncoder": N_("Each level sets one of a fixed number of 0/1 features, chosen by its hash."),
    "GroupedTargetEncoder": N_(
        "Each level becomes how far the target's mean in its other rows lies from the overall mean."
    ),
    "CalendarParts": N_("Each date becomes its place in time, in the year, the month, the week and the day."),
    "TfidfEncoder": N_("Each text becomes the TF-IDF weights of its words and word pairs."),
    "HashingTextEncoder": N_(
        "Each text becomes counts of its words and word pairs, which share a fixed number of features."
    ),
    "StandardScaler": N_("Gives each number a mean of 0 and a standard deviation of 1."),
    "MinMaxScaler": N_("Puts each number on a range from 0 to 1."),
    "MaxAbsScaler": N_("Divides each number by its largest size."),
    "QuartileScaler": N_("Scales each number by its median and its quartiles."),
    "PowerScaler": N_("Takes the Yeo-Johnson power that is closest to a bell shape."),
    "Logarithm": N_("Takes the logarithm of a positive column, and sign(x) log(1 + |x|) of any other."),
    "Normalizer": N_("Gives each row's numbers a length of 1."),
    "ElapsedTime": N_("Keeps the features that only tell the time if, so far, the recent level has foretold the next."),
    "Selector": N_("Keeps the most useful columns, each with all of its features."),
    "PCA": N_("Finds the directions with the most variance."),
    "TruncatedSVD": N_("Finds the strongest directions, without centring."),
    "KernelPCA": N_("Finds principal components through a kernel, which can follow curves."),
    "LinearDiscriminantAnalysis": N_("Finds the directions that part the classes best."),
    "FastICA": N_("Finds independent components."),
}
"""By the name of its class."""


def purpose_of(step: Any) -> str:
    """For any other class, the first sentence of its documentation."""
    kind = type(step)
    if kind.__name__ in PURPOSES and kind.__module__.startswith(("stagebook.", "sklearn.")):
        return tr(PURPOSES[kind.__name__])
    return shorten(re.split(r"(?<=\.)\s", " ".join((kind.__doc__ or "").split()).replace("`", ""))[0], 160)
