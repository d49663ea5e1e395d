"""Accepting connections."""

import socket
import ssl
from collections.abc import Callable
from typing import Any

from . import raw
from ._base import Base
from ._connection import Connection
from ._errors import os_error
from ._resource import Resource, log, trampoline
from ._sockets import Host, ListeningSocket
from ._tls import server_context

_LISTENING_ALREADY = 0
_HANDSHAKE_TIMEOUT = 60


class Listener(Resource):
    """Calls `on_accept` with a `Connection` for each client. Closing it leaves those open.

    Port 0 picks a free port, which `address` and `port` then tell; with None, `host` is a Unix socket's path.
    With `tls`, the call follows the handshake. What a client's callbacks raise is logged, and ends its connection.
    """

    def __init__(
        self,
        base: Base,
        host: Host,
        port: int | None,
        on_accept: Callable[[Connection], object],
        *,
        tls: ssl.SSLContext | None = None,
    ) -> None:
        super().__init__(base)
        self.on_accept, self._tls = base._checked(on_accept), server_context(tls)
        options = raw.LEV_OPT_CLOSE_ON_FREE | raw.LEV_OPT_CLOSE_ON_EXEC
        self._listening = ListeningSocket(host, port)
        self.address, self.port = self._listening.address, self._listening.port
        with self._listening.socket as sock:
            self._pointer = raw.evconnlistener_new(
                base._pointer, self._ON_ACCEPT, self._key, options, _LISTENING_ALREADY, sock.fileno()
            )
            if not self._pointer:
                raise os_error()
            sock.detach()
        self._attach()

    def _release(self) -> None:
        raw.evconnlistener_free(self._pointer)
        self._listening.unlink()

    def _on_accept(self, _listener: Any, fd: int, _peer: int, _size: int) -> None:
        connection = Connection(self._base, socket.socket(fileno=fd), tls=self._tls)
        connection._is_accepted = True
        if self._tls:
            connection.on_connect, connection.on_close = self._on_handshake, _log_failed_handshake
            connection.set_timeout(_HANDSHAKE_TIMEOUT)
        else:
            connection._serve(self.on_accept, connection)

    def _on_handshake(self, connection: Connection) -> None:
        connection.on_connect = connection.on_close = None
        connection.set_timeout(None)
        connection._serve(Connection.abort if self.closed else self.on_accept, connection)

    _ON_ACCEPT = trampoline(raw.evconnlistener_cb, _on_accept)


def _log_failed_handshake(connection: Connection, error: OSError | None) -> None:
    log.debug("The TLS handshake of %r failed: %s", connection, error)
