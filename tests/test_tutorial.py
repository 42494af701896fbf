"""The tutorial, followed from its first block to its last."""

import re
import shlex
import shutil

import pandas as pd
import pytest

from scratch import REPOSITORY

PAGE = (REPOSITORY / "docs/tutorial.md").read_text(encoding="utf-8")
BLOCKS = re.findall(r"(?:`(\S+)`:\n\n)?```(python|yaml|sh)\n(.*?)```", PAGE, re.DOTALL)


@pytest.mark.system
def test_the_tutorial_runs_and_shows_what_it_says(scratch, monkeypatch):
    monkeypatch.chdir(scratch.root)
    everything = []
    for file, language, text in BLOCKS:
        if language == "python":
            exec(text, {})
        elif language == "yaml":
            scratch.write(file, text)
        for program, *words in map(shlex.split, text.splitlines()) if language == "sh" else ():
            if program == "mv":
                shutil.move(*words)
            else:
                everything.append(scratch.command(*words))

    assert "arr_delay" in str(scratch.json("reports/flights/summary.json")["findings"])
    assert not scratch.json("reports/late/summary.json")["columns"]["arr_delay"]["used"]
    assert list(scratch.json("reports/airports/summary.json")["each"]) == ["EWR", "JFK", "LGA"]
    printed = "\n".join(everything)
    for shown in re.findall(r"```text\n(.*?)```", PAGE, re.DOTALL):
        assert all(line in printed for line in shown.splitlines())
    assert "neither" in scratch.read("reports/late/index.html")
    scored = pd.read_csv("scored.csv")
    assert len(scored) == scored.departure.nunique() == 100 and scored.equals(pd.read_csv("scored-before.csv"))
