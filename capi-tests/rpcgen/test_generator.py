"""The generator's command line, its language, and the code that it writes."""

import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent
SAMPLE = (HERE / "sample.rpc").read_text()


@pytest.fixture
def rpcgen(prefix, tmp_path):
    """Runs the installed generator in an empty folder, after saving `text` there as sample.rpc."""

    def run(text, *arguments):
        (tmp_path / "sample.rpc").write_bytes(text if isinstance(text, bytes) else text.encode())
        command = [prefix / "bin/event_rpcgen.py", *(arguments or ["sample.rpc"])]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)

    return run


def outputs(folder):
    return {path.name: path.read_text() for path in folder.glob("*.[ch]")}


@pytest.mark.parametrize("compiler", ["compile_c", "compile_c_on_reference"])
def test_the_generated_code_works(compiler, request, rpcgen, tmp_path):
    assert rpcgen(SAMPLE).returncode == 0
    sources = [tmp_path / "sample.gen.c", *HERE.parent.glob("*.c"), "-xc", HERE / "messages.inc", "-xnone"]
    flags = [f"-I{tmp_path}", f"-I{HERE.parent}", "-fsanitize=address,undefined", "-fno-sanitize-recover"]
    subprocess.run([request.getfixturevalue(compiler)(*sources, flags=flags)], check=True)


def test_a_struct_may_come_from_another_file(compile_c, rpcgen, tmp_path):
    assert rpcgen(SAMPLE).returncode == 0
    outer = '#include "sample.gen.h"\nstruct outer { array struct[nothing] items = 1; }'
    (tmp_path / "outer.rpc").write_text(outer)
    assert rpcgen(SAMPLE, "outer.rpc", "outer.c").returncode == 0
    (tmp_path / "main.c").write_text("""
        #include <event2/buffer.h>
        #include "outer.h"
        int main(void) {
            struct evbuffer *buffer = evbuffer_new();
            struct outer *outer = outer_new();
            evbuffer_add(buffer, "\\1\\0\\1\\0", 4);
            return outer_unmarshal(outer, buffer) != 0 || outer->items_length != 2;
        }""")
    subprocess.run(
        [compile_c(*tmp_path.glob("*.c"), flags=["-std=gnu89", "-Wshadow", "-Wdeclaration-after-statement"])],
        check=True,
    )


@pytest.mark.parametrize(
    ("names", "header", "source"),
    [([], "sample.gen.h", "sample.gen.c"), (["out.c"], "out.h", "out.c"), (["./a.h", "b.c"], "a.h", "b.c")],
)
def test_the_outputs_can_be_named(rpcgen, tmp_path, names, header, source):
    result = rpcgen(SAMPLE, "./sample.rpc", *names)
    files = outputs(tmp_path)
    assert set(files) == {header, source}
    assert source in result.stdout
    assert f'#include "{header}"' in files[source]
    assert "#ifndef EVENT_RPCOUT___SAMPLE_RPC_\n" in files[header]


def test_quiet_prints_nothing(rpcgen):
    result = rpcgen(SAMPLE, "--quiet", "sample.rpc")
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["sample.rpc", "out.txt"], "OUT.c"),
        (["sample.rpc", "a.c", "b.h"], "OUT.c"),
        (["absent.rpc"], "absent.rpc: No such file"),
        (["sample.rpc", "absent/out.c"], "absent/out.h: No such file"),
    ],
)
def test_a_bad_command_line_is_explained(rpcgen, arguments, cause):
    result = rpcgen(SAMPLE, *arguments)
    assert result.returncode != 0
    assert cause in result.stderr


def test_directives_are_copied(rpcgen, tmp_path):
    directives = "#ifdef A\n#include <a.h>\n#endif\n"
    assert rpcgen(directives + '#define URL "http://h" // home\n#define B \\\n 1\n').returncode == 0
    files = outputs(tmp_path)
    assert directives + '#include "sample.gen.h"' in files["sample.gen.c"]
    assert '#define URL "http://h"\n#define B \\\n 1\n#include' in files["sample.gen.h"]


@pytest.mark.parametrize(
    "text",
    [
        SAMPLE.replace("\n", "\r\n"),
        "\ufeff" + SAMPLE,
        SAMPLE.replace("    ", "\t").replace("\n", "  \n\n"),
        SAMPLE.rstrip(),
        SAMPLE.replace(" = ", "=").replace(" {", "\n{"),
        SAMPLE.replace("int x = 1;", "int /* spans\n lines; } */ x\n = 1; /* \xe9 */").encode("latin-1"),
    ],
    ids=["crlf", "bom", "white space", "no last newline", "other layout", "comments"],
)
def test_the_way_a_file_is_saved_does_not_matter(rpcgen, tmp_path, text):
    assert rpcgen(SAMPLE).returncode == 0
    expected = outputs(tmp_path)
    assert rpcgen(text).returncode == 0
    assert outputs(tmp_path) == expected


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("int b = 0x1; }", "the tag 1 is already used by 'a'"),
        ("int A = 2; }", "repeats the name S_A"),
        ("optional array int b = 2; }", "both optional and an array"),
        ("array bytes b = 2; }", "an array of bytes"),
        ("string b[4] = 2; }", "only bytes"),
        ("float b = 2; }", "unknown type 'float'"),
        ("struct[t] b = 2; }", "there is no struct 't'"),
        ("int b; }", "has no tag"),
        ("int b = two; }", "not a decimal or 0x number"),
        ("int b = 0x100000000; }", "does not fit"),
        ("int b = 2\n int c = 3; }", "is a ';' missing?"),
        ("int = 2; }", "expected '[optional]"),
        ("};", "no ';'"),
        ("} text", "expected 'struct NAME {'"),
        ("} struct s { }", "defined twice"),
        ("} struct t { int a = 1;", "no closing"),
        ("} #pragma once", "#pragma is not supported"),
        ("} /* open", "never closed"),
    ],
)
def test_a_bad_file_is_reported_with_its_line_and_cause(rpcgen, tmp_path, line, cause):
    result = rpcgen("/* one\n two */ struct s {\n int a = 1;\n" + line)
    assert result.returncode == 1
    assert result.stderr.startswith("sample.rpc:4: ")
    assert cause in result.stderr
    assert not outputs(tmp_path)
