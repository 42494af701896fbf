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
SLOW_AND_SHOWN = {"curves"}
"""It refits the model dozens of times, so it runs only where a test edits its notebook or runs each cell twice."""
NUMBERS = count()
RESULTS = {}
"""What `given` has run: the files in `runs`, by all that they were made from."""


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
            cells = [cell for cell in nbformat.read(file, 4).cells if cell.cell_type == "code"]
            is_plain = times == 1 and {cell.id for cell in cells}.isdisjoint([*(after or ()), *(replace or ())])
            for cell in cells:
                if cell.id not in ONLY_SHOWN and not (is_plain and cell.id in SLOW_AND_SHOWN):
                    source = (
                        'params = "params/s.yaml"' if "parameters" in cell.metadata.get("tags", []) else cell.source
                    )
                    for _ in range(times):
                        self.cell((replace or {}).get(cell.id, source))
                    self.cell((after or {}).get(cell.id, ""))
        return self.names

    def given(self, *stages, **options):
        """As `run`, for stages that only set the scene. Those that an earlier test ran on the same files are copied."""
        for stage in stages:
            key = (stage, repr(options), frozenset(self.contents(".").items()))
            if key not in RESULTS:
                self.run(stage, **options)
                RESULTS[key] = self.contents("runs")
            for name, content in RESULTS[key].items():
                (self.root / name).parent.mkdir(parents=True, exist_ok=True)
                (self.root / name).write_bytes(content)

    @property
    def facts(self):
        """What the last stage has recorded."""
        return self.names["study"]._trace.facts

    def model(self, **options):
        self.start()  # nothing that a cell defined is left
        return load_model(self.root / "runs/s.draft/model.skops", **options)
