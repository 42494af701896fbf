import pytest

import stagebook as sb
from stagebook.findings import Checks
from stagebook.overview.faults import check_left_out, check_table
from stagebook.overview.layout import Layout
from stagebook.overview.next_studies import Adviser, likely_outcomes
from stagebook.overview.relations import find_highlights
from stagebook.params.schema import Params
from stagebook.table import read_table
from stagebook.table.roles import assign_roles


class Explored:
    """What the notebook finds in a table, with no study."""

    def __init__(self, frame, folder, **settings):
        frame.to_csv(folder / "t.csv", index=False)
        self.params = Params.model_validate({"name": "t", "data": "t.csv"} | settings)
        table = read_table(self.params.data, root=folder)
        self.layout = Layout(table, assign_roles(table, self.params))

    def faults(self):
        gaps = sb.find_gaps(self.layout.rows, self.layout.table.kinds)
        return {
            check.code: check for check in [*check_table(self.layout, gaps), *check_left_out(self.layout.table, [])]
        }

    def highlights(self):
        pairs = sb.relate_pairs(self.layout.rows, self.layout.table.kinds, groups=self.layout.groups)
        return find_highlights(pairs, self.layout, self.layout.roles.known_labels, likely_outcomes(self.layout))

    def studies(self):
        return Adviser(self.layout, self.highlights(), Checks([*self.faults().values()]), self.params).suggest().studies


@pytest.fixture
def explored(tmp_path):
    return lambda frame, **settings: Explored(frame, tmp_path, **settings)
