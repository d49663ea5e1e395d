/* evbuffer_add_printf gives what vsnprintf does, for plain conversions and for all the others. */
#include "support.h"

#include <limits.h>
#include <stdarg.h>

static struct evbuffer *buffer;

/* The buffer keeps its last byte, so that each text meets another amount of room. */
static void check_format(const char *format, ...)
{
    static char expected[20000];
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(expected, sizeof expected, format, arguments);
    va_end(arguments);
    va_start(arguments, format);
    CHECK_EQ(evbuffer_add_vprintf(buffer, format, arguments), length);
    va_end(arguments);
    if (length > 0) {
        evbuffer_drain(buffer, evbuffer_get_length(buffer) - length);
        CHECK_MEM(evbuffer_pullup(buffer, -1), expected, length + 1);
        evbuffer_drain(buffer, length - 1);
    }
}

static void check_number(unsigned long long value)
{
    check_format("%d %i %u %x", (int)value, (int)value, (unsigned)value, (unsigned)value);
    check_format("%ld|%lu|%lx|%zu|%zd|%zx", (long)value, (unsigned long)value, (unsigned long)value,
                 (size_t)value, (ssize_t)value, (size_t)value);
    check_format("%lld%c%llu%%%llx", (long long)value, (int)value, value, value);
}

TEST(numbers_of_every_length_and_width_are_printed_as_by_libc)
{
    unsigned long long random = 1;
    buffer = evbuffer_new();
    for (int offset = -1; offset <= 1; offset++) {
        for (unsigned long long power = 1, digits = 0; digits < 20; power *= 10, digits++) {
            check_number(power + offset);
            check_number(-(power + offset));
        }
        for (int bit = 0; bit < 64; bit++)
            check_number((1ULL << bit) + offset);
    }
    for (int i = 0; i < 3000; i++) {
        random = random * 6364136223846793005ULL + 1442695040888963407ULL;
        check_number(random >> i % 64);
    }
    evbuffer_free(buffer);
}

TEST(strings_of_every_length_are_printed_as_by_libc)
{
    static char text[2200];
    buffer = evbuffer_new();
    for (size_t length = 0; length < sizeof text; length++) {
        check_format("%s", text);
        check_format("<%s>\xff%d%s", text, -12345, "\x80%d");
        check_format(text);
        text[length] = length + 1 < sizeof text ? pattern()[length] : '\0';
    }
    evbuffer_free(buffer);
}

TEST(other_conversions_are_printed_as_by_libc_even_after_plain_ones)
{
    buffer = evbuffer_new();
    check_format("%s %d %5d|%-5s|%03u|%+d|% d|%#x|%X|%o", "a", 1, 2, "b", 3, 4, 5, 6, 171, 8);
    check_format("%d %.2s %.*s %*d", 1, "abc", 1, "xyz", 4, 2);
    check_format("%u %f %d %e %s %p", 1, 2.5, 3, 4e10, "five", (void *)buffer);
    check_format("%hd %hhu %jd %td %lc %ls", 70000, 300, INTMAX_MIN, (ssize_t)-1, 'w', L"ide");
    check_format("%2$s %1$d", 1, "two");
    check_format("%d %s", 1, (char *)NULL);
    check_format("%d %", 1);
    errno = ENOENT;
    check_format("%d %m", 1);
    evbuffer_free(buffer);
}
