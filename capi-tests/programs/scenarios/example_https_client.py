"""https-client example: downloads and uploads over TLS, a bad certificate, a timeout, a retry."""

import hashlib
import re
import socket
import threading
import time

import _examples
from harness import LOOPBACK, Context, Process, check, equal, payload, takes, wait_for
from wire import read_exactly, read_to_end, read_until, serve

BODY = payload(2_000_000)


def run(ctx: Context) -> None:
    program = _examples.build(ctx, "https-client", "openssl_hostname_validation", "hostcheck", tls=True)
    cert, key = ctx.certificate()
    arrived, proved = threading.Event(), threading.Event()

    def origin(sock: socket.socket) -> None:
        head = read_until(sock, b"\r\n\r\n")
        arrived.set()
        proved.wait()
        method, path = head.split()[:2]
        if method == b"POST":
            upload = read_exactly(sock, int(re.findall(rb"Content-Length: (\d+)", head)[0]))
            sock.sendall(b"HTTP/1.1 201 Created\r\nContent-Length: 32\r\n\r\n" + hashlib.sha256(upload).digest())
        elif path == b"/sized?a=b":
            sock.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%b" % (len(BODY), BODY))
        elif path == b"/chunked":
            sock.sendall(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n")
            for part in (BODY[:1], BODY[1:70_000], BODY[70_000:], b""):
                sock.sendall(b"%x\r\n%b\r\n" % (len(part), part))
        elif path == b"/until-close":
            sock.sendall(b"HTTP/1.0 200 OK\r\n\r\n" + BODY)
        else:
            read_to_end(sock)

    port = ctx.port()
    serve(port, origin, (cert, key))

    def fetch(path: str, *flags: object) -> Process:
        return ctx.start(program, "-url", f"https://{LOOPBACK}:{port}{path}", "-crt", cert, *flags)

    def check_reply(client: Process, status: str, body: bytes) -> None:
        client.wait()
        equal(client.stderr.read_text(), f"Response line: {status}\n", "diagnostics")
        equal(client.stdout.read_bytes().removeprefix(banner), body, "response body")

    banner = f"https server '{LOOPBACK}' has this certificate, which looks good to me:\n/CN=localhost\n".encode()
    first = fetch("/sized?a=b")
    wait_for(arrived.is_set, "the first request")
    ctx.prove(first.pid)
    proved.set()
    check_reply(first, "200 OK", BODY)
    check_reply(fetch("/chunked"), "200 OK", BODY)
    check_reply(fetch("/until-close"), "200 OK", BODY)
    check_reply(fetch("/", "-data", ctx.write("upload", BODY)), "201 Created", hashlib.sha256(BODY).digest())

    distrustful = fetch("/chunked", "-crt", ctx.certificate("stranger")[0])
    distrustful.wait()
    check("certificate verify failed" in distrustful.output(), "the TLS error did not reach the program")

    with takes(0.95, 5, "the request timeout"):
        stalled = fetch("/silent", "-timeout", 1)
        stalled.wait()
    check("some request failed" in stalled.output(), "the timeout was not reported")

    # The server comes up only after the first attempt; libevent retries two seconds later.
    late = ctx.port()
    retrying = ctx.start(program, "-url", f"http://{LOOPBACK}:{late}/chunked", "-retries", 2, "-crt", cert)
    time.sleep(0.7)
    serve(late, origin)
    check_reply(retrying, "200 OK", BODY)
