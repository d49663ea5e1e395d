import pytest

from eventide import Buffer, ClosedError


def test_bytes_leave_in_the_order_they_came():
    buffer = Buffer(b"a\0b")
    buffer.write(bytearray(b"cd"))
    buffer.write(memoryview(b"e-f")[::2])
    assert (len(buffer), bytes(buffer), buffer.peek(2)) == (7, b"a\0bcdef", b"a\0")
    assert (buffer.find(b"cd"), buffer.find(b"x")) == (3, -1)
    assert [buffer.read(0), buffer.read(3), buffer.read(2**70), buffer.read()] == [b"", b"a\0b", b"cdef", b""]


def test_lines():
    buffer = Buffer(b"one\r\n\nt\0o\nrest")
    assert list(iter(buffer.readline, None)) == [b"one", b"", b"t\0o"]
    assert buffer.read() == b"rest"


@pytest.mark.parametrize("data", ["text", 3, None])
def test_only_bytes_are_taken(data):
    with pytest.raises(TypeError):
        Buffer().write(data)


def test_use_after_close_raises():
    with Buffer(b"x") as buffer:
        pass
    with pytest.raises(ClosedError):
        buffer.read()
