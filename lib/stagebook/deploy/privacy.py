"""What a model knows of its private columns, for the pages and the service that are made from it alone."""

from collections.abc import Collection
from dataclasses import replace

import pandas as pd

from stagebook.deploy.model import Model
from stagebook.display.aliases import Aliases
from stagebook.privacy.columns import find_private
from stagebook.privacy.numbering import count_values, number_labels, without_rare
from stagebook.table.names import match_names
from stagebook.table.reading import Spelling


def with_aliases(model: Model, aliases: Aliases) -> Model:
    """The model, remembering which columns are private. It gets no label that it does not hold already."""
    labelled = [name for name, spelling in _spellings(model).items() if spelling.labels]
    return replace(model, training=replace(model.summary, aliases=aliases.only(labelled).to_dict()))


def aliases_of(model: Model, private: Collection[str] = (), public: Collection[str] = ()) -> Aliases:
    """Those of its study. A model that has none is judged by what it holds, and by the names `private` and `public`."""
    if model.training and model.training.aliases is not None:
        return Aliases(**model.training.aliases)
    spellings, truth = _spellings(model), model.training and model.training.truth
    private, public = (list(match_names(typed, spellings).values()) for typed in (private, public))
    found = Aliases(target=truth.target if truth else None)
    # The mean of a prediction keys the order of the aliases, which the labels alone would give away.
    key = sum(mean for mean, _ in model.training.outputs.values()) if model.training else 0.0
    for name, spelling in spellings.items():
        frame, kinds = _held(model, name, spelling).to_frame(name), {name: spelling.kind}
        reasons = find_private(frame, kinds, private=set(private) & {name}, public=public)
        counts = count_values(frame, reasons) if spelling.labels else {}
        found |= Aliases(reasons, number_labels(frame.assign(**{f"{name} key": key}), kinds, counts, found))
    return found


def answered_column(model: Model, aliases: Aliases) -> str | None:
    """The column whose labels stand in its answers, and in the names of its outputs."""
    return model.predictor.answers_with or (aliases.target if model.predictor.classes else None)


def public_words_of(model: Model, aliases: Aliases) -> list[str]:
    """The columns' names, and the labels of those that are not private."""
    spellings = _spellings(model)
    labels = (label for name in spellings if not aliases.is_private(name) for label in spellings[name].labels)
    return [*spellings, *aliases.reasons, *without_rare(labels, aliases)]


def private_columns(model: Model, aliases: Aliases) -> dict[str, Spelling]:
    """How to read those of new rows. Those that the model does not take are read as they are typed."""
    known = _spellings(model)
    return {name: known.get(name, Spelling("id")) for name in aliases.reasons}


def _spellings(model: Model) -> dict[str, Spelling]:
    """Of the columns that it takes, and of those that come with the true answers."""
    truth = model.training and model.training.truth
    return {**(truth.reading.columns if truth else {}), **model.columns.columns}


def _held(model: Model, name: str, spelling: Spelling) -> pd.Series:
    """What the model holds of a column's values: its labels, or the edges of its bins."""
    if spelling.kind == "number" and model.training and name in model.training.bins:
        return pd.Series(model.training.bins[name].edges, dtype=float)
    return pd.Series(spelling.labels, dtype="str")
