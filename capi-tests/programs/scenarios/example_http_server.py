"""http-server example: files, keep-alive, pipelining, chunked uploads, errors, rude clients, SIGINT."""

import os
import signal

import _examples
from harness import Context, check, check_idle, equal, in_parallel, payload, wait_for
from wire import connect, http_reply, http_request, read_exactly, read_to_end, read_until, wait_listening


def run(ctx: Context) -> None:
    ctx.require_private_network()  # it listens on every interface
    files = {"one.txt": b"1", "two words.txt": payload(5000), "large.bin": payload(12_000_000)}
    for name, content in files.items():
        ctx.write(f"site/{name}", content)
    port = ctx.port()
    server = ctx.start(_examples.build(ctx, "http-server"), "-p", port, ctx.dir / "site")
    server.expect(f"Listening on 0.0.0.0:{port}")
    wait_listening(port)
    ctx.prove(server.pid)
    with connect(port) as sock:
        listing = http_request(sock, "GET", "/")
        equal((listing.status, listing.headers["Content-Type"]), (200, "text/html"), "directory listing")
        check(b"large.bin" in listing.body and listing.headers["Date"], "incomplete directory listing")
        descriptors = len(os.listdir(f"/proc/{server.pid}/fd"))

    def client(_: int) -> None:
        with connect(port) as sock:
            for name, content in files.items():
                equal(http_request(sock, "GET", f"/{name.replace(' ', '%20')}?x=1").body, content, name)

    in_parallel(6, client)

    def exchange(request: bytes) -> bytes:
        with connect(port) as sock:
            sock.sendall(request)
            return read_to_end(sock)

    first = b"GET /one.txt HTTP/1.1\r\nHost: x\r\n\r\n"
    pipelined = exchange(first * 9 + b"GET /one.txt HTTP/1.1\r\nHost: x\r\nConnection: close\r\n\r\n")
    equal(pipelined.count(b"HTTP/1.1 200 OK\r\n"), 10, "replies to pipelined requests")
    for request, status in [
        (b"GET /one.txt HTTP/1.0", b"HTTP/1.0 200 "),
        (b"GET /absent HTTP/1.1", b"HTTP/1.1 404 "),
        (b"nonsense", b"HTTP/1.1 400 "),
        (b"PATCH /dump HTTP/1.1", b"HTTP/1.1 501 "),
    ]:
        equal(exchange(request + b"\r\n\r\n")[:13], status, f"reply to {request!r}")

    parts = [payload(size, size).hex().encode() for size in (1, 3000, 50_000)]
    with connect(port) as sock:
        sock.sendall(b"POST /dump HTTP/1.1\r\nX-Note: kept\r\nTransfer-Encoding: chunked\r\n\r\n")
        sock.sendall(b"".join(b"%x\r\n%b\r\n" % (len(part), part) for part in [*parts, b""]))
        equal(http_reply(sock).status, 200, "status of a chunked upload")
        sock.sendall(b"PUT /dump HTTP/1.1\r\nContent-Length: 5\r\nExpect: 100-continue\r\n\r\n")
        equal(read_until(sock, b"\r\n\r\n"), b"HTTP/1.1 100 Continue\r\n\r\n", "interim reply")
        sock.sendall(b"later")
        equal(http_reply(sock).status, 200, "status after 100 Continue")
    for text in ("  X-Note: kept\n", f"<<<\n{b''.join(parts).decode()}>>>", "<<<\nlater>>>"):
        server.expect(text)

    for _ in range(5):
        with connect(port) as sock:
            sock.sendall(b"GET /large.bin HTTP/1.1\r\n\r\n")
            read_exactly(sock, 1000)
    wait_for(lambda: len(os.listdir(f"/proc/{server.pid}/fd")) < descriptors, "every connection to be closed")
    check_idle(server.pid)
    with connect(port) as sock:
        http_request(sock, "GET", "/one.txt")
        server.stop(signal.SIGINT)  # frees the server with a connection still open
