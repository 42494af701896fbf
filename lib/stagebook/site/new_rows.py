"""The privacy filter for a page about new rows, which are in none of the study's tables."""

from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from stagebook.deploy.partitions import partitions_of
from stagebook.params.source import Source
from stagebook.site.privacy import PrivacyFilter
from stagebook.table.intake import Intake
from stagebook.table.sources import read_batches


def screen_for(source: Source, root: Path, scratch: Path, study: PrivacyFilter) -> PrivacyFilter:
    """What the `study`'s own pages withhold is withheld here too. The rows are copied into `scratch`."""
    files: list[Path] = []
    names = set(study.names)
    for partition in partitions_of(source, root):
        for batch in read_batches(Intake(partition.source, root, new_rows=True, streamed=True)):
            names |= set(batch.column_names)
            files.append(scratch / f"{len(files)}.parquet")
            with files[-1].open("wb") as stream:
                pq.write_table(pa.table(batch), stream)
    return PrivacyFilter([*files, *study.tables], names, study.gate)
