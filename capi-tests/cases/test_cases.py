"""Situations that libevent's users report. Each C file says what the right result is, and exits 0 on it."""

import subprocess
from pathlib import Path

import pytest

CASES = sorted(Path(__file__).parent.glob("*.c"))


@pytest.mark.parametrize("source", CASES, ids=lambda source: source.stem)
def test_case_gets_the_right_result(source, compile_c, tmp_path):
    uses_tls = source.stem.startswith("tls-")
    packages = ["libevent_pthreads", "libevent_openssl"] if uses_tls else ["libevent_pthreads"]
    flags = ["-O1", "-lssl", "-lcrypto"] if uses_tls else ["-O1"]
    program = compile_c(source, packages=packages, flags=flags)
    done = subprocess.run([program], cwd=tmp_path, capture_output=True, check=False, text=True, timeout=30)
    assert done.returncode == 0, done.stdout + done.stderr
