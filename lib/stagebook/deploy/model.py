"""One file that takes raw rows: a fitted predictor, and how its columns are read."""

import io
import json
import zipfile
import zlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from stagebook import objects
from stagebook.deploy.trust import TRUSTED
from stagebook.display.blocks import Result
from stagebook.display.words import count, listing, names
from stagebook.errors import InputError
from stagebook.files import replacing
from stagebook.table import Reading, Table, conform

FORMAT = 1
ABOUT = "stagebook.json"
"""The member of the skops archive that can be read before anything in it is trusted."""
LIBRARIES = ("stagebook", "scikit-learn", "skops", "numpy", "pandas")


@dataclass(frozen=True, eq=False, repr=False)
class Model(Result):
    """`reading` covers the `features` that the predictor takes and the `ids` that are copied to its answers."""

    predictor: Any
    reading: Reading
    features: Sequence[str]
    ids: Sequence[str] = ()
    versions: dict[str, str] = field(default_factory=lambda: {name: metadata.version(name) for name in LIBRARIES})

    @property
    def columns(self) -> Reading:
        return self.reading.only([*self.ids, *self.features])

    @property
    def classes_(self) -> np.ndarray:
        return np.array(getattr(self.predictor, "classes", ()))

    @property
    def forecasts(self) -> bool:
        return hasattr(self.predictor, "forecast")

    def forecast(self, future: pd.DataFrame | Table | None = None) -> pd.DataFrame:
        """The periods ahead. `future` holds the regressors' coming values, if the model has any."""
        if not self.forecasts:
            raise InputError("This model scores rows, and makes no forecast. Give it the new rows with --data FILE.")
        table = conform(future, self.columns) if isinstance(future, pd.DataFrame) else future
        return self.predictor.forecast(None if table is None else table.frame)

    def answer(self, rows: pd.DataFrame | Table) -> pd.DataFrame:
        """What the `predict` command writes: the ids, the prediction, and what else the task gives."""
        if self.forecasts:
            return self.forecast(rows)
        table = rows if isinstance(rows, Table) else conform(rows, self.columns, optional=self.ids)
        ids = table.frame[[name for name in self.ids if name in table.frame]]
        answers = pd.concat([ids, self.predictor.answer(table.frame[list(self.features)])], axis="columns")
        return answers if isinstance(rows, Table) else answers.set_axis(rows.index)

    def predict(self, rows: pd.DataFrame) -> np.ndarray:
        return self.answer(rows[[name for name in rows if name not in self.ids]])["prediction"].to_numpy()

    def predict_proba(self, rows: pd.DataFrame) -> np.ndarray:
        """A column per class, in the order of `classes_`."""
        if not len(self.classes_):
            raise InputError("This model does not predict classes, so it gives no probabilities. Use predict.")
        return self.answer(rows)[[f"probability_{label}" for label in self.classes_]].to_numpy()

    def save(self, file: Path) -> "Model":
        about = {"format": FORMAT, "versions": self.versions, "features": list(self.features), "ids": list(self.ids)}
        content = io.BytesIO(objects.dumps(self.predictor))
        with zipfile.ZipFile(content, "a", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr(ABOUT, json.dumps(about | {"reading": self.columns.to_dict()}, ensure_ascii=False))
        with replacing(Path(file)) as partial:
            partial.write_bytes(content.getvalue())
        return self

    def sentence(self) -> str:
        if self.forecasts:
            return "The model is saved, and `predict` writes its forecast."
        return f"The model takes raw rows with {count(len(self.features), 'column')}: {names(self.features, 8)}."


def load_model(path: str | Path, *, trust: Collection[str] = ()) -> Model:
    """Open a saved model. Besides a fixed list, it may hold only the classes and functions named in `trust`."""
    from skops.io import get_untrusted_types

    file = Path(path)
    about = _read_about(file)
    if asked := sorted(set(get_untrusted_types(file=file)) - TRUSTED - set(trust)):
        raise InputError(
            f"{path} holds code that Stagebook does not know: {listing(asked, 10)}. Loading would import and run it. "
            f"If you trust the file's author, add {' '.join(f'--trust {name}' for name in asked[:10])}."
        )
    try:
        predictor = objects.loads(file, trusted=[*TRUSTED, *trust])
    except (ImportError, AttributeError) as error:
        raise InputError(
            f"{path} needs code that cannot be imported here ({error}). Run this in the project that made it, "
            "or put that module on PYTHONPATH."
        ) from None
    return Model(predictor, Reading.from_dict(about["reading"]), about["features"], about["ids"], about["versions"])


def _read_about(file: Path) -> dict[str, Any]:
    if not file.is_file():
        raise InputError(f"There is no model file {file}.")
    try:
        with zipfile.ZipFile(file) as archive:
            about = json.loads(archive.read(ABOUT))
            if archive.testzip() or "schema.json" not in archive.namelist():
                raise zipfile.BadZipFile
        stored, made_with = int(about["format"]), about["versions"]["scikit-learn"]
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, TypeError, NotImplementedError, OSError):
        raise InputError(
            f"{file} is damaged, or is not a Stagebook model. Copy it again, or rerun its study."
        ) from None
    if stored > FORMAT:
        raise InputError(f"{file} has format {stored}, from a later Stagebook. Upgrade to use it.")
    installed = metadata.version("scikit-learn")
    if made_with.split(".")[:2] != installed.split(".")[:2]:
        raise InputError(
            f"{file} was made with scikit-learn {made_with}, but {installed} is installed and could read it wrongly. "
            f"Install scikit-learn=={made_with}, or rerun its study."
        )
    return about
