"""asyncio code, an HttpServer with an async handler, and a C library, all on one loop. Build ticker.c first."""

import asyncio
import ctypes

import eventide
import eventide.asyncio

ticker = eventide.load_library("./ticker.so")


async def main() -> None:
    loop = asyncio.get_running_loop()
    assert isinstance(loop, eventide.asyncio.EventLoop)

    async def handle(request: eventide.Request) -> None:
        done = asyncio.Event()
        callback = ctypes.CFUNCTYPE(None)(done.set)
        ticker.ticker_start(loop.base, 3, callback)
        await done.wait()
        request.reply("the C library has ticked 3 times")

    server = eventide.HttpServer(loop.base, "127.0.0.1", 0, handle)
    reader, writer = await asyncio.open_connection(*server.address)
    writer.write(b"GET / HTTP/1.0\r\n\r\n")
    print((await reader.read()).decode().splitlines()[-1])
    writer.close()


eventide.asyncio.run(main())
