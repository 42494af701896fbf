"""A model whose study has no verdict is not used in silence."""

import pytest

from stagebook.cli.models import find_model
from stagebook.deploy.archive import read_doubts
from stagebook.errors import InputError
from stagebook.project import Project

SAVE = """
from stagebook.deploy.model import Model
from stagebook.policy.actions import Actions
from stagebook.policy.predictor import Advisor
from stagebook.policy.row_effects import AverageEffects
from stagebook.table import Reading
from stagebook.table.reading import Spelling
advisor = Advisor(Actions("offer", ["none", "mail"], [0, 0], "y"), AverageEffects([0.0, 1.0]))
Model(advisor, Reading({"x": Spelling("number")}), ["x"]).save(study.path("model.skops"));
"""
NOTE = "study.note(sb.Check({0!r}, (sb.Finding({0!r}, ('x',), '“x” comes later.'),)))"


@pytest.mark.parametrize("code", ["suspected_leak", "post_action"])
def test_the_study_and_its_file_both_say_why_there_is_no_verdict(tiny, capsys, code):
    tiny.stage("02_show", "import stagebook as sb", NOTE.format(code), SAVE)
    tiny.report()
    run = tiny.root / "runs/s"
    assert read_doubts(run / "02_show/model.skops") == []
    for study, file in (("s", ""), ("", str(run / "model.skops"))):
        capsys.readouterr()
        if code == "post_action":
            with pytest.raises(InputError, match=r"“x” comes later.*columns\.trust.*columns\.ignore"):
                find_model(Project(tiny.root), study, file, [])
        else:
            find_model(Project(tiny.root), study, file, [])
            assert "“x” comes later" in capsys.readouterr().err
