"""An installation for any platform. With `make check TARGET=...` these are the only Python tests that run.

ci/cross.sh sets TEST_EMULATOR where the platform's programs can run here, and TEST_ROOT where Debian has libevent for it.
"""

import os
import re
import shlex
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

TARGET = os.environ.get("TARGET", "")
EMULATOR = os.environ.get("TEST_EMULATOR", "").split()
ROOT = os.environ.get("TEST_ROOT")
IS_2_2 = "/2.2-" in os.environ.get("EVENTIDE_PREFIX", "")
IS_WINDOWS = "-windows-" in TARGET
EXE = ".exe" if IS_WINDOWS else ""

unix_only = pytest.mark.skipif(IS_WINDOWS, reason="it needs a Unix system")
runs_here = pytest.mark.skipif(bool(TARGET) and not EMULATOR, reason="the platform's programs cannot run here")
has_reference = pytest.mark.skipif(IS_2_2 or (bool(TARGET) and not ROOT), reason="Debian has no such libevent")

HEADERS = """
#include <event2/event-config.h>
#include <event.h>
#include <event2/bufferevent_ssl.h>
#include <event2/listener.h>
#include <event2/thread.h>
#include <evdns.h>
#include <evhttp.h>
#include <sys/queue.h>
#include <evrpc.h>
"""
SYSTEM_HEADERS = """
    arpa/inet.h fcntl.h ifaddrs.h netdb.h netinet/in.h poll.h pthread.h signal.h stdio.h stdlib.h string.h sys/mman.h
    sys/resource.h sys/select.h sys/socket.h sys/stat.h sys/time.h sys/uio.h sys/un.h time.h unistd.h
"""
if IS_WINDOWS:
    SYSTEM_HEADERS = "winsock2.h ws2tcpip.h io.h signal.h"
# For each EVENT__HAVE_ macro that names neither a header nor a function, an expression that needs the feature.
PROBES = {
    "EPOLL": "epoll_wait",
    "PTHREADS": "pthread_create",
    "WORKING_KQUEUE": "kqueue",
    "EVENT_PORTS": "port_create",
    "DEVPOLL": "DP_POLL",
    "SETFD": "F_SETFD",
    "FD_MASK": "sizeof(fd_mask)",
    "STRUCT_IN6_ADDR_S6_ADDR16": "sizeof(((struct in6_addr *)0)->s6_addr16)",
    "STRUCT_IN6_ADDR_S6_ADDR32": "sizeof(((struct in6_addr *)0)->s6_addr32)",
    "STRUCT_SOCKADDR_IN_SIN_LEN": "sizeof(((struct sockaddr_in *)0)->sin_len)",
    "STRUCT_SOCKADDR_IN6_SIN6_LEN": "sizeof(((struct sockaddr_in6 *)0)->sin6_len)",
    "STRUCT_SOCKADDR_STORAGE_SS_FAMILY": "sizeof(((struct sockaddr_storage *)0)->ss_family)",
    "__FUNCTION__": "__FUNCTION__",
    "__func__": "__func__",
}
MACROS = {"TAILQFOREACH": "TAILQ_FOREACH"} | {
    f"TIMER{x}": f"timer{x.lower()}" for x in ("ADD", "CLEAR", "CMP", "ISSET")
}
# These say what Eventide can use, and not what the machine has.
OWN = {"OPENSSL", "OPENSSL_SSL_H", "MBEDTLS", "WEPOLL"}


def cc(source, *flags):
    command = [os.environ.get("CC", "cc"), "-xc", "-", "-xnone", *flags, *os.environ.get("TEST_CFLAGS", "").split()]
    done = subprocess.run(command, input=source, capture_output=True, check=False, text=True)
    assert done.returncode == 0, done.stderr


def output_of(*command, is_static=False):
    """The emulator's last word is the loader."""
    return subprocess.check_output([*(EMULATOR[:-1] if is_static else EMULATOR), *command], text=True, timeout=120)


def pkg_config(prefix, *arguments):
    environment = os.environ | {"PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig"}
    return shlex.split(subprocess.check_output(["pkg-config", "--cflags", *arguments], env=environment, text=True))


def probe(feature):
    if feature in MACROS:
        return f"#ifndef {MACROS[feature]}\n#error {feature}\n#endif"
    if feature in PROBES:
        return f"sink = (uintptr_t)({PROBES[feature]});"
    name = feature.lower().replace("struct_", "struct ")
    is_type = name.startswith("struct ") or name.endswith("_t")
    return f"sink = sizeof({name});" if is_type else f"sink = (uintptr_t){name};"


def test_the_platform_has_all_that_event_config_says(prefix, tmp_path):
    config = (prefix / "include/event2/event-config.h").read_text()
    features = [name for name in re.findall(r"^#define EVENT__HAVE_(\w+) 1", config, re.MULTILINE) if name not in OWN]
    headers = [
        re.sub(r"^(sys|arpa|netinet)_", r"\1/", name[:-2].lower()) + ".h" for name in features if name[-2:] == "_H"
    ]
    includes = ["event2/event-config.h", "sys/types.h", *SYSTEM_HEADERS.split(), *headers]
    lines = [f"#include <{header}>" for header in includes]
    for name in re.findall(r"^#define EVENT__SIZEOF_(\w+)", config, re.MULTILINE):
        c_type = {"VOID_P": "void *", "LONG_LONG": "long long"}.get(name, name.lower())
        lines.append(f'_Static_assert(sizeof({c_type}) == EVENT__SIZEOF_{name}, "{name}");')
    lines += [
        "volatile uintptr_t sink;",
        "int main(void) {",
        *(probe(name) for name in features if name[-2:] != "_H"),
        "}",
    ]
    cc("\n".join(lines), f"-I{prefix}/include", "-lws2_32" if IS_WINDOWS else "-pthread", "-o", tmp_path / "probes")


def test_each_header_compiles_alone(prefix, tmp_path):
    headers = sorted(path.relative_to(prefix / "include") for path in (prefix / "include").rglob("*.h"))
    flags = [f"-I{prefix}/include", "-Wall", "-Wextra", "-Werror", "-Wno-unused-command-line-argument", "-c"]
    for header in headers if TARGET else headers[:1]:  # abi/ does the rest for this machine
        cc(f"#include <{header}>\nint x;", *flags, "-o", tmp_path / "header.o")


@has_reference
def test_constants_and_layouts_are_those_of_debians_libevent(prefix, repository, tmp_path):
    rows = (repository / "capi-tests/abi/values.tsv").read_text().splitlines()[1:]
    expressions = [row.split("\t")[0] for row in rows]
    expressions += [f"EVENT__SIZEOF_{name}" for name in ("LONG", "OFF_T", "PTHREAD_T", "SIZE_T", "TIME_T", "VOID_P")]
    expressions += ["sizeof(ev_off_t)", "sizeof(off_t)", "sizeof(ev_ssize_t)", "sizeof(ev_socklen_t)"]
    prints = "".join(f'printf("%lld\\n", (long long)({expression}));\n' for expression in expressions)
    source = f'{HEADERS}#include "{repository}/capi-tests/abi/measure.h"\nint main(void) {{ {prints} }}'
    values = []
    for flags in ([f"-I{prefix}/include"], []):
        cc(source, *flags, "-o", tmp_path / "values")
        values.append(dict(zip(expressions, output_of(tmp_path / "values").split(), strict=True)))
    assert values[0] == values[1]


@pytest.mark.parametrize("linkage", ["shared", "static"])
def test_the_example_links_and_runs_if_it_can(prefix, repository, tmp_path, linkage):
    flags = pkg_config(prefix, "--libs", "libevent" if IS_WINDOWS else "libevent_pthreads")
    if linkage == "static":
        if not (prefix / "lib/libevent.a").exists():
            pytest.skip("this profile has no archives")
        flags = [f"-I{prefix}/include", prefix / "lib/libevent.a", "-pthread"]
        flags += ["-static", "-lunwind"] if "musl" in TARGET else ["-ldl"] if "linux" in TARGET else []
        if IS_WINDOWS:
            flags += [flag for flag in pkg_config(prefix, "--static", "--libs", "libevent") if flag != "-levent"]
    cc((repository / "examples/http_hello.c").read_text(), *flags, "-o", tmp_path / f"hello{EXE}")
    if EMULATOR or not TARGET:
        assert "200" in output_of(tmp_path / f"hello{EXE}", is_static="-static" in flags)


@runs_here
@unix_only
@pytest.mark.parametrize("case", ["core-event-fits", "http-encode-high-address"])
def test_a_case_that_depends_on_the_word_size(prefix, repository, tmp_path, case):
    cases = repository / "capi-tests/cases"
    flags = pkg_config(prefix, "--libs", "libevent_pthreads")
    cc((cases / f"ports/{case}.c").read_text(), f"-I{cases}", *flags, "-pthread", "-o", tmp_path / case)
    output_of(tmp_path / case)


@runs_here
@unix_only
def test_the_launcher_starts(prefix):
    assert output_of(prefix / "bin/eventide", "--version", is_static="musl" in TARGET).startswith("eventide ")


@runs_here
@unix_only
def test_each_library_can_be_opened_and_closed(prefix, tmp_path):
    source = r"""
        #include <dlfcn.h>
        #include <stdio.h>
        int main(int argc, char **argv) {
            void *library = dlopen(argv[argc - 1], RTLD_NOW);
            const char *(*version)(void) = (const char *(*)(void))dlsym(library, "event_get_version");
            return !library || puts(version()) < 0 || dlclose(library);
        }"""
    cc(source, "-dynamic" if "musl" in TARGET else "-ldl", "-o", tmp_path / "open")
    for name in ("libeventide", "libevent", "libevent_core", "libevent_extra", "libevent_pthreads"):
        assert output_of(tmp_path / "open", prefix / f"lib/{name}.so").startswith("2."), name


@pytest.mark.skipif("." not in TARGET, reason="the build is not for an old glibc")
def test_no_file_needs_a_newer_glibc(prefix):
    files = [prefix / "bin/eventide", *prefix.glob("lib/*.so")]
    versions = re.findall(r"GLIBC_2\.(\d+)", subprocess.check_output(["objdump", "-p", *files], text=True))
    assert max(map(int, versions)) <= int(TARGET.rsplit(".", 1)[1])


def connect(path):
    deadline = time.monotonic() + 60
    client = socket.socket(socket.AF_UNIX)
    while client.connect_ex(str(path)) != 0:
        assert time.monotonic() < deadline, "the server did not start"
        time.sleep(0.1)
    client.settimeout(60)
    return client


def store_and_fetch(path, number):
    with connect(path) as client, client.makefile("rwb") as stream:
        for size in (1, 4096, 500_000):
            key, value = b"%d-%d" % (number, size), os.urandom(size)
            stream.write(b"set %b 0 0 %d\r\n%b\r\nget %b\r\n" % (key, size, value, key))
            stream.flush()
            expected = b"STORED\r\nVALUE %b 0 %d\r\n%b\r\nEND\r\n" % (key, size, value)
            assert stream.read(len(expected)) == expected


@pytest.mark.skipif(IS_2_2 or not ROOT, reason="it needs Debian's programs for another processor")
def test_debians_memcached_serves_clients_and_runs_its_timer(prefix, tmp_path):
    path, library = tmp_path / "socket", prefix / "lib/libevent-2.1.so.7"
    user = ["-u", "root"] if os.geteuid() == 0 else []
    command = [*EMULATOR, "--preload", library, f"{ROOT}/usr/bin/memcached", "-s", path, "-t", "4", *user]
    with subprocess.Popen(command) as server:
        try:
            with ThreadPoolExecutor(8) as pool:
                list(pool.map(store_and_fetch, [path] * 32, range(32)))
            mapped = set(re.findall(r"/\S*/libevent\S*", Path(f"/proc/{server.pid}/maps").read_text()))
            assert mapped == {str(library)}
            # Only its clock, a timer event, can make an item expire.
            with connect(path) as client, client.makefile("rwb", buffering=0) as stream:
                stream.write(b"set brief 0 2 1\r\nx\r\n")
                assert stream.readline() == b"STORED\r\n"
                deadline = time.monotonic() + 30
                while stream.write(b"mg brief\r\n") and stream.readline() != b"EN\r\n":
                    assert time.monotonic() < deadline
                    time.sleep(0.2)
            server.terminate()
            assert server.wait(60) == 0
        finally:
            server.kill()
