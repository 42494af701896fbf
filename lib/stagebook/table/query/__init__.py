"""One query over several named tables, run by DuckDB."""
