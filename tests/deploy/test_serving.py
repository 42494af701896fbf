import json
import os
import socket
import threading

import pytest
from fastapi.testclient import TestClient

from stagebook.deploy import serving
from stagebook.deploy.privacy import with_aliases
from stagebook.deploy.together import Together
from stagebook.display.aliases import Aliases
from stagebook.errors import InputError

ROW = {"income": 9.5, "age": 4, "plan": "plus"}


@pytest.fixture(scope="module")
def client(classifier):
    with TestClient(serving.make_app(classifier), base_url="http://127.0.0.1:8000") as client:
        yield client


def test_the_answers_equal_the_batchs_to_the_last_digit(client, classifier, customers):
    rows = customers(20, seed=1).assign(age=lambda rows: rows.age.mask(rows.index == 2))
    for reasons in (0, 2):
        reply = client.post(f"/predict?reasons={reasons}", content=rows.to_json(orient="records"))
        expected = classifier.answer(rows, reasons=reasons).astype(object)
        assert reply.json() == expected.where(expected.notna(), None).to_dict("records")
    assert client.post("/predict", json=[]).json() == []


def outcomes(scorer, requests):
    """What each request gets, if they all wait at once."""
    busy = threading.Event()
    scorer.thread.submit(busy.wait, 30)
    replies = [scorer.submit(json.dumps(rows).encode(), reasons) for rows, reasons in requests]
    busy.set()
    return [reply.exception(30).faults if reply.exception(30) else reply.result().body for reply in replies]


def scored_sizes(model, monkeypatch, change=lambda X: X):
    sizes, answer = [], type(model.predictor).answer
    monkeypatch.setattr(
        type(model.predictor), "answer", lambda self, X: sizes.append(len(X)) or answer(self, change(X))
    )
    return sizes


def test_waiting_requests_are_scored_together_and_each_gets_what_it_gets_alone(classifier, monkeypatch):
    scorer = serving.Scorer(classifier)
    requests = [([ROW | {"age": age / 7}], 0) for age in range(20)]
    sizes = scored_sizes(classifier, monkeypatch)
    outcomes(scorer, requests)
    assert len(sizes) == 2
    odd = [
        [ROW | {"income": "1,234"}],
        [ROW | {"income": "9,5"}] * 2,
        [ROW | {"customer": "7"}],
        [ROW | {"age": "old"}],
    ]
    requests[3:3] = [*((rows, 0) for rows in odd), ([], 0), ([ROW] * 17, 0), ([ROW], 2)]
    assert outcomes(scorer, requests) == [outcomes(scorer, [request])[0] for request in requests]


def test_a_row_that_the_model_refuses_fails_its_own_request_only(classifier, monkeypatch):
    def refusing(X):
        if (X.age == 13).any():
            raise ValueError("Unlucky.")
        return X

    scorer = serving.Scorer(classifier)
    scored_sizes(classifier, monkeypatch, refusing)
    first, refused, last = outcomes(scorer, [([ROW], 0), ([ROW | {"age": 13}], 0), ([ROW], 0)])
    assert [first, last] == outcomes(scorer, [([ROW], 0)]) * 2
    assert refused == [{"loc": ["body"], "msg": "Unlucky."}]


def test_a_model_that_rounds_by_the_number_of_rows_always_gets_as_many(classifier, monkeypatch):
    sizes = scored_sizes(classifier, monkeypatch, lambda X: X.assign(age=X.age + 1e-9 * len(X)))
    outcomes(scorer := serving.Scorer(classifier), [([ROW], 0)])
    assert (scorer.together.padded, sizes[-1]) == (True, 16)


def test_a_model_that_looks_at_other_rows_never_gets_those_of_another_request(classifier, monkeypatch):
    scored_sizes(classifier, monkeypatch, lambda X: X.fillna({"age": X.age.median()}))
    assert Together.of(classifier) is None


def test_values_may_be_spelled_as_in_a_file(client):
    spelled = {"INCOME": "9.50", "age": "4", "plan": " Plus", "other": [1]}
    assert client.post("/predict", json=[spelled]).json() == client.post("/predict", json=[ROW]).json()
    assert client.post("/predict", json=[ROW | {"age": "n/a", "plan": "unheard of"}]).status_code == 200


@pytest.mark.parametrize(
    ("rows", "place"),
    [
        ([ROW, {"income": 1, "plan": "plus"}], [1, "age"]),
        ([ROW | {"age": "n/a"}, ROW, ROW | {"age": "old"}], [2, "age"]),
        ([ROW | {"age": "old"}] * 30, ["age"]),
        ([ROW, ROW | {"age": True}], [1, "age"]),
        ([ROW | {"age": "3 kg"}], ["age"]),
        ([ROW | {"plan": ["plus"]}], [0, "plan"]),
        ([ROW | {"plan": "\ud800"}], []),
        (ROW, []),
        ([1], []),
    ],
)
def test_bad_rows_get_422_naming_the_field(client, rows, place):
    reply = client.post("/predict", content=json.dumps(rows))
    assert (reply.status_code, reply.json()["detail"][0]["loc"]) == (422, ["body", *place])


@pytest.mark.parametrize("body", [b"", b"[{", b"\xff\xfe\x00", b"[" * 100_000])
def test_a_body_that_is_not_json_gets_422(client, body):
    assert client.post("/predict", content=body).status_code == 422


def test_a_request_past_the_stated_limits_gets_413(client):
    blocks = (b" " * 10**6 for _ in range(11))  # with no declared length
    assert client.post("/predict", content=blocks).status_code == 413
    assert client.post("/predict", json=[{}] * 10_001).status_code == 413
    assert "100 rows with reasons" in client.post("/predict?reasons=1", json=[ROW] * 101).text


def test_the_schema_comes_from_the_models_columns(client):
    assert client.get("/health").json() == {"status": "ok", "task": "classification"}
    route = client.get("/openapi.json").json()["paths"]["/predict"]["post"]
    parts = (route["requestBody"], route["responses"]["200"])
    row, answer = (part["content"]["application/json"]["schema"]["items"] for part in parts)
    assert row["required"] == ["income", "age", "plan"]
    assert row["properties"]["plan"]["examples"] == ["basic", "plus", "高级"]
    assert list(answer["properties"]) == ["customer", "prediction", "probability_no", "probability_yes"]


def test_the_schema_lists_no_label_of_a_private_column_or_target(classifier):
    hidden = with_aliases(classifier, Aliases({"plan": "declared", "left": "declared"}, target="left"))
    schema = json.dumps(serving.make_app(hidden).openapi(), ensure_ascii=False)
    assert '"plan"' in schema and "^probability_" in schema
    assert not any(label in schema for label in ("basic", "高级", "probability_yes"))


@pytest.mark.parametrize("path", ["/health", "/openapi.json"])
def test_a_local_server_answers_only_to_loopback_names(client, path):
    hosts = {"localhost:8000": 200, "[::1]:8000": 200, "shop.example": 400}
    assert {host: client.get(path, headers={"Host": host}).status_code for host in hosts} == hosts


@pytest.mark.skipif(os.name == "nt", reason="Another option stands in for that of Windows.")
def test_windows_is_asked_for_the_sole_use_of_the_port(monkeypatch):
    def options():
        with serving._bind("127.0.0.1", 0) as listener:
            return [bool(listener.getsockopt(socket.SOL_SOCKET, one)) for one in (socket.SO_REUSEADDR, stand_in)]

    stand_in = socket.SO_KEEPALIVE
    assert options() == [True, False]
    monkeypatch.setattr(socket, "SO_EXCLUSIVEADDRUSE", stand_in, raising=False)
    assert options() == [False, True]


def test_a_port_in_use_is_refused_in_plain_words(classifier):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(InputError, match="Try another --host"):
        serving.serve(classifier, "127.0.0.1", taken.getsockname()[1])
