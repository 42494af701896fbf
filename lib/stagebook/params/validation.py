"""The `validation` section of the parameter file, and the ways of splitting that it can name."""

from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import Field, model_validator

from stagebook.params.cleaning import Share
from stagebook.params.section import Choice, Section

# untranslated: for the parameter reference
SPLITTERS = {
    "auto": "`forward` with `columns.time`, else `stratified_k_fold` for classification and `k_fold` for regression.",
    "k_fold": "Each row is scored once, by a model fitted on the other folds: the usual choice.",
    "stratified_k_fold": "The same, with the target spread evenly over the folds: for rare classes or a skewed target.",
    "repeated_k_fold": "Stratified folds dealt several times over: when a small table makes the choice unsteady.",
    "group_k_fold": "Folds of whole groups. Every method keeps to `columns.group`; this one insists that it is set.",
    "holdout": "One validation part, between training and test rows: when rows are plentiful and fits are slow.",
    "shuffle_split": "Several random validation parts: to set their number and their size apart.",
    "stratified_shuffle_split": "The same, with the target spread evenly.",
    "leave_one_out": "One fit per row or group: for very small tables.",
    "leave_p_out": "One fit per set of `p` rows or groups: for tiny tables only.",
    "forward": "Each fold is fitted on the past and scored on what follows. It needs `columns.time`.",
    "bootstrap": "Fits on rows drawn with replacement and scores those left out: steady, but a little pessimistic.",
    "bootstrap_632": "Corrects that with the training error. It flatters models that memorise, such as forests.",
}
METHODS = {"Validating (`validation.method`)": SPLITTERS}
MOST_FOLDS = 1000

if TYPE_CHECKING:
    Splitter = str
else:
    Splitter = Choice[Literal[tuple(SPLITTERS)]]


class Validation(Section):
    """How the training rows are split to judge candidates. A method alone will do: `validation: holdout`."""

    method: Splitter = "auto"
    """One of the methods listed under Validating. One that needs over 1,000 folds is refused."""

    folds: Annotated[int, Field(ge=2, le=MOST_FOLDS)] | None = None
    """The number of folds, splits or bootstrap samples. Unless set, `modeling.effort` decides."""

    repeats: Annotated[int, Field(ge=1, le=100)] | None = None
    """How many times k folds are dealt. Unless set: 3 for `repeated_k_fold`, else `modeling.effort` decides."""

    size: Annotated[Share, Field(gt=0, lt=1)] = 0.25
    """The share of the training rows that `holdout` and the shuffle splits score."""

    p: Annotated[int, Field(ge=1)] = 2
    """How many rows or groups `leave_p_out` leaves out."""

    @model_validator(mode="before")
    @classmethod
    def _method_alone(cls, given: Any) -> Any:
        return {"method": given} if isinstance(given, str) else given
