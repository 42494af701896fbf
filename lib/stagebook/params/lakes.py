"""Folders of Parquet files that a log governs. Their deleted rows stay on disk, and only the log knows which."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from stagebook.errors import InputError
from stagebook.language import N_, tr

DELTA = "Delta Lake"
MARKS = {DELTA: "_delta_log", "Hudi": ".hoodie", "Iceberg": "metadata/*.metadata.json*"}
CHECKPOINT = re.compile(r"(?P<version>\d{20})\.checkpoint(\.\d{10}\.(?P<parts>\d{10}))?\.parquet")
COMMIT = re.compile(r"(?P<version>\d{20})\.json")
ACTIONS = ["add", "metaData", "protocol"]
READABLE_FEATURES = {"timestampNtz", "typeWidening", "vacuumProtocolCheck", "deletionVectors", "columnMapping"}
"""Those that leave the files' rows as they are. The last two do so until they are used, which is checked."""
NEWEST_PROTOCOL = 3
WAY_OUT = N_("Export its current rows to Parquet or CSV with the program that wrote it, and name that.")


def lake_around(folder: Path) -> tuple[str, Path] | None:
    """The format and the top folder of the table that `folder` is, or is a partition of."""
    folder = folder.resolve()
    for top in (folder, *folder.parents):
        if name := lake_at(top):
            return name, top
        if "=" not in top.name and top.name != "data":
            break
    return None


def lake_at(folder: Path) -> str | None:
    return next((name for name, mark in MARKS.items() if any(folder.glob(mark))), None)


def refuse_lake(label: str, name: str) -> InputError:
    return InputError(
        tr(
            "{label} holds a table in the {name} format, whose files may include deleted rows. {advice}",
            label=label,
            name=name,
            advice=tr(WAY_OUT),
        )
    )


def delta_files(top: Path, label: str) -> dict[Path, dict[str, str]]:
    """The files of a Delta Lake table's latest version, from `top`, each with its partition's values."""
    live: dict[str, dict[str, Any]] = {}
    latest: dict[str, Any] = {}
    try:
        for action in _actions(top / MARKS[DELTA]):
            if added := action.get("add"):
                live[unquote(added["path"])] = added
            elif removed := action.get("remove"):
                path = unquote(removed["path"])
                if path in live and live[path].get("deletionVector") == removed.get("deletionVector"):
                    del live[path]
            else:
                latest |= {name: value for name, value in action.items() if value}
        feature = _unreadable_feature(latest["protocol"], latest["metaData"], live)
        files = {
            Path(path): {name: value or "" for name, value in dict(added["partitionValues"] or {}).items()}
            for path, added in live.items()
        }
    except (ValueError, LookupError, TypeError, AttributeError, OSError, NotImplementedError) as error:
        raise InputError(
            tr(
                "{label} is a Delta Lake table whose log is incomplete or cannot be read here. {advice}",
                label=label,
                advice=tr(WAY_OUT),
            )
        ) from error
    if feature:
        raise InputError(
            tr(
                "{label} is a Delta Lake table that uses {feature}, which cannot be read here. {advice}",
                label=label,
                feature=feature,
                advice=tr(WAY_OUT),
            )
        )
    for file in files:
        if file.is_absolute() or ".." in file.parts or not (top / file).is_file():
            raise InputError(
                tr(
                    "{label} is a Delta Lake table that lacks its file {file}. {advice}",
                    label=label,
                    file=file.name,
                    advice=tr(WAY_OUT),
                )
            )
    return files


def _actions(log: Path) -> Iterator[dict[str, Any]]:
    """Those of the last whole checkpoint, and of every commit after it."""
    commits = {}
    checkpoints = defaultdict(list)
    for file in log.iterdir():
        if commit := COMMIT.fullmatch(file.name):
            commits[int(commit["version"])] = file
        elif part := CHECKPOINT.fullmatch(file.name):
            checkpoints[int(part["version"]), int(part["parts"] or 1)].append(file)
    whole = [(version, files) for (version, parts), files in checkpoints.items() if len(files) == parts]
    start, files = max(whole, default=(-1, []))
    for file in files:
        import pyarrow.parquet as pq

        with file.open("rb") as stream:
            for batch in pq.ParquetFile(stream, pre_buffer=False).iter_batches(columns=ACTIONS, use_threads=False):
                yield from batch.to_pylist()
    for version in range(start + 1, max(commits, default=start) + 1):
        yield from (json.loads(line) for line in commits[version].read_bytes().splitlines() if line.strip())


def _unreadable_feature(protocol: dict[str, Any], facts: dict[str, Any], live: dict[str, Any]) -> str | None:
    if any(added.get("deletionVector") for added in live.values()):
        return tr("deletion vectors")
    if dict(facts.get("configuration") or {}).get("delta.columnMapping.mode", "none") != "none":
        return tr("column mapping")
    if protocol["minReaderVersion"] > NEWEST_PROTOCOL:
        return tr("reader version {number}", number=protocol["minReaderVersion"])
    return min(set(protocol.get("readerFeatures") or ()) - READABLE_FEATURES, default=None)
