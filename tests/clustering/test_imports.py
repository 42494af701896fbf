import subprocess
import sys
from pathlib import Path

MODELS = Path(__file__).parents[1] / "fixtures/format1/models"
PROGRAM = """
import sys, warnings
from stagebook.anomaly import task
from stagebook.clustering import task
print(sorted({"pandas", "sklearn"} & set(sys.modules)))

import pandas as pd
import stagebook
warnings.filterwarnings("error", ".*feature names")
for name in sys.argv[1:]:
    rows = pd.read_csv(f"{name}.rows.csv")
    assert len(stagebook.load_model(f"{name}.skops").predict(rows)) == len(rows)
print(sorted({"matplotlib", "seaborn"} & set(sys.modules)))
"""


def test_declaring_the_tasks_loads_no_pandas_and_predicting_loads_nothing_that_draws():
    command = [sys.executable, "-c", PROGRAM, MODELS / "clusters-density", MODELS / "anomaly-combination"]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stdout.split() == ["[]", "[]"]
