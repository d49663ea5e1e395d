"""A request that a server has received."""

from __future__ import annotations

import urllib.parse
from collections.abc import Callable
from typing import Any

from . import raw
from ._base import Base
from ._buffer import Buffer, add, contents
from ._convert import Bytes, body_bytes, in_range
from ._headers import METHODS, HeaderItems, add_headers, default_content_type, encode_headers, received_headers
from ._resource import Resource, trampoline
from ._websocket import MessageHandler, WebSocket

_METHOD_NAMES = {bit: name for name, bit in METHODS.items()}


class Request(Resource):
    """A request, to be answered now or later: by `reply`, or by `start_reply`, `write` and `end_reply`.

    Answering closes it, though its attributes stay readable. Answering a client that has left does nothing.
    """

    def __init__(self, base: Base, pointer: Any, unanswered: set[Request]) -> None:
        super().__init__(base)
        uri = raw.evhttp_request_get_evhttp_uri(pointer)
        self.method: str = _METHOD_NAMES[raw.evhttp_request_get_command(pointer)]
        self.target: str = raw.evhttp_request_get_uri(pointer).decode("latin-1")
        """The path and query, as they were sent."""
        self.path: str = urllib.parse.unquote(raw.evhttp_uri_get_path(uri) or b"/")
        query = (raw.evhttp_uri_get_query(uri) or b"").decode(errors="replace")
        self.query: dict[str, str] = dict(urllib.parse.parse_qsl(query, keep_blank_values=True))
        """The query's parameters, decoded. Of one that is repeated, the last value."""
        self.headers = received_headers(pointer)
        self.body: bytes = contents(raw.evhttp_request_get_input_buffer(pointer))
        self.peer: tuple[str, int] = ((pointer.contents.remote_host or b"").decode(), pointer.contents.remote_port)
        self._pointer, self._unanswered = pointer, unanswered
        self._started = self._streamed = self._client_left = False
        self._on_left: Callable[[], object] | None = None
        self._attach()
        unanswered.add(self)

    def reply(self, body: Bytes | str = b"", status: int = 200, headers: HeaderItems = ()) -> None:
        """Sends a whole reply. Text goes as UTF-8, and by default as text/plain."""
        data = body_bytes(body)
        if self._prepare_head(status, headers, default_content_type(body)):
            add(raw.evhttp_request_get_output_buffer(self._pointer), data)
            raw.evhttp_send_reply(self._let_go(), status, None, None)

    def start_reply(self, status: int = 200, headers: HeaderItems = ()) -> None:
        """Sends the head of a reply whose body follows in pieces."""
        if self._prepare_head(status, headers, {}):
            self._started = True
            raw.evhttp_send_reply_start(self._pointer, status, None)

    def write(self, data: Bytes | str) -> None:
        """Sends a piece of the reply that `start_reply` began."""
        with Buffer(body_bytes(data)) as piece:
            if self._is_wanted(started=True):
                raw.evhttp_send_reply_chunk(self._pointer, piece._pointer)

    def end_reply(self) -> None:
        """Ends the reply that `start_reply` began."""
        if self._is_wanted(started=True):
            raw.evhttp_send_reply_end(self._let_go())

    def accept_websocket(self, on_message: MessageHandler, headers: HeaderItems = ()) -> WebSocket | None:
        """Answers by opening a WebSocket. Returns None if the client has left, or did not ask for one."""
        socket = WebSocket(self._base, is_accepted=True)
        socket.on_message = self._base._checked(on_message)
        if not self._prepare_head(raw.HTTP_OK, headers, {}):
            return None
        if not (pointer := raw.evws_new_session(self._let_go(), socket._ON_MESSAGE, socket._key, 0)):
            return None
        socket._open(pointer)
        return socket

    def on_client_left(self, callback: Callable[[], object]) -> None:
        """From a handler or later: calls `callback` if the client leaves before the reply is finished."""
        self._on_left = self._base._checked(callback)
        if not self._client_left:
            self._check()
            if raw.eventide_http_set_client_left_cb(self._pointer, self._ON_CLIENT_LEFT, self._key) == 0:
                return
            if raw.evhttp_request_get_connection(self._pointer):
                raise RuntimeError("the request's body has not arrived yet")
            self._abandon()
        self._base.call_soon(self._serve, callback)

    def stream_body(
        self,
        on_data: Callable[[bytes], object],
        on_end: Callable[[], object],
        on_abort: Callable[[], object] | None = None,
    ) -> None:
        """From `HttpServer.on_headers`: takes the body in pieces, in place of a handler.

        `on_end` has to answer, now or later. After `on_abort` there is nothing left to do.
        """
        self._check()
        callbacks = self._base._checked(on_data), self._base._checked(on_end), on_abort
        if raw.eventide_http_stream_body(self._pointer, self._ON_BODY, self._key) < 0:
            raise RuntimeError("a body can be streamed only from on_headers")
        self._on_data, self._on_end, self._on_abort = callbacks
        self._streamed = True

    def pause_body(self) -> None:
        """Holds a streamed body back until `resume_body`."""
        self._steer_body(raw.eventide_http_pause_body)

    def resume_body(self) -> None:
        self._steer_body(raw.eventide_http_resume_body)

    def close(self) -> None:
        """Gives up: answers 500 or, if a reply was started, cuts the connection."""
        if self.closed:
            return
        self._check()
        connection = raw.evhttp_request_get_connection(self._pointer)
        if self._started and connection:
            self._let_go()
            raw.evhttp_connection_free(connection)
        elif self._started:
            self._destroy()
        else:
            raw.evhttp_send_error(self._let_go(), raw.HTTP_INTERNAL, None)

    def __repr__(self) -> str:
        return f"<Request {self.method} {self.target!r}>"

    def _drop_peer(self) -> None:
        """The client must not wait for ever on a callback that failed."""
        self.close()

    def _is_wanted(self, started: bool) -> bool:
        if self._client_left:
            return False
        self._check()
        if self._started != started:
            raise RuntimeError("the reply has been started already" if self._started else "call start_reply first")
        return True

    def _prepare_head(self, status: int, headers: HeaderItems, defaults: dict[str, str]) -> bool:
        in_range("a status", status, 200, 999)
        encoded = encode_headers(headers, defaults)
        if wanted := self._is_wanted(started=False):
            add_headers(self._pointer, encoded)
        return wanted

    def _steer_body(self, steer: Callable[[Any], int]) -> None:
        if not self._streamed:
            raise RuntimeError("call stream_body first")
        if not self._client_left:
            self._check()
            steer(self._pointer)

    def _let_go(self) -> Any:
        """Closes it, and returns the request for the library to dispose of."""
        self._closed = True
        self._detach()
        self._unanswered.discard(self)
        return self._pointer

    def _abandon(self) -> None:
        self._client_left = True
        self._destroy()

    def _release(self) -> None:
        self._unanswered.discard(self)
        # One that still has a connection is freed with that.
        if not raw.evhttp_request_get_connection(self._pointer):
            raw.evhttp_request_free(self._pointer)

    def _on_client_left(self, _request: Any) -> None:
        self._abandon()
        self._serve(self._on_left)

    def _on_body(self, request: Any, what: int) -> None:
        if what == raw.EVENTIDE_HTTP_BODY_PIECE:
            self._serve(self._on_data, contents(raw.evhttp_request_get_input_buffer(request)))
        elif what == raw.EVENTIDE_HTTP_BODY_END:
            self._serve(self._on_end)
        else:
            self._client_left = True
            self._let_go()
            self._serve(self._on_abort)

    _ON_CLIENT_LEFT = trampoline(raw.eventide_http_set_client_left_cb_cb, _on_client_left)
    _ON_BODY = trampoline(raw.eventide_http_body_cb, _on_body)
