"""A WebSocket, at either end."""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from typing import Any

from . import _convert, raw
from ._base import Base
from ._errors import ClosedError, check_memory
from ._resource import Resource, trampoline

MessageHandler = Callable[["WebSocket", str | bytes], object]

_PING_SECONDS = 20


class WebSocket(Resource):
    """An open WebSocket, from `Request.accept_websocket` or `HttpClient.websocket`.

    Assign callbacks to its `on_*` attributes at any time. Each gets the WebSocket.
    """

    on_message: MessageHandler | None = None
    """A whole message has arrived: a `str` if it is text, and otherwise `bytes`."""
    on_close: Callable[[WebSocket, int | None], object] | None = None
    """It has ended, other than by `abort`: with the status that the peer closed with, or else with None."""

    def __init__(self, base: Base, *, is_accepted: bool) -> None:
        super().__init__(base)
        self._is_accepted = is_accepted
        self._pointer: Any = None

    @property
    def unsent(self) -> int:
        """The number of bytes that wait to be sent."""
        self._check()
        return int(raw.eventide_ws_get_unsent(self._pointer))

    def send(self, message: _convert.Bytes | str) -> None:
        """Queues a message: a `str` as text, and anything else as binary."""
        data = _convert.body_bytes(message)
        self._check()
        if not isinstance(message, str):
            raw.evws_send_binary(self._pointer, data, len(data))
        elif raw.eventide_ws_send_text(self._pointer, data, len(data)) < 0:
            raise ClosedError("the WebSocket is closing")

    def set_keepalive(self, interval: float | None, timeout: float = _PING_SECONDS) -> None:
        """Pings every `interval` seconds, or never, and ends it if the peer then stays silent for `timeout`."""
        times = _convert.timeout(interval), _convert.timeout(timeout)
        self._check()
        check_memory(raw.eventide_ws_set_keepalive(self._pointer, *times))

    def close(self, status: int = raw.WS_CR_NORMAL) -> None:
        """Has the loop send the remaining messages and `status`, and then call `on_close`."""
        _convert.in_range("a close status", status, 1000, 4999)
        if not self.closed:
            self._check()
            self._closed = True
            raw.evws_close(self._pointer, status)

    def abort(self) -> None:
        """Closes it at once, with no callback. Unsent messages are lost."""
        self._destroy()

    def _open(self, pointer: Any) -> None:
        self._pointer = pointer
        self._attach()
        raw.evws_connection_set_closecb(pointer, self._ON_ENDED, self._key)
        self.set_keepalive(_PING_SECONDS)

    def _release(self) -> None:
        raw.evws_connection_free(self._pointer)

    def _drop_peer(self) -> None:
        internal_error = 1011
        self.close(internal_error)

    def _run(self, callback: Callable[..., object] | None, argument: object) -> None:
        (self._serve if self._is_accepted else self._base._call)(callback, self, argument)

    def _on_message(self, _socket: Any, kind: int, data: Any, length: int) -> None:
        message = ctypes.string_at(data, length)
        self._run(self.on_message, message.decode() if kind == raw.WS_TEXT_FRAME else message)

    def _on_ended(self, socket: Any) -> None:
        self._closed = True
        self._detach()
        self._run(self.on_close, raw.eventide_ws_get_close_status(socket) or None)

    _ON_MESSAGE = trampoline(raw.ws_on_msg_cb, _on_message)
    _ON_ENDED = trampoline(raw.ws_on_close_cb, _on_ended)
