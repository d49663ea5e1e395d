"""The tests run on the installed package; ci/python installs it."""

import socket
import ssl
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import pytest

import eventide


@pytest.fixture(scope="session")
def repository():
    return Path(__file__).resolve().parents[3]


@pytest.fixture
def base():
    with eventide.Base() as base:
        yield base


@pytest.fixture
def run_until(base):
    def run(condition):
        deadline = time.monotonic() + 30
        while not condition():
            assert time.monotonic() < deadline, "the condition never held"
            base.run(0.002, forever=True)

    return run


@pytest.fixture
def python(tmp_path):
    """Runs a program in a process of its own. It has to end well, and to write nothing to stderr."""

    def run(code):
        command = [sys.executable, "-X", "faulthandler", "-c", textwrap.dedent(code)]
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=60, check=False)
        assert (result.returncode, result.stderr) == (0, "")
        return result.stdout

    return run


@pytest.fixture
def refusing_port():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        yield unheard.getsockname()[1]


@pytest.fixture
def resolver(base):
    """Asks a name server on the same base, for which both.test is 127.0.0.2 and 127.0.0.1, and silent.test is lost."""

    def answer():
        query, client = server.recvfrom(512)
        question = query[12:]
        if b"silent" in question.lower():
            return
        exists, wants_ipv4 = b"both" in question.lower(), question.endswith(b"\0\1\0\1")
        hosts = (2, 1) if exists and wants_ipv4 else ()
        records = b"".join(b"\xc0\x0c\0\1\0\1\0\0\0\x3c\0\4" + bytes([127, 0, 0, host]) for host in hosts)
        head = query[:2] + bytes([0x81, 0x80 if exists else 0x83, 0, 1, 0, len(hosts), 0, 0, 0, 0])
        server.sendto(head + question + records, client)

    with socket.socket(type=socket.SOCK_DGRAM) as server:
        server.bind(("127.0.0.1", 0))
        with base.on_readable(server, answer):
            yield eventide.Resolver(base, [f"127.0.0.1:{server.getsockname()[1]}"])


@pytest.fixture(scope="session")
def certificate(tmp_path_factory):
    """A file with a certificate for 127.0.0.1 that signs itself, and its key."""
    path = tmp_path_factory.mktemp("tls") / "server.pem"
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", path]
    names = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run(["openssl", "req", "-x509", *key, *names, "-out", path], check=True, capture_output=True)
    return path


@pytest.fixture
def server_tls(certificate):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(certificate)
    return context


@pytest.fixture
def client_tls(certificate):
    return ssl.create_default_context(cafile=certificate)


@pytest.fixture
def fetch(base, run_until):
    """Returns the response, or the error."""

    def fetch(port, target="/", method="GET", client=None, scheme="http", **options):
        results = []
        client = client or eventide.HttpClient(base)
        url = f"{scheme}://127.0.0.1:{port}{target}"
        client.request(method, url, results.append, on_error=results.append, **options)
        run_until(lambda: results)
        return results[0]

    return fetch


@pytest.fixture
def serve(base):
    return lambda handler=None, **options: eventide.HttpServer(base, "127.0.0.1", 0, handler, **options)
