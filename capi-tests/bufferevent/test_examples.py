"""Runs examples/echo_server.c and examples/graceful_close.c against peers on loopback."""

import os
import random
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

PATIENCE = 20
PAYLOAD = random.Random(1).randbytes(8 << 20)


def receive_all(connection):
    connection.settimeout(PATIENCE)
    with connection.makefile("rb") as stream:
        return stream.read()


@pytest.fixture(scope="module")
def echo_server(compile_c):
    """The number of loops, and the port."""
    with subprocess.Popen([compile_c("examples/echo_server.c"), "127.0.0.1"], stdout=subprocess.PIPE) as server:
        try:
            words = server.stdout.readline().split()
            yield int(words[0]), int(words[-1])
        finally:
            server.terminate()


def test_the_echo_server_runs_a_loop_per_core_and_all_answer(echo_server):
    loops, port = echo_server
    assert loops == os.cpu_count()
    for number in range(10 * loops):
        with socket.create_connection(("127.0.0.1", port)) as client:
            client.sendall(b"%d" % number)
            client.shutdown(socket.SHUT_WR)
            assert receive_all(client) == b"%d" % number


def test_the_echo_server_returns_a_long_stream_whole(echo_server):
    with socket.create_connection(("127.0.0.1", echo_server[1])) as client, ThreadPoolExecutor() as pool:
        echo = pool.submit(receive_all, client)
        client.sendall(PAYLOAD)
        client.shutdown(socket.SHUT_WR)
        assert echo.result() == PAYLOAD


@pytest.fixture(scope="module")
def send_file(compile_c, tmp_path_factory):
    program = compile_c("examples/graceful_close.c")
    path = tmp_path_factory.mktemp("data") / "payload"
    path.write_bytes(PAYLOAD)

    def start(server, seconds=PATIENCE):
        address = f"127.0.0.1:{server.getsockname()[1]}"
        return subprocess.Popen([program, address, path, str(seconds)], stderr=subprocess.PIPE, text=True)

    return start


def outcome(sender):
    _, message = sender.communicate(timeout=2 * PATIENCE)
    return sender.returncode, message


def test_the_file_arrives_whole(send_file):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(PATIENCE)
        sender = send_file(server)
        with server.accept()[0] as connection:
            assert receive_all(connection) == PAYLOAD
            assert outcome(sender) == (0, "")


def test_a_server_that_never_reads_is_a_timeout(send_file):
    with socket.create_server(("127.0.0.1", 0)) as server:
        assert outcome(send_file(server, seconds=1)) == (1, "not sent: Connection timed out\n")


def test_a_refused_connection_is_named(send_file):
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        assert outcome(send_file(not_listening)) == (1, "not sent: Connection refused\n")
