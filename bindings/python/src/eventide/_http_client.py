"""An HTTP/1.1 client."""

from __future__ import annotations

import contextlib
import ctypes
import dataclasses
import errno
import re
import ssl
import string
import sys
import urllib.parse
from collections.abc import Callable
from typing import Any

from . import _convert, raw
from ._base import Base
from ._buffer import add, contents
from ._connection import Connection, connect
from ._dns import Resolver
from ._errors import ClosedError, HttpError, allocated, check_memory, os_error
from ._headers import (
    METHODS,
    HeaderItems,
    Headers,
    add_headers,
    default_content_type,
    encode_headers,
    received_headers,
)
from ._http_pool import Channel, Origin, Pool
from ._resource import Resource, trampoline
from ._tls import checked_context
from ._websocket import WebSocket

ResponseHandler = Callable[["Response"], object]
ErrorHandler = Callable[[OSError], object]

_PORTS = {"http": 80, "https": 443}
# Making one of these twice does no more than making it once.
_IDEMPOTENT = {METHODS[name] for name in ("GET", "HEAD", "PUT", "DELETE", "OPTIONS")}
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
    """Fetches http:// and https:// URLs, and keeps connections for later requests. Closing it cancels its requests.

    Certificates and host names are verified against the system's authorities, or as `tls` says.
    A request fails once it has made no progress for `timeout` seconds, or if its response's body is over
    `max_body_size`; None lifts either limit.
    """

    def __init__(
        self,
        base: Base,
        *,
        tls: ssl.SSLContext | None = None,
        timeout: float | None = 60,
        max_body_size: int | None = 64 * 1024 * 1024,
        resolver: Resolver | None = None,
    ) -> None:
        super().__init__(base)
        self._timeout, self._resolver = timeout, resolver
        self._time_limit, self._size_limit = _convert.timeout(timeout), _convert.size_limit(max_body_size)
        self._tls = checked_context(tls)
        self._fetches: set[Fetch] = set()
        self._pool = Pool()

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
        return Fetch(self, _Message.of(method, url, headers, body), self._base._checked(callback), on_error)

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

    def websocket(
        self,
        url: str,
        callback: Callable[[WebSocket], object],
        *,
        headers: HeaderItems = (),
        on_error: ErrorHandler | None = None,
    ) -> Fetch:
        """Has the loop call `callback` with a `WebSocket` to a ws:// or wss:// URL, before any message arrives."""
        self._check()
        message = _Message.of("GET", re.sub("^ws", "http", url, flags=re.IGNORECASE), headers, b"")
        return _Handshake(self, message, self._base._checked(callback), on_error)

    def close(self) -> None:
        super().close()
        for fetch in list(self._fetches):
            fetch.cancel()
        self._pool.close()

    def __del__(self, is_finalizing: Callable[[], bool] = sys.is_finalizing) -> None:
        # The base holds the idle connections, which nobody could use any more.
        if not is_finalizing() and getattr(self, "_pool", None):
            try:
                self._pool.close()
            except RuntimeError:
                with contextlib.suppress(ClosedError):
                    self._base.call_soon_threadsafe(self._pool.close)


@dataclasses.dataclass(frozen=True)
class _Message:
    """A request that has been checked, and waits for its connection."""

    origin: Origin
    method: int
    target: bytes
    headers: list[tuple[bytes, bytes]]
    body: bytes

    @classmethod
    def of(cls, method: str, url: str, headers: HeaderItems, body: _convert.Bytes | str) -> _Message:
        parts = urllib.parse.urlsplit(url)
        if parts.scheme not in _PORTS or not parts.hostname or "@" in parts.netloc:
            raise ValueError(f"expected a URL such as http://host:port/path, not {url!r}")
        if method.upper() not in METHODS:
            raise ValueError(f"the method must be one of {', '.join(METHODS)}, not {method!r}")
        target = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
        data = _convert.body_bytes(body)
        defaults = {"Host": parts.netloc.encode("idna").decode()} | default_content_type(body)
        if data:
            defaults["Content-Length"] = str(len(data))
        return cls(
            Origin(parts.scheme == "https", parts.hostname, _PORTS[parts.scheme] if parts.port is None else parts.port),
            METHODS[method.upper()],
            urllib.parse.quote(target, safe=string.punctuation).encode(),
            encode_headers(headers, defaults),
            data,
        )


class Fetch(Resource):
    """A request that is under way."""

    def __init__(
        self, client: HttpClient, message: _Message, callback: Callable[[Any], object], on_error: ErrorHandler | None
    ) -> None:
        super().__init__(client.base)
        self._client, self._message, self._callback, self._on_error = client, message, callback, on_error
        self._connection: Connection | None = None
        self._cause: int | None = None
        self._channel = self._idle_channel()
        # The server may be closing a connection that was idle just as the request goes out.
        self._may_retry = self._channel is not None and message.method in _IDEMPOTENT
        if self._channel:
            self._send(self._channel)
        else:
            self._connect()
        self._attach()
        client._fetches.add(self)

    def cancel(self) -> None:
        """Gives up, with no callback."""
        self.close()

    def _release(self) -> None:
        self._client._fetches.discard(self)
        for part in (self._connection, self._channel):
            if part:
                part._destroy()
        # A client that the program has dropped should go now, with its connections.
        del self._client

    def _idle_channel(self) -> Channel | None:
        return self._client._pool.take(self._message.origin)

    def _connect(self) -> None:
        """Connecting first gives the exact error, which evhttp would not."""
        client, origin = self._client, self._message.origin
        self._connection = connect(
            client.base,
            origin.host,
            origin.port,
            tls=(client._tls or True) if origin.is_secure else None,
            on_connect=self._on_connect,
            on_close=lambda _, error: self._fail(error),
            timeout=client._timeout,
            resolver=client._resolver,
        )

    def _on_connect(self, connection: Connection) -> None:
        self._channel = Channel(connection, self._message.origin, self._client._time_limit, self._client._size_limit)
        self._send(self._channel)

    def _send(self, channel: Channel) -> None:
        request = allocated(raw.evhttp_request_new(self._ON_DONE, self._key))
        raw.evhttp_request_set_error_cb(request, self._ON_FAILURE)
        add_headers(request, self._message.headers)
        add(raw.evhttp_request_get_output_buffer(request), self._message.body)
        check_memory(raw.evhttp_make_request(channel.pointer, request, self._message.method, self._message.target))

    def _fail(self, error: OSError | None) -> None:
        self.close()
        self._base._report(error or HttpError("the connection ended before the response did"), self._on_error)

    def _finish(self, response: Response) -> None:
        assert self._channel
        has_no_body = self._message.method == METHODS["HEAD"] or response.status in (204, 304)
        is_framed = has_no_body or "Content-Length" in response.headers or "Transfer-Encoding" in response.headers
        if not is_framed and self._channel.may_be_truncated():
            self._fail(HttpError("the response ended without TLS's close_notify, so it may be cut short"))
            return
        self._client._pool.keep(self._channel)
        self._channel = None
        self.close()
        self._base._call(self._callback, response)

    def _on_failure(self, cause: int) -> None:
        self._cause = cause

    def _on_done(self, request: Any) -> None:
        if request and (status := raw.evhttp_request_get_response_code(request)):
            reason = (raw.evhttp_request_get_response_code_line(request) or b"").decode("latin-1")
            body = contents(raw.evhttp_request_get_input_buffer(request))
            response = Response(status, reason, received_headers(request), body)
            self._finish(response)
        elif self._may_retry and self._cause == raw.EVREQ_HTTP_EOF and self._channel:
            self._channel.close()
            self._may_retry, self._cause = False, None
            self._connect()
        elif self._cause == raw.EVREQ_HTTP_TIMEOUT:
            self._fail(os_error(errno.ETIMEDOUT))
        else:
            self._fail(HttpError(_CAUSES[self._cause]) if self._cause in _CAUSES else None)

    _ON_FAILURE = trampoline(raw.evhttp_request_set_error_cb_cb, _on_failure)
    _ON_DONE = trampoline(raw.evhttp_request_new_cb, _on_done)


class _Handshake(Fetch):
    """A request that ends in a WebSocket."""

    def _idle_channel(self) -> None:
        return None

    def _send(self, channel: Channel) -> None:
        headers = raw.evkeyvalq()
        headers.tqh_last = ctypes.pointer(headers.tqh_first)
        try:
            for name, value in self._message.headers:
                check_memory(raw.evhttp_add_header(headers, name, value))
            callbacks = self._ON_OPEN, WebSocket._ON_MESSAGE
            check_memory(
                raw.eventide_ws_connect(channel.pointer, self._message.target, headers, *callbacks, self._key, 0)
            )
        finally:
            raw.evhttp_clear_headers(headers)

    def _on_open(self, pointer: Any, response: Any) -> None:
        # The library frees the connection after this call.
        assert self._channel
        self._channel._detach()
        if not pointer:
            status = response and raw.evhttp_request_get_response_code(response)
            self._fail(HttpError(f"the server answered {status}, and opened no WebSocket") if status else None)
            return
        self.close()
        socket = WebSocket(self._base, is_accepted=False)
        # The library has this key for the messages too.
        socket._key = self._key
        socket._open(pointer)
        self._base._call(self._callback, socket)

    _ON_OPEN = trampoline(raw.eventide_ws_open_cb, _on_open)
