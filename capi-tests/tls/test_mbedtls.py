"""The runner gives mbedtls.c the system's Mbed TLS. This gives it version 3.6, which has TLS 1.3."""

import subprocess

from tls.libraries import FOLDER, HARNESS, PACKAGES, flags_for


def test_the_suite_passes_on_mbed_tls_3(compile_c):
    program = compile_c(FOLDER / "mbedtls.c", *HARNESS, packages=PACKAGES, flags=flags_for("Mbed TLS 3.6"))
    results = subprocess.run([program], capture_output=True, text=True, check=False)
    assert results.returncode == 0, results.stdout + results.stderr
    assert "ok under_tls_1_3_renegotiation_is_over_at_once" in results.stdout
