"""The body of a web address. Only an answer that is the whole table is taken."""

import re
import time
from email.message import Message
from http import HTTPStatus
from importlib.metadata import version
from typing import IO

import requests

from stagebook.language import N_, tr
from stagebook.params.secrets import WEB
from stagebook.table.intake import BLOCK, Intake

WAIT_SECONDS = 60
"""A judgement: a server may take this long to make an export, and a longer silence looks like a hang."""
MAX_DOWNLOAD = 20 * 10**9
"""A disk budget, so that an endless answer cannot fill the temporary folder."""
BUSY = {429, 502, 503, 504}
PAUSES = (1, 2, 4)
"""Seconds before each further try of a busy server that names no time itself. A judgement: someone is waiting."""
LONGEST_PAUSE = 10
"""A judgement: a server that asks for more seconds than this is not waited for."""
WHOLE = {200, 203}
ADVICE = {
    202: N_("The server is still preparing the table. Try again later."),
    204: N_("The server sent no table. Check the address."),
    206: N_("That is only a part of the file. Download all of it, and set data.path."),
    **dict.fromkeys(BUSY, N_("The server is busy. Try again later.")),
}
TOTAL_HEADERS = ("X-Total-Count", "X-Total", "X-WP-Total", "Total-Count")


def download(file: IO[bytes], intake: Intake) -> None:
    """Write the body to `file`, and tell `intake` what the server says about it."""
    address = intake.source.expand(intake.source.address)
    if not WEB.match(address):
        raise intake.refuse(N_("{source} is not an address that starts with http:// or https://."))
    too_big = intake.refuse(
        N_("{source} is larger than {size} GB. Download it, and set data.path and data.sample."),
        size=MAX_DOWNLOAD // 10**9,
    )
    try:
        with _get(address) as response:
            _read_headers(response, intake)
            if (_number(response.headers.get("Content-Length", "")) or 0) > MAX_DOWNLOAD:
                raise too_big
            for block in response.iter_content(BLOCK):
                file.write(block)
                if file.tell() > MAX_DOWNLOAD:
                    raise too_big
    except (requests.RequestException, ValueError) as error:
        reasons = {
            requests.exceptions.SSLError: tr("its certificate is not trusted"),
            requests.Timeout: tr("it was silent for {wait_seconds} seconds", wait_seconds=WAIT_SECONDS),
            requests.ConnectionError: tr("the server did not answer"),
            requests.TooManyRedirects: tr("it redirects without end, as a page that wants a login may"),
            ValueError: tr("the address is not valid"),
        }
        reason = next((text for sort, text in reasons.items() if isinstance(error, sort)), tr("the transfer broke off"))
        raise intake.refuse(N_("{source} could not be fetched: {reason}."), reason=reason) from None


def _get(address: str) -> requests.Response:
    """On a redirect to another host or port, requests leaves the login behind."""
    headers = {"User-Agent": f"Stagebook/{version('stagebook')} (table reader for data analysis)"}
    pauses = iter(PAUSES)
    while True:
        response = requests.get(address, headers=headers, stream=True, timeout=WAIT_SECONDS)
        pause = next(pauses, None)
        asked = _number(response.headers.get("Retry-After", ""))
        if response.status_code not in BUSY or pause is None or (asked or 0) > LONGEST_PAUSE:
            return response
        response.close()
        time.sleep(pause if asked is None else asked)


def _read_headers(response: requests.Response, intake: Intake) -> None:
    code, headers = response.status_code, response.headers
    if code not in WHOLE:
        advice = tr(ADVICE.get(code, N_("Check the address and any token in it.")))
        raise intake.refuse(N_("{source} answered {code}. {advice}"), code=_status_in_words(code), advice=advice)
    relations = {word for relation in response.links for word in relation.lower().split()}
    if relations & {"next", "prev", "previous"} or headers.get("X-Next-Page"):
        raise intake.only_a_part(tr("the server links to another page"))
    totals = [headers.get(name, "") for name in TOTAL_HEADERS]
    if rows := re.fullmatch(r"(?!bytes)(?:\w+ )?\d+-\d+/(\d+)", headers.get("Content-Range", "")):
        totals.append(rows[1])
    intake.declared_rows = max(_number(total) or 0 for total in totals)
    content_type = Message()
    content_type["Content-Type"] = headers.get("Content-Type", "")
    intake.declared_encoding = content_type.get_content_charset()


def _number(header: str) -> int | None:
    return int(header) if header.isdecimal() else None


def _status_in_words(code: int) -> str:
    try:
        return f"{code} ({HTTPStatus(code).phrase})"
    except ValueError:
        return str(code)
