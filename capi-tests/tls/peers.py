"""Certificates and server processes for the tests of TLS and WebSocket."""

import socket
import ssl
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

LOOPBACK = "127.0.0.1"
PATIENCE = 30


class Identity(NamedTuple):
    certificate: Path
    key: Path

    @classmethod
    def make(cls, folder: Path, names: str = f"DNS:localhost,IP:{LOOPBACK}") -> "Identity":
        """A new self-signed certificate."""
        made = cls(folder / "certificate.pem", folder / "key.pem")
        command = ["openssl", "req", "-x509", "-days", "1", "-nodes", "-subj", "/CN=test"]
        command += ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"]
        command += ["-addext", f"subjectAltName={names}", "-out", str(made.certificate), "-keyout", str(made.key)]
        subprocess.run(command, check=True, capture_output=True)
        return made

    def trusted(self) -> ssl.SSLContext:
        """For a client that trusts only this."""
        return ssl.create_default_context(cafile=self.certificate)

    def presented(self) -> ssl.SSLContext:
        """For a server."""
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(*self)
        return context


def free_port() -> int:
    with socket.create_server((LOOPBACK, 0)) as placeholder:
        return int(placeholder.getsockname()[1])


@contextmanager
def serving(*command: object, folder: Path | None = None) -> Iterator["subprocess.Popen[str]"]:
    """Runs a server, which must last until the end of the block."""
    with subprocess.Popen([str(word) for word in command], stdout=subprocess.PIPE, text=True, cwd=folder) as server:
        try:
            yield server
            assert server.poll() is None, "the server ended by itself"
        finally:
            server.terminate()
