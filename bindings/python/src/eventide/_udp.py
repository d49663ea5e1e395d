"""Datagrams."""

from __future__ import annotations

import socket
from collections.abc import Callable
from typing import Any

from ._base import Base
from ._convert import Bytes, in_range
from ._resource import Resource
from ._sockets import family_of

_LARGEST = 65535


class UdpSocket(Resource):
    """Calls `on_message(socket, data, sender)` for each datagram that reaches the address.

    Port 0 picks a free port, which `address` and `port` then tell. What `on_message` raises is logged.
    """

    def __init__(self, base: Base, host: str, port: int, on_message: Callable[[UdpSocket, bytes, Any], object]) -> None:
        super().__init__(base)
        self.on_message = base._checked(on_message)
        address = (host, in_range("a port", port, 0, 65535))
        self._socket = socket.socket(family_of(host), socket.SOCK_DGRAM | socket.SOCK_NONBLOCK)
        try:
            self._socket.bind(address)
            self._readable = base.on_readable(self._socket, self._receive)
        except BaseException:
            self._socket.close()
            raise
        self.address: tuple[str, int] = self._socket.getsockname()[:2]
        self.port = self.address[1]
        self._attach()

    def send(self, data: Bytes, address: tuple[Any, ...]) -> None:
        """Sends one datagram at once, to a numeric address. Raises BlockingIOError if the kernel has no room."""
        self._check()
        # The socket module would look a name up, and block the loop meanwhile.
        socket.inet_pton(self._socket.family, address[0].partition("%")[0])
        self._socket.sendto(data, address)

    def _receive(self) -> None:
        try:
            data, sender = self._socket.recvfrom(_LARGEST)
        except BlockingIOError:
            return
        self._serve(self.on_message, self, data, sender)

    def _drop_peer(self) -> None:
        pass

    def _release(self) -> None:
        self._readable.close()
        self._socket.close()
