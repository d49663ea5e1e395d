"""C++ exceptions pass through the callbacks of every layer."""

import os
import shutil
import subprocess

import pytest


def test_an_exception_may_leave_any_callback(compile_c):
    if not shutil.which("c++"):
        pytest.skip("no C++ compiler")
    program = compile_c(
        "capi-tests/faults/unwinding.c",
        "capi-tests/faults/exceptions.cc",
        "capi-tests/harness.c",
        "capi-tests/helpers.c",
        "capi-tests/process.c",
        packages=["libevent_pthreads", "libevent_openssl"],
        flags=["-Icapi-tests", "-DWITH_EXCEPTIONS", "-lssl", "-lcrypto", "-lstdc++"],
    )
    subprocess.run([program, "an_exception_may_leave_any_callback"], check=True)


@pytest.mark.parametrize(
    ("flags", "preload", "way", "outcome"),
    [
        ([], "", "exception", "caught, runs again"),
        ([], "libunwind.so.8", "exception", "caught, runs again"),
        # glibc ends a thread with libgcc_s, whatever else is loaded.
        (["-static-libgcc"], "libunwind.so.8", "exit", "exited, runs again"),
        (["-static-libgcc"], "", "exit", "exited, runs again"),
        # An unwinder that exports nothing leaves the base as it leaves libevent's.
        (["-static-libgcc"], "", "exception", "caught, still marked as running"),
        (["-static-libgcc"], "libgcc_s.so.1", "exception", "caught, still marked as running"),
    ],
)
def test_the_program_may_have_any_unwinder(compile_c, flags, preload, way, outcome):
    if not shutil.which("c++"):
        pytest.skip("no C++ compiler")
    runtime = "-l:libstdc++.a" if flags else "-lstdc++"
    program = compile_c("capi-tests/faults/programs/unwind.cc", flags=[*flags, runtime])
    environment = {**os.environ, "LD_PRELOAD": preload}
    done = subprocess.run([program, way], env=environment, capture_output=True, text=True, check=True)
    if "cannot be preloaded" in done.stderr:
        pytest.skip(f"no {preload}")
    assert done.stdout == outcome + "\n"
