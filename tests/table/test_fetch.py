import base64
import gzip
import threading
import traceback
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from stagebook.errors import InputError
from stagebook.params.source import Source
from stagebook.table import download, read_table, source_digest

PAGE = """<!doctype html><html><body><table><tr><td>Home<td>About</table>
<table><tr><th rowspan=2>城市<th colspan=2>价格<tr><th>低<th>高
<tr><td rowspan=2>北京<td>1,200<sup><a href="#n">[1]</a></sup><td>1,500.5<tr><td>900<td>950
<tr><td>上海<td>800<td>990</table></body></html>"""
FILES = {"/t.csv.gz": gzip.compress(b"a,b\n1.5,x\n2.5,y\n"), "/page": PAGE.encode("gbk"), "/login": b"<html><p>Log in"}
SCRIPT, ASKED = [], []
TWO_ROWS = b"a,b\n1.5,x\n2.5,y\n"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        path = self.path.partition("?")[0]
        if path == "/script":
            self.follow_script()
            return
        login = "Basic " + base64.b64encode(b"ann:hunter2").decode()
        is_allowed = self.path.endswith("token=hunter2") or self.headers["Authorization"] == login
        body = FILES.get(path, b"a,b\n1,2\n")
        self.send_response(200 if is_allowed else 403)
        self.send_header("Content-Length", str(len(body) + 10 * (path == "/cut")))
        self.end_headers()
        self.wfile.write(body)

    def follow_script(self):
        ASKED.append(self.headers)
        status, headers, body = SCRIPT.pop(0)
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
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


@pytest.fixture
def answering(host, monkeypatch):
    """Reads an address that gives these answers in turn."""
    monkeypatch.setattr(download, "PAUSES", (0, 0, 0))

    def read(*answers, login=""):
        SCRIPT[:], ASKED[:] = answers, []
        return read_table(f"http://{login}{host}/script").frame

    return read


@pytest.mark.parametrize(
    ("status", "headers", "said"),
    [
        (202, {}, "still preparing"),
        (204, {}, "sent no table"),
        (206, {"Content-Range": "bytes 0-15/900"}, "only a part"),
        (300, {}, "answered 300"),
        (200, {"Link": '<?page=2&token=hunter2>; rel="next"'}, "only one page"),
        (200, {"Link": '<?page=1>; rel="first prev"'}, "only one page"),
        (200, {"X-Total-Count": "500"}, "counts 500 rows, and sent 2"),
        (200, {"Content-Range": "0-1/500"}, "counts 500 rows, and sent 2"),
        (200, {"Transfer-Encoding": "chunked"}, "broke off"),
        (503, {"Retry-After": "3600"}, "busy"),
    ],
)
def test_a_part_is_never_taken_for_the_whole(answering, status, headers, said):
    with pytest.raises(InputError, match=said) as caught:
        answering((status, headers, TWO_ROWS))
    assert "hunter2" not in str(caught.value)


def test_a_total_that_agrees_is_the_whole(answering):
    assert len(answering((200, {"X-Total-Count": "2", "Link": '<a.css>; rel="preload"'}, TWO_ROWS))) == 2


def test_a_busy_server_is_asked_again_a_few_times(answering):
    assert len(answering((503, {}, b""), (429, {"Retry-After": "0"}, b""), (200, {}, TWO_ROWS))) == 2
    assert ASKED[0]["User-Agent"].startswith("Stagebook/")
    with pytest.raises(InputError, match=r"503.*busy"):
        answering(*[(503, {}, b"")] * 9)
    assert len(ASKED) == 4


def test_a_login_follows_a_redirect_only_on_its_own_host(answering, host):
    for place, is_sent in ((host, True), (host.replace("127.0.0.1", "localhost"), False)):
        answering((302, {"Location": f"http://{place}/script"}, b""), (200, {}, TWO_ROWS), login="ann:hunter2@")
        assert ["Authorization" in headers for headers in ASKED] == [True, is_sent]


@pytest.mark.parametrize(
    ("label", "written", "declared"),
    [
        ("Москва", "cp1251", "windows-1251"),
        ("臺灣", "big5", '"Big5"'),
        ("喆", "gbk", "gb2312"),
        ("5 €", "cp1252", "ISO-8859-1"),
        ("北京", "utf-8", "ISO-8859-1"),
        ("北京市朝阳区", "gbk", "utf-8"),
        ("北京", "utf-8", "binary"),
        ("北京市朝阳区", "gbk", "hex"),
    ],
)
def test_the_declared_character_set_is_used(answering, label, written, declared):
    body = f"a,b\n1,{label}\n2,x\n3,y\n4,z\n5,w\n".encode(written)
    assert answering((200, {"Content-Type": f"text/csv; charset={declared}"}, body)).b[1] == label


@pytest.mark.parametrize("opening", ['<html><meta charset="koi8-r">', '<?xml version="1.0" encoding="koi8-r"?><html>'])
def test_a_page_declares_its_own_character_set(answering, opening):
    page = f"{opening}<table><tr><th>город<th>n<tr><td>Москва<td>1</table>".encode("koi8-r")
    assert answering((200, {}, page)).to_dict("list") == {"город": ["Москва"], "n": [1]}
