"""Brings each language's catalogue up to date with the code, checks it, and compiles it."""

import io
import re
from collections.abc import Iterator
from pathlib import Path
from string import Formatter

from babel.messages import Catalog
from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po, write_po

from stagebook.language import FOLDER
from stagebook.language.extraction import Entry, entries_in, files_with_messages
from stagebook.language.prose import CONTEXT

HEADER = """msgid ""
msgstr ""
"Language: {code}\\n"
"Content-Type: text/plain; charset=utf-8\\n"
"POT-Creation-Date: 2027-01-01 00:00+0000\\n"
"""
"""For a new language's empty file."""
VERBATIM = re.compile(r"`[^`]+`|^#+ ")
"""Code, and a heading's level."""


def source_entries(root: Path) -> dict[Entry, list[str]]:
    """Each message of the repository at `root`, with the files that hold it."""
    found: dict[Entry, list[str]] = {}
    for file in files_with_messages(root / "lib", root / "notebooks"):
        for entry in dict.fromkeys(entries_in(file)):
            found.setdefault(entry, []).append(file.relative_to(root).as_posix().removeprefix("lib/stagebook/"))
    return found


def updated(code: str, entries: dict[Entry, list[str]]) -> Catalog:
    """The language's translations of just these `entries`. Those that are new are empty."""
    old = read_po(io.BytesIO((FOLDER / f"{code}.po").read_bytes() or HEADER.format(code=code).encode()))
    new = Catalog(header_comment=old.header_comment, fuzzy=False)
    new.mime_headers = old.mime_headers
    for (context, message, plural), files in entries.items():
        known = old.get(message, context)
        is_kept = known and not known.fuzzy and known.id == ((message, plural) if plural else message)
        added = new.add(
            (message, plural) if plural else message,
            known.string if known and is_kept else ("",) * new.num_plurals if plural else "",
            [(file, 0) for file in files[:2]],
            context=context,
        )
        added.flags.clear()  # Babel takes "95% interval" for a format
    return new


def written(catalog: Catalog) -> dict[str, bytes]:
    """The file that is edited, and the one that is read, by their suffixes."""
    po, mo = io.BytesIO(), io.BytesIO()
    write_po(po, catalog, width=0, include_lineno=False)
    write_mo(mo, catalog)
    return {"po": po.getvalue(), "mo": mo.getvalue()}


def faults(catalog: Catalog) -> Iterator[str]:
    for message in filter(lambda message: message.id, catalog):
        source = message.id if isinstance(message.id, str) else message.id[-1]
        for text in [message.string] if isinstance(message.string, str) else message.string or [""]:
            if not text:
                yield f"No translation: {source}"
            elif not agrees(source, text, message.context):
                yield f"Other fields, code or heading: {source}"


def agrees(source: str, text: str, context: str | None = None) -> bool:
    if set(VERBATIM.findall(source)) != set(VERBATIM.findall(text)):
        return False
    return context == CONTEXT or fields_of(source) == fields_of(text)


def fields_of(template: str) -> set[tuple[str, str]]:
    """With their formats. An example such as `{key: value}` has them too, and lone braces have none."""
    try:
        return {(name, spec or "") for _, name, spec, _ in Formatter().parse(template) if name is not None}
    except ValueError:
        return set()
