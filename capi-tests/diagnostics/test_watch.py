"""Looking into a running daemon that was built against libevent: top, metrics, leaks and the log."""

import contextlib
import ctypes
import json
import os
import re
import shutil
import signal
import struct
import subprocess
import sys
import tempfile
import time

import pytest

NOBODY = 65534
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can change its user or its root")


@pytest.fixture(scope="module")
def program(prefix, compile_c, compile_c_on_reference):
    build = compile_c_on_reference if (prefix / "lib/libevent-2.1.so.7").exists() else compile_c
    return build("capi-tests/diagnostics/daemon.c", flags=["-g", "-O0"])


class Daemon:
    def __init__(self, process):
        self.process, self.pid = process, int(process.stdout.readline())

    def obey(self, letter):
        self.process.stdin.write(letter)
        self.process.stdin.flush()
        assert self.process.stdout.readline()


def allow_debugging():
    """Where Yama is on, only a process's ancestors may debug it unless it says otherwise."""
    set_ptracer, anyone = 0x59616D61, ctypes.c_ulong(-1)
    ctypes.CDLL(None).prctl(set_ptracer, anyone, 0, 0, 0)


@pytest.fixture
def start(prefix, program):
    with contextlib.ExitStack() as undo:

        def start(*options, path=program, arguments=()):
            pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
            command = [prefix / "bin/eventide", *options, path, *arguments]
            process = subprocess.Popen(command, text=True, preexec_fn=allow_debugging, **pipes)  # noqa: PLW1509
            daemon = Daemon(undo.enter_context(process))
            undo.callback(lambda: process.poll() is None and os.kill(daemon.pid, signal.SIGKILL))
            return daemon

        yield start


@pytest.fixture
def eventide(prefix):
    def run(*arguments, status=0):
        command = [prefix / "bin/eventide", *map(str, arguments)]
        result = subprocess.run(command, capture_output=True, text=True, check=False, timeout=60)
        assert result.returncode == status, result.stderr
        return result.stderr if status else result.stdout

    return run


def values(metrics):
    return {name: float(value) for name, value in re.findall(r"^eventide_(\w+)\{.*\} (.*)", metrics, re.MULTILINE)}


def test_a_static_callback_that_hangs_is_named_with_its_line(start, eventide):
    daemon = start("--watch")
    daemon.obey("h")
    table = eventide("top", "--once", daemon.pid)
    assert re.search(r"now: +running hang_for_ever \(.*daemon\.c:3\d\) for \d+\.\d s\n", table)
    assert re.findall(r"base (\d) on \w+: (.*)% busy, (\d+) turns", table) == [("2", "100.0", "0")]
    assert values(eventide("metrics", daemon.pid))["running_callback_seconds"] >= 1


def test_json_has_the_figures(start, eventide):
    daemon = start("--watch")
    daemon.obey("s")
    (base,) = json.loads(eventide("top", "--json", daemon.pid))["bases"]
    assert [base[key] for key in ("connections", "input_bytes", "output_bytes", "pending_events")] == [1, 5, 7, 3]
    assert 0 < base["turns_per_second"] < 200 and base["timer_lateness"]["worst_seconds"] > 0.04
    callbacks = {callback["function"]["name"]: callback for callback in base["callbacks"]}
    assert (callbacks["obey"]["calls"], callbacks["obey"]["share"] < 0.1) == (1, True)
    assert callbacks["obey"]["worst_seconds"] >= 0.06 and callbacks["tick"]["calls"] > 1


def test_metrics_follow_the_buffers_and_pass_promtool(start, eventide, tmp_path, program):
    daemon = start("--watch", path=shutil.copy(program, tmp_path / 'a"b\\c\n\x1b[2J'))
    for letter, expected in [("d", [1, 3, 7]), ("f", [0, 0, 0])]:
        daemon.obey(letter)
        metrics = eventide("metrics", daemon.pid)
        assert [values(metrics)[name] for name in ("connections", "input_bytes", "output_bytes")] == expected
    assert "\x1b" not in metrics + eventide("top", "--once", daemon.pid)
    subprocess.run(["promtool", "check", "metrics"], input=metrics, text=True, check=True)


def test_names_come_from_a_separate_debug_file(start, eventide, program, tmp_path):
    stripped, symbols = tmp_path / "daemon", tmp_path / "daemon.debug"
    subprocess.run(["objcopy", "--only-keep-debug", "--compress-debug-sections", program, symbols], check=True)
    subprocess.run(["objcopy", "--strip-all", f"--add-gnu-debuglink={symbols}", program, stripped], check=True)
    daemon = start("--watch", path=stripped)
    daemon.obey("h")
    assert re.search(r"running hang_for_ever \(.*daemon\.c:\d+\)", eventide("top", "--once", daemon.pid))
    symbols.unlink()
    assert f"running {stripped}+0x" in eventide("top", "--once", daemon.pid)


@needs_root
def test_a_daemon_that_forks_and_confines_itself_is_seen_by_root_alone(start, eventide, tmp_path, prefix):
    daemon = start("--watch", arguments=[tmp_path])
    daemon.obey("h")
    assert daemon.pid != daemon.process.pid and not os.listdir(tmp_path)
    assert "running hang_for_ever" in eventide("top", "--once", daemon.pid)
    # The user may not be able to reach the launcher by its path.
    with open(prefix / "bin/eventide", "rb") as launcher:
        command = [f"/proc/self/fd/{launcher.fileno()}", "metrics", str(daemon.pid)]
        result = subprocess.run(command, user=NOBODY, pass_fds=[launcher.fileno()], capture_output=True, check=False)
    assert (result.returncode, result.stdout) == (1, b"") and b"may debug" in result.stderr


def test_a_process_that_is_not_watched_is_told_how_to_start(start, eventide):
    assert re.search("is not watched; .*--watch", eventide("top", "--once", start().pid, status=1))
    command = [sys.executable, "-c", "print(); input()"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, preexec_fn=allow_debugging) as other:  # noqa: PLW1509
        other.stdout.readline()
        assert re.search("does not run on Eventide; .*--watch", eventide("metrics", other.pid, status=1))
        other.stdin.write(b"\n")
    assert "does not exist" in eventide("metrics", other.pid, status=1)


def test_damaged_or_foreign_counters_give_a_clear_error(start, eventide):
    daemon = start("--watch")
    daemon.obey("h")
    with open(f"/proc/{daemon.pid}/maps") as maps, open(f"/proc/{daemon.pid}/mem", "r+b", buffering=0) as memory:
        line = next(line for line in maps if " rw-p " in line and "libevent" in line and "core" not in line)
        begin, end = (int(number, 16) for number in line.split()[0].split("-"))
        directory = begin + os.pread(memory.fileno(), end - begin, begin).index(b"\x89Eventide")
        (pages,) = struct.unpack("Q", os.pread(memory.fileno(), 8, directory + 24))
        (page,) = struct.unpack("Q", os.pread(memory.fileno(), 8, pages))
        # Every count at its highest is nonsense, but no reason to crash.
        os.pwrite(memory.fileno(), b"\xff" * 20000, page + 64)
        assert "base 2" in eventide("top", "--once", daemon.pid) and eventide("metrics", daemon.pid)
        for address, message in [(page, "damaged"), (pages, "damaged"), (directory + 16, "another version")]:
            os.pwrite(memory.fileno(), b"\xff" * 8, address)
            assert message in eventide("metrics", daemon.pid, status=1)


def test_leaks_are_grouped_by_callback(start):
    daemon = start("--leaks")
    summary, *rows = daemon.process.communicate("flq")[1].splitlines()
    assert summary.endswith(": 6 objects alive at exit")
    found = []
    for count, kind, place in (row.split() for row in rows):
        file, offset = place.split("+")
        found.append((count, kind, subprocess.check_output(["addr2line", "-fe", file, offset], text=True).split()[0]))
    assert found == [("3", "event", "tick"), ("2", "bufferevent", "never_read"), ("1", "request", "never_answered")]


def test_the_log_follows_its_path_when_it_is_rotated(start, tmp_path):
    log = tmp_path / "log"
    daemon = start("--stalls", "50", "--log", log)
    for letter in "s ":
        daemon.obey(letter)
    old = log.rename(tmp_path / "log.1").read_text()
    daemon.process.communicate("sq")
    assert "stall of" in old and "stall of" in log.read_text() and (tmp_path / "log.1").read_text().startswith(old)


@needs_root
def test_the_log_of_a_program_that_changes_its_user(prefix, tmp_path):
    log = tmp_path / "log"
    with tempfile.TemporaryDirectory() as folder:
        os.chown(folder, NOBODY, NOBODY)
        command = [prefix / "bin/eventide", "--stats", "--log", log, "memcached", "-u", "nobody", "-s", f"{folder}/s"]
        with subprocess.Popen(command) as memcached:
            while memcached.poll() is None and not os.listdir(folder):
                time.sleep(0.01)
            memcached.terminate()
    assert "base 1 on" in log.read_text()


def test_a_program_called_top_can_still_be_run(prefix, tmp_path):
    (tmp_path / "top").symlink_to(shutil.which("echo"))
    command = [prefix / "bin/eventide", "--", "top", "ran"]
    assert subprocess.check_output(command, env={"PATH": str(tmp_path)}, stderr=subprocess.DEVNULL) == b"ran\n"
