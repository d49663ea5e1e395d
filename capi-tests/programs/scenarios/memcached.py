"""memcached: four threads, both protocols, large values, 500 connections, idle timeout, SIGTERM."""

import socket
import struct
import time

from harness import LOOPBACK, Context, check, check_idle, equal, in_parallel, payload, takes, wait_for
from wire import connect, read_exactly, read_until, wait_listening

GET, SET = 0, 1


def command(sock: socket.socket, request: bytes, ending: bytes = b"\r\n") -> bytes:
    sock.sendall(request + b"\r\n")
    return read_until(sock, ending)


def store(sock: socket.socket, key: bytes, value: bytes, lifetime: int = 0) -> None:
    equal(command(sock, b"set %b 0 %d %d\r\n%b" % (key, lifetime, len(value), value)), b"STORED\r\n", "set")


def binary(sock: socket.socket, opcode: int, key: bytes, extras: bytes = b"", value: bytes = b"") -> bytes:
    body = extras + key + value
    sock.sendall(struct.pack("!BBHB3xI12x", 0x80, opcode, len(key), len(extras), len(body)) + body)
    extras_size, status, size = struct.unpack("!4xBxHI12x", read_exactly(sock, 24))
    equal(status, 0, "binary status")
    return read_exactly(sock, size)[extras_size:]


def run(ctx: Context) -> None:
    port = ctx.port()
    server = ctx.start(
        "memcached",
        "-l",
        LOOPBACK,
        "-p",
        port,
        "-U",
        0,
        "-u",
        ctx.user,
        "-t",
        4,
        "-c",
        900,
        "-m",
        256,
        "-I",
        "8m",
        "-o",
        "idle_timeout=3",
    )
    wait_listening(port)
    ctx.prove(server.pid)
    with connect(port) as sock:
        check(b"STAT libevent 2.1." in command(sock, b"stats", b"END\r\n"), "stats names no libevent 2.1")
        store(sock, b"counter", b"0")
        store(sock, b"brief", b"x", lifetime=2)

    def client(index: int) -> None:
        with connect(port) as text, connect(port) as packed:
            for size in (1, 1000, 70_000, 3_000_000):
                key, value = b"key-%d-%d" % (index, size), payload(size, index)
                store(text, key, value)
                equal(binary(packed, GET, key), value, "value read in binary")
                binary(packed, SET, key, bytes(8), value[::-1])
                equal(command(text, b"get " + key), b"VALUE %b 0 %d\r\n" % (key, size), "get")
                equal(read_exactly(text, size + 7), value[::-1] + b"\r\nEND\r\n", "value read in text")
            # A long pipeline makes a worker yield and re-arm its event.
            equal(command(text, b"incr counter 1 noreply\r\n" * 500 + b"mn"), b"MN\r\n", "end of pipeline")

    in_parallel(8, client)

    crowd = [connect(port) for _ in range(500)]
    for sock in crowd:
        sock.sendall(b"incr counter 1\r\n")
    equal(sorted(int(read_until(sock, b"\r\n")) for sock in crowd), list(range(4001, 4501)), "counter values")
    for sock in crowd:
        sock.close()

    # Both idleness and expiry are measured by a clock that a libevent timer advances.
    with takes(2, 10, "the idle timeout"), connect(port) as sock:
        time.sleep(0.5)
        check_idle(server.pid)
        equal(sock.recv(1), b"", "data on an idle connection")
    with connect(port) as sock:
        equal(command(sock, b"get brief"), b"END\r\n", "an expired item")
        wait_for(lambda: b"curr_connections 1\r" in command(sock, b"stats", b"END\r\n"), "connections to close")
    server.stop()
