"""The privacy filter for a page about new rows, which are in none of the study's tables."""

from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from stagebook.deploy.partitions import partitions_of
from stagebook.display.aliases import as_text
from stagebook.params.source import Source
from stagebook.site.gate import Gate
from stagebook.site.privacy import PrivacyFilter
from stagebook.site.private_columns import Column
from stagebook.site.private_values import PrivateValues
from stagebook.table.intake import Intake
from stagebook.table.names import match_names
from stagebook.table.stacking import ORIGIN, source_batches


def screen_for(
    source: Source, root: Path, known: Collection[str], scratch: Path, study: PrivacyFilter
) -> PrivacyFilter:
    """A column that is not `known` counts as private, also for the filter's gate. The rows are copied into `scratch`.

    What the `study`'s own pages withhold is withheld here too.
    """
    files: list[Path] = []
    names = set(study.names)
    unknown: dict[str, set[str]] = defaultdict(set)
    sources = source.named_parts.values() or [source]
    for partition in (partition for one in sources for partition in partitions_of(one, root)):
        for cells in source_batches(Intake(partition.source, root, new_rows=True, streamed=True)):
            batch = cells.select([name for name in cells.column_names if name != ORIGIN])
            names |= set(batch.column_names)
            for name in set(batch.column_names) - set(match_names(known, batch.column_names).values()):
                unknown[name].update(map(as_text, batch[name].drop_null().to_pylist()))
            files.append(scratch / f"{len(files)}.parquet")
            with files[-1].open("wb") as stream:
                pq.write_table(pa.table(batch), stream)
    added = [Column(name, sorted(values), None) for name, values in sorted(unknown.items()) if values]
    values = PrivateValues([*study.gate.values.columns, *added], [*study.gate.values.public, *names])
    return PrivacyFilter([*files, *study.tables], names, Gate(values, study.gate.secrets))
