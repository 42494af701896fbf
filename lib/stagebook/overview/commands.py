"""The command line that turns an exploration into another study of the same table."""

import json
import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from stagebook.language import ENGLISH
from stagebook.params.schema import LONGEST_NAME, Columns, Params, study_name_from
from stagebook.table.names import match_names

PLAIN_WORD = re.compile(r"[\w@%+=:,./-]+")
"""What `shlex` leaves unquoted, but in any script."""
PLAIN_VALUE = re.compile(r"(?!null$)\w([\w .-]*\w)?")
"""What `--set` takes as typed."""
LONGEST_STEM = 30
SUFFIX_KEPT = LONGEST_NAME - LONGEST_STEM - 1
"""Suffixes that begin with so many equal characters may give two studies one name."""


@dataclass(frozen=True)
class Commands:
    """Each study gets a name of its own, so the exploration stays beside it."""

    params: Params
    sentinels: Mapping[str, list[str]] = field(default_factory=dict)
    """Each column's codes for missing, which the new study is to blank."""

    def report(self, task: str, target: str | None, suffix: str, **columns: list[str]) -> str:
        params = self.params
        settings: dict[str, Any] = {"name": study_name_from(f"{params.name[:LONGEST_STEM]}-{suffix}")}
        if self._is_bare:
            flags = [("--data", str(params.data.path))]
        else:  # this file is there however the study was started
            flags = [("--params", f"runs/{params.name}/params.yaml")]
            unwanted = ["objective", "each", *([] if target else ["target", "target_from"])]
            settings |= {key: None for key in unwanted if getattr(params, key)}
            if columns.get("ignore"):  # a setting replaces the file's list
                columns["ignore"] = [*params.columns.ignore, *columns["ignore"]]
        flags += [("--task", task), *([("--target", target)] if target else [])]
        settings |= {
            f"columns.{key}": names[0] if len(names) == 1 else names for key, names in columns.items() if names
        }
        settings |= self._cleaning()
        if params.language != ENGLISH and (self._is_bare or not params.report.language):  # the objective is not kept
            settings["report.language"] = params.language
        flags += [("--set", f"{key}={_as_setting(value)}") for key, value in settings.items()]
        words = [f"{flag}{'=' if value.startswith('-') else ' '}{_as_word(value)}" for flag, value in flags]
        return " ".join(["stagebook report", *words])

    def _cleaning(self) -> dict[str, Any]:
        given = self.params.cleaning.columns
        if not given:
            own = {name: {"sentinels": codes} for name, codes in self.sentinels.items()}
            return {"cleaning.columns": own} if own else {}
        typed, settings = match_names(list(self.sentinels), given), {}
        for name, codes in self.sentinels.items():  # one by one, so that the file's other settings stay
            earlier = given[typed[name]].sentinels if name in typed else []
            settings[f"cleaning.columns.{typed.get(name, name)}.sentinels"] = [*earlier, *codes]
        return settings

    def can_clean(self, name: str) -> bool:
        """Whether `--set` can reach the column's own cleaning."""
        return not (self.params.cleaning.columns and re.search(r"[.=]", name))

    @property
    def _is_bare(self) -> bool:
        """Whether a path that may be published says all that there is to say about the study."""
        params, data = self.params, self.params.data
        if data.model_dump(exclude_defaults=True) != {"path": data.label()}:
            return False
        columns = {key: getattr(params.columns, key) for key in Columns.model_fields}
        others = [
            params.target_from,
            params.each,
            params.seed,
            params.report.show_rows,
            params.notebooks != "notebooks",
        ]
        return not any([*others, *columns.values(), params.cleaning.model_dump(exclude_defaults=True)])


def _as_setting(value: Any) -> str:
    return value if isinstance(value, str) and PLAIN_VALUE.fullmatch(value) else json.dumps(value, ensure_ascii=False)


def _as_word(text: str) -> str:
    return text if PLAIN_WORD.fullmatch(text) else shlex.quote(text)
