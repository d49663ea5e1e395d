"""coturn: a burst of packets from one TCP client all reach another client of the same server."""

import contextlib
import signal
import socket
import struct

from harness import LOOPBACK, Context, background, check, equal, payload
from wire import connect, read_exactly, wait_listening

STUN_COOKIE = 0x2112A442
ALLOCATE, CHANNEL_BIND, SUCCESS = 0x003, 0x009, 0x100
CHANNEL_NUMBER, PEER_ADDRESS, RELAYED_ADDRESS, REQUESTED_TRANSPORT = 0x0C, 0x12, 0x16, 0x19
CHANNEL = 0x4000
PACKETS, SIZE = 300, 160  # in all less than coturn queues for a client before it drops packets by choice


def ask(sock: socket.socket, method: int, attributes: dict[int, bytes]) -> dict[int, bytes]:
    """One STUN request, whose values are whole words; returns the attributes of its success response."""
    body = b"".join(struct.pack("!HH", kind, len(value)) + value for kind, value in attributes.items())
    sock.sendall(struct.pack("!HHI", method, len(body), STUN_COOKIE) + payload(12, method) + body)
    kind, size = struct.unpack("!HH16x", read_exactly(sock, 20))
    equal(kind, method | SUCCESS, "type of the response")
    rest, found = read_exactly(sock, size), {}
    while rest:
        kind, size = struct.unpack_from("!HH", rest)
        found[kind], rest = rest[4 : 4 + size], rest[4 + (size + 3) // 4 * 4 :]
    return found


def run(ctx: Context) -> None:
    port = ctx.port()
    # One thread serves both clients, so the receiver's UDP socket is read only between the sender's reads.
    server = ctx.start(
        "turnserver",
        "-n",
        "--listening-ip",
        LOOPBACK,
        "--relay-ip",
        LOOPBACK,
        "--listening-port",
        port,
        "--no-tls",
        "--no-dtls",
        "--no-cli",
        "--no-rfc5780",
        "--relay-threads",
        1,
        "--allow-loopback-peers",
        "--no-auth",
        "--userdb",
        ctx.dir / "users",
        "--pidfile",
        ctx.dir / "turn.pid",
        "--log-file",
        "stdout",
    )
    wait_listening(port)
    ctx.prove(server.pid)

    with connect(port) as sender, connect(port) as receiver:
        udp = {REQUESTED_TRANSPORT: struct.pack("!B3x", socket.IPPROTO_UDP)}
        relays = [ask(sock, ALLOCATE, udp)[RELAYED_ADDRESS] for sock in (sender, receiver)]
        for sock, peer in zip((sender, receiver), reversed(relays)):
            ask(sock, CHANNEL_BIND, {CHANNEL_NUMBER: struct.pack("!H2x", CHANNEL), PEER_ADDRESS: peer})

        frames = [struct.pack("!HH", CHANNEL, SIZE) + payload(SIZE, index) for index in range(PACKETS)]
        sending = background(sender.sendall, b"".join(frames))
        arrived = []
        receiver.settimeout(3)
        with contextlib.suppress(TimeoutError):
            while len(arrived) < PACKETS:
                arrived.append(read_exactly(receiver, 4 + SIZE))
        sending.result()
        equal(len(arrived), PACKETS, "packets that arrived")
        check(arrived == frames, "packets arrived damaged or out of order")

    server.stop(status=-signal.SIGTERM)  # this version installs no handler
