"""An HTTP/1.1 server."""

import ctypes
import inspect
import ssl
from collections.abc import Callable
from typing import Any

from . import _convert, raw
from ._base import Base
from ._errors import allocated, os_error
from ._headers import METHODS
from ._http_request import Request
from ._resource import Resource, trampoline
from ._sockets import Host, ListeningSocket
from ._tls import TlsFilter, server_context

Handler = Callable[[Request], object]


class HttpServer(Resource):
    """Calls a handler with each `Request`: that of its route, or else `handler`, or else it answers 404.

    Port 0 picks a free port, which `address` and `port` then tell; with None, `host` is a Unix socket's path.
    Connections that are silent for `timeout` seconds are closed, and bodies over `max_body_size` get 413; None
    lifts either limit. What a handler raises is logged, and its client gets 500.
    """

    def __init__(
        self,
        base: Base,
        host: Host,
        port: int | None,
        handler: Handler | None = None,
        *,
        on_headers: Handler | None = None,
        tls: ssl.SSLContext | None = None,
        timeout: float | None = 60,
        max_body_size: int | None = 64 * 1024 * 1024,
    ) -> None:
        """`on_headers` sees each request before its body. It may answer, call `stream_body`, or do neither."""
        super().__init__(base)
        if inspect.iscoroutinefunction(on_headers):
            raise TypeError("on_headers has to decide before it returns, so it cannot be async")
        self._handler = _not_found if handler is None else base._checked(handler)
        self._headers_handler = None if on_headers is None else base._checked(on_headers)
        self._tls = server_context(tls)
        self._routes: dict[str, Handler] = {}
        self._unanswered: set[Request] = set()
        time_limit, size_limit = _convert.timeout(timeout), _convert.size_limit(max_body_size)
        self._listening = ListeningSocket(host, port)
        self.address, self.port = self._listening.address, self._listening.port
        with self._listening.socket as sock:
            self._pointer = allocated(raw.evhttp_new(base._pointer))
            self._attach()
            if raw.evhttp_accept_socket(self._pointer, sock.fileno()) < 0:
                error = os_error()
                self.close()
                raise error
            sock.detach()
        raw.evhttp_set_timeout_tv(self._pointer, time_limit)
        raw.evhttp_set_max_body_size(self._pointer, size_limit)
        raw.evhttp_set_allowed_methods(self._pointer, sum(METHODS.values()))
        raw.evhttp_set_default_content_type(self._pointer, b"application/octet-stream")
        raw.evhttp_set_gencb(self._pointer, self._ON_REQUEST, self._key)
        if tls is not None:
            raw.evhttp_set_bevcb(self._pointer, self._MAKE_TLS_FILTER, self._key)
        if on_headers is not None:
            raw.eventide_http_set_headers_cb(self._pointer, self._ON_HEADERS, self._key)

    def route(self, path: str) -> Callable[[Handler], Handler]:
        """A decorator that makes a function the handler of exactly this path."""
        self._check()

        def register(handler: Handler) -> Handler:
            self._routes[path] = self._base._checked(handler)
            return handler

        return register

    def _release(self) -> None:
        for request in list(self._unanswered):
            request._destroy()
        raw.evhttp_free(self._pointer)
        self._listening.unlink()

    def _make_tls_filter(self, base_pointer: Any) -> int | None:
        assert self._tls
        tls = TlsFilter(self._base, self._tls, None)
        below = allocated(raw.bufferevent_socket_new(base_pointer, -1, raw.BEV_OPT_CLOSE_ON_FREE))
        return ctypes.cast(tls.stack_on(below), ctypes.c_void_p).value

    def _admit(self, pointer: Any) -> Request | None:
        """If a connection's filter could not be made, the library has gone on without one."""
        if self._tls:
            bufferevent = raw.evhttp_connection_get_bufferevent(raw.evhttp_request_get_connection(pointer))
            if not raw.bufferevent_get_underlying(bufferevent):
                raw.evhttp_send_error(pointer, raw.HTTP_INTERNAL, None)
                return None
        return Request(self._base, pointer, self._unanswered)

    def _on_headers(self, pointer: Any) -> None:
        if not (request := self._admit(pointer)):
            return
        request._serve(self._headers_handler, request)
        # From here on the library may free it without notice, so the handler gets a new Request.
        if not (request._streamed or request._started):
            request._let_go()

    def _on_request(self, pointer: Any) -> None:
        if request := self._admit(pointer):
            request._serve(self._routes.get(request.path, self._handler), request)

    _MAKE_TLS_FILTER = trampoline(raw.evhttp_set_bevcb_cb, _make_tls_filter)
    _ON_HEADERS = trampoline(raw.eventide_http_set_headers_cb_cb, _on_headers)
    _ON_REQUEST = trampoline(raw.evhttp_set_gencb_cb, _on_request)


def _not_found(request: Request) -> None:
    request.reply("Not Found\n", raw.HTTP_NOTFOUND)
