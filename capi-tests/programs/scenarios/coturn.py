"""coturn: a threaded TURN server relays every packet for clients on UDP, TCP and TLS."""

import re
import signal
import socket
import struct

from harness import LOOPBACK, Context, check, check_idle, equal, in_parallel, payload
from wire import connect, read_exactly, wait_listening

STUN_COOKIE = 0x2112A442


def check_bindings(sock: socket.socket, seed: int) -> None:
    """Pipelined STUN binding requests must each be answered with this socket's own port."""
    idents = [payload(12, 100 * seed + n) for n in range(40)]
    sock.sendall(b"".join(struct.pack("!HHI", 1, 0, STUN_COOKIE) + ident for ident in idents))
    mapped = struct.pack("!4H", 0x20, 8, 1, sock.getsockname()[1] ^ STUN_COOKIE >> 16)
    for ident in idents:
        kind, size, answered = struct.unpack("!HH4x12s", read_exactly(sock, 20))
        equal((kind, answered), (0x101, ident), "binding response")
        check(mapped in read_exactly(sock, size), "wrong mapped port")


def run(ctx: Context) -> None:
    port, tls_port, peer_port = ctx.port(), ctx.port(), ctx.port()
    cert, key = ctx.certificate()
    server = ctx.start(
        "turnserver",
        "-n",
        "--listening-ip",
        LOOPBACK,
        "--relay-ip",
        LOOPBACK,
        "--listening-port",
        port,
        "--tls-listening-port",
        tls_port,
        "--cert",
        cert,
        "--pkey",
        key,
        "--no-dtls",
        "--no-cli",
        "--no-rfc5780",
        "--relay-threads",
        2,
        "--allow-loopback-peers",
        "--lt-cred-mech",
        "--user",
        "ann:secret",
        "--realm",
        "example.test",
        "--userdb",
        ctx.dir / "users",
        "--pidfile",
        ctx.dir / "turn.pid",
        "--log-file",
        "stdout",
    )
    peer = ctx.start("turnutils_peer", "-L", LOOPBACK, "-p", peer_port)
    wait_listening(port)
    wait_listening(tls_port)
    ctx.prove(server.pid)
    ctx.prove(peer.pid)

    def stun_client(index: int) -> None:
        with connect(tls_port, cert) if index % 2 else connect(port) as sock:
            check_bindings(sock, index)

    in_parallel(8, stun_client)

    transports: dict[str, list[object]] = {
        "UDP": ["-p", port],
        "TCP": ["-t", "-p", port],
        "TLS": ["-t", "-S", "-p", tls_port],
    }
    clients = {
        name: ctx.start(
            "turnutils_uclient",
            *flags,
            "-c",
            "-m",
            2,
            "-n",
            40,
            "-l",
            900,
            "-u",
            "ann",
            "-w",
            "secret",
            "-L",
            LOOPBACK,
            "-e",
            LOOPBACK,
            "-r",
            peer_port,
            LOOPBACK,
        )
        for name, flags in transports.items()
    }
    check_idle(peer.pid)
    for client in clients.values():
        ctx.prove(client.pid)
    for name, client in clients.items():
        client.wait(timeout=30)
        totals = re.findall(r"tot_send_msgs=(\d+), tot_recv_msgs=(\d+)", client.output())
        equal(totals[-1:], [("80", "80")], f"messages sent and received over {name}")

    check_idle(server.pid)
    peer.stop(status=-signal.SIGTERM)
    server.stop(status=-signal.SIGTERM)  # this version installs no handler
