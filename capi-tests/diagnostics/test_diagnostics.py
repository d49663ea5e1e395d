"""Stalls and statistics, from a program that was built against libevent and knows nothing of them."""

import os
import re
import shutil
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

STALL = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z eventide\[\d+\]: stall of ([\d.]+) (ms|s): (.+), in (.+)")
NOBODY = 65534
# A `struct vfs_cap_data` of revision 2, with capability 10 permitted and effective.
CAP_NET_BIND_SERVICE = struct.pack("<5I", 0x02000001, 1 << 10, 0, 0, 0)


@pytest.fixture(scope="module")
def sleeper(prefix, compile_c, compile_c_on_reference):
    stands_in = (prefix / "lib/libevent-2.1.so.7").exists()
    build = compile_c_on_reference if stands_in else compile_c
    return build("capi-tests/diagnostics/sleeper.c", flags=["-rdynamic"])


@pytest.fixture
def run(prefix, sleeper):
    def run(route, *options, **variables):
        command = [prefix / "bin/eventide", *options, sleeper, route]
        return subprocess.run(
            command, env=os.environ | variables, capture_output=True, text=True, check=True, timeout=60
        )

    return run


def longest_stall(text):
    """(milliseconds, cause, function); a busy machine may add shorter ones."""
    stalls = [STALL.fullmatch(line).groups() for line in text.splitlines()]
    return max((float(time) * (1 if unit == "ms" else 1000), cause, function) for time, unit, cause, function in stalls)


def test_nothing_is_printed_unless_asked(run):
    assert run("timer").stderr == ""


def test_a_callback_below_the_threshold_is_not_reported(run):
    assert run("timer", "--stalls", "30000").stderr == ""


@pytest.mark.parametrize(
    ("route", "cause", "function"),
    [
        ("timer", "timer", "slow_event"),
        ("signal", "signal 10", "slow_event"),
        ("read", "read on fd {fd}", "slow_event"),
        ("bufferevent", "read on fd {fd}", "slow_data"),
        ("written", "(write|deferred callback) on fd {fd}", "slow_data"),
        ("deferred", "deferred callback on fd {fd}", "slow_data"),
        ("listener", "read on fd {fd}", "slow_accept"),
        ("http", r"(read|deferred callback) on fd \d+", "slow_request"),
        ("dns", "read on fd {fd}", "slow_question"),
    ],
)
def test_a_stall_names_the_programs_function(run, sleeper, route, cause, function):
    result = run(route, "--stalls", "50")
    milliseconds, reported_cause, place = longest_stall(result.stderr)
    assert milliseconds >= 200
    assert re.fullmatch(cause.format(fd=result.stdout.strip()), reported_cause)
    assert place.startswith(f"{function} ({sleeper}+0x")


def test_a_stall_is_not_charged_to_its_neighbours_in_the_queue(run):
    (line,) = run("queue", "--stalls", "300").stderr.splitlines()
    assert longest_stall(line)[2].startswith("slow_and_going_on ")


def test_addr2line_names_a_function_that_is_not_exported(run):
    file, offset = longest_stall(run("private", "--stalls", "50").stderr)[2].rsplit("+", 1)
    assert subprocess.check_output(["addr2line", "-f", "-e", file, offset], text=True).startswith("slow_and_private\n")


def test_lines_are_limited_and_the_rest_are_counted(run):
    lines = run("many", "--stalls", "1").stderr.splitlines()
    skipped = sum(int(count) for line in lines for count in re.findall(r"; (\d+) earlier stalls not shown", line))
    assert len(lines) < 60
    assert len(lines) + skipped == 101


def test_the_table_accounts_for_the_time(run):
    summary, lateness, heading, *rows = run("many", "--stats").stderr.splitlines()
    turns, busy = re.fullmatch(
        r"eventide\[\d+\]: base 1 on epoll: (\d+) turns, .* waiting, ([\d.]+) ms busy", summary
    ).groups()
    assert int(turns) >= 2
    assert float(busy) >= 400
    median, worst = re.fullmatch(
        r"  101 timers late by: median (.*) ms, 99th percentile .*, worst (.*) ms", lateness
    ).groups()
    assert 90 <= float(median) <= float(worst)
    assert heading.split() == ["total", "calls", "worst", "callback"]
    assert {(row.split()[5], row.split()[2]) for row in rows} == {("brief_event", "100"), ("slow_event", "1")}


def test_each_base_has_a_table_whether_freed_or_not(run):
    assert re.findall(r"base (\d) on", run("twice", "--stats").stderr) == ["1", "2"]


@pytest.mark.parametrize("route", ["timer", "daemon"])
def test_the_log_file_gets_everything(run, tmp_path, route):
    log = tmp_path / "loop.log"
    log.write_text("earlier\n")
    result = run(route, "--stalls", "50", "--stats", "--log", log)
    assert (result.stdout, result.stderr) == ("-1\n", "")
    assert re.match(r"earlier\n.*stall of .*\n.*base 1 on", log.read_text())


def test_unloading_the_library_closes_the_log_file(prefix, tmp_path):
    script = """if True:
        import _ctypes, os, sys
        before = len(os.listdir("/proc/self/fd"))
        library = _ctypes.dlopen(sys.argv[1])
        print(len(os.listdir("/proc/self/fd")) - before)
        _ctypes.dlclose(library)
        print(len(os.listdir("/proc/self/fd")) - before)"""
    variables = os.environ | {"EVENTIDE_STATS": "1", "EVENTIDE_LOG": str(tmp_path / "log")}
    command = [sys.executable, "-c", script, prefix / "lib/libevent.so"]
    assert subprocess.check_output(command, env=variables) == b"1\n0\n"


def test_a_base_that_ignores_the_environment_is_left_alone(run):
    assert run("ignoring", "--stalls", "50", "--stats").stderr == ""


@pytest.mark.parametrize(
    ("name", "value"),
    [("EVENTIDE_STALLS", "soon"), ("EVENTIDE_STALLS", "-5"), ("EVENTIDE_STALLS", "nan"), ("EVENTIDE_STATS", "2")],
)
def test_a_bad_value_gives_one_warning(run, name, value):
    assert re.fullmatch(rf"\[warn\] {name}={value} is ignored: .*\n", run("twice", **{name: value}).stderr)


def test_a_log_that_cannot_be_opened_leaves_stderr(run, tmp_path):
    warning, *rest = run("timer", EVENTIDE_STALLS="50", EVENTIDE_LOG=str(tmp_path / "none/log")).stderr.splitlines()
    assert warning.endswith("none/log is ignored: No such file or directory")
    assert longest_stall("\n".join(rest))[1] == "timer"


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a program privileges")
@pytest.mark.parametrize("privilege", ["none", "setuid", "file capability"])
def test_a_privileged_program_ignores_every_variable(prefix, compile_c, privilege):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.chown(folder, NOBODY, NOBODY)
        # The user may not be able to read the checkout.
        shutil.copytree(prefix / "lib", folder / "lib", symlinks=True)
        flags = [f"-I{prefix}/include", f"-L{folder}/lib", f"-Wl,-rpath,{folder}/lib", "-levent"]
        built = compile_c("capi-tests/diagnostics/sleeper.c", packages=[], flags=flags)
        program = Path(shutil.copy(built, folder))
        if privilege != "none" and os.statvfs(folder).f_flag & os.ST_NOSUID:
            pytest.skip("the temporary folder is mounted nosuid")
        elif privilege == "setuid":
            program.chmod(0o4755)
        elif privilege == "file capability":
            os.setxattr(program, "security.capability", CAP_NET_BIND_SERVICE)
        variables = {"EVENT_SHOW_METHOD": "1", "EVENTIDE_STATS": "1", "EVENTIDE_LOG": str(folder / "log")}
        result = subprocess.run(
            [program, "timer"], env=variables, user=NOBODY, group=NOBODY, capture_output=True, check=True
        )
        obeys = privilege == "none"
        assert (bool(result.stderr), (folder / "log").exists()) == (obeys, obeys)
