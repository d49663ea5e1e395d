import asyncio
import logging

import pytest
import websockets

import eventide
import eventide.asyncio

MESSAGES = ["grüße\0", b"\xff\0", "", bytes(range(256)) * 4000]


def echo(request):
    request.accept_websocket(lambda socket, message: socket.send(message))


@pytest.fixture
def connect(base, run_until):
    """Returns the WebSocket with its messages and its end recorded, or the error."""

    def connect(server, tls=None, **options):
        results = []

        def opened(socket):
            socket.seen = []
            socket.on_message = socket.on_close = lambda _, what: socket.seen.append(what)
            results.append(socket)

        url = f"{'wss' if tls else 'ws'}://127.0.0.1:{server.port}/"
        eventide.HttpClient(base, tls=tls).websocket(url, opened, on_error=results.append, **options)
        run_until(lambda: results)
        return results[0]

    return connect


@pytest.mark.parametrize("secure", [False, True])
def test_messages_are_echoed_and_the_status_arrives(serve, connect, run_until, server_tls, client_tls, secure):
    statuses = []

    def accept(request):
        request.accept_websocket(eventide.WebSocket.send).on_close = lambda _, status: statuses.append(status)

    socket = connect(serve(accept, tls=server_tls if secure else None), client_tls if secure else None)
    for message in MESSAGES:
        socket.send(message)
    assert socket.unsent > 0
    run_until(lambda: len(socket.seen) == len(MESSAGES))
    socket.close(4000)
    with pytest.raises(eventide.ClosedError):
        socket.send("late")
    run_until(lambda: statuses and len(socket.seen) > len(MESSAGES))
    assert (socket.seen[:-1], statuses) == (MESSAGES, [4000])


def test_a_refused_handshake_is_an_error_with_the_status(serve, connect):
    error = connect(
        serve(lambda request: request.reply(status=403 if request.headers["Origin"] else 500)), headers={"Origin": "a"}
    )
    assert isinstance(error, eventide.HttpError) and "403" in str(error)


def test_a_plain_request_gets_400_and_no_websocket(serve, fetch):
    accepted = []
    assert fetch(serve(lambda request: accepted.append(request.accept_websocket(print))).port).status == 400
    assert accepted == [None]


def test_a_handler_that_raises_ends_only_its_websocket(serve, connect, run_until, caplog):
    server = serve(lambda request: request.accept_websocket(lambda socket, text: socket.send(str(1 // int(text)))))
    failing, other = connect(server), connect(server)
    with caplog.at_level(logging.ERROR, "eventide"):
        failing.send("0")
        run_until(lambda: failing.seen)
    other.send("1")
    run_until(lambda: other.seen)
    assert (failing.seen, other.seen) == ([1011], ["1"]) and "ZeroDivisionError" in caplog.text


def test_either_end_may_vanish(base, serve, connect, run_until):
    server = serve(echo)
    aborted, orphan = connect(server), connect(server)
    aborted.abort()
    server.close()
    run_until(lambda: orphan.seen)
    assert (aborted.seen, orphan.seen) == ([], [None])
    left_open = connect(serve(echo))
    base.close()
    assert left_open.closed and not left_open.seen


def test_both_ends_talk_to_the_websockets_package():
    async def shout(peer):
        await peer.send((await peer.recv()).upper())

    async def main():
        base = asyncio.get_running_loop().base
        ours = eventide.HttpServer(base, "127.0.0.1", 0, echo)
        async with websockets.connect(f"ws://127.0.0.1:{ours.port}/", proxy=None) as peer:
            await peer.send("one")
            assert await peer.recv() == "one"
        async with websockets.serve(shout, "127.0.0.1", 0) as theirs:
            answer = asyncio.Future()

            def opened(socket):
                socket.on_message = lambda _, message: answer.set_result(message)
                socket.send("two")

            eventide.HttpClient(base).websocket(f"ws://127.0.0.1:{theirs.sockets[0].getsockname()[1]}/", opened)
            assert await asyncio.wait_for(answer, 30) == "TWO"

    eventide.asyncio.run(main())
