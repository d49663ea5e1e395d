"""Buffered stream connections."""

from __future__ import annotations

import contextlib
import errno
import socket
from collections.abc import Callable
from typing import Any

from . import _convert, raw
from ._base import Base
from ._buffer import Buffer
from ._dns import Lookup, Resolver
from ._errors import allocated, check_memory, os_error
from ._resource import Resource, trampoline

Handler = Callable[["Connection"], object]
CloseHandler = Callable[["Connection", OSError | None], object]

_OPTIONS = raw.BEV_OPT_CLOSE_ON_FREE | raw.BEV_OPT_DEFER_CALLBACKS


class Connection(Resource):
    """A stream socket with a buffer each way. `Connection(base, sock)` takes over a connected socket.

    Assign callbacks to its `on_*` attributes at any time. Each gets the connection.
    """

    on_connect: Handler | None = None
    """`connect` has succeeded."""
    on_data: Handler | None = None
    """More input has arrived. What is not read stays in `input`."""
    on_drain: Handler | None = None
    """All output has been sent."""
    on_eof: Handler | None = None
    """The peer will send no more. Without this callback, `close` is called."""
    on_close: CloseHandler | None = None
    """It has ended, other than by `abort`: with an error, or with None if all output was delivered."""
    peer: Any = None
    """The peer's address, as the socket module gives it, once it is connected."""

    def __init__(self, base: Base, sock: socket.socket | None) -> None:
        super().__init__(base)
        self._lookup: Lookup | None = None
        self._untried: list[tuple[str, int]] = []
        self._connecting, self._reading = sock is None, True
        self._close_timeout: raw.timeval | None = None
        if sock is not None:
            sock.setblocking(False)
            # A peer that has reset the connection has no address, and the first read reports it.
            with contextlib.suppress(OSError):
                self.peer = sock.getpeername()
        self._pointer = allocated(raw.bufferevent_socket_new(base._pointer, sock.detach() if sock else -1, _OPTIONS))
        self._attach()
        raw.bufferevent_setcb(self._pointer, self._ON_READ, self._ON_WRITTEN, self._ON_EVENT, self._key)
        self._apply_reading()

    @property
    def input(self) -> Buffer:
        """What has arrived and has not been read."""
        return Buffer._borrow(raw.bufferevent_get_input(self._live()), self)

    @property
    def unsent(self) -> int:
        """The number of bytes that wait to be sent."""
        return int(raw.evbuffer_get_length(raw.bufferevent_get_output(self._live())))

    def read(self, size: int = -1) -> bytes:
        """Returns up to `size` bytes, or all, of those that have arrived."""
        return self.input.read(size)

    def readline(self) -> bytes | None:
        """Returns a line without its ending, or None if no whole line has arrived."""
        return self.input.readline()

    def write(self, data: _convert.Bytes) -> None:
        """Queues `data`, for the loop to send."""
        data = _convert.as_bytes(data)
        check_memory(raw.bufferevent_write(self._live(), data, len(data)))

    def pause_reading(self) -> None:
        self._check()
        self._reading = False
        self._apply_reading()

    def resume_reading(self) -> None:
        self._check()
        self._reading = True
        self._apply_reading()

    def set_timeout(self, seconds: float | None) -> None:
        """Ends it with a TimeoutError once connecting, reading or writing has made no progress for so long."""
        limit = _convert.timeout(seconds)
        raw.bufferevent_set_timeouts(self._live(), limit, limit)

    def close(self, timeout: float | None = 30) -> None:
        """Has the loop send the remaining output, for `timeout` seconds at most, and then call `on_close`."""
        if self.closed:
            return
        self._check()
        self._close_timeout = _convert.timeval(timeout)
        self._closed = True
        if not self._connecting:
            self._close_gracefully()

    def abort(self) -> None:
        """Closes it at once, with no callback. Unsent output is lost, unless `close` is sending it already."""
        self._destroy()

    def _live(self) -> Any:
        self._check()
        return self._pointer

    def _take_pointer(self) -> Any:
        pointer, self._pointer = self._pointer, None
        return pointer

    def _release(self) -> None:
        if self._lookup:
            self._lookup.cancel()
        if self._pointer:
            raw.bufferevent_free(self._take_pointer())

    def _apply_reading(self) -> None:
        if not self._connecting:
            (raw.bufferevent_enable if self._reading else raw.bufferevent_disable)(self._pointer, raw.EV_READ)

    def _close_gracefully(self) -> None:
        pointer = self._take_pointer()
        if raw.eventide_bufferevent_close(pointer, self._close_timeout, self._ON_CLOSED, self._key) < 0:
            self._pointer = pointer
            self._end(os_error(errno.ENOMEM))

    def _try_addresses(self, addresses: list[tuple[str, int]]) -> None:
        self.peer, *self._untried = addresses
        host, port = self.peer
        if raw.bufferevent_getfd(self._pointer) >= 0:
            raw.bufferevent_replacefd(self._pointer, -1)
        check_memory(
            raw.bufferevent_socket_connect_hostname(self._pointer, None, socket.AF_UNSPEC, host.encode(), port)
        )

    def _connected(self) -> None:
        self._connecting = False
        # An address that timed out has left writing disabled.
        raw.bufferevent_enable(self._pointer, raw.EV_WRITE)
        if self._closed:
            self._close_gracefully()
        else:
            self._apply_reading()
            self._base._call(self.on_connect, self)

    def _end(self, error: OSError | None) -> None:
        self._destroy()
        # One client's reset must not stop a server, but a failure to connect must not pass unseen.
        if error and self._connecting and self.on_close is None:
            self._base._fail(error)
        self._base._call(self.on_close, self, error)

    def _on_read(self, _bufferevent: Any) -> None:
        self._base._call(self.on_data, self)

    def _on_written(self, _bufferevent: Any) -> None:
        self._base._call(self.on_drain, self)

    def _on_event(self, _bufferevent: Any, what: int) -> None:
        error = os_error(errno.ETIMEDOUT if what & raw.BEV_EVENT_TIMEOUT else None)
        if what & raw.BEV_EVENT_CONNECTED:
            self._connected()
        elif what & raw.BEV_EVENT_EOF:
            self._base._call(self.on_eof or Connection.close, self)
        elif self._connecting and self._untried:
            self._try_addresses(self._untried)
        else:
            self._end(error)

    def _on_closed(self, number: int) -> None:
        self._end(os_error(number) if number else None)

    _ON_READ = trampoline(raw.bufferevent_data_cb, _on_read)
    _ON_WRITTEN = trampoline(raw.bufferevent_data_cb, _on_written)
    _ON_EVENT = trampoline(raw.bufferevent_event_cb, _on_event)
    _ON_CLOSED = trampoline(raw.eventide_close_cb, _on_closed)


def connect(
    base: Base,
    host: str,
    port: int,
    *,
    on_connect: Handler | None = None,
    on_data: Handler | None = None,
    on_close: CloseHandler | None = None,
    timeout: float | None = None,
    resolver: Resolver | None = None,
) -> Connection:
    """Starts to connect, trying each of the host's addresses in turn. What is written meanwhile is sent later.

    A failure goes to `on_close`, or else is raised from `run`. For `timeout`, see `Connection.set_timeout`.
    """
    port = _convert.in_range("a port", port, 1, 65535)
    if resolver and resolver.base is not base:
        raise ValueError("the Resolver belongs to another Base")
    connection = Connection(base, None)
    connection.on_connect, connection.on_data, connection.on_close = on_connect, on_data, on_close
    try:
        connection.set_timeout(timeout)
        connection._lookup = (resolver or Resolver._default(base)).resolve(
            host, lambda found: connection._try_addresses([(each, port) for each in found]), on_error=connection._end
        )
    except BaseException:
        connection.abort()
        raise
    return connection
