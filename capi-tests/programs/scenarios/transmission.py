"""transmission-daemon: RPC over evhttp, verifying a torrent, seeding it to a local peer, signals."""

import base64
import gzip
import hashlib
import json
import signal
import struct
from typing import Any

from harness import LOOPBACK, Context, background, check, equal, in_parallel, payload, wait_for
from wire import connect, http_request, read_exactly, wait_listening

PIECE = 16384
RPC = "/transmission/rpc"
UNCHOKE, INTERESTED, REQUEST, BLOCK = 1, 2, 6, 7


def describe(name: bytes, content: bytes) -> bytes:
    """The info dictionary of a private, trackerless torrent."""
    hashes = b"".join(hashlib.sha1(content[at : at + PIECE]).digest() for at in range(0, len(content), PIECE))
    return b"d6:lengthi%de4:name%d:%b12:piece lengthi%de6:pieces%d:%b7:privatei1ee" % (
        len(content),
        len(name),
        name,
        PIECE,
        len(hashes),
        hashes,
    )


def download(port: int, info_hash: bytes, pieces: int) -> bytes:
    """Fetch the whole torrent as a minimal BitTorrent peer."""
    blocks: dict[int, bytes] = {}
    with connect(port) as sock:
        sock.settimeout(30)
        sock.sendall(b"\x13BitTorrent protocol" + bytes(8) + info_hash + b"-XX0000-scenariopeer")
        equal(read_exactly(sock, 68)[28:48], info_hash, "info hash in the handshake")
        sock.sendall(struct.pack("!IB", 1, INTERESTED))
        while len(blocks) < pieces:
            message = read_exactly(sock, int.from_bytes(read_exactly(sock, 4)))
            if message[:1] == bytes([UNCHOKE]):
                sock.sendall(b"".join(struct.pack("!IB3I", 13, REQUEST, n, 0, PIECE) for n in range(pieces)))
            elif message[:1] == bytes([BLOCK]):
                blocks[int.from_bytes(message[1:5])] = message[9:]
    return b"".join(blocks[n] for n in range(pieces))


def run(ctx: Context) -> None:
    port, peer_port = ctx.port(), ctx.port()
    settings = {
        "rpc-bind-address": LOOPBACK,
        "rpc-port": port,
        "peer-port": peer_port,
        "download-dir": str(ctx.dir),
        "bind-address-ipv4": LOOPBACK,
        "bind-address-ipv6": "::1",
        "encryption": 0,
        "dht-enabled": False,
        "lpd-enabled": False,
        "pex-enabled": False,
        "utp-enabled": False,
        "port-forwarding-enabled": False,
    }
    saved = ctx.write("config/settings.json", json.dumps(settings))
    page = ctx.write("web/index.html", payload(400_000).hex())
    daemon = ctx.start(
        "transmission-daemon",
        "--foreground",
        "--config-dir",
        saved.parent,
        env={"TRANSMISSION_WEB_HOME": str(page.parent)},
    )
    wait_listening(port)
    ctx.prove(daemon.pid)

    with connect(port) as sock:
        refusal = http_request(sock, "POST", RPC, b"{}")
        equal(refusal.status, 409, "status without a session id")
        token = {"X-Transmission-Session-Id": refusal.headers["X-Transmission-Session-Id"]}
        equal(http_request(sock, "GET", "/transmission/web/").body, page.read_bytes(), "web page")
        packed = http_request(sock, "GET", "/transmission/web/", headers={"Accept-Encoding": "gzip"})
        equal(gzip.decompress(packed.body), page.read_bytes(), "compressed web page")

    def call(method: str, tag: int = 0, **arguments: object) -> Any:
        request = json.dumps({"method": method, "tag": tag, "arguments": arguments}).encode()
        with connect(port) as sock:
            reply = json.loads(http_request(sock, "POST", RPC, request, token).body)
        equal((reply["result"], reply["tag"]), ("success", tag), method)
        return reply["arguments"]

    in_parallel(8, lambda client: [call("session-stats", 100 * client + n) for n in range(15)])

    def seed(name: str, content: bytes) -> bytes:
        ctx.write(name, content)
        info = describe(name.encode(), content)
        call("torrent-add", metainfo=base64.b64encode(b"d4:info%be" % info).decode())
        seeding = {"haveValid": len(content), "status": 6}
        wait_for(lambda: seeding in call("torrent-get", fields=list(seeding))["torrents"], f"{name} to be seeded")
        return hashlib.sha1(info).digest()

    content = payload(128 * PIECE)
    fetching = background(download, peer_port, seed("sample", content), 128)
    wait_for(lambda: '"peerIsInterested": true' in json.dumps(call("torrent-get", fields=["peers"])), "the peer")
    seed("other", payload(PIECE))  # starting a torrent unchokes peers now, not at the next ten-second round
    equal(fetching.result(), content, "downloaded content")

    saved.write_text(json.dumps({**settings, "speed-limit-down": 1234}))
    daemon.send(signal.SIGHUP)
    wait_for(lambda: call("session-get")["speed-limit-down"] == 1234, "the reloaded setting")
    daemon.stop()
    check(any(saved.parent.glob("resume/*")), "the torrent's state was not saved")
