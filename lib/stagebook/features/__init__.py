"""Steps that turn cleaned columns into the numbers that a model takes, and the results that show their effect.

The names load on first use, so that a model which only predicts does not wait for matplotlib.
"""

from stagebook.importing import on_first_use

_HOMES = {
    "categories": "HashedLevels OneHot Ordinal",
    "components": "describe_components",
    "construct": "Bins Formulas Interactions",
    "construct_settings": "construction",
    "dates": "CalendarParts",
    "effects": "describe_construction describe_encoding",
    "extract": "Extractor",
    "lineage": "origins",
    "numbers": "Logarithm Scaled",
    "overview": "draw_pipeline",
    "plan": "sort_columns",
    "select": "Selector",
    "stability": "count_selections",
    "target_means": "TargetMeans",
    "text": "HashedWords WordWeights",
}
__getattr__, __dir__ = on_first_use(__name__, _HOMES)
__all__ = __dir__()
