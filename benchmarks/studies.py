"""Runs a whole study in this process, by the code of the package's notebooks, and draws nothing."""

import io
import json
import linecache
import tempfile
from collections.abc import Collection
from contextlib import chdir, redirect_stdout
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from threadpoolctl import threadpool_limits

from stagebook.params.loading import load_params
from stagebook.project import Project
from stagebook.runner.manifest import summarise
from stagebook.site.front import Front

ONLY_SHOWN = {"relations", "profile", "gaps", "pairs", "curves", "speed", "cases", "map", "histogram", "means"}
"""The cells that add nothing to the front page, by their ids. So are those that end in "-plot"."""


class Finished(NamedTuple):
    summary: dict[str, Any]
    names: dict[str, Any]
    """What the cells of the last stage defined, such as `evaluation` and `model`."""
    roles: Any

    @property
    def codes(self) -> set[str]:
        return {finding["code"] for finding in self.summary["findings"]}

    def front_page(self) -> str:
        """Its words, as plain text."""
        front = Front("s", self.summary)
        lines = [" · ".join(front.facts), *front.opening]
        lines.append(f"[{self.summary.get('conclusion')}] {front.verdict} {front.answer}")
        for score in front.scores:
            bars = (f"{label} {bar.value} ({bar.range})" for label, bar in score["bars"].items())
            lines.append(f"  {score['title']}: {', '.join(bars)}")
        drivers = (f"{line['name']} {line['width']}% {line['remark']}".strip() for line in front.drivers)
        lines.append(f"  {front.drivers_title} {'; '.join(drivers)} | {front.drivers_note}")
        lines += [f"  ! {one['title']} ({one['severity']}): {one['message']}" for one in front.cautions]
        if not front.cautions:
            lines.append(f"  ! {front.no_findings}")
        studies = (
            "  > {question} {reason}\n    {command}".format(**one) for one in self.summary.get("next_studies", [])
        )
        return "\n".join([*lines, f"  {front.limits}", f"  Next: {front.next_step}", *studies])


def run_study(table: pd.DataFrame, *, skip: Collection[str] = (), **params: Any) -> Finished:
    """`params` are the keys of a parameter file. `skip` names more cells, such as "deliver"."""
    with tempfile.TemporaryDirectory() as folder, chdir(folder), threadpool_limits(1), redirect_stdout(io.StringIO()):
        table.to_csv("table.csv", index=False)
        Path("params").mkdir()
        settings = {"data": "table.csv", "compute": {"jobs": 1}} | params
        Path("params/s.yaml").write_text(json.dumps(settings, ensure_ascii=False), encoding="utf-8")
        facts = []
        for file in Project(Path(folder)).stages("notebooks", load_params(Path("params/s.yaml")).task).values():
            names = {"params": "params/s.yaml"}
            for cell in json.loads(file.read_text(encoding="utf-8"))["cells"]:
                shown = cell["id"] in {"parameters", *ONLY_SHOWN, *skip} or cell["id"].endswith("-plot")
                if cell["cell_type"] == "code" and not shown:
                    _run_cell("".join(cell["source"]), f"<{file.stem} {cell['id']}>", names)
            facts.append(names["study"]._trace.facts)
        roles = None if params.get("task") == "forecasting" else names["study"].read("roles")
    return Finished(summarise(params.get("objective", ""), facts), names, roles)


def _run_cell(source: str, name: str, names: dict[str, Any]) -> None:
    """The library reads the source of the functions that a cell defines."""
    linecache.cache[name] = (len(source), None, f"{source}\n".splitlines(keepends=True), name)
    exec(compile(source, name, "exec"), names)
