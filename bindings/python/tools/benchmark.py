"""Measures the CPU time that a server spends on each message, on each kind of loop. usage: benchmark.py [ROUNDS]

The server is a process of its own. This one is its client, and sends a message on each of many connections
before it reads the answers. A round runs every server once, and the figures are medians.
"""

import asyncio
import functools
import multiprocessing
import socket
import statistics
import sys
import time
from collections.abc import Callable, Coroutine
from typing import Any

import aiohttp.web
import uvloop

import eventide
import eventide.asyncio

CONNECTIONS, MESSAGES = 50, 20_000
ECHO = b"x" * 127 + b"!"
GET = b"GET /hello HTTP/1.1\r\nHost: localhost\r\nUser-Agent: benchmark\r\nAccept: */*\r\n\r\n"
BODY = b"Hello, world!"

# Is given a function to call with its port once it listens.
Server = Callable[[Callable[[int], None]], None]


class EchoProtocol(asyncio.Protocol):
    def connection_made(self, transport: Any) -> None:
        self.transport = transport

    def data_received(self, data: bytes) -> None:
        self.transport.write(data)


async def echo_with_a_protocol(announce: Callable[[int], None]) -> None:
    server = await asyncio.get_running_loop().create_server(EchoProtocol, "127.0.0.1", 0)
    announce(server.sockets[0].getsockname()[1])
    await server.serve_forever()


async def echo_with_streams(announce: Callable[[int], None]) -> None:
    async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        while data := await reader.read(65536):
            writer.write(data)
            await writer.drain()

    server = await asyncio.start_server(serve, "127.0.0.1", 0)
    announce(server.sockets[0].getsockname()[1])
    await server.serve_forever()


async def http_with_aiohttp(announce: Callable[[int], None]) -> None:
    async def hello(_: aiohttp.web.Request) -> aiohttp.web.Response:
        return aiohttp.web.Response(body=BODY)

    application = aiohttp.web.Application()
    application.router.add_get("/hello", hello)
    runner = aiohttp.web.AppRunner(application, access_log=None)
    await runner.setup()
    await aiohttp.web.TCPSite(runner, "127.0.0.1", 0).start()
    announce(runner.addresses[0][1])
    await asyncio.Event().wait()


async def http_with_an_async_handler(announce: Callable[[int], None]) -> None:
    async def hello(request: eventide.Request) -> None:
        request.reply(BODY)

    loop = asyncio.get_running_loop()
    assert isinstance(loop, eventide.asyncio.EventLoop)
    announce(eventide.HttpServer(loop.base, "127.0.0.1", 0, hello).port)
    await asyncio.Event().wait()


def echo_with_connections(announce: Callable[[int], None]) -> None:
    def accept(connection: eventide.Connection) -> None:
        connection.on_data = lambda _: connection.write(connection.read())

    with eventide.Base() as base:
        announce(eventide.Listener(base, "127.0.0.1", 0, accept).port)
        base.run()


def http_with_a_plain_handler(announce: Callable[[int], None]) -> None:
    with eventide.Base() as base:
        announce(eventide.HttpServer(base, "127.0.0.1", 0, lambda request: request.reply(BODY)).port)
        base.run()


def on_each_loop(name: str, serve: Callable[[Callable[[int], None]], Coroutine[Any, Any, None]]) -> dict[str, Server]:
    runners: dict[str, Any] = {"standard": asyncio.run, "Eventide": eventide.asyncio.run, "uvloop": uvloop.run}
    return {f"{name}, {loop}": functools.partial(run_async, run, serve) for loop, run in runners.items()}


def run_async(run: Any, serve: Any, announce: Callable[[int], None]) -> None:
    run(serve(announce))


SERVERS: dict[str, Server] = {
    **on_each_loop("echo with a protocol", echo_with_a_protocol),
    **on_each_loop("echo with streams", echo_with_streams),
    "echo with Connection": echo_with_connections,
    **on_each_loop("HTTP with aiohttp", http_with_aiohttp),
    "HTTP with HttpServer": http_with_a_plain_handler,
    "HTTP with HttpServer, async": functools.partial(run_async, eventide.asyncio.run, http_with_an_async_handler),
}


def exchange(connections: list[socket.socket], message: bytes, ending: bytes) -> None:
    for connection in connections:
        connection.sendall(message)
    for connection in connections:
        answer = b""
        while not answer.endswith(ending):
            piece = connection.recv(4096)
            assert piece, "the server has closed the connection"
            answer += piece


def measure(name: str) -> float:
    """Returns microseconds for each message."""
    message, ending = (ECHO, ECHO) if name.startswith("echo") else (GET, BODY)
    ours, theirs = multiprocessing.Pipe()
    server = multiprocessing.get_context("fork").Process(target=SERVERS[name], args=(theirs.send,))
    server.start()
    assert server.pid
    # What clock_getcpuclockid(3) would give for that process.
    clock = ~server.pid << 3 | 2
    address = ("127.0.0.1", ours.recv())
    connections = [socket.create_connection(address) for _ in range(CONNECTIONS)]
    exchange(connections, message, ending)
    start = time.clock_gettime(clock)
    for _ in range(MESSAGES // CONNECTIONS):
        exchange(connections, message, ending)
    spent = time.clock_gettime(clock) - start
    server.kill()
    server.join()
    for connection in connections:
        connection.close()
    return spent / MESSAGES * 1e6


def main() -> None:
    rounds = [{name: measure(name) for name in SERVERS} for _ in range(int(sys.argv[1]) if sys.argv[1:] else 7)]
    for name in SERVERS:
        standard = f"{name.partition(',')[0]}, standard"
        if standard not in SERVERS:
            standard = next(other for other in SERVERS if other[:4] == name[:4])
        cost = statistics.median(costs[name] for costs in rounds)
        speed = statistics.median(costs[standard] / costs[name] for costs in rounds)
        print(f"{name:<32}{cost:6.1f} us  {speed:5.2f}x")


if __name__ == "__main__":
    main()
