import base64
import gzip
import threading
import traceback
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from stagebook.errors import InputError
from stagebook.params.source import Source
from stagebook.table import read_table, source_digest

PAGE = """<!doctype html><html><body><table><tr><td>Home<td>About</table>
<table><tr><th rowspan=2>城市<th colspan=2>价格<tr><th>低<th>高
<tr><td rowspan=2>北京<td>1,200<sup><a href="#n">[1]</a></sup><td>1,500.5<tr><td>900<td>950
<tr><td>上海<td>800<td>990</table></body></html>"""
FILES = {"/t.csv.gz": gzip.compress(b"a,b\n1.5,x\n2.5,y\n"), "/page": PAGE.encode("gbk"), "/login": b"<html><p>Log in"}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        path = self.path.partition("?")[0]
        login = "Basic " + base64.b64encode(b"ann:hunter2").decode()
        is_allowed = self.path.endswith("token=hunter2") or self.headers["Authorization"] == login
        body = FILES.get(path, b"a,b\n1,2\n")
        self.send_response(200 if is_allowed else 403)
        self.send_header("Content-Length", str(len(body) + 10 * (path == "/cut")))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@pytest.fixture(scope="module")
def host():
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


def test_an_address_is_a_source_and_its_secrets_stay_unshown(host, monkeypatch):
    monkeypatch.setenv("TOKEN", "hunter2")
    for address in (f"http://ann:hunter2@{host}/t.csv.gz", f"http://{host}/t.csv.gz?token=${{TOKEN}}"):
        table = read_table(address)
        assert table.frame.a.tolist() == [1.5, 2.5]
        assert "hunter2" not in f"{table._repr_html_()} {table.describe()}"


def test_the_digest_changes_with_the_content(host, monkeypatch):
    address = f"http://{host}/t.csv.gz?token=hunter2"
    digest = read_table(address).digest
    assert source_digest(address) == digest
    monkeypatch.setitem(FILES, "/t.csv.gz", b"a,b\n9,z\n")
    assert source_digest(address) != digest


def test_a_page_gives_its_main_table_with_spans_filled(host):
    address = f"http://{host}/page?token=hunter2"
    frame = read_table(address).frame
    assert frame.to_dict("list") == {
        "城市": ["北京", "北京", "上海"],
        "价格 低": [1200, 900, 800],
        "价格 高": [1500.5, 950, 990],
    }
    with pytest.raises(InputError, match="from 1 to 2"):
        read_table(Source(url=address, table=3))


@pytest.mark.parametrize(
    ("path", "said"),
    [
        ("/t.csv?token=hunter2x", "answered 403"),
        ("/cut?token=hunter2", "broke off"),
        ("/login?token=hunter2", "no table"),
    ],
)
def test_a_failure_is_named_without_the_token(host, path, said):
    with pytest.raises(InputError, match=said) as caught:
        read_table(f"http://{host}{path}")
    assert "hunter2" not in "".join(traceback.format_exception(InputError, caught.value, None))
