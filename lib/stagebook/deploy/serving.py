"""A model behind HTTP. It needs the `serve` extra."""

import asyncio
import ipaddress
import json
import socket
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Annotated, Any

import pandas as pd
import uvicorn
from fastapi import Depends, FastAPI, Query, Request, Response
from starlette.requests import ClientDisconnect
from threadpoolctl import threadpool_limits

from stagebook.deploy.model import Model
from stagebook.deploy.payloads import Refusal, answer_schema, as_records, parse_rows, read_rows, row_schema
from stagebook.deploy.privacy import aliases_of
from stagebook.deploy.reasons import MOST_EXPLAINED
from stagebook.deploy.tally import Tally
from stagebook.deploy.together import ROWS_TOGETHER, Together
from stagebook.deploy.typical import as_frame
from stagebook.errors import InputError
from stagebook.language import sentences, tr, use_language
from stagebook.table import Table

MOST_BYTES = 10_000_000
"""A memory budget: a request is held whole while it waits."""
MOST_CONNECTIONS = 256
"""A memory budget too: each may hold such a request."""
MOST_ROWS = 10_000
"""A time budget: requests are scored in turn, so a large one keeps the others waiting."""
MOST_ROWS_WITH_REASONS = 100
"""The same budget, where each row takes many predictions."""
WARNINGS = "Stagebook-Warnings"


def make_app(model: Model, *, local: bool = True) -> FastAPI:
    """A `local` app answers only to loopback names, so that no web page can reach it through a name of its own."""
    app = FastAPI(
        title=tr("Stagebook {task} model", task=model.task),
        description=_limits(),
        version=model.versions["stagebook"],
        openapi_url=None,  # FastAPI's route would skip the dependencies, and its docs load scripts from the internet
        dependencies=[Depends(_check_host)] if local else [],
        exception_handlers={Refusal: _refused},
    )
    scorer = Scorer(model)
    example = scorer.thread.submit(_example, model).result()
    aliases = aliases_of(model)
    rows = _array_content(row_schema(model, aliases))
    answers = _array_content(answer_schema(example, model, aliases))
    responses: dict[int | str, Any] = {200: answers, 413: {"description": _limits()}}

    how_many = Query(ge=0, le=MOST_EXPLAINED, description=tr("How many reasons each row gets."))

    async def reply(body: bytes, reasons: int = 0) -> Response:
        return await asyncio.wrap_future(scorer.submit(body, reasons))

    @app.get("/openapi.json", include_in_schema=False)
    async def openapi() -> Response:
        return _json(app.openapi())

    @app.get("/health", description=tr("Answers while the model is loaded, however busy it is."))
    async def health() -> dict[str, str]:
        return {"status": "ok", "task": model.task}

    @app.post(
        "/predict",
        responses=responses,
        openapi_extra={"requestBody": rows | {"required": True}},
        description=tr(
            "An answer for each row, in order. A forecast takes its regressors' coming values, or an empty list."
        ),
    )
    async def predict(request: Request, reasons: Annotated[int, how_many] = 0) -> Response:
        return await reply(await _body(request), reasons)

    if not model.by_row:

        @app.get(
            "/forecast",
            responses={200: answers},
            description=tr("The periods ahead, for a model that has no regressors."),
        )
        async def forecast() -> Response:
            return await reply(b"[]")

    return app


def serve(model: Model, host: str, port: int) -> None:
    """Runs until it is interrupted, in the model's language."""
    use_language(model.language)
    with _bind(host, port) as listener:
        address, port = listener.getsockname()[:2]
        local = ipaddress.ip_address(address).is_loopback
        app = make_app(model, local=local)
        server = uvicorn.Server(uvicorn.Config(app, log_level="warning", limit_concurrency=MOST_CONNECTIONS))
        listener.listen()
        home = f"http://[{address}]:{port}" if ":" in address else f"http://{address}:{port}"
        print(
            tr("Serving on {home}: POST /predict, GET /health, GET /openapi.json. Stop with Ctrl-C.", home=home),
            flush=True,
        )
        if not local:
            print(tr("Other machines can reach it, and it asks for no password."), flush=True)
        with suppress(KeyboardInterrupt):
            server.run([listener])


def _limits() -> str:
    return tr(
        "A request holds at most {size} MB and {rows:,} rows, or {fewer} rows with reasons.",
        size=MOST_BYTES // 10**6,
        rows=MOST_ROWS,
        fewer=MOST_ROWS_WITH_REASONS,
    )


def _bind(host: str, port: int) -> socket.socket:
    try:
        family, kind, protocol, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.socket(family, kind, protocol)  # asyncio sends small replies at once only on a named TCP
        try:
            # SO_REUSEADDR lets a restart have its port at once. On Windows it would let two servers share the port.
            listener.setsockopt(socket.SOL_SOCKET, getattr(socket, "SO_EXCLUSIVEADDRUSE", socket.SO_REUSEADDR), 1)
            listener.bind(address)
        except OSError:
            listener.close()
            raise
    except (OSError, UnicodeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(
            tr(
                "Cannot listen on {host}, port {port}: {cause}. Try another --host or --port.",
                host=host,
                port=port,
                cause=cause,
            )
        ) from None
    return listener


def _example(model: Model) -> pd.DataFrame:
    """One answer, which shows its columns and warms the model up."""
    if not model.by_row:
        return model.period_predictor.written(model.period_predictor.outlook())
    made_up = model.training.background if model.training else {name: [None] for name in model.features}
    try:
        return model.answer(Table(as_frame(made_up, model.reading.kinds), model.columns))
    except ValueError:  # a pipeline of the user's own may take no missing values
        return pd.DataFrame()


class Scorer:
    """Answers requests in turn on one thread, since pipelines need not be thread-safe.

    Each is read by itself. Small ones that wait at one moment are then scored together, and none waits for company.
    """

    def __init__(self, model: Model) -> None:
        self.model = model
        self.thread = ThreadPoolExecutor(1, initializer=threadpool_limits, initargs=(1,))
        self.together = self.thread.submit(Together.of, model).result()
        self._waiting: deque[tuple[bytes, int, Future[Response]]] = deque()
        self._held: list[tuple[Table, Future[Response]]] = []

    def submit(self, body: bytes, reasons: int = 0) -> Future[Response]:
        reply: Future[Response] = Future()
        self._waiting.append((body, reasons, reply))
        self.thread.submit(self._work)
        return reply

    def _work(self) -> None:
        while self._waiting:
            body, reasons, reply = self._waiting.popleft()
            if reply.set_running_or_notify_cancel():
                with _failing(reply):
                    self._take(body, reasons, reply)
            if not self._waiting or reply.done():  # so that a stream of other requests cannot keep those held waiting
                self._release()

    def _take(self, body: bytes, reasons: int, reply: Future[Response]) -> None:
        rows = parse_rows(body)
        if reasons or not self.together or not 0 < len(rows) <= ROWS_TOGETHER:
            self._release()
            reply.set_result(_answer(self.model, rows, reasons))
            return
        table = read_rows(rows, self.model)
        is_full = len(rows) + sum(len(held.frame) for held, _ in self._held) > ROWS_TOGETHER
        if is_full or (self._held and self._held[0][0].reading.columns.keys() != table.reading.columns.keys()):
            self._release()
        self._held.append((table, reply))

    def _release(self) -> None:
        held, self._held = self._held, []
        if held[1:]:
            with suppress(Exception):  # each is then scored alone, and the one at fault is told
                self._score(held)
        for table, reply in held:
            if not reply.done():
                with _failing(reply):
                    self._score([(table, reply)])

    def _score(self, held: list[tuple[Table, Future[Response]]]) -> None:
        assert self.together
        for (_, reply), records in zip(held, self.together.answer([table for table, _ in held]), strict=True):
            reply.set_result(_json(records))


@contextmanager
def _failing(reply: Future[Response]) -> Iterator[None]:
    """What goes wrong is that request's alone."""
    try:
        yield
    except (InputError, ValueError) as error:  # scikit-learn refuses, for one, a number too large for its trees
        reply.set_exception(Refusal.of(str(error).partition("\n")[0]))
    except BaseException as error:  # as an executor would pass it on
        reply.set_exception(error)


def _answer(model: Model, rows: list[dict[str, Any]], reasons: int) -> Response:
    if len(rows) > (MOST_ROWS_WITH_REASONS if reasons else MOST_ROWS):
        raise Refusal.of(sentences(tr("This request has {n:,} rows.", n=len(rows)), _limits()), status=413)
    if not model.by_row and not reasons:
        return _forecast(model, read_rows(rows, model) if rows and model.features else None)
    if reasons:
        model.check_explainable()
    return _json(as_records(model.answer(read_rows(rows, model), reasons=reasons)) if rows else [])


def _forecast(model: Model, plan: Table | None) -> Response:
    forecast = model.forecast(plan)
    response = _json(as_records(forecast))
    if plan is not None and (warnings := Tally.of(model, plan, forecast).lines()):
        response.headers[WARNINGS] = json.dumps(warnings)  # all ASCII, whatever the columns are called
    return response


async def _body(request: Request) -> bytes:
    """Read no further than the limit, whatever length the request declares."""
    body = bytearray()
    try:
        async for block in request.stream():
            body += block
            if len(body) > MOST_BYTES:
                raise Refusal.of(sentences(tr("This request is too large."), _limits()), status=413)
    except ClientDisconnect:
        raise Refusal.of(tr("The request was cut short."), status=400) from None
    return bytes(body)


async def _check_host(request: Request) -> None:
    name = request.url.hostname or ""
    with suppress(ValueError):
        if name == "localhost" or ipaddress.ip_address(name).is_loopback:
            return
    message = tr("This server answers only as localhost. A proxy in front of it must send that as the Host.")
    raise Refusal([{"loc": ["header", "host"], "msg": message}], 400)


async def _refused(_: Request, refusal: Refusal) -> Response:
    return _json({"detail": refusal.faults}, refusal.status)


def _json(content: Any, status: int = 200) -> Response:
    return Response(
        json.dumps(content, ensure_ascii=False).encode(errors="replace"), status, media_type="application/json"
    )


def _array_content(schema: dict[str, Any]) -> dict[str, Any]:
    return {"content": {"application/json": {"schema": {"type": "array", "items": schema}}}}
