"""Accepting connections."""

import socket
from collections.abc import Callable
from typing import Any

from . import raw
from ._base import Base
from ._connection import Connection
from ._convert import checked_callback, in_range
from ._errors import os_error
from ._resource import Resource, trampoline

_LISTENING_ALREADY = 0


class Listener(Resource):
    """Calls `on_accept` with a `Connection` for each client. Closing it leaves those open.

    Port 0 picks a free port, which `address` and `port` then tell.
    """

    def __init__(self, base: Base, host: str, port: int, on_accept: Callable[[Connection], object]) -> None:
        super().__init__(base)
        self.on_accept = checked_callback(on_accept)
        options = raw.LEV_OPT_CLOSE_ON_FREE | raw.LEV_OPT_CLOSE_ON_EXEC
        with listening_socket(host, port) as sock:
            self.address: tuple[str, int] = sock.getsockname()[:2]
            self.port = self.address[1]
            self._pointer = raw.evconnlistener_new(
                base._pointer, self._ON_ACCEPT, self._key, options, _LISTENING_ALREADY, sock.fileno()
            )
            if not self._pointer:
                raise os_error()
            sock.detach()
        self._attach()

    def _release(self) -> None:
        raw.evconnlistener_free(self._pointer)

    def _on_accept(self, _listener: Any, fd: int, _peer: int, _size: int) -> None:
        connection = Connection(self._base, socket.socket(fileno=fd))
        if not self._base._call(self.on_accept, connection):
            connection.abort()

    _ON_ACCEPT = trampoline(raw.evconnlistener_cb, _on_accept)


def listening_socket(host: str, port: int) -> socket.socket:
    address = (host, in_range("a port", port, 0, 65535))
    sock = socket.create_server(
        address, family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=socket.SOMAXCONN
    )
    sock.setblocking(False)
    return sock
