"""Buffered stream connections."""

from __future__ import annotations

import contextlib
import ctypes
import errno
import os
import socket
import ssl
from collections.abc import Callable
from typing import Any

from . import _convert, raw
from ._base import Base
from ._buffer import Buffer
from ._dns import Lookup, Resolver
from ._errors import allocated, check_memory, os_error
from ._events import Timer
from ._resource import Resource, trampoline
from ._sockets import Host, check_plain_stream
from ._tls import TlsFilter, checked_context, client_context

Handler = Callable[["Connection"], object]
CloseHandler = Callable[["Connection", OSError | None], object]

_OPTIONS = raw.BEV_OPT_CLOSE_ON_FREE | raw.BEV_OPT_DEFER_CALLBACKS
# Each read costs a call into Python, and no C program's buffers depend on its size.
_READ_SIZE = 64 * 1024


class Connection(Resource):
    """A stream socket with a buffer each way. `Connection(base, sock)` takes over a connected socket.

    With `tls` it shakes hands first: as a client if it has a `server_hostname`, and otherwise as a server.
    Assign callbacks to its `on_*` attributes at any time. Each gets the connection.
    """

    on_connect: Handler | None = None
    """`connect` has succeeded, and so has any TLS handshake."""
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
    max_input: int | None = 64 * 1024 * 1024
    """If `on_data` leaves more input than this, it ends with ENOBUFS. None lifts the limit."""

    def __init__(
        self,
        base: Base,
        sock: socket.socket | None,
        *,
        tls: ssl.SSLContext | None = None,
        server_hostname: str | None = None,
    ) -> None:
        super().__init__(base)
        if server_hostname is not None and tls is None:
            raise ValueError("server_hostname is for TLS, so it needs tls")
        context = checked_context(tls)
        self._tls = TlsFilter(base, context, server_hostname) if context else None
        # The lookup, or the report of a failure, that the loop has yet to deliver.
        self._preparation: Lookup | Timer | None = None
        self._untried: list[tuple[str, int]] = []
        self._connecting, self._reading, self._is_accepted = sock is None or tls is not None, True, False
        self._close_timeout: raw.timeval | None = None
        if sock is not None:
            check_plain_stream(sock)
            sock.setblocking(False)
            # A peer that has reset the connection has no address, and the first read reports it.
            with contextlib.suppress(OSError):
                self.peer = sock.getpeername()
        self._bottom = allocated(raw.bufferevent_socket_new(base._pointer, sock.detach() if sock else -1, _OPTIONS))
        raw.bufferevent_set_max_single_read(self._bottom, _READ_SIZE)
        self._pointer = self._tls.stack_on(self._bottom) if self._tls else self._bottom
        self._input = raw.bufferevent_get_input(self._pointer)
        self._attach()
        raw.bufferevent_setcb(self._pointer, self._ON_READ, self._ON_WRITTEN, self._ON_EVENT, self._key)
        if self._tls:
            self._tls.report_sending()
        if sock is not None:
            self._start()

    def __repr__(self) -> str:
        return f"<Connection with {self.peer!r}>"

    @property
    def tls(self) -> ssl.SSLObject | None:
        """The TLS session, to ask for the peer's certificate or the protocol that was agreed."""
        return self._tls.session if self._tls else None

    @property
    def input(self) -> Buffer:
        """What has arrived and has not been read."""
        self._check()
        return Buffer._borrow(self._input, self)

    @property
    def unsent(self) -> int:
        """The number of bytes that wait to be sent."""
        layers = [self._live(), self._bottom] if self._tls else [self._live()]
        return sum(raw.evbuffer_get_length(raw.bufferevent_get_output(layer)) for layer in layers)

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
        self._check()
        raw.bufferevent_set_timeouts(self._bottom, limit, limit)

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
        if self._preparation:
            self._preparation.cancel()
        if self._pointer:
            raw.bufferevent_free(self._take_pointer())

    def _call(self, callback: Callable[..., object] | None, *arguments: Any) -> None:
        (self._serve if self._is_accepted else self._base._call)(callback, self, *arguments)

    def _start(self) -> None:
        """Begins on a socket that is connected."""
        if self._tls:
            raw.bufferevent_enable(self._pointer, raw.EV_READ)
            self._tls.start()
        self._apply_reading()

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
        if raw.bufferevent_getfd(self._bottom) >= 0:
            raw.bufferevent_replacefd(self._bottom, -1)
        check_memory(raw.bufferevent_socket_connect_hostname(self._bottom, None, socket.AF_UNSPEC, host.encode(), port))
        self._keep_from_children()

    def _try_path(self, path: str) -> None:
        self.peer, name = path, os.fsencode(path)
        address = bytes(ctypes.c_ushort(socket.AF_UNIX)) + name
        if raw.bufferevent_socket_connect(self._bottom, address, len(address)) < 0:
            self._preparation = self._base.call_soon(self._end, os_error())
        self._keep_from_children()

    def _keep_from_children(self) -> None:
        """As with any socket of Python's, a program that this one starts must not hold the connection open."""
        if (fd := raw.bufferevent_getfd(self._bottom)) >= 0:
            os.set_inheritable(fd, False)

    def _connected(self) -> None:
        # An address that timed out has left writing disabled.
        raw.bufferevent_enable(self._bottom, raw.EV_WRITE)
        self._untried = []
        if self._tls and not self._tls.established:
            self._start()
            return
        self._connecting = False
        if self._closed:
            self._close_gracefully()
        else:
            self._apply_reading()
            self._call(self.on_connect)

    def _end(self, error: OSError | None) -> None:
        self._destroy()
        # One client's reset must not stop a server, but a failure to connect must not pass unseen.
        if error and self._connecting and self.on_close is None:
            self._base._fail(error)
        self._call(self.on_close, error)

    def _on_read(self, _bufferevent: Any) -> None:
        self._call(self.on_data)
        if not self.closed and self.max_input is not None and raw.evbuffer_get_length(self._input) > self.max_input:
            self._end(OSError(errno.ENOBUFS, f"more than {self.max_input} bytes of input are unread"))

    def _on_written(self, _bufferevent: Any) -> None:
        if self.on_drain and not (self.closed or self._connecting or self.unsent):
            self._call(self.on_drain)

    def _on_event(self, _bufferevent: Any, what: int) -> None:
        error = os_error(errno.ETIMEDOUT if what & raw.BEV_EVENT_TIMEOUT else None)
        if what & raw.BEV_EVENT_CONNECTED:
            self._connected()
        elif self._tls and self._tls.error:
            self._end(self._tls.error)
        elif self._tls and what & raw.BEV_EVENT_EOF and (self._connecting or not self._tls.ended_cleanly):
            self._end(ssl.SSLEOFError(ssl.SSL_ERROR_EOF, "the connection ended without TLS's close_notify"))
        elif what & raw.BEV_EVENT_EOF:
            self._call(self.on_eof or Connection.close)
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
    host: Host,
    port: int | None = None,
    *,
    tls: ssl.SSLContext | bool | None = None,
    server_hostname: str | None = None,
    on_connect: Handler | None = None,
    on_data: Handler | None = None,
    on_close: CloseHandler | None = None,
    timeout: float | None = None,
    resolver: Resolver | None = None,
) -> Connection:
    """Starts to connect, trying each of the host's addresses in turn. What is written meanwhile is sent later.

    With no port, `host` is the path of a Unix socket. `tls=True` verifies the certificate against the system's
    authorities, for `host` or else `server_hostname`; a context of your own decides that for itself.
    A failure goes to `on_close`, or else is raised from `run`. For `timeout`, see `Connection.set_timeout`.
    """
    name, context = os.fspath(host), client_context(tls)
    if port is not None:
        _convert.in_range("a port", port, 1, 65535)
    if resolver and resolver.base is not base:
        raise ValueError("the Resolver belongs to another Base")
    if context and server_hostname is None:
        if port is None:
            raise ValueError("TLS on a Unix socket needs server_hostname")
        server_hostname = name
    for callback in filter(None, (on_connect, on_data, on_close)):
        base._checked(callback)
    connection = Connection(base, None, tls=context, server_hostname=server_hostname)
    connection.on_connect, connection.on_data, connection.on_close = on_connect, on_data, on_close
    try:
        connection.set_timeout(timeout)
        if port is None:
            connection._try_path(name)
        else:
            connection._preparation = (resolver or Resolver._default(base)).resolve(
                name,
                lambda found: connection._try_addresses([(each, port) for each in found]),
                on_error=connection._end,
            )
    except BaseException:
        connection.abort()
        raise
    return connection
