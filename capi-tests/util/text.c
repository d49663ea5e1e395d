/* Formatting, comparing and reading text. */
#include "harness.h"

#include <event2/util.h>

TEST(snprintf_follows_c_except_with_no_room)
{
    char text[8] = "unused";
    CHECK_EQ(evutil_snprintf(text, 0, "%d", 12), 0);
    CHECK_STR(text, "unused");
    CHECK_EQ(evutil_snprintf(text, sizeof text, "%s-%03d", "ab", 7), 6);
    CHECK_STR(text, "ab-007");
    CHECK_EQ(evutil_snprintf(text, 4, "%s", "abcdefghij"), 10);
    CHECK_STR(text, "abc");
}

TEST(snprintf_takes_arguments_from_every_register_and_the_stack)
{
    char text[64];
    evutil_snprintf(text, sizeof text, "%d%d%d%d%d%d%d%d %g%g%g%g%g%g%g%g%g %Lg", 1, 2, 3, 4, 5, 6,
                    7, 8, 1., 2., 3., 4., 5., 6., 7., 8., 9., 0.5L);
    CHECK_STR(text, "12345678 123456789 0.5");
}

PRINTF_LIKE(3, 4) static int format(char *text, size_t size,
                                                        const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    int length = evutil_vsnprintf(text, size, pattern, arguments);
    va_end(arguments);
    return length;
}

TEST(vsnprintf_takes_a_list)
{
    char text[6];
    CHECK_EQ(format(text, sizeof text, "%zu %s", (size_t)12, "abcd"), 7);
    CHECK_STR(text, "12 ab");
    CHECK_EQ(format(NULL, 0, "%d", 1), 0);
}

TEST(comparison_folds_only_ascii_and_to_lower_case)
{
    CHECK_EQ(evutil_ascii_strcasecmp("Content-Length", "cONTENT-lENGTH"), 0);
    CHECK_EQ(evutil_ascii_strcasecmp("a", "Z"), -1);
    CHECK_EQ(evutil_ascii_strcasecmp("ab", "A"), 1);
    CHECK_EQ(evutil_ascii_strcasecmp("", "a"), -1);
    CHECK_EQ(evutil_ascii_strcasecmp("_", "A"), -1);
    CHECK_EQ(evutil_ascii_strcasecmp("\xc4", "\xe4"), -1);
    CHECK_EQ(evutil_ascii_strcasecmp("a\x80", "a"), '\x80' < 0 ? -1 : 1);
}

TEST(a_limited_comparison_stops_at_the_limit_or_the_end)
{
    char *unterminated = memcpy(malloc(3), "ABC", 3);
    CHECK_EQ(evutil_ascii_strncasecmp(unterminated, "abcd", 3), 0);
    CHECK_EQ(evutil_ascii_strncasecmp(unterminated, "abd", 3), -1);
    CHECK_EQ(evutil_ascii_strncasecmp("a", "b", 0), 0);
    CHECK_EQ(evutil_ascii_strncasecmp("a\0x", "A\0y", SIZE_MAX), 0);
    free(unterminated);
}

TEST(strtoll_is_the_one_in_libc)
{
    char *rest;
    CHECK_EQ(evutil_strtoll(" -5000000000x", &rest, 10), -5000000000);
    CHECK_STR(rest, "x");
    CHECK_EQ(evutil_strtoll("0x1f", NULL, 0), 31);
    errno = 0;
    CHECK_EQ(evutil_strtoll("9223372036854775808", NULL, 10), EV_INT64_MAX);
    CHECK_EQ(errno, ERANGE);
}
