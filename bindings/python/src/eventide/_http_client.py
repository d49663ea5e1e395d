"""An HTTP/1.1 client."""

from __future__ import annotations

import dataclasses
import errno
import string
import urllib.parse
from collections.abc import Callable
from typing import Any

from . import _convert, raw
from ._base import Base
from ._buffer import add, contents
from ._connection import Connection, connect
from ._dns import Resolver
from ._errors import HttpError, allocated, check_memory, os_error
from ._headers import (
    METHODS,
    HeaderItems,
    Headers,
    add_headers,
    default_content_type,
    encode_headers,
    received_headers,
)
from ._resource import Resource, trampoline

ResponseHandler = Callable[["Response"], object]
ErrorHandler = Callable[[OSError], object]

_CAUSES = {
    raw.EVREQ_HTTP_INVALID_HEADER: "the response's head is malformed or too large",
    raw.EVREQ_HTTP_DATA_TOO_LONG: "the response's body is malformed or too large",
    raw.EVREQ_HTTP_BUFFER_ERROR: "there is no memory for the response",
}


@dataclasses.dataclass(frozen=True)
class Response:
    status: int
    reason: str
    headers: Headers
    body: bytes

    @property
    def text(self) -> str:
        """The body, read as UTF-8."""
        return self.body.decode(errors="replace")


class HttpClient(Resource):
    """Fetches http:// URLs, each over a connection of its own. Closing it cancels its requests.

    A request fails once it has made no progress for `timeout` seconds, or if its response's body is over
    `max_body_size`; None lifts either limit.
    """

    def __init__(
        self,
        base: Base,
        *,
        timeout: float | None = 60,
        max_body_size: int | None = 64 * 1024 * 1024,
        resolver: Resolver | None = None,
    ) -> None:
        super().__init__(base)
        self._timeout, self._resolver = timeout, resolver
        self._time_limit, self._size_limit = _convert.timeout(timeout), _convert.size_limit(max_body_size)
        self._fetches: set[Fetch] = set()

    def request(
        self,
        method: str,
        url: str,
        callback: ResponseHandler,
        *,
        body: _convert.Bytes | str = b"",
        headers: HeaderItems = (),
        on_error: ErrorHandler | None = None,
    ) -> Fetch:
        """Has the loop call `callback` with the `Response`, whatever its status.

        A failure is an OSError, which goes to `on_error` or else is raised from `run`.
        """
        self._check()
        return Fetch(self, _Message.of(method, url, headers, body), _convert.checked_callback(callback), on_error)

    def get(
        self, url: str, callback: ResponseHandler, *, headers: HeaderItems = (), on_error: ErrorHandler | None = None
    ) -> Fetch:
        return self.request("GET", url, callback, headers=headers, on_error=on_error)

    def post(
        self,
        url: str,
        callback: ResponseHandler,
        *,
        body: _convert.Bytes | str = b"",
        headers: HeaderItems = (),
        on_error: ErrorHandler | None = None,
    ) -> Fetch:
        return self.request("POST", url, callback, body=body, headers=headers, on_error=on_error)

    def close(self) -> None:
        super().close()
        for fetch in list(self._fetches):
            fetch.cancel()


@dataclasses.dataclass(frozen=True)
class _Message:
    """A request that has been checked, and waits for its connection."""

    host: str
    port: int
    method: int
    target: bytes
    headers: list[tuple[bytes, bytes]]
    body: bytes

    @classmethod
    def of(cls, method: str, url: str, headers: HeaderItems, body: _convert.Bytes | str) -> _Message:
        parts = urllib.parse.urlsplit(url)
        if parts.scheme != "http" or not parts.hostname or "@" in parts.netloc:
            raise ValueError(f"expected a URL such as http://host:port/path, not {url!r}")
        if method.upper() not in METHODS:
            raise ValueError(f"the method must be one of {', '.join(METHODS)}, not {method!r}")
        target = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
        data = _convert.body_bytes(body)
        defaults = {"Host": parts.netloc.encode("idna").decode(), "Connection": "close"} | default_content_type(body)
        if data:
            defaults["Content-Length"] = str(len(data))
        return cls(
            parts.hostname,
            80 if parts.port is None else parts.port,
            METHODS[method.upper()],
            urllib.parse.quote(target, safe=string.punctuation).encode(),
            encode_headers(headers, defaults),
            data,
        )


class Fetch(Resource):
    """A request that is under way."""

    def __init__(
        self, client: HttpClient, message: _Message, callback: ResponseHandler, on_error: ErrorHandler | None
    ) -> None:
        super().__init__(client.base)
        self._client, self._message, self._callback, self._on_error = client, message, callback, on_error
        self._pointer: Any = None
        self._cause: int | None = None
        # Connecting first gives the exact error and tries every address, which evhttp would not.
        self._connection = connect(
            client.base,
            message.host,
            message.port,
            on_connect=self._send,
            on_close=lambda _, error: self._fail(error),
            timeout=client._timeout,
            resolver=client._resolver,
        )
        self._attach()
        client._fetches.add(self)

    def cancel(self) -> None:
        """Gives up, with no callback."""
        self.close()

    def _release(self) -> None:
        self._client._fetches.discard(self)
        self._connection.abort()
        if self._pointer:
            raw.evhttp_connection_free(self._pointer)

    def _send(self, connection: Connection) -> None:
        bufferevent = connection._take_pointer()
        connection.abort()
        self._pointer = allocated(
            raw.evhttp_connection_base_bufferevent_reuse_new(self._base._pointer, None, bufferevent)
        )
        raw.evhttp_connection_set_read_timeout_tv(self._pointer, self._client._time_limit)
        raw.evhttp_connection_set_write_timeout_tv(self._pointer, self._client._time_limit)
        raw.evhttp_connection_set_max_body_size(self._pointer, self._client._size_limit)
        raw.evhttp_connection_set_flags(self._pointer, raw.EVHTTP_CON_READ_ON_WRITE_ERROR)
        request = allocated(raw.evhttp_request_new(self._ON_DONE, self._key))
        raw.evhttp_request_set_error_cb(request, self._ON_FAILURE)
        add_headers(request, self._message.headers)
        add(raw.evhttp_request_get_output_buffer(request), self._message.body)
        check_memory(raw.evhttp_make_request(self._pointer, request, self._message.method, self._message.target))

    def _fail(self, error: OSError | None) -> None:
        self.close()
        self._base._report(error or HttpError("the connection ended before the response did"), self._on_error)

    def _on_failure(self, cause: int) -> None:
        self._cause = cause

    def _on_done(self, request: Any) -> None:
        if request and (status := raw.evhttp_request_get_response_code(request)):
            reason = (raw.evhttp_request_get_response_code_line(request) or b"").decode("latin-1")
            body = contents(raw.evhttp_request_get_input_buffer(request))
            response = Response(status, reason, received_headers(request), body)
            self.close()
            self._base._call(self._callback, response)
        elif self._cause == raw.EVREQ_HTTP_TIMEOUT:
            self._fail(os_error(errno.ETIMEDOUT))
        else:
            self._fail(HttpError(_CAUSES[self._cause]) if self._cause in _CAUSES else None)

    _ON_FAILURE = trampoline(raw.evhttp_request_set_error_cb_cb, _on_failure)
    _ON_DONE = trampoline(raw.evhttp_request_new_cb, _on_done)
