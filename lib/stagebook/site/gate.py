"""The last step before anything is published: private values become their aliases, and then none may be left."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Self

from stagebook.display.aliases import HEADERS, HIDDEN as HIDDEN_VALUE, is_person
from stagebook.display.stand_ins import aliases_in, stand_ins_in, stem_in_words, worded
from stagebook.display.words import quoted
from stagebook.errors import InputError
from stagebook.files import write_text
from stagebook.language import ENGLISH, N_, language, tr
from stagebook.params.query import without_literals
from stagebook.params.secrets import HIDDEN, PASSWORD_NAME, secrets_in
from stagebook.params.source import Source
from stagebook.project import stage_folders
from stagebook.secrecy import hide_paths, is_distinctive, mask
from stagebook.site.charts import with_plotly
from stagebook.site.passages import (
    data_passages,
    passages,
    rewrite_data,
    rewrite_markup,
    rewrite_outside_code,
    rewrite_text,
)
from stagebook.site.private_columns import RARE
from stagebook.site.private_values import Found, PrivateValues, apart

LEAK = N_(
    "Nothing was published, because {page} would show a value of the private column {column} where it cannot be "
    "replaced: in a script, a comment or a picture's file. Take it out of that cell, or if the column may be shown, "
    "add it to columns.public."
)
SECRET_LEAK = N_(
    "Nothing was published, because {page} would show a password or a token where it cannot be replaced: in a "
    "script, a comment or a picture's file. Take it out of that cell."
)
MOST_REWRITES = 3
"""A plain value may stand alone only once its neighbour has become an alias."""
MARKUP = ("text/html", "image/svg+xml")


class Gate:
    """`secrets` holds what stands in for each text that is hidden wherever it occurs."""

    def __init__(self, values: PrivateValues | None = None, secrets: Mapping[str, str] | None = None) -> None:
        self.values, self.secrets = values or PrivateValues(), secrets or {}
        self._found: dict[str, list[Found]] = {}

    @classmethod
    def of(
        cls, folders: Iterable[Path], params: Mapping[str, Any], *sources: Source, public: Iterable[str] = ()
    ) -> Self:
        """For the stages in `folders`. Stored parameters lack the typed passwords, which `sources` know."""
        sources = (*sources, Source.model_validate(params["data"]))
        words = [*(word for source in sources for word in source.secrets()), *_own_secrets(params.get("custom", {}))]
        secrets = dict.fromkeys(filter(is_distinctive, words), HIDDEN)
        for query in filter(None, (one.query for source in sources for one in source.walk())):
            for typed in (query.strip(), mask(query.strip(), words)):
                for spell in (str, lambda text: repr(text)[1:-1], lambda text: json.dumps(text)[1:-1]):
                    secrets[spell(typed)] = spell(without_literals(query))
        secrets = {secret: stand_in for secret, stand_in in secrets.items() if secret not in stand_in}
        return cls(PrivateValues.in_folders(folders, [params.get("name", ""), *public]), secrets)

    @classmethod
    def of_run(cls, run: Path, manifest: Mapping[str, Any], *sources: Source) -> Self:
        public = [*manifest["versions"], *manifest["stages"]]
        return cls.of(stage_folders(run)[::-1], manifest["params"], *sources, public=public)

    def find(self, text: str) -> list[Found]:
        if text not in self._found:
            self._found[text] = apart([*self.values.find(text), *self._secrets_in(text)])
        return self._found[text]

    def data(self, value: Any) -> Any:
        """Text or plain data, rewritten."""
        return value if self._is_idle else rewrite_data(self.values.labelled(value), self.find)

    def output(self, output: Mapping[str, Any]) -> dict[str, Any]:
        """A cell's output, rewritten. Its texts are whole, not in lines."""
        shown = {key: self.data(output[key]) for key in ("text", "evalue", "traceback") if key in output}
        if "data" in output:
            shown["data"] = {kind: self._form(kind, form) for kind, form in output["data"].items()}
        return {**output, **shown}

    def page(self, name: str, page: str) -> str:
        """A page, rewritten and then searched, with its stand-ins and aliases in the reader's language."""
        page = self._searched(name, page)
        if language() == ENGLISH:
            return page
        stems = self._worded_stems()

        def find(text: str) -> list[Found]:
            return apart(Found(*place, None) for place in (*stand_ins_in(text), *aliases_in(text, stems)))

        return rewrite_outside_code(page, find).replace(HIDDEN_VALUE, worded(HIDDEN_VALUE))

    def check(self, name: str, texts: Iterable[str]) -> None:
        """Stop at the first private value or secret. The message quotes neither."""
        for found in (found for text in texts for found in self.find(text)):
            template = SECRET_LEAK if found.column is None else LEAK
            raise InputError(tr(template, page=name, column=quoted(found.column)))

    def write(self, site: Path, files: Mapping[str, Any], root: Path) -> None:
        """Pages, and data for JSON files. None is written unless all may be."""
        texts = {}
        for name, content in files.items():
            if isinstance(content, str):
                publish = self.page if name.endswith(".html") else self._searched
                texts[name] = with_plotly(publish(name, hide_paths(content, root)))
            else:
                shown = self.data(content)
                self.check(name, data_passages(shown))
                texts[name] = hide_paths(json.dumps(shown, indent=1, ensure_ascii=False) + "\n", root)
        for name, text in texts.items():
            write_text(site / name, text)

    @property
    def _is_idle(self) -> bool:
        return not (self.values.columns or self.secrets)

    def _searched(self, name: str, page: str) -> str:
        for _ in range(MOST_REWRITES):
            if self._is_idle or not any(map(self.find, passages(page))):
                return page
            page = rewrite_markup(page, self.find)
        self.check(name, passages(page))
        return page

    def _worded_stems(self) -> dict[str, str]:
        stems: dict[str, str] = {}
        for column in self.values.columns:
            if column.name == HEADERS:
                stems |= {stem: stem_in_words(stem, None) for stem in column.stems if is_person(f"{stem} 1")}
            else:
                is_rare = column.reason == RARE
                stems |= {stem: stem_in_words(stem, column.name, is_rare=is_rare) for stem in column.stems}
        return stems

    def _form(self, kind: str, form: Any) -> Any:
        if kind in MARKUP:
            return form if self._is_idle else rewrite_markup(form, self.find)
        if isinstance(form, str):
            return rewrite_text(form, self.find) if kind.startswith("text/") else form
        return self.data(form)

    def _secrets_in(self, text: str) -> Iterator[Found]:
        for secret, stand_in in self.secrets.items():
            if secret in text:
                yield from (Found(*found.span(), stand_in, None) for found in re.finditer(re.escape(secret), text))


def _own_secrets(settings: Any, name: str = "") -> Iterator[str]:
    """Those under `custom` that are named or spelled like one."""
    if isinstance(settings, dict):
        for key, value in settings.items():
            yield from _own_secrets(value, key)
    elif isinstance(settings, list):
        for value in settings:
            yield from _own_secrets(value, name)
    elif isinstance(settings, str):
        yield from [settings] if PASSWORD_NAME.search(name) else []
        yield from secrets_in(settings)
