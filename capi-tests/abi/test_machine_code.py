"""Looks in the built library for a miscompilation that rustc's LLVM has produced from our code.

A function ends by calling through a pointer that lies in its own stack frame. The compiler turns the call into a
jump, and gives up the frame first. `src/mem/embedded.rs` avoids the one known instance. `make test` runs this on the
release build, which is where it can happen.
"""

import platform
import re
import subprocess
from collections.abc import Callable
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="it reads x86-64's instructions")

# Our functions take no function pointer on the stack, so no right tail call goes through it.
JUMP_THROUGH_STACK = re.compile(r"\tjmpq? +\*\S*\(%rsp\b")


def functions_that_jump_through_the_stack(file: Path) -> list[str]:
    listing = subprocess.check_output(["objdump", "--disassemble", "--no-show-raw-insn", "--demangle", file], text=True)
    return [function.partition("\n")[0] for function in listing.split("\n\n") if JUMP_THROUGH_STACK.search(function)]


def test_no_tail_call_goes_through_a_frame_that_has_been_given_up(prefix: Path) -> None:
    assert functions_that_jump_through_the_stack(prefix / "lib/libeventide.so") == []


def test_such_a_call_would_be_found(compile_c: Callable[..., Path], tmp_path: Path) -> None:
    source = tmp_path / "faulty.c"
    source.write_text('void faulty(void) { __asm__("add $0x38, %rsp; jmp *0x10(%rsp)"); }\nint main(void) {}\n')
    (found,) = functions_that_jump_through_the_stack(compile_c(source, packages=[]))
    assert "<faulty>" in found
