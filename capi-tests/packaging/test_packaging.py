"""Every way in, from a prefix outside the checkout."""

import os
import re
import shlex
import shutil
import subprocess
from itertools import permutations
from pathlib import Path

import pytest

EVERY_PART = Path(__file__).with_name("every_part.c")
REPOSITORY = EVERY_PART.parents[2]
WHOLE = "libevent_openssl libevent_pthreads libevent"
PARTS = "libevent_openssl libevent_pthreads libevent_extra libevent_core"
REAL_LIBRARY = "lib/libevent-2.1.so.7"


def run(*command, cwd=None, **variables):
    """Runs a command that must succeed, free of the settings of the make that runs these tests."""
    settings = {"MAKEFLAGS", "ABI", "PROFILE", "PREFIX", "DESTDIR", "CMD", "T"}
    environment = {name: value for name, value in os.environ.items() if name not in settings}
    environment |= {name: str(value) for name, value in variables.items()}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, check=False, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def make(*arguments):
    return run("make", "--no-print-directory", "-C", REPOSITORY, *arguments)


def flags_of(prefix, packages, *options):
    command = ["pkg-config", "--cflags", "--libs", *options, *packages.split()]
    return shlex.split(run(*command, PKG_CONFIG_PATH=prefix / "lib/pkgconfig"))


def link(folder, *flags):
    run("cc", "-Wall", "-Werror", "-o", folder / "program", EVERY_PART, *flags, "-lssl", "-lcrypto")
    return folder / "program"


def origin(*command, version="2.1.12-stable", **variables):
    """The file from which every_part.c gets libevent's functions."""
    printed_version, file = run(*command, **variables).splitlines()
    assert printed_version == version
    return Path(file)


def contents(folder):
    return sorted(path.relative_to(folder) for path in folder.rglob("*"))


@pytest.fixture(scope="module", autouse=True)
def reference_as_if_installed(tmp_path_factory):
    """An unpacked libevent is on LD_LIBRARY_PATH, where it would win over the RUNPATH that leads to Eventide."""
    with pytest.MonkeyPatch.context() as patch:
        search_path = os.environ.get("LD_LIBRARY_PATH", "")
        files = [file for folder in search_path.split(":") if folder for file in Path(folder).glob("*.so*")]
        others = tmp_path_factory.mktemp("libraries")
        for name, file in {file.name: file for file in files if not file.name.startswith("libevent")}.items():
            (others / name).symlink_to(file)
        patch.setenv("LD_LIBRARY_PATH", str(others))
        patch.setenv("LD_RUN_PATH", search_path or str(others))
        yield


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    prefix = tmp_path_factory.mktemp("prefix")
    make("install", f"PREFIX={prefix}")
    return prefix


@pytest.fixture(scope="module")
def built_for_libevent(compile_c_on_reference):
    return compile_c_on_reference(EVERY_PART, packages=PARTS.split(), flags=["-lssl", "-lcrypto"])


def test_make_run_shows_the_example_or_runs_a_command():
    assert "200" in make("run")
    assert make("run", """CMD=sh -c 'echo "$LD_PRELOAD"'""").endswith(f"{REAL_LIBRARY}\n")


def test_every_example_builds(installed, tmp_path):
    flags = [*flags_of(installed, WHOLE), "-lssl", "-lcrypto"]
    for example in REPOSITORY.glob("examples/*.c"):
        run("cc", "-Wall", "-Wextra", "-Werror", "-o", tmp_path / example.stem, example, *flags)


def test_destdir_holds_the_default_prefix_and_uninstall_empties_it(tmp_path):
    make("install", f"DESTDIR={tmp_path}")
    prefix = tmp_path / "opt/eventide"
    assert "-I/opt/eventide/include" in flags_of(prefix, "libevent")
    for name in ("bin/eventide", "bin/event_rpcgen.py"):
        assert os.access(prefix / name, os.X_OK)
    assert (prefix / "include/event2/eventide.h").exists()
    make("uninstall", f"DESTDIR={tmp_path}")
    assert contents(tmp_path) == [Path("opt")]


def test_uninstall_leaves_what_others_put_there(tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib/libevent_other.so").touch()
    before = contents(tmp_path)
    for target in ("install", "install", "uninstall", "uninstall"):
        make(target, f"PREFIX={tmp_path}")
    assert contents(tmp_path) == before


def test_a_prefix_may_have_a_space(tmp_path):
    prefix = tmp_path / "my prefix"
    make("install", f"PREFIX={prefix}/")
    assert origin(link(tmp_path, *flags_of(prefix, WHOLE))) == prefix / REAL_LIBRARY


def test_preloading_one_file_replaces_all_five(installed, built_for_libevent):
    assert origin(built_for_libevent, LD_PRELOAD=installed / REAL_LIBRARY) == installed / REAL_LIBRARY


def test_ldconfig_knows_every_soname_and_has_no_complaint(installed):
    listing = run("/sbin/ldconfig", "-nXv", installed / "lib")
    assert set(re.findall(r"(\w+)-2.1.so.7 ->", listing)) >= {"libevent", *PARTS.split()}
    assert subprocess.check_output(["/sbin/ldconfig", "-n", installed / "lib"], stderr=subprocess.STDOUT) == b""


@pytest.mark.parametrize("packages", [WHOLE, PARTS])
def test_pkg_config_links_eventide_and_the_program_can_go_back(installed, built_for_libevent, tmp_path, packages):
    program = link(tmp_path, *flags_of(installed, packages))
    assert origin(program) == installed / REAL_LIBRARY
    reference = origin(built_for_libevent).parent
    assert origin(program, LD_LIBRARY_PATH=reference).parent == reference


@pytest.mark.parametrize("packages", [WHOLE, PARTS])
def test_pkg_config_links_statically(installed, tmp_path, packages):
    program = link(tmp_path, "-static", *flags_of(installed, packages, "--static"))
    assert origin(program) == program


@pytest.mark.parametrize("order", list(permutations(["-levent", "-levent_pthreads", "-levent_openssl"])), ids=" ".join)
def test_a_program_can_go_back_whatever_the_order_of_its_libraries(installed, built_for_libevent, tmp_path, order):
    program = link(tmp_path, f"-I{installed}/include", f"-L{installed}/lib", "-Wl,--as-needed", *order)
    assert origin(program, LD_LIBRARY_PATH=installed / "lib") == installed / REAL_LIBRARY
    reference = origin(built_for_libevent).parent
    assert origin(program, LD_LIBRARY_PATH=reference).parent == reference


def test_the_name_for_linking_can_be_preloaded_too(installed, built_for_libevent):
    assert origin(built_for_libevent, LD_PRELOAD=installed / "lib/libevent.so") == installed / REAL_LIBRARY


def test_pkg_config_gives_only_flags_that_cgo_accepts(installed):
    """Go refuses any flag that is not on its list, such as two linker options in one -Wl."""
    accepted = re.compile(r"-[ILl][^-@].*|-Wl,-rpath,[^,@-][^,]+|-Wl,--enable-new-dtags")
    packages = " ".join(file.stem for file in installed.glob("lib/pkgconfig/*.pc"))
    assert [flag for flag in flags_of(installed, packages, "--static") if not accepted.fullmatch(flag)] == []


def test_a_static_program_without_tls_needs_no_openssl(installed, tmp_path):
    example = REPOSITORY / "examples/http_hello.c"
    run("cc", "-static", "-o", tmp_path / "hello", example, *flags_of(installed, "libevent", "--static"))
    assert "200" in run(tmp_path / "hello")


def test_the_archive_leaves_a_program_its_own_stack_walk(installed, tmp_path):
    (tmp_path / "walk.c").write_text("""
        #include <event2/event.h>
        #include <unwind.h>
        static _Unwind_Reason_Code count(struct _Unwind_Context *frame, void *frames) { ++*(int *)frames; return 0; }
        int main(void) { int frames = 0; _Unwind_Backtrace(count, &frames); return !(event_base_new() && frames); }
    """)
    for options in (["-static"], []):
        run("cc", *options, "-o", tmp_path / "walk", tmp_path / "walk.c", *flags_of(installed, "libevent", "--static"))
        run(tmp_path / "walk")


def test_the_library_has_less_than_a_mebibyte_of_code_and_data(installed):
    text, data = run("size", installed / "lib/libevent-2.1.so.7").splitlines()[1].split()[:2]
    assert int(text) + int(data) < 1 << 20


@pytest.mark.parametrize("theirs_first", [True, False])
def test_the_archives_link_beside_another_rust_archive(installed, tmp_path, theirs_first):
    source = """#[no_mangle] pub extern "C" fn other() -> bool { std::panic::catch_unwind(|| panic!()).is_err() }"""
    (tmp_path / "other.rs").write_text(source)
    run("rustc", "--crate-type=staticlib", "other.rs", cwd=tmp_path)
    caller = (
        "#include <assert.h>\n_Bool other(void);\n__attribute__((constructor)) void call(void) { assert(other()); }"
    )
    (tmp_path / "caller.c").write_text(caller)
    archives = [installed / "lib/libevent_openssl.a", installed / "lib/libevent.a"]
    archives.insert(0 if theirs_first else 2, tmp_path / "libother.a")
    program = link(tmp_path, f"-I{installed}/include", tmp_path / "caller.c", *archives)
    assert origin(program) == program


def configure(folder, prefix, find_package):
    (folder / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.16)
        project(user C)
        {find_package}
        add_executable(program {EVERY_PART})
        target_link_libraries(program libevent::extra libevent::pthreads libevent::openssl)
    """)
    run("cmake", "-S", folder, "-B", folder / "build", f"-DCMAKE_PREFIX_PATH={prefix}")


@pytest.mark.parametrize("static", ["OFF", "ON"])
def test_cmake_finds_the_components(installed, tmp_path, static):
    find_package = "find_package(Libevent 2.1 CONFIG REQUIRED COMPONENTS core extra pthreads openssl)"
    configure(tmp_path, installed, f"set(LIBEVENT_STATIC_LINK {static})\n{find_package}\n{find_package}")
    run("cmake", "--build", tmp_path / "build")
    program = tmp_path / "build/program"
    assert origin(program) == (program if static == "ON" else installed / REAL_LIBRARY)


def test_fetch_content_gives_the_targets_and_libevents_plain_names(tmp_path):
    fetch = f"""
        set(EVENTIDE_CARGO_DIR {REPOSITORY}/target CACHE PATH "")
        include(FetchContent)
        FetchContent_Declare(eventide SOURCE_DIR {REPOSITORY})
        FetchContent_MakeAvailable(eventide)
        add_executable(plain {EVERY_PART})
        target_link_libraries(plain event event_pthreads event_openssl)"""
    configure(tmp_path, "", fetch)
    run("cmake", "--build", tmp_path / "build")
    for program in ("program", "plain"):
        assert origin(tmp_path / "build" / program).is_relative_to(tmp_path)


@pytest.mark.parametrize("kind", ["dist", "deb"])
def test_packing_twice_gives_the_same_bytes(tmp_path, kind):
    for attempt in "ab":
        make(kind, "TARGET=", f"PACKAGES={tmp_path / attempt}")
        (REPOSITORY / "target/stage/2.1-release/lib/libeventide.so").touch()
    first, second = (path.read_bytes() for path in tmp_path.glob("?/*"))
    assert first == second


@pytest.mark.parametrize(("wanted", "reason"), [("2.2", "version: 2.1.12"), ("COMPONENTS gnutls", "No component")])
def test_cmake_refuses_what_is_not_there(installed, tmp_path, wanted, reason):
    with pytest.raises(AssertionError, match=reason):
        configure(tmp_path, installed, f"find_package(Libevent {wanted} CONFIG REQUIRED)")


def test_the_tarball_works_wherever_it_is_unpacked(built_for_libevent, tmp_path):
    make("dist", "TARGET=", f"PACKAGES={tmp_path}")
    prefix = tmp_path / "anywhere"
    prefix.mkdir()
    run("tar", "-xf", *tmp_path.glob("eventide-*.tar.gz"), "--strip-components=1", cwd=prefix)
    assert origin(prefix / "bin/eventide", built_for_libevent) == prefix / REAL_LIBRARY
    assert "==== nix" in (prefix / "share/doc/eventide/THIRD-PARTY-NOTICES").read_text()
    assert origin(link(tmp_path, *flags_of(prefix, WHOLE))) == prefix / REAL_LIBRARY
    configure(tmp_path, prefix, "find_package(Libevent CONFIG REQUIRED)")
    run("cmake", "--build", tmp_path / "build")
    assert origin(tmp_path / "build/program") == prefix / REAL_LIBRARY


@pytest.mark.skipif(not shutil.which("dpkg-deb"), reason="this is not Debian or Ubuntu")
def test_the_debian_package_installs_beside_libevent_and_removes_cleanly(built_for_libevent, tmp_path):
    make("deb", "TARGET=", f"PACKAGES={tmp_path}")
    root = tmp_path / "root"
    (root / "var/lib/dpkg").mkdir(parents=True)
    dpkg = ["dpkg", f"--root={root}", f"--log={tmp_path}/log", "--force-not-root,depends,bad-path"]
    run(*dpkg, "--install", *tmp_path.glob("eventide_*.deb"))
    assert origin(root / "usr/bin/eventide", built_for_libevent) == root / "opt/eventide" / REAL_LIBRARY
    assert sorted(path.name for path in (root / "usr").iterdir()) == ["bin", "share"]
    run(*dpkg, "--remove", "eventide")
    assert [path.name for path in root.iterdir()] == ["var"]


def test_abi_2_2_has_its_own_sonames_and_layouts(built_for_libevent, tmp_path):
    prefix = tmp_path / "prefix"
    make("install", "ABI=2.2", "PROFILE=dev", f"PREFIX={prefix}")
    program = link(tmp_path, *flags_of(prefix, PARTS))
    assert origin(program, version="2.2.1-alpha-dev") == prefix / "lib/libevent-2.2.so.1"
    assert "libevent_pthreads-2.2.so.1" in run("objdump", "-p", program)
    with pytest.raises(AssertionError, match=r"it needs libevent\w*-2\.1\.so\.7"):
        run(prefix / "bin/eventide", built_for_libevent)


def test_the_guide_to_switching_works_as_written(installed, tmp_path):
    """Runs the guide's commands, and compares what they print with the comments that begin "# prints"."""
    guide = (REPOSITORY / "docs/switching.md").read_text().split("## A program to try it on")[1]
    guide = guide.replace("/opt/eventide", str(installed))
    # These tests reach unpacked libraries through a run path, which such a program must not have.
    guide = guide.replace("cc -static-pie", "env -u LD_RUN_PATH cc -static-pie")
    # Text has placeholders, so it cannot be run.
    blocks = [block for block in re.findall(r"```(\w+)\n(.*?)```", guide, re.DOTALL) if block[0] != "text"]
    files = {"c": "hello.c", "cmake": "CMakeLists.txt", "ini": "eventide.conf"}
    assert {language for language, _ in blocks} == {"sh", *files}
    for language, text in blocks:
        if language in files:
            (tmp_path / files[language]).write_text(text)
            continue
        output = run("sh", "-ec", text, cwd=tmp_path)
        for expected in re.findall(r"# prints (.*)", text):
            assert expected in output, text
    name, value = re.search(r"^Environment=(\w+)=(.*)", (tmp_path / "eventide.conf").read_text(), re.MULTILINE).groups()
    assert "Eventide" in run(tmp_path / "hello", **{name: value})
