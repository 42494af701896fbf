"""Steps that turn cleaned columns into the numbers that a model takes, and the results that show their effect."""

from stagebook.features.categories import HashedLevels, OneHot, Ordinal
from stagebook.features.components import describe_components
from stagebook.features.construct import Bins, Formulas, Interactions
from stagebook.features.construct_settings import construction
from stagebook.features.dates import CalendarParts
from stagebook.features.effects import describe_construction, describe_encoding
from stagebook.features.extract import Extractor
from stagebook.features.lineage import origins
from stagebook.features.numbers import Logarithm, Scaled
from stagebook.features.overview import draw_pipeline
from stagebook.features.plan import sort_columns
from stagebook.features.select import Selector
from stagebook.features.stability import count_selections
from stagebook.features.target_means import TargetMeans
from stagebook.features.text import HashedWords, WordWeights

__all__ = [
    "Bins",
    "CalendarParts",
    "Extractor",
    "Formulas",
    "HashedLevels",
    "HashedWords",
    "Interactions",
    "Logarithm",
    "OneHot",
    "Ordinal",
    "Scaled",
    "Selector",
    "TargetMeans",
    "WordWeights",
    "construction",
    "count_selections",
    "describe_components",
    "describe_construction",
    "describe_encoding",
    "draw_pipeline",
    "origins",
    "sort_columns",
]
