#!/usr/bin/env python3
"""Turn the messages of a .rpc file into C that marshals them with <event2/tag.h>."""

from __future__ import annotations

import argparse
import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from textwrap import indent

# ---- What a file describes ----


@dataclass(frozen=True)
class Type:
    """How C holds and handles a value. In the templates, `@` is the value's place in the message.

    `store` copies the parameter `value` there and `read` fills it from `evbuf`; both give 0 or -1.
    """

    member: str
    parameters: str
    store: str
    read: str
    write: str
    release: str = ""
    struct: str = ""  # the name of the nested message, if this is one


def integer(c_type: str, name: str) -> Type:
    read, write = f"evtag_unmarshal_{name}(evbuf, tag, &@)", f"evtag_marshal_{name}(evbuf, $tag, @)"
    return Type(f"{c_type} ", f"const {c_type} value", "(@ = value, 0)", read, write)


def nested(name: str) -> Type:
    store, read = f"{name}_store_(&@, value)", f"{name}_read_new_(evbuf, &@, depth + 1)"
    write, release = f"evtag_marshal_{name}(evbuf, $tag, @)", f"if (@) {name}_free(@)"
    return Type(f"struct {name} *", f"const struct {name} *value", store, read, write, release, name)


BYTES = Type(
    "ev_uint8_t *",
    "const ev_uint8_t *value, ev_uint32_t length",
    "rpcgen_store_bytes_(&@, &$length, value, length)",
    "(@ = rpcgen_read_(evbuf, &$length)) ? 0 : -1",
    "evtag_marshal(evbuf, $tag, @, $length)",
    "free(@)",
)
FIXED_BYTES = Type(
    "ev_uint8_t *",
    "const ev_uint8_t *value",
    "(memmove(@, value, sizeof @), 0)",
    "evtag_unmarshal_fixed(evbuf, tag, @, sizeof @)",
    "evtag_marshal(evbuf, $tag, @, sizeof @)",
)
STRING = Type(
    "char *",
    "const char *value",
    "rpcgen_store_string_(&@, value)",
    "(@ = rpcgen_read_(evbuf, NULL)) ? 0 : -1",
    'evtag_marshal_string(evbuf, $tag, @ ? @ : "")',
    "free(@)",
)
TYPES = {
    "int": integer("ev_uint32_t", "int"),
    "int64": integer("ev_uint64_t", "int64"),
    "string": STRING,
    "bytes": BYTES,
}


@dataclass(frozen=True)
class Field:
    line: int
    owner: str
    name: str
    tag: int
    type: Type
    optional: bool
    array: bool
    fixed_length: str

    @property
    def constant(self) -> str:
        return f"{self.owner}_{self.name}".upper()

    def code(self, template: str, index: str = "i") -> str:
        """Fills in a template: `@` is the value or its element `index`, and `$x` the member F_x."""
        text = template.replace("@", f"$data[{index}]" if self.array else "$data")
        return text.replace("$tag", self.constant).replace("$", f"msg->{self.name}_")


@dataclass
class Message:
    name: str
    fields: list[Field] = field(default_factory=list)


@dataclass
class Schema:
    defines: list[str] = field(default_factory=list)
    directives: list[str] = field(default_factory=list)
    messages: dict[str, Message] = field(default_factory=dict)

    def fields(self) -> list[Field]:
        return [each for message in self.messages.values() for each in message.fields]

    def nested_names(self) -> list[str]:
        return list(dict.fromkeys(each.type.struct for each in self.fields() if each.type.struct))


# ---- Parsing ----

NAME = r"[A-Za-z_][A-Za-z0-9_]*"
COMMENT_OR_STRING = re.compile(r'"(?:\\.|[^"\\\n])*"|//[^\n]*|/\*.*?(?:\*/|\Z)', re.DOTALL)
TOP_LEVEL = re.compile(
    rf"(?P<directive>#[ \t]*(?P<word>\w*)(?:\\\n|[^\n])*)"
    rf"|struct\s+(?P<name>{NAME})\s*\{{(?P<body>[^{{}}]*)(?P<end>\}}?)"
    r"|\S[^\n]*"
)
FIELD = re.compile(
    r"(?P<modifiers>(?:(?:optional|array)\s+)*)"
    rf"(?:struct\s*\[\s*(?P<struct>{NAME})\s*\]\s*|(?P<type>\S+)\s+)"
    rf"(?P<name>{NAME})\s*(?:\[\s*(?P<length>[^=\s][^=]*)\]\s*)?(?:=\s*(?P<tag>.*))?",
    re.DOTALL,
)


class BadFile(Exception):
    def __init__(self, line: int, cause: str) -> None:
        super().__init__(f"{line}: {cause}")


def quote(text: str) -> str:
    return ascii(" ".join(text.split())[:60])


def without_comments(text: str) -> str:
    """Replaces each comment by a space and its line breaks, so that lines keep their numbers."""

    def blank(match: re.Match[str]) -> str:
        if match[0].startswith("/*") and not match[0][2:].endswith("*/"):
            raise BadFile(text.count("\n", 0, match.start()) + 1, "this comment is never closed")
        return match[0] if match[0].startswith('"') else " " + "\n" * match[0].count("\n")

    return COMMENT_OR_STRING.sub(blank, text)


def with_lines(pattern: re.Pattern[str], text: str, line: int) -> Iterator[tuple[int, re.Match[str]]]:
    """Each match, with the line on which it starts. The text starts on `line`."""
    position = 0
    for match in pattern.finditer(text):
        line += text.count("\n", position, match.start())
        position = match.start()
        yield line, match


def parse_tag(line: int, text: str) -> int:
    if not re.fullmatch(r"[0-9]{1,20}|0[xX][0-9a-fA-F]+", text):
        hint = "; is a ';' missing?" if "=" in text else ""
        raise BadFile(line, f"the tag {quote(text)} is not a decimal or 0x number{hint}")
    tag = int(text, 16 if "x" in text.lower() else 10)
    if tag >> 32:
        raise BadFile(line, f"the tag {text} does not fit in 32 bits")
    return tag


def parse_field(line: int, owner: str, text: str) -> Field:
    match = FIELD.fullmatch(text)
    if not match:
        raise BadFile(line, f"expected '[optional] [array] TYPE NAME = TAG;', not {quote(text)}")
    name, length, modifiers = match["name"], match["length"] or "", match["modifiers"].split()
    optional, array = "optional" in modifiers, "array" in modifiers
    kind = nested(match["struct"]) if match["struct"] else TYPES.get(match["type"])
    if kind is None:
        known = f"{', '.join(TYPES)} or struct[NAME]"
        raise BadFile(line, f"unknown type {quote(match['type'])}; use {known}")
    for wrong, cause in [
        (not match["tag"], "has no tag"),
        (optional and array, "cannot be both optional and an array"),
        (array and kind is BYTES, "cannot be an array of bytes"),
        (length and kind is not BYTES, "has a length, which only bytes can have"),
    ]:
        if wrong:
            raise BadFile(line, f"the field '{name}' {cause}")
    tag = parse_tag(line, match["tag"])
    return Field(line, owner, name, tag, FIXED_BYTES if length else kind, optional, array, length)


def parse_message(line: int, name: str, body: str) -> Message:
    by_tag: dict[int, Field] = {}
    for field_line, match in with_lines(re.compile(r"[^;\s][^;]*"), body, line):
        new = parse_field(field_line, name, match[0].rstrip())
        if (first := by_tag.setdefault(new.tag, new)) is not new:
            raise BadFile(field_line, f"the tag {new.tag} is already used by '{first.name}'")
    return Message(name, list(by_tag.values()))


def check_names(schema: Schema) -> None:
    # An included header may declare messages from another file.
    includes = any("include" in directive for directive in schema.directives)
    constants = {f"{name}_MAX_TAGS".upper() for name in schema.messages}
    for each in schema.fields():
        if each.constant in constants:
            raise BadFile(each.line, f"the field '{each.name}' repeats the name {each.constant}")
        constants.add(each.constant)
        if each.type.struct and each.type.struct not in schema.messages and not includes:
            raise BadFile(each.line, f"there is no struct '{each.type.struct}'")


def parse(text: str) -> Schema:
    if "\0" in text:
        raise BadFile(text.count("\n", 0, text.index("\0")) + 1, "found a NUL byte; save the file as UTF-8 text")
    schema = Schema()
    for line, match in with_lines(TOP_LEVEL, without_comments(text), 1):
        if match["word"] == "define":
            schema.defines.append(match[0].rstrip())
        elif match["word"] in ("include", "if", "ifdef", "ifndef", "endif"):
            schema.directives.append(match[0].rstrip())
        elif match["directive"]:
            raise BadFile(line, f"the directive #{match['word']} is not supported")
        elif match[0].startswith(";"):
            raise BadFile(line, "a struct ends with '}' and no ';'")
        elif not (name := match["name"]):
            raise BadFile(line, f"expected 'struct NAME {{', not {quote(match[0])}")
        elif not match["end"]:
            raise BadFile(line, f"the struct '{name}' has no closing '}}'")
        elif name.lower() in map(str.lower, schema.messages):
            raise BadFile(line, f"the struct '{name}' is defined twice")
        else:
            line += match.string.count("\n", match.start(), match.start("body"))
            schema.messages[name] = parse_message(line, name, match["body"])
    check_names(schema)
    return schema


# ---- The functions of a message ----


@dataclass(frozen=True)
class Function:
    result: str
    name: str
    parameters: str
    body: list[str]

    def prototype(self, name: str = "") -> str:
        return f"{self.result}{name or self.name}({self.parameters});"

    def __str__(self) -> str:
        return block(f"{self.prototype()[:-1]}\n", self.body) + "\n"


def block(head: str, lines: Iterable[str], end: str = "") -> str:
    return head + "{\n" + "".join(indent(line, "    ") + "\n" for line in lines) + "}" + end


def fail_if(condition: str, result: str = "-1") -> str:
    return f"if ({condition})\n    return {result}".rstrip() + ";"


def for_each(each: Field, statement: str) -> str:
    loop = block("", ["int i;", "for (i = 0; i < $length; i++)", indent(statement, "    ")])
    return each.code(loop if each.array else statement)


def append(each: Field, fill: str, failure: str) -> list[str]:
    """Statements that add an element to an array, and fill it by the expression `fill`."""
    statements = [
        "void *grown = rpcgen_grow_($data, $length, &$num_allocated, sizeof *$data);",
        fail_if("!grown", failure),
        "$data = grown;",
        "@ = 0;",
        fail_if(f"({fill}) == -1", failure),
        "$length++;",
    ]
    return [each.code(statement, "$length") for statement in statements]


def accessors(each: Field) -> list[Function]:
    kind, stem, this = each.type, f"{each.owner}_{each.name}", f"struct {each.owner} *msg"
    assign = [fail_if(f"{kind.store} == -1"), "$set = 1;", "return 0;"]
    get, outputs = ["*value = @;", "return 0;"], f"{kind.member}*value"
    if kind is BYTES:
        get.insert(0, "*length = $length;")
        outputs += ", ev_uint32_t *length"
    if each.array:
        assign.insert(0, fail_if("i < 0 || i >= $length"))
        get.insert(0, assign[0])
    elif kind.struct:
        get[:0] = [fail_if(f"!@ && !(@ = {kind.struct}_new())"), "$set = 1;"]
    else:
        get.insert(0, fail_if("!$set"))
    where = f"{this}, int i" if each.array else this
    functions = [
        Function("int ", f"{stem}_assign", f"{where}, {kind.parameters}", assign),
        Function("int ", f"{stem}_get", f"{where}, {outputs}", get),
    ]
    if each.array and kind.struct:
        add = append(each, f"(@ = {kind.struct}_new()) ? 0 : -1", "NULL")
        add += ["$set = 1;", "return $data[$length - 1];"]
        functions.append(Function(kind.member, f"{stem}_add", this, add))
    elif each.array:
        add = [*append(each, kind.store, "NULL"), "$set = 1;", "return &$data[$length - 1];"]
        functions.append(Function(f"{kind.member}*", f"{stem}_add", f"{this}, {kind.parameters}", add))
    return [replace(one, body=[each.code(line) for line in one.body]) for one in functions]


def read_case(each: Field) -> str:
    read = each.type.read
    body = append(each, read, "-1") if each.array else [fail_if(f"$set || ({read}) == -1")]
    return each.code(block("case $tag: ", [*body, "$set = 1;", "break;"]))


def reader(message: Message) -> Function:
    """Reads fields until only `rest` bytes are left, so that nested messages need no copy."""
    name, cases = message.name, [*map(read_case, message.fields), "default:\n    return -1;"]
    item = ["ev_uint32_t tag;", fail_if("rpcgen_peek_(evbuf, rest, &tag) == -1")]
    loop = block("while (evbuffer_get_length(evbuf) > rest) ", [*item, block("switch (tag) ", cases)])
    body = [fail_if("!msg || depth > RPCGEN_MAX_DEPTH_"), loop, "return 0;"]
    parameters = f"struct {name} *msg, struct evbuffer *evbuf, size_t rest, int depth"
    return Function("static int ", f"{name}_read_", parameters, body)


def operations(message: Message) -> list[Function]:
    name = message.name
    clear, complete, marshal = [], [fail_if("!msg")], [fail_if("!evbuf || !msg", "")]
    for each in message.fields:
        kind = each.type
        if kind.release:
            clear.append(for_each(each, f"{kind.release};"))
        if each.array:
            clear.append(each.code("free($data);"))
        elif not each.optional:
            complete.append(each.code(fail_if("!$set")))
        if kind.struct:
            complete.append(for_each(each, fail_if(f"@ && {kind.struct}_complete(@) == -1")))
        guard = "if ($set)\n    " if each.optional else ""
        marshal.append(for_each(each, f"{guard}{kind.write};"))
    clear += ["memset(msg, 0, sizeof *msg);", f"msg->base = &{name}_base_;"]

    pointer, evbuf = f"struct {name} *", "struct evbuffer *evbuf"
    this, item = f"{pointer}msg", f"{evbuf}, ev_uint32_t tag"
    new = [f"{this} = calloc(1, sizeof *msg);", f"if (msg)\n    msg->base = &{name}_base_;"]
    unmarshal = f"return {name}_read_(msg, evbuf, 0, 0) == -1 ? -1 : {name}_complete(msg);"
    marshal_item = [
        "struct evbuffer *payload = evbuffer_new();",
        fail_if("!payload", ""),
        f"{name}_marshal(payload, msg);",
        "evtag_marshal_buffer(evbuf, tag, payload);",
        "evbuffer_free(payload);",
    ]
    unmarshal_item = [
        "ev_uint32_t found;",
        "size_t rest;",
        "int result, length = evtag_unmarshal_header(evbuf, &found);",
        fail_if("length == -1"),
        "rest = evbuffer_get_length(evbuf) - (size_t)length;",
        f"result = found == tag ? {name}_read_(msg, evbuf, rest, 0) : -1;",
        "evbuffer_drain(evbuf, evbuffer_get_length(evbuf) - rest);",
        f"return result == -1 ? -1 : {name}_complete(msg);",
    ]
    return [
        Function(pointer, f"{name}_new", "void", [*new, "return msg;"]),
        Function(pointer, f"{name}_new_with_arg", "void *unused", ["(void)unused;", f"return {name}_new();"]),
        Function("void ", f"{name}_free", this, [f"if (msg)\n    {name}_clear(msg);", "free(msg);"]),
        Function("void ", f"{name}_clear", this, clear),
        Function("void ", f"{name}_marshal", f"{evbuf}, const {this}", marshal),
        Function("int ", f"{name}_unmarshal", f"{this}, {evbuf}", [unmarshal]),
        Function("int ", f"{name}_complete", this, [*complete, "return 0;"]),
        Function("void ", f"evtag_marshal_{name}", f"{item}, const {this}", marshal_item),
        Function("int ", f"evtag_unmarshal_{name}", f"{item}, {this}", unmarshal_item),
    ]


# ---- C that the functions above share; only what a file uses is written ----

HELPERS = {
    "rpcgen_peek_": """\
/* Finds the tag of the next item, which must not reach into the last `rest` bytes. */
static int rpcgen_peek_(struct evbuffer *evbuf, size_t rest, ev_uint32_t *tag)
{
    ev_uint32_t size;
    if (evtag_peek(evbuf, tag) == -1 || evtag_peek_length(evbuf, &size) == -1)
        return -1;
    return size <= evbuffer_get_length(evbuf) - rest ? 0 : -1;
}
""",
    "rpcgen_read_": """\
/* Takes an item, and returns its payload followed by a NUL. */
static void *rpcgen_read_(struct evbuffer *evbuf, ev_uint32_t *length)
{
    int size = evtag_unmarshal_header(evbuf, NULL);
    char *payload = size == -1 ? NULL : calloc((size_t)size + 1, 1);
    if (payload)
        evbuffer_remove(evbuf, payload, (size_t)size);
    if (payload && length)
        *length = (ev_uint32_t)size;
    return payload;
}
""",
    "rpcgen_store_string_": """\
static int rpcgen_store_string_(char **slot, const char *value)
{
    char *copy = value ? malloc(strlen(value) + 1) : NULL;
    if (value && !copy)
        return -1;
    if (copy)
        memcpy(copy, value, strlen(value) + 1);
    free(*slot);
    *slot = copy;
    return 0;
}
""",
    "rpcgen_store_bytes_": """\
static int rpcgen_store_bytes_(ev_uint8_t **slot, ev_uint32_t *size, const void *value, ev_uint32_t length)
{
    ev_uint8_t *copy = malloc(length ? length : 1);
    if (!copy)
        return -1;
    if (length)
        memcpy(copy, value, length);
    free(*slot);
    *slot = copy;
    *size = length;
    return 0;
}
""",
    "rpcgen_grow_": """\
/* Makes room for one more element. */
static void *rpcgen_grow_(void *items, int length, int *allocated, size_t size)
{
    if (length < *allocated)
        return items;
    if (length >= INT_MAX / 2 || (size_t)length >= EV_SIZE_MAX / 2 / size)
        return NULL;
    items = realloc(items, (2 * (size_t)length + 1) * size);
    if (items)
        *allocated = 2 * length + 1;
    return items;
}
""",
}

NESTED_HELPERS = """\
static int NAME_store_(struct NAME **slot, const struct NAME *value)
{
    int result;
    struct NAME *target;
    struct evbuffer *copy = NAME_complete((struct NAME *)value) == -1 ? NULL : evbuffer_new();
    if (!copy)
        return -1;
    NAME_marshal(copy, value);
    target = *slot ? *slot : NAME_new();
    if (target)
        NAME_clear(target);
    result = target ? NAME_unmarshal(target, copy) : -1;
    evbuffer_free(copy);
    if (result == 0)
        *slot = target;
    else if (target && !*slot)
        NAME_free(target);
    return result;
}

static int NAME_read_new_(struct evbuffer *evbuf, struct NAME **slot, int depth)
{
    struct NAME *msg = NAME_new();
    READ
        *slot = msg;
    else if (msg)
        NAME_free(msg);
    return *slot ? 0 : -1;
}
"""
READ_OURS = """int size = evtag_unmarshal_header(evbuf, NULL);
    if (size != -1 && NAME_read_(msg, evbuf, evbuffer_get_length(evbuf) - (size_t)size, depth) == 0)"""
READ_INCLUDED = """ev_uint32_t tag;
    (void)depth;
    if (msg && evtag_peek(evbuf, &tag) != -1 && evtag_unmarshal_NAME(evbuf, tag, msg) == 0)"""


# ---- The two files ----

NOTICE = "/* Generated by event_rpcgen.py. Edit the .rpc file instead. */\n"


def members(each: Field) -> list[str]:
    name, member = each.name, each.type.member
    if each.array:
        return [f"{member}*{name}_data;", f"int {name}_length;", f"int {name}_num_allocated;"]
    if each.fixed_length:
        return [f"ev_uint8_t {name}_data[{each.fixed_length}];"]
    return [f"{member}{name}_data;"] + [f"ev_uint32_t {name}_length;"] * (each.type is BYTES)


def declarations(message: Message) -> list[str]:
    name, fields = message.name, message.fields
    functions = [function for each in fields for function in accessors(each)]
    tags = [f"{each.constant} = {each.tag}," for each in fields] + [f"{name.upper()}_MAX_TAGS"]
    if fields and fields[-1].tag in (2**31 - 1, 2**32 - 1):  # C would not count past these
        tags[-1] += f" = {fields[-1].tag + 1}"
    table = [one.prototype(f"(*{one.name[len(name) + 1 :]})") for one in functions]
    layout = [f"struct {name}_access_ *base;"] + [line for each in fields for line in members(each)]
    return [
        block(f"enum {name.lower()}_ ", tags, ";\n"),
        block(f"struct {name}_access_ ", table or ["char unused;"], ";\n"),
        block(f"struct {name} ", layout + [f"ev_uint8_t {each.name}_set;" for each in fields], ";\n"),
        *(function.prototype() for function in operations(message) + functions),
        "",
    ]


def header_text(schema: Schema, input_name: str) -> str:
    guard = f"EVENT_RPCOUT_{re.sub('[^A-Z0-9_]', '_', input_name.upper())}_"
    lines = [NOTICE, f"#ifndef {guard}", f"#define {guard}\n", *schema.defines]
    lines += ["#include <event2/util.h>", "#include <event2/rpc.h>\n"]
    lines += [f"struct {name};" for name in dict.fromkeys([*schema.messages, *schema.nested_names()])]
    lines += ["", *(line for message in schema.messages.values() for line in declarations(message))]
    return "\n".join([*lines, "#endif\n"])


def source_text(schema: Schema, header_name: str) -> str:
    code = [reader(message).prototype() + "\n" for message in schema.messages.values()]
    for name in schema.nested_names():
        read = READ_OURS if name in schema.messages else READ_INCLUDED
        code.append(NESTED_HELPERS.replace("READ", read).replace("NAME", name))
    for name, message in schema.messages.items():
        functions = [function for each in message.fields for function in accessors(each)]
        table = [f"{function.name}," for function in functions] or ["0"]
        code.append(block(f"static struct {name}_access_ {name}_base_ = ", table, ";\n"))
        code += map(str, [*functions, reader(message), *operations(message)])
    body = "\n".join(code)

    system = ["limits", "stdlib", "string", "event2/buffer", "event2/tag"]
    lines = [NOTICE, *(f"#include <{name}.h>" for name in system), "", *schema.directives]
    lines += [f'#include "{header_name}"\n', "/* Keeps a peer from exhausting the stack. */"]
    lines += ["#define RPCGEN_MAX_DEPTH_ 1000\n"]
    return "\n".join([*lines, *(text for name, text in HELPERS.items() if f"{name}(" in body), body])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, usage="%(prog)s [--quiet] X.rpc [[OUT.h] OUT.c]")
    parser.add_argument("--quiet", action="store_true", help="print nothing but errors")
    parser.add_argument("input", metavar="X.rpc", help="the messages")
    parser.add_argument("outputs", metavar="OUT", nargs="*", type=Path, help="default: X.gen.h X.gen.c")
    options = parser.parse_intermixed_args()
    outputs: list[Path] = options.outputs or [Path(options.input.removesuffix(".rpc") + ".gen.c")]
    if [output.suffix for output in outputs] not in ([".c"], [".h", ".c"]):
        parser.error("the outputs are OUT.c, or OUT.h followed by OUT.c")
    header, source = outputs[0].with_suffix(".h"), outputs[-1]
    try:
        schema = parse(Path(options.input).read_text("utf-8-sig", "surrogateescape"))
        texts = {header: header_text(schema, options.input), source: source_text(schema, header.name)}
        for path, text in texts.items():
            path.write_text(text, "utf-8", "surrogateescape")
            if not options.quiet:
                print(f"Wrote {path}")
    except BadFile as error:
        sys.exit(f"{options.input}:{error}")
    except OSError as error:
        sys.exit(f"{error.filename or options.input}: {error.strerror}")


if __name__ == "__main__":
    main()
