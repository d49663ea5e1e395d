"""bin/eventide"""

import os
import random
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

PROBE = Path(__file__).with_name("probe.c")
SAYS_HELLO = '#include <stdio.h>\nint main(void) { return puts("hello") < 0; }'
PASSES_A_BASE = "void *event_base_new(void); void start(void *); int main(void) { start(event_base_new()); }"


@pytest.fixture
def eventide(prefix):
    def run(*arguments, launcher=prefix / "bin/eventide", **options):
        return subprocess.run(
            [launcher, *arguments], capture_output=True, check=False, text=True, timeout=30, **options
        )

    return run


@pytest.fixture(scope="module")
def probe(compile_c_on_reference):
    return compile_c_on_reference(PROBE)


@pytest.fixture
def build(tmp_path):
    def run(name, source, *flags):
        subprocess.run(["cc", "-o", tmp_path / name, "-xc", "-", "-xnone", *flags], input=source, text=True, check=True)
        return tmp_path / name

    return run


def library_used(done):
    assert (done.returncode, done.stderr) == (0, "")
    return Path(done.stdout.splitlines()[0]).resolve()


def assert_approved(done, functions):
    assert done.returncode == 0
    assert done.stdout.endswith(f"that it uses ({functions})\n")


def assert_refused(done, status, *phrases):
    assert done.returncode == status
    for phrase in phrases:
        assert phrase in done.stdout + done.stderr


def test_a_program_built_for_libevent_gets_eventide(eventide, probe, prefix):
    assert library_used(subprocess.run([probe], capture_output=True, check=False, text=True)).parent != prefix / "lib"
    assert library_used(eventide(probe)).parent == prefix / "lib"


def test_children_get_it_too(eventide, probe, prefix):
    assert library_used(eventide("sh", "-c", f"cd / && {probe}; true")).parent == prefix / "lib"


def test_it_wins_over_an_rpath(eventide, compile_c_on_reference, probe, prefix):
    reference = library_used(subprocess.run([probe], capture_output=True, check=False, text=True)).parent
    pinned = compile_c_on_reference(PROBE, flags=[f"-Wl,--disable-new-dtags,-rpath,{reference}"])
    assert library_used(eventide(pinned)).parent == prefix / "lib"


def test_arguments_pass_unchanged(eventide, probe):
    arguments = ["--help", "", "two words", "*", "--", "--check", "$HOME", "é"]
    done = eventide(probe.name, *arguments, env={**os.environ, "PATH": str(probe.parent)})
    assert done.stdout.splitlines()[1:] == [probe.name, *arguments]


def test_two_dashes_end_the_options(eventide, probe, tmp_path):
    shutil.copy(probe, tmp_path / "--stats")
    assert eventide("--", "--stats", env={**os.environ, "PATH": str(tmp_path)}).stdout.splitlines()[1:] == ["--stats"]


def test_input_and_exit_status_are_the_programs(eventide):
    assert eventide("sh", "-c", "read -r status; exit $status", input="42\n").returncode == 42


def test_the_program_takes_over_the_process_and_its_signals(prefix):
    command = [prefix / "bin/eventide", "sh", "-c", "echo $$; read -r line"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert int(process.stdout.readline()) == process.pid
        process.terminate()
        assert process.wait() == -signal.SIGTERM


@pytest.mark.parametrize("disposition", [signal.SIG_DFL, signal.SIG_IGN])
def test_ignored_and_blocked_signals_are_inherited(eventide, disposition):
    def prepare():
        signal.signal(signal.SIGPIPE, disposition)
        signal.signal(signal.SIGCHLD, disposition)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])

    show = ["grep", "-E", "^Sig(Ign|Blk)", "/proc/self/status"]
    assert eventide(*show, preexec_fn=prepare).stdout == subprocess.check_output(show, preexec_fn=prepare, text=True)


def test_no_descriptor_is_opened_or_leaked(eventide):
    show, options = ["ls", "/proc/self/fd"], {"preexec_fn": lambda: os.close(0)}
    assert eventide(*show, **options).stdout == subprocess.check_output(show, text=True, **options)


@pytest.mark.parametrize(
    ("before", "preload", "search_path"), [("", "{}", "{}"), ("libm.so.6", "libm.so.6:{}", "{}:libm.so.6")]
)
def test_the_loaders_variables_are_extended(eventide, prefix, before, preload, search_path):
    names = ["LD_PRELOAD", "LD_LIBRARY_PATH"]
    done = eventide("printenv", *names, env=os.environ | dict.fromkeys(names, before))
    assert done.stdout.split() == [preload.format(prefix / "lib/libevent-2.1.so.7"), search_path.format(prefix / "lib")]


@pytest.mark.parametrize("folder", ["moved", "with a space"])
def test_it_finds_its_library_after_a_move_and_through_a_link(eventide, probe, prefix, tmp_path, folder):
    moved = shutil.copytree(prefix, tmp_path / folder, symlinks=True)
    (tmp_path / "link").symlink_to(moved / "bin/eventide")
    assert library_used(eventide(probe, launcher=tmp_path / "link")).parent == moved / "lib"


def test_without_its_library_it_runs_nothing(eventide, prefix, tmp_path):
    alone = shutil.copytree(prefix / "bin", tmp_path / "bin") / "eventide"
    assert_refused(eventide("true", launcher=alone), 126, "cannot find the library")


def test_diagnostic_options_set_their_variables(eventide, tmp_path):
    names = ["EVENTIDE_STALLS", "EVENTIDE_STATS", "EVENTIDE_LOG"]
    for options in (["--stalls", "50", "--stats", "--log", "a=b"], ["--stalls=50", "--stats", "--log=a=b"]):
        assert eventide(*options, "printenv", *names, cwd=tmp_path).stdout.split() == ["50", "1", str(tmp_path / "a=b")]


@pytest.mark.parametrize("size", ["1", "262144", "2147483647"])
def test_max_transfer_sets_its_variable(eventide, size):
    assert eventide("--max-transfer", size, "printenv", "EVENTIDE_MAX_TRANSFER").stdout == f"{size}\n"


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("", "no program given"),
        ("--check", "no program given"),
        ("--fast true", "invalid option '--fast'"),
        ("--stats=0 true", "unexpected argument for option '--stats'"),
        ("--stalls", "missing argument for option '--stalls'"),
        ("--stalls true", "milliseconds"),
        ("--stalls 0 true", "milliseconds"),
        ("--stalls -5 true", "milliseconds"),
        ("--max-transfer 0 true", "bytes from 1 to 2147483647"),
        ("--max-transfer 64k true", "bytes from 1 to 2147483647"),
        ("--max-transfer=2147483648 true", "bytes from 1 to 2147483647"),
        ("--log /no/such/folder/file true", "a directory that exists"),
        ("--log= true", "a directory that exists"),
    ],
)
def test_a_bad_command_line_is_explained(eventide, arguments, complaint):
    assert_refused(eventide(*arguments.split()), 2, complaint)


def test_help_and_manual_name_the_same_options(eventide, prefix):
    manual = (prefix / "share/man/man1/eventide.1").read_text().replace("\\-", "-")
    options = set(re.findall(r"--\w+", eventide("--help").stdout))
    assert "--check" in options and options == set(re.findall(r"--\w+", manual))


def test_the_version_is_the_headers(eventide, prefix):
    version = re.search(r'EVENTIDE_VERSION "(.*)"', (prefix / "include/event2/event-config.h").read_text())[1]
    assert eventide("--version").stdout == f"eventide {version}\n"


@pytest.mark.parametrize("mode", [[], ["--check"]])
def test_a_program_that_cannot_run_gives_the_shells_status(eventide, tmp_path, mode):
    os.mkfifo(tmp_path / "fifo")
    assert_refused(eventide(*mode, "no-such-program"), 127, "no-such-program")
    assert_refused(eventide(*mode, tmp_path / "absent"), 127, "absent")
    for not_a_program in (PROBE, tmp_path, tmp_path / "fifo"):
        assert_refused(eventide(*mode, not_a_program), 126, not_a_program.name)


def test_check_approves_without_running(eventide, probe):
    done = eventide("--check", probe)
    assert done.returncode == 0
    assert done.stdout == f"{probe} will run on Eventide, which has every libevent function that it uses (1)\n"


def test_check_follows_the_programs_libraries(eventide, build):
    plugin = build(
        "libplugin.so", "void event_init(void); void start(void) { event_init(); }", "-shared", "-fPIC", "-levent"
    )
    program = build("program", "void start(void); int main(void) { start(); }", plugin)
    assert_approved(eventide("--check", plugin), functions=1)
    assert_approved(eventide("--check", program), functions=1)


def test_check_leaves_a_plugins_other_imports_to_its_host(eventide, build):
    source = "extern int event_rt; void event_init(void); int start(void) { event_init(); return event_rt; }"
    assert_approved(eventide("--check", build("plugin.so", source, "-shared", "-fPIC", "-levent")), functions=1)


@pytest.mark.parametrize("function", ["evmap_io_add_", "event_sock_warn"])
def test_check_refuses_a_plugin_that_uses_libevents_internals(eventide, build, function):
    source = f"void {function}(void); void start(void) {{ {function}(); }}"
    plugin = build("plugin.so", source, "-shared", "-fPIC", "-levent")
    assert_refused(eventide("--check", plugin), 1, f"lacks {function}")


def test_check_judges_a_library_that_leaves_linking_libevent_to_the_program(eventide, build):
    source = "void event_init(void); void start(void) { event_init(); }"
    assert_approved(eventide("--check", build("libuser.so", source, "-shared", "-fPIC")), functions=1)


def test_check_does_not_take_another_librarys_functions_for_libevents(eventide, build):
    library = build("libother.so", "void event_init(void) {}", "-shared", "-fPIC")
    program = build("program", "void event_init(void); int main(void) { event_init(); }", library)
    assert_refused(eventide("--check", program), 1, "does not link libevent")


@pytest.fixture
def relinked_library(build, prefix):
    """Builds a library whose function `start` calls one function of one part of Eventide."""

    def run(function, part):
        source = f"void {function}(void *); void start(void *base) {{ {function}(base); }}"
        flags = [f"-L{prefix}/lib", f"-Wl,--disable-new-dtags,-rpath,{prefix}/lib", f"-l{part}"]
        return build("librelinked.so", source, "-shared", "-fPIC", *flags)

    return run


def test_check_reports_a_relinked_library_in_a_program_that_is_not(eventide, build, relinked_library, prefix):
    program = build("program", PASSES_A_BASE, relinked_library("evhttp_new", "event"), "-levent_core")
    done = eventide("--check", program)
    assert_refused(done, 1, "two libevents", f"{prefix}/lib/libevent-2.1.so.7", "libevent_core", "this launcher")
    assert eventide(program).returncode == 0


def test_a_part_of_eventide_beside_libevent_says_so(eventide, build, relinked_library):
    program = build("program", PASSES_A_BASE, relinked_library("evthread_use_pthreads", "event_pthreads"), "-levent")
    assert_refused(eventide("--check", program), 1, "two libevents")
    done = subprocess.run([program], capture_output=True, check=False, text=True)
    assert_refused(done, -signal.SIGABRT, "beside another libevent")
    assert eventide(program).returncode == 0


def test_check_approves_a_second_libevent_that_no_call_reaches(eventide, build, prefix):
    source = "void event_base_free(void *); void start(void *base) { event_base_free(base); }"
    library = build("libold.so", source, "-shared", "-fPIC", "-levent_core")
    flags = [f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib", "-levent"]
    assert_approved(eventide("--check", build("program", PASSES_A_BASE, *flags, library)), functions=2)


def test_check_cautions_against_deep_binding(eventide, build, probe, prefix):
    def caution(*flags):
        done = eventide("--check", build("plugin.so", source, "-shared", "-fPIC", *flags))
        assert_approved(done, functions=1)
        return done.stderr

    source = "void event_init(void); void start(void) { event_init(); }"
    reference = library_used(subprocess.run([probe], capture_output=True, check=False, text=True)).parent
    assert caution("-levent") == ""
    assert re.search(f"RTLD_DEEPBIND.*libevent_core.*LD_LIBRARY_PATH={prefix}/lib", caution("-levent_core"))
    assert "relink it" in caution("-levent_core", f"-Wl,--disable-new-dtags,-rpath,{reference}")
    host = "#include <dlfcn.h>\nvoid event_init(void); int main(int n, char **v) { event_init(); dlopen(v[1], n); }"
    assert "RTLD_DEEPBIND" in eventide("--check", build("host", host, "-levent", "-ldl")).stderr
    assert eventide("--check", probe).stderr == ""


def test_a_static_program_runs_with_a_warning(eventide, build):
    for flag in ("-static", "-static-pie"):
        program = build("static", SAYS_HELLO, flag)
        assert_refused(eventide("--check", program), 1, "statically linked")
        assert_refused(eventide(program), 0, "statically linked", "hello")


@pytest.mark.parametrize(("mode", "word"), [(0o4700, "setuid"), (0o2710, "setgid")])
def test_check_reports_privileges(eventide, probe, tmp_path, mode, word):
    program = Path(shutil.copy(probe, tmp_path))
    program.chmod(mode)
    assert_refused(eventide("--check", program), 1, word)


def test_check_reports_another_architecture(eventide, probe, tmp_path):
    image = bytearray(probe.read_bytes())
    image[18:20] = (43).to_bytes(2, "little")  # e_machine: SPARC V9
    (tmp_path / "foreign").write_bytes(image)
    assert_refused(eventide("--check", tmp_path / "foreign"), 1, "another architecture")


@pytest.mark.parametrize(
    ("soname", "function", "reason"),
    [
        ("libevent-2.0.so.5", "event_init", "needs libevent-2.0.so.5"),
        ("libevent_core-2.2.so.1", "event_init", "needs libevent_core-2.2.so.1"),
        ("libevent-2.1.so.7", "evmap_io_add_", "lacks evmap_io_add_"),
        ("libevent-2.1.so.7", "epollops", "lacks epollops"),
    ],
)
def test_a_program_that_would_break_is_not_started(eventide, build, soname, function, reason):
    library = build(soname, f"void {function}(void) {{}}", "-shared", "-fPIC", f"-Wl,-soname,{soname}")
    program = build("program", f"void {function}(void); int main(void) {{ {function}(); }}", library)
    assert_refused(eventide("--check", program), 1, reason)
    assert_refused(eventide(program), 126, reason)


def test_check_reports_a_missing_library(eventide, build):
    library = build("gone.so", "", "-shared", "-Wl,-soname,libgone.so.1")
    program = build("program", SAYS_HELLO, "-Wl,--no-as-needed", library, "-levent")
    assert_refused(eventide("--check", program), 1, "libgone.so.1, which is not installed")


def test_check_reports_a_program_without_libevent_and_a_script(eventide, build, tmp_path):
    assert_refused(eventide("--check", build("plain", SAYS_HELLO)), 1, "does not link libevent")
    (tmp_path / "script").write_text("#!/bin/sh\n")
    assert_refused(eventide("--check", tmp_path / "script"), 1, "is a script")


def test_check_survives_damaged_files(eventide, probe, tmp_path):
    whole, chance = probe.read_bytes(), random.Random(1)
    (tmp_path / "short").write_bytes(whole[:100])
    assert_refused(eventide("--check", tmp_path / "short"), 126, "damaged")
    for _ in range(100):
        image = bytearray(whole)
        for _ in range(20):
            image[chance.choice([chance.randrange(20, 800), -chance.randrange(1, 2400)])] = chance.randrange(256)
        (tmp_path / "damaged").write_bytes(image)
        assert eventide("--check", tmp_path / "damaged").returncode in (0, 1, 126)
