"""Workloads that are whole processes: start-up, library size, and programs that others wrote."""

import atexit
import ctypes
import getpass
import http.client
import os
import random
import re
import resource
import shlex
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import cache
from pathlib import Path

from side import RUN_LIMIT_S, SOURCES, Failure, Side, compile_c

LOOPBACK = "127.0.0.1"
EXAMPLE_SERVER = "usr/share/doc/libevent-dev/examples/http-server.c"


def wait_until(condition: Callable[[], bool], what: str) -> None:
    deadline = time.monotonic() + RUN_LIMIT_S
    while not condition():
        if time.monotonic() > deadline:
            raise Failure(f"waited {RUN_LIMIT_S} s for {what}")
        time.sleep(0.005)


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, capture_output=True, check=True, text=True, timeout=RUN_LIMIT_S).stdout


def free_port() -> int:
    with socket.create_server((LOOPBACK, 0)) as probe:
        return int(probe.getsockname()[1])


def is_listening(family: socket.AddressFamily, address: str | tuple[str, int]) -> bool:
    with socket.socket(family) as probe:
        return probe.connect_ex(address) == 0


@contextmanager
def taking_turns() -> Iterator[None]:
    """Put this process and those it starts on one CPU, without preemption on wake-up."""
    cpus = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cpus)})
    os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
    try:
        yield
    finally:
        os.sched_setscheduler(0, os.SCHED_OTHER, os.sched_param(0))
        os.sched_setaffinity(0, cpus)


@contextmanager
def serving(side: Side, address: str | tuple[str, int], *command: str | Path) -> Iterator[Callable[[], int]]:
    """Run a server on the side's libraries; yield a clock of its CPU nanoseconds since it began to listen."""
    search_path = [str(side.libdir), *filter(None, [os.environ.get("LD_LIBRARY_PATH")])]
    env = os.environ | {"LD_PRELOAD": "", "LD_LIBRARY_PATH": ":".join(search_path)}
    family = socket.AF_UNIX if isinstance(address, str) else socket.AF_INET
    with subprocess.Popen(command, env=env, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL) as server:
        try:
            wait_until(lambda: server.poll() is not None or is_listening(family, address), f"{command[0]} to listen")
            clock = ctypes.c_int()
            if server.returncode is not None or ctypes.CDLL(None).clock_getcpuclockid(server.pid, ctypes.byref(clock)):
                raise Failure(f"{side.name}: {command[0]} ended with status {server.returncode}")
            maps = Path(f"/proc/{server.pid}/maps").read_text()
            side.check_libraries(re.findall(r" (/.*/libevent[^/]*)$", maps, re.MULTILINE))
            start = time.clock_gettime_ns(clock.value)
            yield lambda: time.clock_gettime_ns(clock.value) - start
        finally:
            server.kill()


def packaged(path: str) -> Path:
    """A file of a Debian package, which is either installed or unpacked under target/."""
    unpacked = Path(os.environ.get("UNPACKED_ROOT", "/"), path)
    return unpacked if unpacked.exists() else Path("/", path)


def postgres_tool(name: str) -> Path:
    return max(packaged("usr/lib/postgresql").glob(f"*/bin/{name}"), default=Path(name))


@cache
def postgres_port() -> int:
    """Start a database, which serves every round and ends with this process."""
    cleanup = ExitStack()
    atexit.register(cleanup.close)
    data, port = cleanup.enter_context(tempfile.TemporaryDirectory(prefix="bench-")), free_port()
    # PostgreSQL refuses to run as root. In a user namespace, root has another name.
    user = ["unshare", "--user"] if os.geteuid() == 0 else []
    output_of(*user, postgres_tool("initdb"), "--no-sync", "--auth=trust", "--username=app", "--locale=C", data)
    options = ["-D", data, "-h", LOOPBACK, "-p", str(port), "-k", "", "-F"]
    server = subprocess.Popen([*user, str(postgres_tool("postgres")), *options], stderr=subprocess.DEVNULL)
    cleanup.enter_context(server)
    cleanup.callback(server.send_signal, signal.SIGINT)
    ask = [str(postgres_tool("pg_isready")), "--quiet", "-h", LOOPBACK, "-p", str(port)]
    wait_until(lambda: subprocess.call(ask) == 0, "PostgreSQL")
    output_of(postgres_tool("pgbench"), "--initialize", "-h", LOOPBACK, "-p", str(port), "-U", "app", "postgres")
    return port


@cache
def startup_program(folder: Path) -> Path:
    return compile_c(folder / "startup", "-O2", SOURCES / "startup.c", "-levent")


@cache
def example_server(folder: Path) -> Path:
    sources = [packaged(EXAMPLE_SERVER), SOURCES / "loopback_only.c"]
    # It includes "../util-internal.h", a private header, for no more than these.
    (folder / "include").mkdir(exist_ok=True)
    (folder / "util-internal.h").write_text("#include <errno.h>\n#include <signal.h>\n#include <sys/un.h>\n")
    options = ["-O2", f"-I{folder / 'include'}", "-Wl,--wrap=evhttp_bind_socket_with_handle"]
    return compile_c(folder / "http-server", *options, *sources, "-levent")


def startup(side: Side, _rng: random.Random, scratch: Path) -> float:
    def children_cpu_s() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    starts = 50
    # Each side gets a copy. The system's folder has libc too, which would spare it the loader's failed searches.
    shutil.copy(Path(side.libdir or "", "libevent-2.1.so.7"), scratch)
    short_lived = Side(side.name, startup_program(side.program.parent), scratch)
    before = children_cpu_s()
    for _ in range(starts):
        short_lived.check_libraries(file for _, file in short_lived.call())
    return (children_cpu_s() - before) * 1e6 / starts


def size(side: Side, _rng: random.Random, _scratch: Path) -> float:
    """Code and data, which unlike the file's length do not depend on whether it was stripped."""
    _, figures = output_of("size", Path(side.libdir or "", "libevent-2.1.so.7")).splitlines()
    text, data, *_ = figures.split()
    return (int(text) + int(data)) / 1024


def memcached(side: Side, rng: random.Random, _scratch: Path) -> float:
    """Waves of one request on each connection: a set, then nine gets of what it stored."""
    connections, values, gets = 50, 20, 9
    port = free_port()
    options = ["-l", LOOPBACK, "-p", str(port), "-U", "0", "-t", "1", "-u", getpass.getuser()]
    with serving(side, (LOOPBACK, port), "memcached", *options) as cpu_ns, ExitStack() as stack:
        clients = [socket.create_connection((LOOPBACK, port), RUN_LIMIT_S) for _ in range(connections)]
        readers = [stack.enter_context(stack.enter_context(client).makefile("rb")) for client in clients]

        def wave(requests: list[bytes], replies: list[bytes]) -> None:
            for client, request in zip(clients, requests):
                client.sendall(request)
            if any(reader.read(len(reply)) != reply for reader, reply in zip(readers, replies)):
                raise Failure(f"{side.name}: wrong reply from memcached")

        for _ in range(values):
            items = [(key, rng.randbytes(rng.randrange(50, 500))) for key in range(connections)]
            sets = [b"set %d 0 0 %d\r\n%b\r\n" % (key, len(value), value) for key, value in items]
            found = [b"VALUE %d 0 %d\r\n%b\r\nEND\r\n" % (key, len(value), value) for key, value in items]
            wave(sets, [b"STORED\r\n"] * connections)
            for _ in range(gets):
                wave([b"get %d\r\n" % key for key, _ in items], found)
        return cpu_ns() / (connections * values * (1 + gets))


def http_server(side: Side, rng: random.Random, scratch: Path) -> float:
    page = rng.randbytes(rng.randrange(900, 1100))
    (scratch / "page.html").write_bytes(page)
    port = free_port()
    with serving(side, (LOOPBACK, port), example_server(side.program.parent), "-p", str(port), scratch) as cpu_ns:
        summary = output_of("wrk", "-t1", "-c50", "-d1s", f"http://{LOOPBACK}:{port}/page.html")
        cost = cpu_ns()
        with closing(http.client.HTTPConnection(LOOPBACK, port, timeout=RUN_LIMIT_S)) as client:
            client.request("GET", "/page.html")
            if client.getresponse().read() != page:
                raise Failure(f"{side.name}: wrong page from the example server")
    requests = re.search(r"([1-9]\d*) requests in", summary)
    if not requests or "Non-2xx" in summary or "Socket errors" in summary:
        raise Failure(f"{side.name}: wrk reports {' '.join(summary.split())}")
    return cost / int(requests[1])


def tmux(side: Side, rng: random.Random, scratch: Path) -> float:
    """A detached pane takes about 3 MB of text, whose last lines must then be on its screen."""
    lines = [f"{number} {rng.randbytes(rng.randrange(10, 35)).hex()}" for number in range(60_000)]
    text, address = scratch / "text", str(scratch / "socket")
    length = text.write_text("\n".join(lines) + "\n")
    command = ["tmux", "-S", address, "-f", os.devnull]
    with serving(side, address, *command, "-D") as cpu_ns:
        script = f"cat {shlex.quote(str(text))}; {shlex.join(command)} wait-for -S printed; exec cat"
        output_of(*command, "new-session", "-d", "sh", "-c", script, ";", "wait-for", "printed")
        ending = "\n".join(lines[-20:])
        wait_until(lambda: ending in output_of(*command, "capture-pane", "-p"), "the end of the text in tmux")
        return cpu_ns() / length


def pgbouncer(side: Side, rng: random.Random, scratch: Path) -> float:
    """pgbench's one-row queries, from 20 clients that share a pool of five connections."""
    clients, queries, port = 20, 200, free_port()
    (scratch / "users").write_text('"app" ""\n')
    settings = [
        f"[databases]\npostgres = host={LOOPBACK} port={postgres_port()}",
        f"[pgbouncer]\nlisten_addr = {LOOPBACK}\nlisten_port = {port}\nunix_socket_dir =",
        f"auth_type = trust\nauth_file = {scratch}/users\npool_mode = transaction\ndefault_pool_size = 5\n",
    ]
    (scratch / "pgbouncer.ini").write_text("\n".join(settings))
    user = ["--user", "nobody"] if os.geteuid() == 0 else []
    scratch.chmod(0o755)
    with serving(side, (LOOPBACK, port), "pgbouncer", "--quiet", *user, scratch / "pgbouncer.ini") as cpu_ns:
        load = ["--select-only", "--no-vacuum", f"-c{clients}", f"-t{queries}", f"--random-seed={rng.getrandbits(31)}"]
        summary = output_of(postgres_tool("pgbench"), *load, "-h", LOOPBACK, "-p", str(port), "-U", "app", "postgres")
        if f"processed: {clients * queries}/" not in summary:
            raise Failure(f"{side.name}: pgbench reports {' '.join(summary.split())}")
        return cpu_ns() / (clients * queries)


# Name -> its unit, and the function that gives its cost.
WORKLOADS = {
    "process-startup": ("us/process", startup),
    "process-size": ("KiB", size),
    "program-memcached": ("ns/request", memcached),
    "program-http-server": ("ns/request", http_server),
    "program-tmux": ("ns/byte", tmux),
    "program-pgbouncer": ("ns/query", pgbouncer),
}


def measure(side: Side, workload: str, seed: int) -> float:
    _, cost = WORKLOADS[workload]
    try:
        with tempfile.TemporaryDirectory(prefix="bench-") as scratch, taking_turns():
            return cost(side, random.Random(seed), Path(scratch))
    except (OSError, subprocess.SubprocessError, http.client.HTTPException) as error:
        raise Failure(f"{side.name}: {error}") from None
