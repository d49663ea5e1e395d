"""hello-world example: greets 200 clients, and keeps serving for two seconds after SIGINT."""

import signal

import _examples
from harness import Context, check, check_idle, equal, in_parallel, takes
from wire import connect, read_to_end, wait_listening

PORT = 9995  # fixed in the program


def greet() -> None:
    with connect(PORT) as sock:
        equal(read_to_end(sock), b"Hello, World!\n", "greeting")


def run(ctx: Context) -> None:
    ctx.require_private_network()  # it listens on every interface
    server = ctx.start(_examples.build(ctx, "hello-world"))
    wait_listening(PORT)
    ctx.prove(server.pid)

    def client(_: int) -> None:
        for _ in range(20):
            greet()

    in_parallel(10, client)
    with takes(1.95, 5, "the delayed exit"):
        server.send(signal.SIGINT)
        check_idle(server.pid)
        greet()
        server.wait()
    equal(server.output().count("flushed answer\n"), 201, "write callbacks")
    check(server.output().endswith("done\n"), "the program did not finish its cleanup")
