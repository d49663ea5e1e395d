"""The examples, and the code in the docs."""

import re
import signal
import socket
import subprocess
import sys

import pytest


@pytest.fixture
def examples(repository):
    return repository / "bindings/python/examples"


def test_timers(python, examples):
    assert python((examples / "timers.py").read_text()) == "tick 1\ntick 2\ntick 3\n"


def test_http_hello(python, examples):
    assert python((examples / "http_hello.py").read_text()) == "200 Hello, Python!\n"


def test_echo_server(examples):
    with subprocess.Popen([sys.executable, examples / "echo_server.py"], stdout=subprocess.PIPE, text=True) as server:
        try:
            port = int(server.stdout.readline().rpartition(":")[2])
            with socket.create_connection(("127.0.0.1", port), timeout=30) as client:
                client.sendall(b"hello")
                client.shutdown(socket.SHUT_WR)
                assert client.makefile("rb").read() == b"hello"
        finally:
            server.send_signal(signal.SIGINT)
    assert server.returncode == 0


@pytest.mark.parametrize("page", ["docs/python.md", "bindings/python/README.md"])
def test_each_program_prints_what_its_comments_say(python, repository, page):
    programs = re.findall(r"```python\n(.*?)```", (repository / page).read_text(), re.DOTALL)
    assert programs
    for program in programs:
        assert python(program).splitlines() == re.findall(r"# prints: (.*)", program)
