#include "harness.h"

#include <limits.h>

#include <event2/http.h>

/* Checks a string that the library made, and frees it. */
#define CHECK_MADE(call, expected)                                                                 \
    do {                                                                                           \
        char *made = (call);                                                                       \
        CHECK_STR(made, expected);                                                                 \
        free(made);                                                                                \
    } while (0)

TEST(encoding_keeps_only_unreserved_bytes)
{
    CHECK_MADE(evhttp_encode_uri("aZ09-._~ +/*%\xc3\xa9"), "aZ09-._~%20%2B%2F%2A%25%C3%A9");
    CHECK_MADE(evhttp_encode_uri(""), "");
    CHECK_MADE(evhttp_uriencode("a b+", -1, 1), "a+b%2B");
    CHECK_MADE(evhttp_uriencode("a\0b c", 4, 0), "a%00b%20");
    CHECK_MADE(evhttp_uriencode("abc", 0, 0), "");
}

DIFFERENCE(encoding_refuses_an_impossible_size)
{
    CHECK_MADE(evhttp_uriencode("abc", SSIZE_MAX, 0), NULL);
}

TEST(decoding_makes_one_pass_and_keeps_broken_escapes)
{
    CHECK_MADE(evhttp_uridecode("%2f%2F%2541", 0, NULL), "//%41");
    CHECK_MADE(evhttp_uridecode("%zz%%41%4", 0, NULL), "%zz%A%4");
    CHECK_MADE(evhttp_uridecode("%", 0, NULL), "%");
    CHECK_MADE(evhttp_uridecode("a+b?c+%2B", 0, NULL), "a+b?c++");
    CHECK_MADE(evhttp_uridecode("a+b?c+%2B", 1, NULL), "a b?c +");
    CHECK_MADE(evhttp_uridecode("a+b", -1, NULL), "a b");
}

TEST(decode_uri_reads_plus_as_a_space_after_a_literal_question_mark)
{
    CHECK_MADE(evhttp_decode_uri("a+%3F+?+%2B"), "a+?+? +");
}

TEST(every_byte_survives_encoding_and_decoding)
{
    char bytes[256];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (char)i;
    for (int plus = 0; plus <= 1; plus++) {
        size_t size = 0;
        char *encoded = evhttp_uriencode(bytes, sizeof bytes, plus);
        char *decoded = evhttp_uridecode(encoded, plus, &size);
        CHECK_EQ(size, sizeof bytes);
        CHECK_MEM(decoded, bytes, size);
        CHECK_EQ(decoded[size], 0);
        free(encoded);
        free(decoded);
    }
}

TEST(html_escaping_covers_five_characters)
{
    CHECK_MADE(evhttp_htmlescape("<a b=\"c\" d='\xc3\xa9'>&amp;"),
               "&lt;a b=&quot;c&quot; d=&#039;\xc3\xa9&#039;&gt;&amp;amp;");
    CHECK_MADE(evhttp_htmlescape(""), "");
    CHECK_MADE(evhttp_htmlescape(NULL), NULL);
}

TEST(escaping_without_memory_gives_null)
{
    count_allocations();
    capture_log();
    fail_allocations_after(0);
    CHECK_PTR(evhttp_encode_uri("a"), NULL);
    CHECK_PTR(evhttp_decode_uri("a"), NULL);
    CHECK_PTR(evhttp_uridecode("a", 0, NULL), NULL);
    CHECK_PTR(evhttp_htmlescape("a"), NULL);
    allow_allocations();
}
