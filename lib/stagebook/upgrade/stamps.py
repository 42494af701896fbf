"""A project's notebook remembers the cells that it was copied with, so that a later edit can be told from them."""

import base64
import json
import re
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

from stagebook.errors import InputError
from stagebook.language import tr
from stagebook.language.prose import PARAGRAPH, paragraphs_of, prose_in
from stagebook.project import BUNDLED, NAMED_STUDY, Project

STAMP = "stagebook"
"""The key in a notebook's metadata."""


@dataclass(frozen=True)
class Cell:
    id: str
    kind: str
    source: str
    tags: list[str] = field(default_factory=list)
    rest: dict[str, Any] = field(default_factory=dict, compare=False)
    """Its attachments and other metadata."""

    @classmethod
    def from_json(cls, cell: dict[str, Any]) -> "Cell":
        metadata = dict(cell["metadata"])
        tags = metadata.pop("tags", [])
        rest = {key: cell[key] for key in ["attachments"] if key in cell} | {"metadata": metadata}
        return cls(cell.get("id", ""), cell["cell_type"], "".join(cell["source"]), tags, rest)

    def to_json(self) -> dict[str, Any]:
        metadata = self.rest.get("metadata", {}) | ({"tags": self.tags} if self.tags else {})
        cell = self.rest | {"cell_type": self.kind, "id": self.id, "metadata": metadata}
        cell["source"] = self.source.splitlines(keepends=True)
        return cell | {"execution_count": None, "outputs": []} if self.kind == "code" else cell

    def naming(self, study: str) -> "Cell":
        """The same cell, but for this parameter file if it is the `parameters` cell."""
        if "parameters" not in self.tags or not study:
            return self
        line = f"params = {json.dumps(study, ensure_ascii=False)}"
        return replace(self, source=NAMED_STUDY.sub(lambda _: line, self.source, count=1))

    def worded(self, wording: Mapping[str, str]) -> "Cell":
        """The same cell, with these paragraphs in place of its own if it is Markdown."""
        return replace(self, source=reworded(self.source, wording)) if self.kind == "markdown" else self


def read_notebook(file: Path) -> dict[str, Any]:
    try:
        notebook = json.loads(file.read_text(encoding="utf-8"))
        notebook.setdefault("metadata", {})
        cells_of(notebook)
    except (ValueError, KeyError, TypeError, AttributeError):
        raise InputError(
            tr("{file} is not a valid notebook. Look in it for the marks of a merge.", file=file.name)
        ) from None
    return notebook


def notebook_text(notebook: dict[str, Any]) -> str:
    """As Jupyter writes it."""
    return json.dumps(notebook, indent=1, sort_keys=True, ensure_ascii=False) + "\n"


def cells_of(notebook: dict[str, Any]) -> list[Cell]:
    return [Cell.from_json(cell) for cell in notebook["cells"]]


def named_study(cells: Iterable[Cell]) -> str:
    """The parameter file that the `parameters` cell names, or empty text."""
    found = (NAMED_STUDY.search(cell.source) for cell in cells if "parameters" in cell.tags)
    return next((named[1] for named in found if named), "")


def pack(cells: Iterable[Cell]) -> str:
    return _packed([asdict(replace(cell, rest={})) for cell in cells])


def unpack(packed: str) -> list[Cell]:
    return [Cell(**cell) for cell in _unpacked(packed)]


def _packed(plain: Any) -> str:
    """Compressed, so that a search and replace over the file changes the cells and not the memory of them."""
    return base64.b64encode(zlib.compress(json.dumps(plain).encode(), 9)).decode()


def _unpacked(packed: str) -> Any:
    return json.loads(zlib.decompress(base64.b64decode(packed)))


def stamp(notebook: dict[str, Any], name: str, cells: Iterable[Cell], wording: Mapping[str, str] | None = None) -> None:
    """The `cells` are as they were copied. The English behind their `wording` is kept, since catalogues change."""
    english = {text: source for source, text in (wording or {}).items() if text != source}
    notebook["metadata"][STAMP] = {"notebook": name, "cells": pack(cells)} | (
        {"english": _packed(english)} if english else {}
    )


def wording_in(language: str, stock: Iterable[Cell]) -> dict[str, str]:
    """Each paragraph of the package's cells, with its translation."""
    paragraphs = (text for cell in stock if cell.kind == "markdown" for text in paragraphs_of(cell.source))
    return {text: prose_in(language, text) for text in paragraphs}


def english_of(file: Path, notebook: dict[str, Any]) -> dict[str, str]:
    """Each paragraph that was translated when the notebook was copied, with its English."""
    try:
        packed = (notebook["metadata"].get(STAMP) or {}).get("english")
        return dict(_unpacked(packed)) if packed else {}
    except (ValueError, TypeError, AttributeError, zlib.error):
        raise _damaged(file) from None


def reworded(markdown: str, wording: Mapping[str, str]) -> str:
    return PARAGRAPH.sub(lambda found: wording.get(found[0], found[0]), markdown)


def _damaged(file: Path) -> InputError:
    return InputError(
        tr('{file} has a damaged "{stamp}" in its metadata. Restore the file.', file=file.name, stamp=STAMP)
    )


@cache
def released() -> dict[str, Any]:
    """What is known of the release that stamped nothing: its `notebooks`, `files` and `names`."""
    return json.loads(Path(__file__).with_name("released.json").read_text(encoding="utf-8"))


@dataclass(frozen=True)
class Origin:
    """The package's notebook that a project's was copied from, as it was then."""

    name: str
    """From the package's `notebooks`, such as `forecasting/01_eda.ipynb`."""
    cells: list[Cell]
    stamped: bool


def origin_of(file: Path, notebook: dict[str, Any]) -> Origin | None:
    """None for a stage of the user's own, even one that began as a copy under another name."""
    if stamped := notebook["metadata"].get(STAMP):
        try:
            origin = Origin(stamped["notebook"], unpack(stamped["cells"]), stamped=True)
        except (ValueError, KeyError, TypeError, zlib.error):
            raise _damaged(file) from None
        return origin if Path(origin.name).name == file.name else None
    known, cells = released()["notebooks"], cells_of(notebook)
    name = next((name for name in (f"{file.parent.name}/{file.name}", file.name) if name in known), None)
    if name is None:
        return None
    then, current = unpack(known[name]), BUNDLED / "notebooks" / name
    now = cells_of(read_notebook(current)) if current.exists() else []
    is_released = len(match_cells(cells, then)) > max(len(then) / 3, len(match_cells(cells, now)))
    return Origin(name, then, stamped=False) if is_released else None


def match_cells(cells: list[Cell], stock: list[Cell]) -> dict[int, Cell]:
    """The stock cell that each cell began as, by its position. Pasting a cell changes its id, and so do some tools."""
    found: dict[int, Cell] = {}
    for key in (_id, _text, _role, _opening):
        free = {key(cell): cell for cell in reversed(stock) if cell not in found.values() and key(cell)}
        for position, cell in enumerate(cells):
            if position not in found and key(cell) in free:
                found[position] = free.pop(key(cell))
    return found


def _id(cell: Cell) -> str:
    return cell.id


def _text(cell: Cell) -> str:
    return cell.source.strip()


def _role(cell: Cell) -> str:
    return next((tag for tag in cell.tags if tag in ("parameters", "open", "clean", "derive", "candidates")), "")


def _opening(cell: Cell) -> str:
    return "open" if cell.kind == "code" and re.search(r"^study = sb\.open_study\(", cell.source, re.MULTILINE) else ""


def check_upgraded(project: Project, notebooks: Iterable[Path]) -> None:
    """Refuse the copies that call on names which this version lacks."""
    for file in notebooks:
        origin = None if file.is_relative_to(BUNDLED / "notebooks") else origin_of(file, read_notebook(file))
        if origin and not origin.stamped:
            raise InputError(
                tr(
                    "{file} was made by an earlier Stagebook, and does not run with this one. Run `stagebook "
                    "upgrade`: it keeps your own cells, and a backup.",
                    file=project.relative(file),
                )
            )
