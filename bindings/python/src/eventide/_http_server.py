"""An HTTP/1.1 server."""

from collections.abc import Callable
from typing import Any

from . import _convert, raw
from ._base import Base
from ._errors import allocated, os_error
from ._headers import METHODS
from ._http_request import Request
from ._listener import listening_socket
from ._resource import Resource, trampoline

Handler = Callable[[Request], object]


class HttpServer(Resource):
    """Calls a handler with each `Request`: that of its route, or else `handler`, or else it answers 404.

    Port 0 picks a free port, which `address` and `port` then tell. Connections that are silent for `timeout`
    seconds are closed, and bodies over `max_body_size` get 413; None lifts either limit.
    """

    def __init__(
        self,
        base: Base,
        host: str,
        port: int,
        handler: Handler | None = None,
        *,
        on_headers: Handler | None = None,
        timeout: float | None = 60,
        max_body_size: int | None = 64 * 1024 * 1024,
    ) -> None:
        """`on_headers` sees each request before its body. It may answer, call `stream_body`, or do neither."""
        super().__init__(base)
        self._handler, self._headers_handler = handler, on_headers
        self._routes: dict[str, Handler] = {}
        self._unanswered: set[Request] = set()
        time_limit, size_limit = _convert.timeout(timeout), _convert.size_limit(max_body_size)
        with listening_socket(host, port) as sock:
            self.address: tuple[str, int] = sock.getsockname()[:2]
            self.port = self.address[1]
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
        if on_headers is not None:
            raw.eventide_http_set_headers_cb(self._pointer, self._ON_HEADERS, self._key)

    def route(self, path: str) -> Callable[[Handler], Handler]:
        """A decorator that makes a function the handler of exactly this path."""
        self._check()

        def register(handler: Handler) -> Handler:
            self._routes[path] = _convert.checked_callback(handler)
            return handler

        return register

    def _release(self) -> None:
        for request in list(self._unanswered):
            request._destroy()
        raw.evhttp_free(self._pointer)

    def _on_headers(self, pointer: Any) -> None:
        request = Request(self._base, pointer, self._unanswered)
        request._run(self._headers_handler, request)
        # From here on the library may free it without notice, so the handler gets a new Request.
        if not (request._streamed or request._started):
            request._let_go()

    def _on_request(self, pointer: Any) -> None:
        request = Request(self._base, pointer, self._unanswered)
        request._run(self._routes.get(request.path, self._handler or _not_found), request)

    _ON_HEADERS = trampoline(raw.eventide_http_set_headers_cb_cb, _on_headers)
    _ON_REQUEST = trampoline(raw.evhttp_set_gencb_cb, _on_request)


def _not_found(request: Request) -> None:
    request.reply("Not Found\n", raw.HTTP_NOTFOUND)
