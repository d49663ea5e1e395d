"""SSLsplit: threads that resolve a server's name with evdns, and relay between two TLS bufferevents.

Its plain TCP relays are left out. They connect an unlocked bufferevent from the wrong thread, and on a busy
machine lose about one connection in fifty, on libevent too.
"""

import fcntl
import socket
import ssl
import struct

from harness import LOOPBACK, Context, check_idle, equal, in_parallel, payload
from wire import connect, echo, read_exactly, read_to_end, serve, serve_dns, wait_listening

ORIGIN = "origin.test"
DOWNLOAD = payload(2_000_000)


def check_in_turns(sock: socket.socket, seed: int) -> None:
    """Python's TLS sockets cannot send and receive on two threads at once."""
    for size in (1, 1000, 50_000):
        sock.sendall(payload(size, seed))
        equal(read_exactly(sock, size), payload(size, seed), "echoed data")


def add_second_loopback_address() -> None:
    """SSLsplit parses addresses with AI_ADDRCONFIG, for which 127.0.0.1 alone does not count as IPv4."""
    siocsifaddr = 0x8916
    with socket.socket() as control:
        request = struct.pack("16sH2x4s16x", b"lo:1", socket.AF_INET, socket.inet_aton("127.0.0.2"))
        fcntl.ioctl(control, siocsifaddr, request)


def run(ctx: Context) -> None:
    ctx.require_private_network()
    add_second_loopback_address()
    # SSLsplit reads no other file. The mount, like the network, is this scenario's own.
    ctx.run("mount", "--bind", ctx.write("resolv.conf", f"nameserver {LOOPBACK}\n"), "/etc/resolv.conf")
    serve_dns(53, lambda name: LOOPBACK if name == ORIGIN else "")
    authority, authority_key = ctx.certificate("authority")
    identity = ctx.certificate(ORIGIN)
    as_client = ssl.create_default_context(cafile=authority)
    as_client.verify_flags &= ~ssl.VERIFY_X509_STRICT

    secure, download = ctx.port(), ctx.port()
    serve(secure, echo, identity)
    serve(download, lambda sock: sock.sendall(DOWNLOAD), identity)

    # Each relay listens on the port after its origin's.
    relays = [
        *("ssl", LOOPBACK, secure + 1, "sni", secure),
        *("ssl", LOOPBACK, download + 1, LOOPBACK, download),
    ]
    proxy = ctx.start("sslsplit", "-D", "-c", authority, "-k", authority_key, "-K", identity[1], *relays)
    wait_listening(download + 1)
    proxy.expect("Starting main event loop")
    ctx.prove(proxy.pid)

    def secured(sock: socket.socket) -> socket.socket:
        return as_client.wrap_socket(sock, server_hostname=ORIGIN)

    def client(index: int) -> None:
        with secured(connect(secure + 1)) as sock:
            check_in_turns(sock, index)
        with secured(connect(download + 1)) as sock:
            equal(read_to_end(sock), DOWNLOAD, "the download")

    in_parallel(4, client)
    check_idle(proxy.pid)
    proxy.stop()
