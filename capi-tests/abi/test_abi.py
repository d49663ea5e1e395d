"""Holds the headers and libraries against tables of libevent's public interface on x86-64."""

import csv
import ctypes
import platform
import re
import shutil
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
INCLUDE = HERE.parent.parent / "include"
HEADERS = sorted(str(path.relative_to(INCLUDE)) for path in INCLUDE.rglob("*.h"))
LIBEVENT_HEADER = re.compile(r"/(event2/|ev(ent|dns|http|rpc|util)\.h)")
ADDED_HEADERS = ["event2/eventide.h", "event2/watch.h", "event2/ws.h"]
# No header declares these, but the output of libevent's event_rpcgen.py calls them.
CALLED_BY_GENERATED_CODE = {"event_err", "event_errx", "event_msgx", "event_warn", "event_warnx"}
# Nor this, which libverto uses.
VARIABLES = {"event_global_current_base_"}
EXTRA = ("evdns_", "evhttp_", "evrpc_", "evtag_", "evws_")
PRELUDE = f'#include "{HERE}/measure.h"\n'

on_x86_64 = pytest.mark.skipif(platform.machine() != "x86_64", reason="the tables are for x86-64")


def table(name):
    with (HERE / name).open() as rows:
        return list(csv.reader(rows, delimiter="\t", quoting=csv.QUOTE_NONE))[1:]


FUNCTIONS = table("functions.tsv") + table("functions-2.2.tsv")
MACROS = table("macros.tsv")


def include(*headers):
    return "".join(f"#include <{header}>\n" for header in headers)


def in_its_family(header):
    """A _compat or _struct header may count on its main header having come first."""
    main_header = re.sub(r"_(compat|struct)", "", header).replace("keyvalq", "util")
    return PRELUDE + include("event2/event.h", "event2/event_struct.h", main_header, header)


def public_headers(make_rule):
    """The headers in the output of cc -M that a program might name."""
    return set(re.findall(r"include/(?:[\w-]+-gnu/)?((?:event2/|sys/|netinet/|arpa/)?[\w-]+\.h)", make_rule))


def library_of(header, function):
    if function.startswith("evthread_use_pthreads"):
        return "libevent_pthreads"
    if header == "event2/bufferevent_ssl.h":
        return "libevent_mbedtls" if "mbedtls" in function else "libevent_openssl"
    return "libevent_extra" if function.startswith(EXTRA) else "libevent_core"


def defined_symbols(library):
    command = ["nm", "--dynamic", "--defined-only", "--format=just-symbols", library]
    return set(subprocess.check_output(command, text=True).split())


@pytest.fixture
def cc(prefix):
    def run(source, *flags):
        command = ["cc", f"-I{prefix}/include", "-xc", *flags, "-"]
        done = subprocess.run(command, input=source, capture_output=True, check=False, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


def test_no_header_comes_from_the_system(cc, prefix):
    libevents = ["event.h", "evdns.h", "evhttp.h", "evrpc.h", *sorted({row[0] for row in FUNCTIONS + MACROS})]
    used = [Path(word) for word in cc(include(*libevents, *HEADERS), "-M").split() if LIBEVENT_HEADER.search(word)]
    assert [path for path in used if not path.is_relative_to(prefix)] == []


@pytest.mark.parametrize("dialect", ["-std=c89", "-std=c99 -Wstrict-prototypes", "-xc++ -std=c++98"])
def test_each_header_compiles_alone(cc, dialect):
    if "c++" in dialect and not shutil.which("g++"):
        pytest.skip("there is no C++ compiler")
    for header in HEADERS:
        cc(include(header) + "int x;", "-fsyntax-only", "-Wall", "-Wextra", "-pedantic", "-Werror", *dialect.split())


@pytest.mark.parametrize("header", [header for header in HEADERS if header not in ADDED_HEADERS])
def test_header_includes_what_libevents_does(cc, header):
    """Programs leave out the headers that libevent's bring in."""
    theirs = subprocess.check_output(["cc", "-xc", "-M", "-"], input=include(header), text=True)
    missing = public_headers(theirs) - public_headers(cc(include(header), "-M"))
    assert not missing, " ".join(sorted(missing))


@on_x86_64
@pytest.mark.parametrize("header", sorted({row[0] for row in FUNCTIONS}))
def test_header_declares_libevents_prototypes(cc, header):
    # Naming a function proves that the header declares it; declaring it again proves that the types agree.
    rows = [row[1:] for row in FUNCTIONS if row[0] == header]
    probes = "".join(f"void *use_{name} = (void *){name}; extern {prototype};\n" for name, prototype in rows)
    cc(in_its_family(header) + probes, "-fsyntax-only")


@pytest.mark.parametrize("header", sorted({row[0] for row in MACROS}))
def test_header_defines_libevents_macros(cc, header):
    defined = set(re.findall(r"^#define (\w+)", cc(in_its_family(header), "-E", "-dM"), re.MULTILINE))
    assert {macro.split("(")[0] for where, macro in MACROS if where == header} - defined == set()


@on_x86_64
def test_typedefs_agree(cc):
    probes = "".join(f"{name} *use_{name}; {declaration};\n" for name, declaration in table("typedefs.tsv"))
    cc(PRELUDE + include(*HEADERS) + probes, "-fsyntax-only")


@on_x86_64
def test_constants_and_layouts_agree(cc, tmp_path):
    expected = dict(table("values.tsv"))
    prints = "".join(f'printf("%lld\\n", (long long)({expression}));\n' for expression in expected)
    cc(f"{PRELUDE}{include(*HEADERS)}int main(void) {{ {prints} }}", "-o", tmp_path / "values")
    printed = subprocess.check_output([tmp_path / "values"], text=True).split()
    assert dict(zip(expected, printed)) == expected


def test_the_library_exports_just_what_the_headers_declare(cc, prefix, tmp_path):
    cc(include(*HEADERS), "-fsyntax-only", "-aux-info", tmp_path / "prototypes")
    ours = [line for line in (tmp_path / "prototypes").read_text().splitlines() if str(prefix) in line]
    declared = {match[1] for line in ours if (match := re.search(r"\*/ extern .*?(\w+) \((?!\*)", line))}
    assert defined_symbols(prefix / "lib/libeventide.so") == declared | CALLED_BY_GENERATED_CODE | VARIABLES


@pytest.mark.parametrize("name", ["libevent_core", "libevent_extra", "libevent_pthreads", "libevent_openssl"])
def test_each_part_leads_to_the_real_library(prefix, name):
    functions = {function for header, function, _ in FUNCTIONS if library_of(header, function) == name}
    assert functions - defined_symbols(prefix / f"lib/{name}.so") == set()
    part, whole = (ctypes.CDLL(str(prefix / f"lib/{each}-2.1.so.7")) for each in (name, "libevent"))
    for function in functions:
        addresses = {ctypes.cast(library[function], ctypes.c_void_p).value for library in (part, whole)}
        assert len(addresses) == 1, function


def test_the_version_macros_agree(cc, prefix, tmp_path):
    source = """int main(void) {
        printf("%d.%d.%d-", EVENT__VERSION_MAJOR, EVENT__VERSION_MINOR, EVENT__VERSION_PATCH);
        return EVENT__NUMERIC_VERSION >> 8 != (EVENT__VERSION_MAJOR << 16 | EVENT__VERSION_MINOR << 8 | EVENT__VERSION_PATCH);
    }"""
    cc(include("stdio.h", "event2/event-config.h") + source, "-o", tmp_path / "version")
    version = subprocess.check_output([tmp_path / "version"], text=True)
    assert f"Version: {version}" in (prefix / "lib/pkgconfig/libevent.pc").read_text()


def test_the_library_needs_only_the_c_runtime(prefix):
    dynamic_section = subprocess.check_output(["objdump", "-p", prefix / "lib/libeventide.so"], text=True)
    needed = re.findall(r"NEEDED\s+([a-z_]+)", dynamic_section)
    assert set(needed) <= {"libc", "libgcc_s", "ld"}
    assert re.search(r"SONAME\s+libevent-2\.1\.so\.7\n", dynamic_section)
