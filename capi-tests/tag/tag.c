#include "harness.h"

#include <event2/buffer.h>
#include <event2/tag.h>
#include <event2/tag_compat.h>

/* libevent exports these without declaring them. */
int evtag_encode_tag(struct evbuffer *, ev_uint32_t);
int evtag_decode_tag(ev_uint32_t *, struct evbuffer *);
int evtag_decode_int(ev_uint32_t *, struct evbuffer *);
int evtag_decode_int64(ev_uint64_t *, struct evbuffer *);

static struct evbuffer *buffer;
static ev_uint32_t number;
static ev_uint64_t wide;

/* Makes the buffer hold the bytes that `hex` spells, each in an extent of its own. */
static struct evbuffer *holding(const char *hex)
{
    static unsigned char bytes[64];
    if (buffer)
        evbuffer_free(buffer);
    buffer = evbuffer_new();
    for (unsigned char *byte = bytes; *hex; byte++) {
        *byte = (unsigned char)strtoul(hex, (char **)&hex, 16);
        CHECK_EQ(evbuffer_add_reference(buffer, byte, 1, NULL, NULL), 0);
    }
    return buffer;
}

static const char *contents(void)
{
    static char hex[200];
    unsigned char bytes[64];
    ev_ssize_t length = evbuffer_copyout(buffer, bytes, sizeof bytes);
    for (ev_ssize_t i = 0; i < length; i++)
        sprintf(hex + 3 * i, " %02x", bytes[i]);
    return length ? hex + 1 : "";
}

#define CHECK_WRITES(call, hex) ((call), CHECK_STR(contents(), hex))
#define CHECK_READS(call, result, rest) (CHECK_EQ(call, result), CHECK_STR(contents(), rest))

TEST(tags_are_groups_of_seven_bits_from_the_lowest)
{
    static const struct {
        ev_uint32_t tag;
        const char *hex;
    } cases[] = {
        {0, "00"},        {0x7f, "7f"},          {0x80, "80 01"},
        {0x166, "e6 02"}, {0x10121, "a1 82 04"}, {0xffffffff, "ff ff ff ff 0f"},
    };
    evtag_init();
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        int length = (int)(strlen(cases[i].hex) + 1) / 3;
        CHECK_EQ(evtag_encode_tag(NULL, cases[i].tag), length);
        CHECK_READS(evtag_encode_tag(holding(""), cases[i].tag), length, cases[i].hex);
        CHECK_READS(evtag_peek(holding(cases[i].hex), NULL), length, cases[i].hex);
        CHECK_READS(evtag_decode_tag(&number, buffer), length, "");
        CHECK_EQ(number, cases[i].tag);
    }
}

TEST(integers_are_a_count_and_nibbles_from_the_lowest)
{
    CHECK_WRITES(evtag_encode_int(holding(""), 0), "00");
    CHECK_WRITES(evtag_encode_int(holding(""), 15), "0f");
    CHECK_WRITES(evtag_encode_int(holding(""), 16), "10 10");
    CHECK_WRITES(evtag_encode_int(holding(""), 0x123), "23 21");
    CHECK_WRITES(encode_int(holding(""), 0x1234), "34 32 10");
    CHECK_WRITES(evtag_encode_int(holding(""), UINT32_MAX), "7f ff ff ff f0");
    CHECK_WRITES(encode_int64(holding(""), 1ull << 32), "80 00 00 00 01");
    CHECK_WRITES(evtag_encode_int64(holding(""), UINT64_MAX), "ff ff ff ff ff ff ff ff f0");
}

TEST(integers_of_every_width_read_back)
{
    for (ev_uint64_t value = 0xfedcba9876543210; value; value >>= 1) {
        evtag_encode_int64(holding(""), value);
        evtag_encode_int(buffer, (ev_uint32_t)value);
        CHECK_EQ(evtag_decode_int64(&wide, buffer), 0);
        CHECK_READS(evtag_decode_int(&number, buffer), 0, "");
        CHECK_EQ(wide, value);
        CHECK_EQ(number, (ev_uint32_t)value);
    }
}

TEST(padded_forms_are_accepted)
{
    CHECK_READS(evtag_decode_tag(&number, holding("81 80 80 80 00 aa")), 5, "aa");
    CHECK_EQ(number, 1);
    CHECK_READS(evtag_decode_int(&number, holding("75 00 00 00 0f aa")), 0, "aa");
    CHECK_EQ(number, 5);
}

TEST(a_bad_tag_or_integer_is_not_consumed)
{
    static const char *const tags[] = {"", "80", "ff ff ff ff 10", "80 80 80 80 80 00"};
    for (size_t i = 0; i < COUNT_OF(tags); i++) {
        CHECK_READS(evtag_peek(holding(tags[i]), &number), -1, tags[i]);
        CHECK_READS(evtag_decode_tag(NULL, buffer), -1, tags[i]);
        CHECK_READS(evtag_unmarshal_header(buffer, NULL), -1, tags[i]);
    }
    static const char *const integers[] = {"", "10", "81 00 00 00 00"};
    for (size_t i = 0; i < COUNT_OF(integers); i++)
        CHECK_READS(evtag_decode_int(&number, holding(integers[i])), -1, integers[i]);
    CHECK_READS(evtag_decode_int64(&wide, holding("f0 00")), -1, "f0 00");
}

TEST(an_item_is_a_tag_a_length_and_a_payload)
{
    struct timeval time = {1, 500000};
    CHECK_WRITES(evtag_marshal(holding(""), 0x80, "a\0b", 3), "80 01 03 61 00 62");
    CHECK_WRITES(evtag_marshal(holding(""), 1, NULL, 0), "01 00");
    CHECK_WRITES(evtag_marshal_int(holding(""), 1, 0x1234), "01 03 34 32 10");
    CHECK_WRITES(evtag_marshal_int64(holding(""), 1, 1ull << 32), "01 05 80 00 00 00 01");
    CHECK_WRITES(evtag_marshal_string(holding(""), 2, "hi"), "02 02 68 69");
    CHECK_WRITES(evtag_marshal_string(holding(""), 2, ""), "02 00");
    CHECK_WRITES(evtag_marshal_timeval(holding(""), 3, &time), "03 04 01 40 21 a7");
}

TEST(a_payload_moves_between_buffers)
{
    struct evbuffer *payload = evbuffer_new();
    evbuffer_add(payload, "ab", 2);
    CHECK_WRITES(evtag_marshal_buffer(holding(""), 9, payload), "09 02 61 62");
    CHECK_EQ(evbuffer_get_length(payload), 0);

    CHECK_READS(evtag_unmarshal(buffer, &number, payload), 2, "");
    CHECK_EQ(number, 9);
    CHECK_READS(evtag_unmarshal(holding("01 01 63 aa"), NULL, payload), 1, "aa");
    CHECK_READS(evtag_unmarshal(holding("01 00"), NULL, payload), 0, "");
    CHECK_READS(evtag_unmarshal(holding("01 02 64"), NULL, payload), -1, "64");
    CHECK_EQ(evbuffer_get_length(payload), 3);
    CHECK_MEM(evbuffer_pullup(payload, -1), "abc", 3);
    evbuffer_free(payload);
}

TEST(peeking_needs_no_payload_and_consumes_nothing)
{
    CHECK_READS(evtag_peek(holding("80 01 10 10"), &number), 2, "80 01 10 10");
    CHECK_EQ(number, 0x80);
    CHECK_READS(evtag_payload_length(buffer, &number), 0, "80 01 10 10");
    CHECK_EQ(number, 16);
    CHECK_READS(evtag_peek_length(buffer, &number), 0, "80 01 10 10");
    CHECK_EQ(number, 20);
    CHECK_READS(evtag_payload_length(holding("01 10"), &number), -1, "01 10");
    CHECK_READS(evtag_peek_length(buffer, &number), -1, "01 10");
}

TEST(a_header_is_consumed_as_far_as_it_was_understood)
{
    CHECK_READS(evtag_unmarshal_header(holding("07 01 aa"), &number), 1, "aa");
    CHECK_EQ(number, 7);
    CHECK_READS(evtag_unmarshal_header(holding("07 10"), NULL), -1, "10");
    CHECK_READS(evtag_unmarshal_header(holding("07 02 aa"), NULL), -1, "aa");
    CHECK_READS(evtag_unmarshal_header(holding("07 70 00 00 00 80 aa"), NULL), -1, "aa");
    CHECK_READS(evtag_consume(holding("07 01 aa bb")), 0, "bb");
    CHECK_READS(evtag_consume(holding("07 02 aa")), -1, "aa");
}

TEST(an_integer_item_gives_the_size_of_its_integer)
{
    CHECK_READS(evtag_unmarshal_int(holding("01 04 34 32 10 ee aa"), 1, &number), 3, "aa");
    CHECK_EQ(number, 0x1234);
    CHECK_READS(evtag_unmarshal_int64(holding("01 05 80 00 00 00 01"), 1, &wide), 5, "");
    CHECK_EQ(wide, 1ull << 32);

    CHECK_READS(evtag_unmarshal_int(holding("01 01 05"), 2, &number), -1, "01 05");
    CHECK_READS(evtag_unmarshal_int64(holding("01 01 05"), 2, &wide), -1, "01 05");
    CHECK_READS(evtag_unmarshal_int(holding("01 02 05"), 1, &number), -1, "05");
    CHECK_READS(evtag_unmarshal_int(holding("01 01 10 10"), 1, &number), -1, "10");
    CHECK_READS(evtag_unmarshal_int(holding("01 00 05"), 1, &number), -1, "05");
    CHECK_READS(evtag_unmarshal_int(holding("01 05 80 00 00 00 01"), 1, &number), -1, "");
}

TEST(a_fixed_item_must_have_the_exact_length)
{
    char bytes[2];
    CHECK_READS(evtag_unmarshal_fixed(holding("01 02 61 62 aa"), 1, bytes, 2), 0, "aa");
    CHECK_MEM(bytes, "ab", 2);
    CHECK_READS(evtag_unmarshal_fixed(holding("01 00"), 1, NULL, 0), 0, "");
    CHECK_READS(evtag_unmarshal_fixed(holding("01 02 61 62"), 2, bytes, 2), -1, "61 62");
    CHECK_READS(evtag_unmarshal_fixed(holding("01 02 61 62"), 1, bytes, 1), -1, "61 62");
    CHECK_READS(evtag_unmarshal_fixed(holding("01 01 61 62"), 1, bytes, 2), -1, "61 62");
}

TEST(a_string_is_a_terminated_copy)
{
    char *string;
    CHECK_READS(evtag_unmarshal_string(holding("01 03 61 00 62 aa"), 1, &string), 0, "aa");
    CHECK_MEM(string, "a\0b", 4);
    free(string);
    CHECK_READS(evtag_unmarshal_string(holding("01 00"), 1, &string), 0, "");
    CHECK_STR(string, "");
    free(string);
    CHECK_READS(evtag_unmarshal_string(holding("01 01 61"), 2, &string), -1, "61");
}

TEST(a_string_comes_from_the_allocation_hooks)
{
    char *string;
    count_allocations();
    capture_log();
    evtag_marshal_string(holding(""), 1, "a");
    fail_allocations_after(0);
    CHECK_READS(evtag_unmarshal_string(buffer, 1, &string), -1, "61");
    CHECK_EQ(allow_allocations(), 1);
}

TEST(a_time_is_two_integers)
{
    struct timeval time;
    CHECK_READS(evtag_unmarshal_timeval(holding("03 05 01 40 21 a7 ee aa"), 3, &time), 0, "aa");
    CHECK_EQ(time.tv_sec, 1);
    CHECK_EQ(time.tv_usec, 500000);
    CHECK_READS(evtag_unmarshal_timeval(holding("03 02 01 02 aa"), 4, &time), -1, "aa");
    CHECK_READS(evtag_unmarshal_timeval(holding("03 01 01 02"), 3, &time), -1, "02");
}

DIFFERENCE(the_total_length_of_an_item_never_wraps)
{
    CHECK_EQ(evtag_peek_length(holding("07 79 ff ff ff f0"), &number), 0);
    CHECK_EQ(number, UINT32_MAX);
    CHECK_EQ(evtag_peek_length(holding("07 7a ff ff ff f0"), &number), -1);
}
