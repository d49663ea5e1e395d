"""le-proxy example: plain, TLS-filter and TLS-socket relays, with back-pressure and closing."""

import signal
import socket
import time

import _examples
from harness import LOOPBACK, Context, background, check, check_idle, equal, in_parallel, payload
from wire import check_echo, connect, echo, read_exactly, read_to_end, serve, wait_listening

DOWNLOAD = 3_000_000


def origin(sock: socket.socket) -> None:
    """The first byte chooses: echo, or send a file and hang up."""
    if read_exactly(sock, 1) == b"e":
        echo(sock)
    else:
        sock.sendall(payload(DOWNLOAD))


def exercise(port: int) -> None:
    def client(index: int) -> None:
        with connect(port) as sock:
            sock.sendall(b"e")
            for size in (1, 20_000, 2_000_000):
                check_echo(sock, payload(size, index))

    in_parallel(4, client)
    with connect(port) as sock:
        sock.sendall(b"d")
        time.sleep(0.2)
        equal(read_to_end(sock), payload(DOWNLOAD), "data sent just before the origin closed")


def check_back_pressure(port: int, pid: int) -> None:
    """A client that does not read must stall its own sending, and lose nothing once it reads."""
    data = payload(1 << 20) * 96
    with connect(port) as sock:
        sending = background(sock.sendall, b"e" + data)
        time.sleep(1)
        check(not sending.done(), "the proxy buffered everything instead of pushing back")
        check_idle(pid)
        equal(read_exactly(sock, len(data)), data, "data after the stall")


def run(ctx: Context) -> None:
    program = _examples.build(ctx, "le-proxy", tls=True)
    plain, secure = ctx.port(), ctx.port()
    serve(plain, origin)
    serve(secure, origin, ctx.certificate())
    for flags, target in [([], plain), (["-s"], secure), (["-s", "-W"], secure)]:
        port = ctx.port()
        # Like any service manager, start it with SIGPIPE ignored: the example does not do that itself.
        proxy = ctx.start(program, *flags, f"{LOOPBACK}:{port}", f"{LOOPBACK}:{target}", restore_signals=False)
        wait_listening(port)
        ctx.prove(proxy.pid)
        exercise(port)
        if not flags:
            check_back_pressure(port, proxy.pid)
        proxy.stop(status=-signal.SIGTERM)
