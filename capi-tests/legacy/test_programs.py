"""A program in libevent 1.4's style for each of its headers compiles without warnings, and runs."""

import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent

OUTPUTS = {
    "event": "timer -1 1\nline 1, then 1 bytes: e\neof 1\nsignal 1 1\ndispatch 1\n",
    "evutil": "1.200000 1\n1\n0\n0\n0\n",
    "evhttp": "/?a=b+c from 127.0.0.1\n200 Fine, text/plain: a is b c\n",
    "evdns": "1 question of type 1\n1 address for 60 s: 192.0.2.14\n",
    "evrpc": "six and eight\nstatus 0: 14\n",
}


@pytest.mark.parametrize("compiler", ["compile_c", "compile_c_on_reference"])
@pytest.mark.parametrize("header", OUTPUTS)
def test_a_program_for_the_header_runs(header, compiler, request, prefix, tmp_path):
    sources, flags = [HERE / f"{header}.c"], ["-std=gnu89"]
    if header == "evrpc":
        sources.append(tmp_path / "sum.gen.c")
        flags.append(f"-I{tmp_path}")
        subprocess.run([prefix / "bin/event_rpcgen.py", HERE / "sum.rpc", sources[-1]], check=True)
    program = request.getfixturevalue(compiler)(*sources, flags=flags)
    assert subprocess.check_output([program], text=True, timeout=30) == OUTPUTS[header]
