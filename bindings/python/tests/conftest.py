"""The tests run on the installed package; ci/python installs it."""

import socket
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
