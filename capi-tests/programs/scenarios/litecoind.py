"""litecoind: JSON-RPC over evhttp with replies from worker threads, its evhttp client, limits, shutdown."""

import base64
import json
import socket
from typing import Any

from harness import LOOPBACK, Context, check_idle, equal, in_parallel, packaged, takes, wait_for
from wire import connect, http_request, wait_listening

LOGIN = {"Authorization": "Basic " + base64.b64encode(b"ann:secret").decode()}
BLOCKS = 5


def call(sock: socket.socket, method: str, *parameters: object) -> Any:
    request = json.dumps({"method": method, "params": parameters}).encode()
    return json.loads(http_request(sock, "POST", "/", request, LOGIN).body)["result"]


def check_refusals(port: int) -> None:
    for status, method, target, headers in [
        (401, "POST", "/", {}),
        (404, "GET", "/nowhere", LOGIN),
        (405, "GET", "/", LOGIN),
        (400, "POST", "/", {"Padding": "x" * 9000}),
        (413, "POST", "/", {"Content-Length": str(1 << 30)}),
    ]:
        with connect(port) as sock:
            equal(http_request(sock, method, target, headers=headers).status, status, f"status of {method} {target}")


def run(ctx: Context) -> None:
    ctx.require_private_network()
    port = ctx.port()
    shared = ["-regtest", f"-datadir={ctx.mkdir('data')}", f"-rpcport={port}", "-rpcuser=ann", "-rpcpassword=secret"]
    alone = ["-listen=0", "-connect=0", "-dnsseed=0", "-discover=0", "-disablewallet"]
    serving = [f"-rpcbind={LOOPBACK}", f"-rpcallowip={LOOPBACK}", "-rest", "-rpcservertimeout=2"]
    server = ctx.start(packaged("/usr/lib/litecoin/litecoind"), *shared, *alone, *serving)
    wait_listening(port)
    server.expect("Done loading")
    ctx.prove(server.pid)

    def cli(*words: object) -> str:
        return ctx.run("litecoin-cli", *shared, *words, tested=True).strip()

    # A request may wait for its reply for longer than a connection may stay idle.
    waiting = ctx.start("litecoin-cli", *shared, "waitforblockheight", BLOCKS)
    with connect(port) as sock:
        wait_for(lambda: len(call(sock, "getrpcinfo")["active_commands"]) == 2, "the client's call to arrive")
        ctx.prove(waiting.pid)
        with takes(1, 10, "the idle timeout"):
            check_idle(server.pid)
            equal(sock.recv(1), b"", "data on an idle connection")
    hashes = json.loads(cli("generatetodescriptor", BLOCKS, "raw(51)"))
    waiting.wait()
    equal(json.loads(waiting.output()), {"hash": hashes[-1], "height": BLOCKS}, "the block waited for")

    def client(index: int) -> None:
        with connect(port) as sock:
            for size in (1, 1000, 300_000):
                text = str(index) * size
                equal(call(sock, "echo", text), [text], "echoed text")
            for height, block in enumerate(hashes, 1):
                reply = http_request(sock, "GET", f"/rest/block/{block}.json")
                equal(json.loads(reply.body)["height"], height, "height of a block")

    in_parallel(8, client)
    check_refusals(port)
    equal(cli("stop"), "Litecoin Core stopping", "the reply to stop")
    server.wait()
