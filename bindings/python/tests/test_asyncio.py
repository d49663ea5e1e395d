import asyncio
import os
import re
import socket
import subprocess
import sys
from pathlib import Path

import aiohttp.web
import pytest
import websockets.asyncio.client
import websockets.asyncio.server

import eventide
from eventide.asyncio import run


def base():
    return asyncio.get_running_loop().base


def test_cpythons_own_tests():
    # Some of them listen on every interface, so they get a network of their own.
    isolated = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "-"]
    if subprocess.run([*isolated, "true"], check=False).returncode != 0:
        pytest.skip("no network namespace")
    suite = Path(__file__).with_name("cpython_suite.py")
    result = subprocess.run([*isolated, sys.executable, suite], capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    assert int(re.search(r"Ran (\d+) tests", result.stderr)[1]) > 200


def test_aiohttp_serves_and_fetches_https(server_tls, client_tls):
    async def shout(request):
        return aiohttp.web.Response(body=(await request.read()).upper())

    async def main():
        runner = aiohttp.web.ServerRunner(aiohttp.web.Server(shout))
        await runner.setup()
        await aiohttp.web.TCPSite(runner, "127.0.0.1", 0, ssl_context=server_tls).start()
        url = f"https://127.0.0.1:{runner.addresses[0][1]}/"
        async with aiohttp.ClientSession() as session, session.post(url, data=b"a" * 500_000, ssl=client_tls) as reply:
            body = await reply.read()
        await runner.cleanup()
        return body

    assert run(main()) == b"A" * 500_000


def test_websockets_echoes():
    async def echo(peer):
        await peer.send(await peer.recv())

    async def main():
        async with websockets.asyncio.server.serve(echo, "127.0.0.1", 0) as server:
            url = f"ws://127.0.0.1:{server.sockets[0].getsockname()[1]}"
            async with websockets.asyncio.client.connect(url, proxy=None) as peer:
                await peer.send("hello")
                return await peer.recv()

    assert run(main()) == "hello"


def test_async_handlers_run_and_one_that_raises_or_is_cancelled_gets_500(caplog):
    async def handle(request):
        await asyncio.sleep(0.001)
        if request.path == "/cancelled":
            raise asyncio.CancelledError
        request.reply(str(1 / int(request.path[1:])))

    async def main():
        server = eventide.HttpServer(base(), "127.0.0.1", 0, handle)
        async with aiohttp.ClientSession(f"http://127.0.0.1:{server.port}") as session:
            replies = [await session.get(path) for path in ("/0", "/cancelled", "/2")]
            return [reply.status for reply in replies], await replies[-1].text()

    assert run(main()) == ([500, 500, 200], "0.5")
    assert "ZeroDivisionError" in caplog.text


def test_the_bases_failures_go_to_the_exception_handler():
    async def fail():
        raise KeyError

    async def main():
        errors = asyncio.Queue()
        asyncio.get_running_loop().set_exception_handler(lambda _, context: errors.put_nowait(context["exception"]))
        base().call_soon(lambda: 1 / 0)
        first = await errors.get()
        base().call_soon(fail)
        return first, await errors.get()

    assert [type(error) for error in run(main())] == [ZeroDivisionError, KeyError]


def test_other_threads_reach_the_base_and_only_the_loop_runs_it():
    async def main():
        done = asyncio.Event()
        await asyncio.to_thread(base().call_soon_threadsafe, done.set)
        await done.wait()
        with pytest.raises(RuntimeError, match="asyncio"):
            base().run()
        return base()

    assert run(main()).closed


def test_stopping_or_closing_the_base_ends_the_loop():
    loop = eventide.asyncio.new_event_loop()
    for end in (loop.base.stop, loop.base.close):
        loop.base.call_later(0.001, end)
        loop.run_forever()
    with pytest.raises(eventide.ClosedError):
        loop.run_forever()
    loop.close()


def test_a_busy_base_does_not_starve_asyncio():
    async def main():
        for _ in range(100):
            for end in socket.socketpair():
                connection = eventide.Connection(base(), end)
                connection.on_data = lambda connection: connection.write(connection.read())
                connection.write(b"x")
        return await asyncio.sleep(0.01, "awake")

    assert run(main()) == "awake"


def test_ctrl_c_interrupts_a_sleeping_loop(python):
    code = """
        import asyncio, eventide, os, signal, threading

        async def main():
            loop = asyncio.get_running_loop()
            loop.add_signal_handler(signal.SIGUSR1, print)
            loop.remove_signal_handler(signal.SIGUSR1)
            threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT)).start()
            await asyncio.sleep(3600)

        try:
            eventide.asyncio.run(main())
        except KeyboardInterrupt:
            print("interrupted", signal.set_wakeup_fd(-1))
    """
    assert python(code) == "interrupted -1\n"


def test_a_c_library_shares_the_loop(repository, python, tmp_path):
    examples = repository / "bindings/python/examples"
    compiler = [os.environ.get("CC", "cc"), "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC"]
    subprocess.run([*compiler, examples / "ticker.c", "-o", tmp_path / "ticker.so", "-levent"], check=True)
    assert python((examples / "shared_loop.py").read_text()) == "the C library has ticked 3 times\n"
