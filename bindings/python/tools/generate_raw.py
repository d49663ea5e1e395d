"""Writes the generated modules of eventide.raw from include/. With --check, fails if they are stale.

The C compiler preprocesses the headers and evaluates their constants; pycparser reads the declarations.
"""

import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pycparser import CParser, c_ast

PROJECT = Path(__file__).resolve().parent.parent
INCLUDE = PROJECT.parent.parent / "include"
RAW = PROJECT / "src/eventide/raw"
ALL_HEADERS = "".join(f"#include <event2/{path.name}>\n" for path in sorted(INCLUDE.glob("event2/*.h")))

SYSTEM_TYPEDEFS = {
    **{f"{sign}int{bits}_t": f"c_{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)},
    "size_t": "c_size_t",
    "uintptr_t": "c_size_t",
    "ssize_t": "c_ssize_t",
    "intptr_t": "c_ssize_t",
    "socklen_t": "c_uint32",
    "off_t": "c_int64",
    "va_list": "c_void_p",
    "FILE": "None",
}
BASIC_TYPES = {
    **{name: f"c_{name}" for name in ("char", "short", "int", "long", "double")},
    **{f"unsigned {name}": f"c_u{name}" for name in ("short", "int", "long")},
    "void": "None",
    "unsigned": "c_uint",
    "unsigned char": "c_ubyte",
}
SYSTEM_STRUCTS = set(re.findall(r"(?m)^(?:class )?(\w+)(?:\(| =)", (RAW / "_system.py").read_text()))
# What programs pass for these is a struct of some other name, or another library's.
UNTYPED_STRUCTS = {"mbedtls_ssl_config", "mbedtls_ssl_context", "sockaddr", "ssl_st"}
FIELD_NAMES = {"class": "dns_question_class"}


def run(*command: str | Path, stdin: str = "") -> str:
    return subprocess.run(command, input=stdin, stdout=subprocess.PIPE, text=True, check=True).stdout


def cc(source: str, *options: str | Path) -> str:
    return run(os.environ.get("CC", "cc"), f"-I{INCLUDE}", *options, "-xc", "-", stdin=ALL_HEADERS + source)


def preprocess() -> tuple[str, dict[str, str]]:
    """Returns our headers' declarations, and their macros by name, without those of the system's headers."""
    code, macros, is_ours = [], {}, False
    for line in cc("", "-E", "-dD", "-D__attribute__(x)=").splitlines():
        if marker := re.match(r'# \d+ "(.*)"', line):
            is_ours = marker[1].startswith(str(INCLUDE))
        elif is_ours and (macro := re.match(r"#define (\w+)(.*)", line)):
            macros[macro[1]] = macro[2].rstrip()
        elif is_ours and not line.startswith("#"):
            code.append(line)
    return "\n".join(code), macros


def walk(node: Any) -> Iterator[Any]:
    yield node
    for child in node:
        yield from walk(child)


def constants(tree: Any, macros: dict[str, str]) -> list[str]:
    names = [node.name for node in walk(tree) if isinstance(node, c_ast.Enumerator)]
    # Apart from the sizes and features that the build found, these are the macros that have a value.
    names += [name for name, body in macros.items() if re.match(r"(?!EVENT__)[A-Z][A-Z0-9_]+ ", name + body)]
    program = r"""
        static void text(const char *name, const char *value) { printf("%s = b\"%s\"\n", name, value); }
        static void number(const char *name, long double value) { printf("%s = %.0Lf\n", name, value); }
        #define SHOW(name) _Generic((name), char *: text, default: number)(#name, name);
    """
    with tempfile.TemporaryDirectory() as folder:
        shown = "\n".join(f"SHOW({name})" for name in sorted(set(names)))
        cc(f"{program}\nint main(void) {{ {shown} }}", "-o", Path(folder, "constants"))
        return run(Path(folder, "constants")).splitlines()


class Translator:
    """Turns C declarations into lines of Python."""

    def __init__(self, tree: Any) -> None:
        tags = {node.name for node in walk(tree) if isinstance(node, c_ast.Struct) and node.name}
        self.types = [f"class {tag}(Structure): pass" for tag in sorted(tags - SYSTEM_STRUCTS - UNTYPED_STRUCTS)]
        self.functions: dict[str, str] = {}
        self.function_typedefs: set[str] = set()
        for node in tree.ext:
            self.declare(node)

    def declare(self, node: Any) -> None:
        if isinstance(node, c_ast.Typedef):
            if isinstance(node.type, c_ast.FuncDecl):
                self.function_typedefs.add(node.name)
            if node.name not in SYSTEM_TYPEDEFS:
                self.types.append(f"{node.name} = {self.ctype(node.type)}")
        elif isinstance(node.type, c_ast.FuncDecl):
            self.functions[node.name] = self.function(node.name, node.type)
        elif isinstance(node.type, c_ast.Enum):
            self.types += [f"{node.type.name} = c_uint"] if node.type.name else []
        elif node.type.decls:
            self.types.append(f"{node.type.name}._fields_ = {self.fields(node.type)}")

    def function(self, name: str, declaration: Any) -> str:
        # The caller may have to free such a string, so its address must not be lost.
        returns_address = self.ctype(declaration.type) == "c_char_p" and "const" not in declaration.type.type.quals
        types = ["POINTER(c_char)" if returns_address else self.ctype(declaration.type)]
        for parameter in parameters(declaration):
            ctype = self.ctype(parameter.type)
            if ctype.startswith("callback("):
                self.types.append(f"{name}_{parameter.name or len(types)} = {ctype}")
                ctype = f"{name}_{parameter.name or len(types)}"
            types.append(ctype)
        return f'{name} = function("{name}", {", ".join(types)})'

    def fields(self, record: Any) -> str:
        def field(member: Any) -> str:
            width = f", {member.bitsize.value}" if member.bitsize else ""
            return f'("{FIELD_NAMES.get(member.name, member.name)}", {self.ctype(member.type)}{width})'

        return f"[{', '.join(map(field, record.decls))}]"

    def ctype(self, node: Any) -> str:
        match node:
            case c_ast.TypeDecl():
                return self.ctype(node.type)
            case c_ast.IdentifierType():
                name = " ".join(node.names)
                return (BASIC_TYPES | SYSTEM_TYPEDEFS).get(name, name)
            case c_ast.Enum():
                return "c_uint"
            case c_ast.Struct() | c_ast.Union() if not node.name:
                return f"unnamed({'Union' if isinstance(node, c_ast.Union) else 'Structure'}, {self.fields(node)})"
            case c_ast.Struct():
                return "None" if node.name in UNTYPED_STRUCTS else str(node.name)
            case c_ast.ArrayDecl():
                return f"{self.ctype(node.type)} * {node.dim.value}"
            case c_ast.FuncDecl():
                result = self.ctype(node.type)
                # ctypes lets a callback return a pointer only as a number.
                result = "c_void_p" if result.startswith("POINTER(") else result
                return f"callback({', '.join([result, *(self.ctype(each.type) for each in parameters(node))])})"
            case c_ast.PtrDecl():
                target = self.ctype(node.type)
                if isinstance(node.type, c_ast.FuncDecl) or target in self.function_typedefs:
                    return target
                return {"None": "c_void_p", "c_char": "c_char_p"}.get(target, f"POINTER({target})")
        raise ValueError(f"cannot translate {node}")


def parameters(function: Any) -> Iterator[Any]:
    """Yields the fixed parameters, with arrays as the pointers that they are."""
    for parameter in function.args.params if function.args else []:
        if isinstance(parameter, c_ast.EllipsisParam):
            return
        if isinstance(parameter.type, c_ast.ArrayDecl):
            parameter.type = c_ast.PtrDecl([], parameter.type.type)
        if getattr(parameter.type.type, "names", None) != ["void"]:
            yield parameter


def type_macros(macros: dict[str, str]) -> Iterator[str]:
    for name, body in macros.items():
        if name.endswith("_t"):
            yield f"{name} = {(BASIC_TYPES | SYSTEM_TYPEDEFS).get(body.strip(), body)}"


def shorthands(macros: dict[str, str], functions: set[str]) -> Iterator[str]:
    """Yields a function for each macro that only calls another, such as evtimer_new()."""
    for name, body in macros.items():
        plain = re.sub(r"(?<!\w)\((\w+)\)", r"\1", re.sub(r" \(\(int\)(.*)\)$", r" \1", body[1:]))
        call = re.fullmatch(r"([\w,]+)\) (\w+)(\([\w ,|-]*\))", plain)
        if call and call[2] in functions:
            functions.add(name)
            arguments = ", ".join(f"{argument}: Any" for argument in call[1].split(","))
            yield f"def {name}({arguments}) -> Any: return {call[2]}{call[3].replace('NULL', 'None')}"


def module(summary: str, imports: str, lines: list[str]) -> str:
    head = f'"""{summary} Generated from include/ by `make headers`."""\n\n{imports}\n\n'
    return run(sys.executable, "-m", "ruff", "format", f"--stdin-filename={RAW}/_.py", stdin=head + "\n".join(lines))


def generate() -> dict[str, str]:
    code, macros = preprocess()
    tree = CParser().parse("".join(f"typedef int {name};" for name in SYSTEM_TYPEDEFS) + code)
    translated = Translator(tree)
    types = [*type_macros(macros), *translated.types]
    functions = [*translated.functions.values(), *shorthands(macros, set(translated.functions))]
    return {
        "_constants.py": module("The constants.", "", constants(tree, macros)),
        "_types.py": module(
            "The structs and callback types.",
            "from ctypes import *\n\nfrom ._library import callback, unnamed\nfrom ._system import *",
            types,
        ),
        "_functions.py": module(
            "The functions, each with its result's type and then its arguments'.",
            "from ctypes import *\nfrom typing import Any\n\n"
            "from ._constants import *\nfrom ._library import function\nfrom ._system import *\nfrom ._types import *",
            functions,
        ),
    }


def main() -> None:
    for name, text in generate().items():
        if "--check" not in sys.argv:
            (RAW / name).write_text(text)
        elif (RAW / name).read_text() != text:
            sys.exit(f"{RAW / name} is stale: run make headers")


if __name__ == "__main__":
    main()
