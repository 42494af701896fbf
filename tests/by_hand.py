"""Runs the package's notebooks in this process, cell by cell and with edits, as an analyst does by hand."""

import linecache
import sys
from itertools import count
from types import ModuleType

import nbformat

from scratch import REPOSITORY, Scratch
from stagebook.deploy.model import load_model
from stagebook.storage import history

STAGES = ["01_eda", "02_cleaning", "03_features", "04_modeling", "05_evaluation"]
ONLY_SHOWN = {"target-plot", "relations", "profile", "gaps", "pairs", "pairs-plot", "compare-plot", "importance-plot"}
NUMBERS = count()


class ByHand(Scratch):
    """The study `s` of a project. Each stage gets a fresh `__main__`, which `names` then holds."""

    def __init__(self, root, monkeypatch):
        super().__init__(root)
        self.monkeypatch, self.names = monkeypatch, {}
        monkeypatch.chdir(root)
        monkeypatch.setattr(sys, "path", list(sys.path))

    def study(self, table, **params):
        self.write("table.csv", table.to_csv(index=False))
        self.describe(**{"modeling": {"effort": "quick", "models": ["linear"]}} | params)
        return self

    def start(self):
        module = ModuleType("__main__")
        self.monkeypatch.setitem(sys.modules, "__main__", module)
        self.monkeypatch.setattr(history, "_cells", [""])
        self.names = vars(module)

    def cell(self, source):
        name = f"<cell {next(NUMBERS)}>"
        linecache.cache[name] = (len(source), None, f"{source}\n".splitlines(keepends=True), name)
        history._cells.append(source)
        exec(compile(source, name, "exec"), self.names)

    def run(self, *stages, after=None, replace=None, times=1, folder=""):
        """Stages go by their numbers, and cells by their ids."""
        for stage in stages:
            self.start()
            file = REPOSITORY / "notebooks" / folder / f"{STAGES[stage - 1]}.ipynb"
            for cell in nbformat.read(file, 4).cells:
                if cell.cell_type == "code" and cell.id not in ONLY_SHOWN:
                    source = (
                        'params = "params/s.yaml"' if "parameters" in cell.metadata.get("tags", []) else cell.source
                    )
                    for _ in range(times):
                        self.cell((replace or {}).get(cell.id, source))
                    self.cell((after or {}).get(cell.id, ""))
        return self.names

    @property
    def facts(self):
        """What the last stage has recorded."""
        return self.names["study"]._trace.facts

    def model(self, **options):
        self.start()  # nothing that a cell defined is left
        return load_model(self.root / "runs/s.draft/model.skops", **options)
