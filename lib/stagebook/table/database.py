"""Batches from a query. The database is never changed, and its address never reaches a message."""

import re
import sqlite3
from collections.abc import Iterator
from datetime import datetime
from typing import Any

import pyarrow as pa
import sqlalchemy as sql

from stagebook.errors import InputError
from stagebook.language import N_, tr
from stagebook.table.cells import batch_rows, rows_to_batch, spell
from stagebook.table.intake import Intake
from stagebook.table.names import unique_names

CONNECT_SECONDS = 20
"""A judgement: long enough for a distant server, short enough not to look like a hang."""
INERT = re.compile(r"""'[^']*'|"[^"]*"|`[^`]*`|--[^\n]*|/\*.*?\*/|\$(\w*)\$.*?\$\1\$""", re.DOTALL)
READS = re.compile(r"[\s(]*(select|with|values|table)\b[^;]*[;\s]*", re.IGNORECASE)
READ_ONLY = {
    "sqlite": "PRAGMA query_only = ON",
    "postgresql": "SET TRANSACTION READ ONLY",
    "oracle": "SET TRANSACTION READ ONLY",
    "mysql": "SET SESSION TRANSACTION READ ONLY",
    "mariadb": "SET SESSION TRANSACTION READ ONLY",
}
DATED_TYPES = ("date", "timestamp", "timestamptz")
OPEN_ENDS = {"9999-12-31": r"infinity|10000-01-01", "0001-01-01": r"-infinity|0001-12-31 .* BC"}
"""How PostgreSQL writes them, also once a zone has moved them off the calendar."""
REFUSALS = {
    r"password|authenticat|access denied|login|role .* does not exist": N_("it refused the user or the password"),
    r"does not exist|unknown database": N_("the server has no database of that name"),
}


def query_batches(intake: Intake) -> Iterator[pa.Table]:
    source = intake.source
    query = source.expand(source.query or "")
    if not READS.fullmatch(INERT.sub(" ", query)):
        raise InputError(tr("data.query must be one SELECT statement: Stagebook only reads from a database."))
    intake.form["format"] = "sql"
    connection = _connect(intake)
    try:
        if statement := READ_ONLY.get(connection.dialect.name):
            connection.exec_driver_sql(statement)
        if connection.dialect.driver == "psycopg":
            _prepare_postgresql(connection)
        result = connection.execution_options(stream_results=True, no_parameters=True).exec_driver_sql(query)
        with result:
            yield from _batches(result, intake)
    except (sql.exc.SQLAlchemyError, sqlite3.Error) as error:
        reason = source.scrub(str(getattr(error, "orig", None) or error)).strip().partition("\n")[0]
        if connection.invalidated:
            reason = tr("the connection was lost")
        raise intake.refuse(N_("{source} could not run data.query: {reason}"), reason=reason) from None
    finally:
        connection.close()  # which rolls back


def _batches(result: Any, intake: Intake) -> Iterator[pa.Table]:
    names = unique_names(list(result.keys()))
    intake.content.update(repr(names).encode())
    yield rows_to_batch(names, [])
    for fetched in result.partitions(batch_rows(len(names))):
        rows = [[_spell(value) for value in row] for row in fetched]
        intake.content.update("".join(map(repr, rows)).encode())
        yield rows_to_batch(names, rows)


def _spell(value: Any) -> str:
    """A server gives a moment in the session's zone, which says nothing about the data. RFC 3339 writes that -00:00."""
    if not isinstance(value, datetime) or (offset := value.utcoffset()) is None:
        return spell(value)
    if value.year in (1, 9999):
        return "0001-01-01" if value.year == 1 else "9999-12-31"
    return f"{(value.replace(tzinfo=None) - offset).isoformat(' ')}-00:00"


def _prepare_postgresql(connection: Any) -> None:
    """Ask for the styles that the driver can parse, and read as an open end what lies beyond Python's dates."""
    from psycopg import DataError
    from psycopg.adapt import Loader
    from psycopg.pq import Format

    connection.exec_driver_sql("SET LOCAL DateStyle = ISO; SET LOCAL IntervalStyle = postgres")
    adapters = connection.connection.driver_connection.adapters
    usual = {oid: adapters.get_loader(oid, Format.TEXT) for oid in (adapters.types[name].oid for name in DATED_TYPES)}

    class OpenEnded(Loader):
        def __init__(self, oid: int, context: Any = None) -> None:
            super().__init__(oid, context)
            self.usual = usual[oid](oid, context)

        def load(self, data: Any) -> Any:
            try:
                return self.usual.load(data)
            except DataError:
                text = bytes(data).decode()
                return next((end for end, sign in OPEN_ENDS.items() if re.match(sign, text)), text)

    for oid in usual:
        adapters.register_loader(oid, OpenEnded)


def _connect(intake: Intake) -> sql.Connection:
    address = intake.source.expand(intake.source.sql or "")
    try:
        url = sql.make_url(re.sub(r"^postgres(ql)?://", "postgresql+psycopg://", address))
        return sql.create_engine(url, poolclass=sql.NullPool, **_options(url, intake)).connect()
    except ImportError as error:
        package = "stagebook[postgres]" if address.startswith(("postgres:", "postgresql:")) else error.name
        advice = tr("Install {package} with pip.", package=package) if package else tr("Install it with pip.")
        raise intake.refuse(N_("{source} needs a driver that is not installed. {advice}"), advice=advice) from None
    except (sql.exc.ArgumentError, ValueError, TypeError):
        raise InputError(
            tr(
                "data.sql is not the URL of a known database. It looks like {server} or {file}.",
                server="postgresql://user:${PASSWORD}@host/name",
                file="sqlite:///data/shop.db",
            )
        ) from None
    except sql.exc.SQLAlchemyError as error:
        reasons = (reason for sign, reason in REFUSALS.items() if re.search(sign, str(error), re.IGNORECASE))
        reason = tr(next(reasons, N_("it did not answer")))
        raise intake.refuse(N_("{source} could not be opened: {reason}. Check data.sql."), reason=reason) from None


def _options(url: sql.URL, intake: Intake) -> dict[str, Any]:
    if url.get_backend_name() == "sqlite":
        path = intake.root / (url.database or "").removeprefix("file:")
        if not path.is_file():
            raise intake.refuse(
                N_("{source} names an SQLite file that does not exist. A relative path starts at the project.")
            )
        return {"creator": lambda: sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)}
    if url.get_driver_name().startswith(("psycopg", "pymysql")) and "connect_timeout" not in url.query:
        return {"connect_args": {"connect_timeout": CONNECT_SECONDS}}
    return {}
