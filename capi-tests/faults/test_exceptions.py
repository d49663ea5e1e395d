"""C++ exceptions pass through the callbacks of every layer."""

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
