"""What the runner needs for running notebooks and publishing them, loaded while it waits for the first kernel."""

from functools import cache

from stagebook.importing import preload
from stagebook.runner.environment import versions_behind
from stagebook.site.notebook_page import warm_up


def preload_running() -> None:
    """What is left out would check addresses in JSON, and read from Hadoop."""
    preload("papermill", without=["rfc3987_syntax", "pyarrow"])
    versions_behind([])


@cache
def preload_publishing() -> None:
    """With all that running takes. The gate reads Parquet, and a wide table is laid out for paper as it is for Word."""
    preload_running()
    preload("nbconvert", "stagebook.site.build", "pyarrow.parquet", "pyarrow.compute", "stagebook.site.word.layout")
    warm_up()
