"""uStreamer: evhttp on a Unix socket, static files, and streams written to a connection's own bufferevent."""

import json
import re
import socket

from harness import Context, check, equal, payload, wait_for
from wire import http_request, read_exactly, read_until

SOCKET = "http.sock"


def connect() -> socket.socket:
    sock = socket.socket(socket.AF_UNIX)
    sock.connect(SOCKET)
    return sock


def get(target: str, method: str = "GET") -> tuple[int, bytes]:
    with connect() as sock:
        reply = http_request(sock, method, target)
        return reply.status, reply.body


def viewers() -> int:
    return int(json.loads(get("/state")[1])["result"]["stream"]["clients"])


def next_frame(sock: socket.socket) -> bytes:
    read_until(sock, b"Content-Type: image/jpeg\r\n")
    length = re.search(rb"Content-Length: (\d+)", read_until(sock, b"\r\n\r\n"))
    return read_exactly(sock, int(length[1])) if length else b""


def run(ctx: Context) -> None:
    ctx.require_private_network()
    film = payload(3_000_000)
    folder = ctx.write("static/a film.bin", film).parent
    # With no camera, it shows a picture that says so.
    server = ctx.start("ustreamer", "--device", ctx.dir / "no-camera", "--unix", SOCKET, "--static", folder)
    server.expect("Starting HTTP eventloop")
    ctx.prove(server.pid)

    status, picture = get("/snapshot")
    check(status == 200 and picture.startswith(b"\xff\xd8"), "the snapshot is not a JPEG")
    # One at a time: this version closes a file that it has given away, so its number must not be reused.
    equal(get("/a%20film.bin")[1], film, "a static file")
    equal(get("/absent")[0], 404, "status of a missing file")
    equal(get("/state", "DELETE")[0], 501, "status of a method that is not allowed")

    streams = [connect() for _ in range(5)]
    for index, sock in enumerate(streams):
        sock.sendall(b"GET /stream?key=viewer%d HTTP/1.1\r\n\r\n" % index)
    for _ in range(2):
        for sock in streams:
            equal(next_frame(sock), picture, "a frame")
    equal(viewers(), 5, "viewers")
    for sock in streams[1:]:
        sock.close()
    wait_for(lambda: viewers() == 1, "viewers to be dropped")
    server.stop()
