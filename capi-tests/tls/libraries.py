"""The TLS libraries that the tests build against."""

import shutil
import subprocess
from pathlib import Path

import pytest

FOLDER = Path(__file__).resolve().parent
LIBRARIES = ["OpenSSL", "Mbed TLS 2.28", "Mbed TLS 3.6"]
PACKAGES = ["libevent_pthreads", "libevent_openssl", "libevent_mbedtls"]
HARNESS = sorted(FOLDER.parent.glob("*.c"))
OPENSSL = ["-lssl", "-lcrypto"]
MBEDTLS = ["-lmbedtls", "-lmbedx509", "-lmbedcrypto"]


def mbedtls_3() -> Path:
    """Debian 12 has only 2.28, so this one comes from conda-forge."""
    prefix = FOLDER.parent.parent / "target/packages/mbedtls-3.6"
    if not (prefix / "lib/libmbedtls.so").exists():
        if not shutil.which("micromamba"):
            pytest.skip(f"Mbed TLS 3.6 is not in {prefix}, and there is no micromamba to fetch it")
        command = ["micromamba", "create", "-qy", "--no-deps", "-p", str(prefix), "-c", "conda-forge", "mbedtls=3.6"]
        subprocess.run(command, check=True)
    return prefix


def flags_for(library: str) -> list[str]:
    """For a source that includes library.h. The other end of its connections is always OpenSSL."""
    flags = [f"-I{FOLDER.parent}"]
    if library == "Mbed TLS 3.6":
        prefix = mbedtls_3()
        # -isystem would come after CPATH, which may lead to 2.28's headers.
        flags += [f"-I{prefix}/include", f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib"]
    if library != "OpenSSL":
        flags += ["-DUSE_MBEDTLS=", *MBEDTLS]
    return [*flags, *OPENSSL, "-lm"]
