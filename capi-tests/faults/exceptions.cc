// The C++ half of unwinding.c.
#include <stdexcept>

extern "C" void throw_exception()
{
    throw std::runtime_error("from a callback");
}

extern "C" void catch_exception(void (*work)())
{
    try {
        work();
    } catch (const std::runtime_error &) {
    }
}
