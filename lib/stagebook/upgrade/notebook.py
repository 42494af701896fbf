"""Joins the package's new notebook with what a user did to the old one."""

import re
from collections import defaultdict
from dataclasses import dataclass, field, replace
from difflib import unified_diff

from stagebook.language import N_, tr
from stagebook.upgrade import code
from stagebook.upgrade.merge import merge
from stagebook.upgrade.places import CANDIDATES_SETUP, EQUIVALENTS, REUSED_NAMES, SUPPLIES, places_of
from stagebook.upgrade.stamps import Cell, Origin, match_cells, named_study

REVIEW = "upgrade-review"
"""The tag of a cell that needs a person."""
SET_ASIDE = N_("This edit is NOT in effect. Make it again in the cells above, then delete this cell.")


@dataclass
class Upgraded:
    cells: list[Cell]
    notes: list[tuple[str, str]] = field(default_factory=list)
    """What needs a person, each with the id of the cell that it is about."""


def upgrade_copy(origin: Origin, mine: list[Cell], stock: list[Cell]) -> Upgraded:
    return _Upgrade(origin, mine, stock).run()


def upgrade_own_stage(cells: list[Cell]) -> Upgraded:
    """A stage that the user wrote for the release that stamped nothing: only Stagebook's names change."""
    renamer = code.Renamer()
    upgraded = Upgraded([_rewritten(cell, renamer, {}) for cell in cells])
    _supply(upgraded, {cell.id for cell in cells}, renamer.imports, set())
    return upgraded


class _Upgrade:
    def __init__(self, origin: Origin, mine: list[Cell], stock: list[Cell]) -> None:
        self.origin, self.renamer, self.result = origin, code.Renamer(), Upgraded([])
        study = named_study(mine)
        self.stock = {cell.id: cell.naming(study) for cell in stock}
        self.base = {cell.id: self._translated(cell.naming(study)) for cell in origin.cells}
        self.began_as = {at: cell.id for at, cell in match_cells(mine, origin.cells).items()}
        self.mine = [self._translated(cell) for cell in mine]
        self.places = self._places()
        self.following: dict[str, list[Cell]] = defaultdict(list)
        """The user's cells after each stock cell. Those under empty text come first of all."""
        self.touched: set[str] = set()
        self.users_code: dict[str, str] = {}
        """By a new cell's id, the lines in it that the user wrote."""
        self.order, self.reached = ["", *self.stock], 0

    def run(self) -> Upgraded:
        kept_whole = self._candidates_to_keep()
        place = ""
        for at, cell in enumerate(self.mine):
            if at not in self.began_as:
                self._carry(cell, place)
                continue
            base = self.base[self.began_as[at]]
            place = self.places[base.id][-1]
            if base.id in kept_whole:
                self._keep_whole(cell, base)
            else:
                self._merge(cell, base)
        deleted = self._deleted()
        self.result.cells += self.following[""]
        for id, cell in self.stock.items():
            self.result.cells += self.following[id] if id in deleted else [cell, *self.following[id]]
        matched = [self.began_as[at] for at in sorted(self.began_as)]
        if matched != [id for id in self.base if id in matched]:
            self._note("", tr("You had moved some of Stagebook's cells. They are in the package's order again."))
        known = {name for cell in self.base.values() if cell.kind == "code" for name in code.bound(cell.source)}
        self._check_effects()
        _supply(self.result, self.touched, self._supplies(), known)
        return self.result

    def _translated(self, cell: Cell) -> Cell:
        return cell if self.origin.stamped else _rewritten(cell, self.renamer, EQUIVALENTS.get(self.origin.name, {}))

    def _places(self) -> dict[str, list[str]]:
        """A stamped cell keeps its id. One that the package has dropped has the place of the cell before it."""
        if not self.origin.stamped:
            return places_of(self.origin.name, list(self.base))
        places, last = {}, ""
        for id in self.base:
            last = id if id in self.stock else last
            places[id] = [last]
        return places

    def _heirs(self, base: Cell) -> list[Cell]:
        """The new cells that do this one's work."""
        ids = [id for id in self.places[base.id] if id == base.id or not self.origin.stamped]
        return [self.stock[id] for id in ids if self.stock[id].kind == base.kind]

    def _merged(self, cell: Cell, base: Cell) -> list[str] | None:
        sources = [heir.source for heir in self._heirs(base)]
        if sources == [base.source]:
            return [cell.source]
        if sources == [cell.source]:
            return sources
        return merge(base.source, cell.source, sources, code=base.kind == "code", appendable="candidates" in base.tags)

    def _merge(self, cell: Cell, base: Cell) -> None:
        heirs, merged = self._heirs(base), self._merged(cell, base)
        if cell.kind != base.kind:  # as when a cell is switched off by making it raw
            self._carry(cell, self.places[base.id][-1])
        elif merged is not None:
            for heir, source in zip(heirs, merged, strict=True):
                self._edit(heir, source, cell, base)
        elif base.kind != "code":
            if heirs and heirs[0].id not in self.touched:
                self._edit(heirs[0], cell.source, cell, base)
                self._note(
                    heirs[0].id, tr("Your wording stays, though the package's has changed. Check that it holds.")
                )
            else:
                self._carry(cell, self.places[base.id][-1])
        else:
            self._set_aside(cell, base)

    def _edit(self, heir: Cell, source: str, cell: Cell, base: Cell) -> None:
        tags = [tag for tag in heir.tags if tag in cell.tags or tag not in base.tags]
        tags += [tag for tag in cell.tags if tag not in base.tags + tags]
        rest = cell.rest if any(cell.rest.values()) else heir.rest
        self.stock[heir.id] = replace(heir, source=source, tags=tags, rest=rest)
        if source != heir.source:
            self.touched.add(heir.id)
            added = (line for line in source.split("\n") if line not in heir.source.split("\n"))
            self.users_code[heir.id] = self.users_code.get(heir.id, "") + "\n".join(added) + "\n"

    def _carry(self, cell: Cell, place: str) -> Cell:
        """The user's cells keep their order, since one may need another."""
        taken = {*self.stock, *(other.id for cells in self.following.values() for other in cells)}
        if not cell.id or cell.id in taken:
            cell = replace(cell, id=next(id for n in range(len(taken) + 1) if (id := f"own-{n}") not in taken))
        self.reached = max(self.reached, self.order.index(place))
        self.following[self.order[self.reached]].append(cell)
        self.touched.add(cell.id)
        self.users_code[cell.id] = cell.source
        return cell

    def _set_aside(self, cell: Cell, base: Cell) -> None:
        changes = list(unified_diff(base.source.split("\n"), cell.source.split("\n"), lineterm="", n=1))[2:]
        lines = [
            "# " + tr(SET_ASIDE),
            *("# ..." if line.startswith("@@") else f"# {line}".rstrip() for line in changes),
        ]
        aside = self._carry(Cell("", "code", "\n".join(lines), [REVIEW]), self.places[base.id][-1])
        self._note(
            aside.id, tr("Your edit is NOT in effect, because the package rewrote those lines. This cell shows it.")
        )

    def _candidates_to_keep(self) -> set[str]:
        """Candidates are the user's decision: where an edit of them cannot be merged, the user's code stays whole."""
        now = {id: self.mine[at] for at, id in self.began_as.items()}
        listing = next((id for id in now if "candidates" in self.base[id].tags and self._heirs(self.base[id])), None)
        if listing is None:
            return set()
        setup = "" if self.origin.stamped else CANDIDATES_SETUP.get(self.origin.name, "")
        if self._merged(now[listing], self.base[listing]) is None:
            return {setup, listing}
        if setup not in now:
            return set()
        parts = code.bound(self.base[setup].source)
        own = [cell.source for at, cell in enumerate(self.mine) if at not in self.began_as and cell.kind == "code"]
        added = "\n".join(self._merged(now[listing], self.base[listing]) or [])
        if now[setup].source != self.base[setup].source or any(parts & code.changed(text) for text in own):
            return {setup, listing}
        return {setup} if any(parts & code.needed(text) for text in [*own, added]) else set()

    def _keep_whole(self, cell: Cell, base: Cell) -> None:
        if "candidates" not in base.tags:
            del self.users_code[self._carry(cell, self.places[base.id][-1]).id]
            return
        heir = self._heirs(base)[0]
        self._edit(heir, cell.source, cell, base)
        self.users_code.pop(heir.id, None)
        self._note(heir.id, tr("Your candidates stay as you wrote them, and do not follow changes to the package's."))

    def _deleted(self) -> set[str]:
        """A new cell is left out if the user deleted all that it stands for, and no other cell needs it."""
        present = {id for at, id in self.began_as.items() if self.mine[at].kind == self.base[id].kind}
        heirs = {id: {heir.id for heir in self._heirs(base)} for id, base in self.base.items()}
        unwanted = {heir for id in self.base if id not in present for heir in heirs[id]}
        deleted = unwanted - {heir for id in present for heir in heirs[id]}
        own = [cell for cells in self.following.values() for cell in cells]
        for id in reversed([id for id in self.stock if id in deleted and self.stock[id].kind == "code"]):
            others = [cell for cell in (*self.stock.values(), *own) if cell.kind == "code" and cell.id not in deleted]
            missing = {name for cell in others for name in code.needed(cell.source)}
            missing -= {name for cell in others for name in code.bound(cell.source)}
            if missing & code.bound(self.stock[id].source):
                deleted.remove(id)
        for id in (id for id in self.stock if id in unwanted - deleted and self.stock[id].kind == "code"):
            self._note(id, tr("You had deleted a cell whose work this one does. It is here because it does more now."))
        return deleted

    def _check_effects(self) -> None:
        """Name each variable in the user's code that no longer reaches the later cells, or has another meaning."""
        for at, cell in enumerate(self.result.cells):
            if cell.kind != "code" or cell.id not in self.users_code:
                continue
            later = [other for other in self.result.cells[at + 1 :] if other.kind == "code"]
            stock = [other for other in later if other.id in self.stock or other.id not in self.users_code]
            used = {name for other in stock for name in code.needed(other.source)}
            idle = code.changed(self.users_code[cell.id]) & self._read_later(cell)
            for name in sorted(idle - used):
                self._note(cell.id, tr("It changes `{name}`, which Stagebook's later cells no longer read.", name=name))
            reused = set() if self.origin.stamped else REUSED_NAMES.get(self.origin.name, set())
            for name in sorted(reused & code.needed(self.users_code[cell.id])):
                self._note(cell.id, tr("It uses `{name}`, which now holds another kind of thing.", name=name))

    def _read_later(self, cell: Cell) -> set[str]:
        """What the stock cells from this one's place on used to read."""
        anchor = next((id for id, cells in self.following.items() if cell in cells), cell.id)
        at = self.order.index(anchor)
        later = [base for id, base in self.base.items() if self.order.index(self.places[id][-1]) >= at]
        later = later[1:] if self.origin.stamped else later
        return {name for base in later if base.kind == "code" for name in code.needed(base.source)}

    def _supplies(self) -> dict[str, str]:
        """The lines that can make a name again: an old import, or what the old notebook made on opening the study."""
        lines: dict[str, str] = {}
        for cell in (cell for cell in self.base.values() if cell.kind == "code"):
            found = code.definitions(cell.source)
            opening = "study" in found
            lines |= {name: line for name, line in found.items() if opening or line.startswith(("import ", "from "))}
        lines = {name: line for name, line in lines.items() if not code.gone(line)}
        return lines if self.origin.stamped else lines | SUPPLIES.get(self.origin.name, {}) | self.renamer.imports

    def _note(self, id: str, text: str) -> None:
        self.result.notes.append((id, text))


def _rewritten(cell: Cell, renamer: code.Renamer, equivalents: dict[str, str]) -> Cell:
    if cell.kind != "code":
        return cell
    source = renamer.rewrite(cell.source)
    for old, new in equivalents.items():
        source = re.sub(rf"(?<![\w.]){re.escape(old)}\b", new, source)
    return replace(cell, source=source)


def _supply(upgraded: Upgraded, ids: set[str], supplies: dict[str, str], once_known: set[str]) -> None:
    """Begin each of these cells with the lines that make the names it lacks, and note those that no line makes."""
    known = set[str]()
    for at, cell in enumerate(upgraded.cells):
        if cell.kind != "code":
            continue
        if cell.id in ids:
            lines: list[str] = []
            lacking = [name for name in sorted(code.needed(cell.source)) if not _make(name, supplies, known, lines)]
            lines.sort(key=lambda line: not line.startswith(("import ", "from ")))
            for name in [name for name in lacking if name in once_known] + code.gone(cell.source):
                upgraded.notes.append((cell.id, tr("It uses `{name}`, which no longer exists.", name=name)))
            if lines:
                top = cell.source.partition("\n")[0] + "\n" if cell.source.startswith("%%") else ""
                upgraded.cells[at] = replace(cell, source=top + "\n".join([*lines, "", cell.source[len(top) :]]))
        known |= code.bound(cell.source)


def _make(name: str, supplies: dict[str, str], known: set[str], lines: list[str]) -> bool:
    """Add to `lines` what makes the name, after what that needs in turn."""
    if name in known:
        return True
    others = {other: line for other, line in supplies.items() if other != name}
    if name not in supplies or not all(
        _make(need, others, known, lines) for need in sorted(code.needed(supplies[name]))
    ):
        return False
    lines.append(supplies[name])
    known.add(name)
    return True
