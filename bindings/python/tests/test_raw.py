import ctypes
import socket
import subprocess
import sys

import pytest

from eventide import raw


def test_the_generated_modules_are_fresh(repository):
    subprocess.run([sys.executable, repository / "bindings/python/tools/generate_raw.py", "--check"], check=True)


def test_every_public_export_is_declared(repository):
    headers = "".join(path.read_text() for path in repository.glob("include/event2/*.h"))
    listing = ["nm", "--dynamic", "--defined-only", "--format=just-symbols", raw.library._name]
    exports = [name for name in subprocess.check_output(listing, text=True).split() if f"{name}(" in headers]
    assert len(exports) > 500
    assert [name for name in exports if getattr(getattr(raw, name, None), "argtypes", None) is None] == []


def test_structs_are_laid_out_as_in_c(repository, tmp_path):
    structs = {
        name: value
        for name, value in vars(raw).items()
        if isinstance(value, type) and issubclass(value, ctypes.Structure) and hasattr(value, "_fields_")
    }
    assert {"event", "bufferevent", "evhttp_request", "evbuffer_ptr", "timeval"} <= structs.keys()
    lines = [f"#include <event2/{path.name}>" for path in sorted(repository.glob("include/event2/*.h"))]
    for name, struct in structs.items():
        lines.append(f'_Static_assert(sizeof(struct {name}) == {ctypes.sizeof(struct)}, "{name}");')
        for field in (field[0] for field in struct._fields_ if len(field) == 2):
            lines.append(f'_Static_assert(offsetof(struct {name}, {field}) == {getattr(struct, field).offset}, "");')
    source = tmp_path / "layouts.c"
    source.write_text("\n".join(lines))
    subprocess.run(["cc", "-fsyntax-only", f"-I{repository}/include", source], check=True)


def test_constants_of_every_kind():
    assert (raw.EV_TIMEOUT, raw.BEV_OPT_DEFER_CALLBACKS, raw.EVHTTP_REQ_MOVE) == (1, 4, 1 << 15)
    assert (raw.EVUTIL_EAI_NONAME, raw.EV_UINT64_MAX, raw.EV_INT64_MIN) == (socket.EAI_NONAME, 2**64 - 1, -(2**63))
    assert raw.LIBEVENT_VERSION == raw.event_get_version()
    assert raw.EVENTIDE_VERSION == raw.eventide_version()


def test_a_timer_fires():
    calls = []
    callback = raw.event_callback_fn(lambda *arguments: calls.append(arguments))
    base = raw.event_base_new()
    timer = raw.evtimer_new(base, callback, 7)
    assert raw.evtimer_add(timer, ctypes.byref(raw.timeval(0, 1000))) == 0
    assert raw.event_base_dispatch(base) == 1
    assert calls == [(-1, raw.EV_TIMEOUT, 7)]
    raw.event_free(timer)
    raw.event_base_free(base)


def test_a_callback_may_be_none_but_not_bare_or_of_another_type():
    base = raw.event_base_new()
    bufferevent = raw.bufferevent_socket_new(base, -1, 0)
    raw.bufferevent_setcb(bufferevent, raw.bufferevent_data_cb(print), None, None, None)
    assert bufferevent.contents.readcb and not bufferevent.contents.writecb
    for wrong in (print, raw.event_callback_fn(print)):
        with pytest.raises(ctypes.ArgumentError):
            raw.bufferevent_setcb(bufferevent, wrong, None, None, None)
    raw.bufferevent_free(bufferevent)
    raw.event_base_free(base)


def test_variadic_calls_and_strings_that_the_caller_frees():
    buffer = raw.evbuffer_new()
    assert raw.evbuffer_add_printf(buffer, b"%s %d\n", b"line", 1) == 7
    line = raw.evbuffer_readln(buffer, None, raw.EVBUFFER_EOL_LF)
    assert ctypes.string_at(line) == b"line 1"
    raw.free(line)
    raw.evbuffer_free(buffer)


def test_the_library_fills_the_same_addrinfo_that_python_reads():
    result = ctypes.POINTER(raw.evutil_addrinfo)()
    hints = raw.evutil_addrinfo(ai_flags=raw.EVUTIL_AI_NUMERICHOST)
    assert raw.evutil_getaddrinfo(b"127.0.0.1", b"80", hints, ctypes.byref(result)) == 0
    assert raw.sockaddr_in.from_address(result.contents.ai_addr).sin_port == socket.htons(80)
    raw.evutil_freeaddrinfo(result)


@pytest.mark.parametrize("order", ["{0}; {1}", "{1}; {0}"])
def test_the_systems_libevent_and_ours_stay_apart(python, order):
    loads = order.format("from eventide import raw", "import ctypes; system = ctypes.CDLL('libevent-2.1.so.7')")
    checks = "print(hasattr(system, 'eventide_version'), hasattr(raw.library, 'eventide_version'))"
    assert python(f"{loads}; {checks}") == "False True\n"
