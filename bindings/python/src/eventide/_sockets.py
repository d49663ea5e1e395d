"""Addresses and listening sockets. A host with no port is the path of a Unix socket."""

from __future__ import annotations

import contextlib
import os
import socket
import ssl
from typing import Any

from ._convert import in_range

Host = str | os.PathLike[str]


class ListeningSocket:
    """Hands its descriptor over with `detach`, and removes a Unix socket's file on `unlink`."""

    def __init__(self, host: Host, port: int | None) -> None:
        name = os.fspath(host)
        family = socket.AF_UNIX if port is None else family_of(name)
        address: Any = name if port is None else (name, in_range("a port", port, 0, 65535))
        self.socket = socket.create_server(address, family=family, backlog=socket.SOMAXCONN)
        self.socket.setblocking(False)
        self.address: Any = name if port is None else self.socket.getsockname()[:2]
        self.port: int = 0 if port is None else self.socket.getsockname()[1]
        has_file = port is None and not name.startswith("\0")
        self._file = (os.path.abspath(name), os.stat(name)) if has_file else None

    def unlink(self) -> None:
        """Leaves a file alone that has taken the socket's place."""
        if self._file:
            with contextlib.suppress(OSError):
                if os.path.samestat(os.stat(self._file[0]), self._file[1]):
                    os.unlink(self._file[0])


def family_of(address: str) -> socket.AddressFamily:
    return socket.AF_INET6 if ":" in address else socket.AF_INET


def check_plain_stream(sock: socket.socket) -> None:
    """The library uses the bare descriptor, so whatever else the object stands for would be lost."""
    if isinstance(sock, ssl.SSLSocket):
        raise TypeError("an SSLSocket would be used without its encryption: pass the plain socket, and tls=context")
    if sock.type != socket.SOCK_STREAM:
        raise TypeError("a Connection needs a stream socket; for datagrams use UdpSocket")
