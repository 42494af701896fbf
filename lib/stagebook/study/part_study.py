"""The study of one value of `each`, as its notebooks see it."""

from functools import cached_property

from stagebook.display.aliases import Aliases
from stagebook.display.words import quoted
from stagebook.findings import Check, Finding
from stagebook.language import N_, tr
from stagebook.study.dividing import PartTable
from stagebook.study.parts import Part
from stagebook.study.study import Study
from stagebook.table import Reading, Table

POOLED_FINDING = N_("In the pooled study: {message}")


class PartStudy(Study):
    """It reads no source: its rows, and what is private in them, come from the pooled study."""

    @cached_property
    def part(self) -> Part:
        return Part(**self.read("pooled_part"))

    def sentence(self) -> str:
        return tr("Study {name}, on {data}.", name=quoted(self.params.name), data=self.part.scope)

    def read_table(self) -> Table:
        about = self.read("pooled_table")
        reading = Reading.from_dict(about["reading"])
        table = PartTable(self.read("pooled_rows"), reading, label=about["source"], scope=self.part.scope)
        self.record(**about["facts"], part={"column": self.part.column, "label": self.part.label})
        for found in about["findings"]:
            finding = Finding(found["code"], tuple(found["columns"]), tr(POOLED_FINDING, message=found["message"]))
            self.note(Check(finding.code, (finding,)))
        self._as_read = table, table.frame.copy(deep=False)
        self.hide(table.frame, table.kinds, self.private, self.aliases)
        return table

    def _saved_aliases(self) -> Aliases:
        """The pooled study's, as its stage of the same name left them, since fewer rows may not look private."""
        self._aliases = own = super()._saved_aliases()
        return own if self._draft else Aliases(**self.read(f"pooled_aliases_{self._folder.name}")) | own
