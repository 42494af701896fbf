"""The privacy filter for a page about new rows, which are in none of the study's tables."""

from collections.abc import Mapping
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from stagebook.deploy.partitions import partitions_of
from stagebook.params.source import Source
from stagebook.site.privacy import PrivacyFilter
from stagebook.table.intake import Intake
from stagebook.table.names import match_names
from stagebook.table.sources import read_batches


def screen_for(
    source: Source, root: Path, kinds: Mapping[str, str], scratch: Path, study: PrivacyFilter | None = None
) -> PrivacyFilter:
    """A column that `kinds` does not know counts as private. The rows are copied into `scratch`.

    What the `study`'s own pages withhold is withheld here too.
    """
    public = [name for name, kind in kinds.items() if kind in ("number", "category", "date")]
    files: list[Path] = []
    names, private = set(), set()
    for partition in partitions_of(source, root):
        for batch in read_batches(Intake(partition.source, root, new_rows=True, streamed=True)):
            names |= set(batch.column_names)
            private |= set(batch.column_names) - set(match_names(public, batch.column_names).values())
            files.append(scratch / f"{len(files)}.parquet")
            with files[-1].open("wb") as stream:
                pq.write_table(pa.table(batch), stream)
    if study:
        return PrivacyFilter([*files, *study.tables], names | study.names, private | set(study.private))
    return PrivacyFilter(files, names, private)
