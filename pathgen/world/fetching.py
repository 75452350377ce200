"""One file from a web server, with further tries and errors in plain words."""

import io
from typing import cast

import requests
from requests.adapters import HTTPAdapter
from urllib3 import BaseHTTPResponse, Retry
from urllib3.exceptions import InvalidHeader

from pathgen.errors import PathgenError

TIMEOUT_SECONDS = 30.0
LONGEST_WAIT_SECONDS = 300
MAX_BYTES = 2**30
PASSING_FAULTS = 408, 429, *range(500, 600)
ELSEWHERE = "point `data=` at a local copy, or name another server with `mirror=`."


class Unavailable(PathgenError):
    """The server lacks this file or has another in its place. It may still have the next."""


class _Retry(Retry):
    def get_retry_after(self, response: BaseHTTPResponse) -> float | None:
        try:
            seconds = super().get_retry_after(response)
        except InvalidHeader:
            return None
        if seconds and seconds > LONGEST_WAIT_SECONDS:
            raise requests.RequestException(f"the server asks for {seconds:,.0f} seconds' rest")
        return seconds


RETRY = _Retry(3, status_forcelist=PASSING_FAULTS, backoff_factor=2, raise_on_status=False)


def fetch(session: requests.Session, url: str) -> bytes:
    try:
        return _get(session, url, RETRY)
    except requests.RequestException as error:
        raise PathgenError(
            f"Cannot fetch {url}: {_cause(error)}. Run the command again later to fetch the rest, "
            f"{ELSEWHERE}"
        ) from None


def _get(session: requests.Session, url: str, retry: Retry) -> bytes:
    for adapter in session.adapters.values():
        cast(HTTPAdapter, adapter).max_retries = retry
    with session.get(url, timeout=TIMEOUT_SECONDS, stream=True) as response:
        if not response.ok:
            answer = f"the server answered {response.status_code} {response.reason}"
            if response.status_code in PASSING_FAULTS:
                raise requests.RequestException(answer)
            raise Unavailable(f"Cannot fetch {url}: {answer}.")
        try:
            return _body(response)
        except requests.RequestException:
            # Retry sees no fault after the headers, so it is told of this one.
            retry = response.raw.retries
            if not retry.total:
                raise
    retry = retry.increment("GET", url)
    retry.sleep()
    return _get(session, url, retry)


def _body(response: requests.Response) -> bytes:
    body = io.BytesIO()
    for chunk in response.iter_content(2**16):
        body.write(chunk)
        if body.tell() > MAX_BYTES:
            raise Unavailable(f"Cannot fetch {response.url}: it is over {MAX_BYTES:,} bytes long.")
    return body.getvalue()


def _cause(error: requests.RequestException) -> str:
    if isinstance(error, requests.exceptions.ChunkedEncodingError):
        return "the connection was cut"
    # The outer layers only repeat the address.
    first: BaseException = error
    while first.__context__ is not None and type(first) is not requests.RequestException:
        first = first.__context__
    if isinstance(first, TimeoutError):
        return f"no answer in {TIMEOUT_SECONDS:g} seconds"
    if isinstance(error, requests.ConnectionError):
        return f"the connection failed ({first})"
    return str(first)
