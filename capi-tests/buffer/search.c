/* Positions, searches and lines. */
#include "support.h"

TEST(a_position_may_be_anywhere_up_to_the_length)
{
    SCOPED struct evbuffer *buffer = buffer_of("ab|cd|ef");
    struct evbuffer_ptr at = position(buffer, 1);
    char out[8];
    CHECK_EQ(evbuffer_ptr_set(buffer, &at, 2, EVBUFFER_PTR_ADD), 0);
    CHECK_EQ(at.pos, 3);
    CHECK_EQ(evbuffer_copyout_from(buffer, &at, out, sizeof out), 3);
    CHECK_MEM(out, "def", 3);
    CHECK_EQ(evbuffer_ptr_set(buffer, &at, 3, EVBUFFER_PTR_ADD), 0);
    CHECK_EQ(at.pos, 6);
    CHECK_EQ(evbuffer_copyout_from(buffer, &at, out, sizeof out), 0);

    CHECK_EQ(evbuffer_ptr_set(buffer, &at, 1, EVBUFFER_PTR_ADD), -1);
    CHECK_EQ(at.pos, -1);
    CHECK_EQ(evbuffer_ptr_set(buffer, &at, 1, EVBUFFER_PTR_ADD), -1);
    CHECK_EQ(evbuffer_ptr_set(buffer, &at, 7, EVBUFFER_PTR_SET), -1);
    CHECK_EQ(at.pos, -1);
    at = position(buffer, 2);
    CHECK_EQ(evbuffer_ptr_set(buffer, &at, SIZE_MAX, EVBUFFER_PTR_ADD), -1);
}

TEST(a_position_survives_appending)
{
    SCOPED struct evbuffer *buffer = buffer_of("ab|ab");
    struct evbuffer_ptr at = position(buffer, 3);
    add_extent(buffer, "ab", 2);
    CHECK_EQ(evbuffer_search(buffer, "ab", 2, &at).pos, 4);
}

DIFFERENCE(an_outdated_position_counts_as_its_offset)
{
    SCOPED struct evbuffer *buffer = buffer_of("ab|cd|ef|gh");
    struct evbuffer_ptr early = position(buffer, 1), late = position(buffer, 7);
    char out[8];
    evbuffer_drain(buffer, 4);
    CHECK_EQ(evbuffer_copyout_from(buffer, &early, out, sizeof out), 3);
    CHECK_MEM(out, "fgh", 3);
    CHECK_EQ(evbuffer_copyout_from(buffer, &late, out, sizeof out), -1);
    CHECK_EQ(evbuffer_search(buffer, "h", 1, &late).pos, -1);
}

TEST(a_search_finds_each_match_across_extents)
{
    SCOPED struct evbuffer *buffer = buffer_of("aab|a|b|xab|aab");
    struct evbuffer_ptr at = evbuffer_search(buffer, "aba", 3, NULL);
    CHECK_EQ(at.pos, 1);
    CHECK_EQ(evbuffer_search(buffer, "aba", 3, &at).pos, 1);
    evbuffer_ptr_set(buffer, &at, 1, EVBUFFER_PTR_ADD);
    at = evbuffer_search(buffer, "aba", 3, &at);
    CHECK_EQ(at.pos, 6);
    CHECK_EQ(evbuffer_search(buffer, "", 0, &at).pos, 6);
    CHECK_EQ(evbuffer_search(buffer, "aababxabaab", 11, NULL).pos, 0);
    CHECK_EQ(evbuffer_search(buffer, "aababxabaab!", 12, NULL).pos, -1);
    CHECK_EQ(evbuffer_search(buffer, "bb", 2, NULL).pos, -1);
}

TEST(a_search_finds_a_match_wherever_it_meets_the_edge_of_a_long_extent)
{
    for (int split = 0; split <= 6; split++) {
        SCOPED struct evbuffer *buffer = evbuffer_new();
        char text[2006];
        memset(text, 'N', sizeof text);
        memcpy(text + 1000, "NEEDLE", 6);
        add_extent(buffer, text, 1000 + split);
        add_extent(buffer, text + 1000 + split, 1006 - split);
        struct evbuffer_ptr exact = position(buffer, 1006), early = position(buffer, 1005);
        CHECK_EQ(evbuffer_search(buffer, "NEEDLE", 6, NULL).pos, 1000);
        CHECK_EQ(evbuffer_search_range(buffer, "NEEDLE", 6, NULL, &exact).pos, 1000);
        CHECK_EQ(evbuffer_search_range(buffer, "NEEDLE", 6, NULL, &early).pos, -1);
    }
}

TEST(a_search_passes_over_any_number_of_near_misses)
{
    for (int misses = 0; misses <= 8; misses++) {
        for (int at = 990; at <= 1000; at++) {
            SCOPED struct evbuffer *buffer = evbuffer_new();
            char text[1000 + 6];
            memset(text, 'e', sizeof text);
            for (int i = 0; i < misses; i++)
                memcpy(text + 7 * i, "ee#eeX", 6);
            memcpy(text + at, "ee#eet", 6);
            add_extent(buffer, text, 1000);
            CHECK_EQ(evbuffer_search(buffer, "ee#eet", 6, NULL).pos, at <= 994 ? at : -1);
            add_extent(buffer, text + 1000, 6);
            CHECK_EQ(evbuffer_search(buffer, "ee#eet", 6, NULL).pos, at);
        }
    }
}

TEST(a_range_holds_the_whole_match)
{
    SCOPED struct evbuffer *buffer = buffer_of("one t|wo one");
    struct evbuffer_ptr start = position(buffer, 1);
    struct evbuffer_ptr end = position(buffer, 11), early = position(buffer, 10);
    CHECK_EQ(evbuffer_search_range(buffer, "one", 3, &start, &end).pos, 8);
    CHECK_EQ(evbuffer_search_range(buffer, "one", 3, &start, &early).pos, -1);
    CHECK_EQ(evbuffer_search_range(buffer, "one", 3, &end, NULL).pos, -1);
    CHECK_EQ(evbuffer_search_range(buffer, "one", 3, &early, &start).pos, -1);
}

TEST(find_points_into_bytes_that_are_contiguous_from_the_start)
{
    SCOPED struct evbuffer *buffer = buffer_of("ab|cd|ef");
    const unsigned char *found = evbuffer_find(buffer, (const unsigned char *)"de", 2);
    CHECK(found);
    CHECK_MEM(found - 3, "abcde", 5);
    CHECK_PTR(evbuffer_find(buffer, (const unsigned char *)"fg", 2), NULL);
}

static const struct {
    enum evbuffer_eol_style style;
    const char *text;
    int at, length;
} line_ends[] = {
    {EVBUFFER_EOL_ANY, "ab\r\n\n\rc\n", 2, 4},
    {EVBUFFER_EOL_ANY, "a|b\n|\r|\n|c", 2, 3},
    {EVBUFFER_EOL_ANY, "\r", 0, 1},
    {EVBUFFER_EOL_ANY, "abc", -1, 0},
    {EVBUFFER_EOL_CRLF, "a\rb\r\nc", 3, 2},
    {EVBUFFER_EOL_CRLF, "a\r|\nb", 1, 2},
    {EVBUFFER_EOL_CRLF, "a\r|b|\n", 3, 1},
    {EVBUFFER_EOL_CRLF, "a\r\r\n", 2, 2},
    {EVBUFFER_EOL_CRLF, "\n\r\n", 0, 1},
    {EVBUFFER_EOL_CRLF, "ab\r", -1, 0},
    {EVBUFFER_EOL_CRLF_STRICT, "a\nb\rc\r\n", 5, 2},
    {EVBUFFER_EOL_CRLF_STRICT, "\n|\r|\r|\n", 2, 2},
    {EVBUFFER_EOL_CRLF_STRICT, "a\n\r", -1, 0},
    {EVBUFFER_EOL_LF, "a|\r\nb", 2, 1},
    {EVBUFFER_EOL_LF, "a\r", -1, 0},
    {EVBUFFER_EOL_NUL, "a\r\n", -1, 0},
    {EVBUFFER_EOL_LF, "", -1, 0},
    {(enum evbuffer_eol_style)7, "a\r\n", -1, 0},
};

TEST(each_style_finds_its_terminator)
{
    for (size_t i = 0; i < COUNT_OF(line_ends); i++) {
        SCOPED struct evbuffer *buffer = buffer_of(line_ends[i].text);
        size_t length = 99;
        struct evbuffer_ptr end = evbuffer_search_eol(buffer, NULL, &length, line_ends[i].style);
        CHECK_EQ(end.pos, line_ends[i].at);
        CHECK_EQ(length, line_ends[i].length);
    }
}

TEST(readln_removes_the_line_and_its_terminator_or_nothing)
{
    for (size_t i = 0; i < COUNT_OF(line_ends); i++) {
        SCOPED struct evbuffer *buffer = buffer_of(line_ends[i].text);
        char text[16];
        size_t length = 99;
        strcpy(text, joined(buffer, ""));
        char *line = evbuffer_readln(buffer, &length, line_ends[i].style);
        CHECK_EQ(line != NULL, line_ends[i].at >= 0);
        CHECK_EQ(length, line ? line_ends[i].at : 0);
        CHECK_HOLDS(buffer, text + length + line_ends[i].length);
        text[length] = '\0';
        CHECK_STR(line, line ? text : NULL);
        free(line);
    }
}

TEST(a_nul_can_end_a_line_or_be_part_of_one)
{
    SCOPED struct evbuffer *buffer = evbuffer_new();
    size_t length;
    evbuffer_add(buffer, "a\r\0b\0c\n", 7);
    char *first = evbuffer_readln(buffer, NULL, EVBUFFER_EOL_NUL);
    char *second = evbuffer_readln(buffer, &length, EVBUFFER_EOL_LF);
    CHECK_STR(first, "a\r");
    CHECK_EQ(length, 3);
    CHECK_MEM(second, "b\0c", 4);
    free(first);
    free(second);
}

TEST(a_cr_before_the_start_of_the_search_is_not_part_of_the_terminator)
{
    SCOPED struct evbuffer *buffer = buffer_of("a\r\n");
    struct evbuffer_ptr lf = position(buffer, 2), end = position(buffer, 3);
    size_t length;
    CHECK_EQ(evbuffer_search_eol(buffer, &lf, &length, EVBUFFER_EOL_CRLF).pos, 2);
    CHECK_EQ(length, 1);
    CHECK_EQ(evbuffer_search_eol(buffer, &lf, &length, EVBUFFER_EOL_CRLF_STRICT).pos, -1);
    CHECK_EQ(evbuffer_search_eol(buffer, &end, &length, EVBUFFER_EOL_ANY).pos, -1);
}

TEST(readline_gives_an_empty_line_for_a_crlf_that_arrives_in_two_parts)
{
    SCOPED struct evbuffer *buffer = buffer_of("one\r\n\r\ntwo\r");
    const char *expected[] = {"one", "two", ""};
    for (int i = 0; i < 3; i++) {
        if (i == 2)
            add_text(buffer, "\n");
        char *line = evbuffer_readline(buffer);
        CHECK_STR(line, expected[i]);
        free(line);
    }
    CHECK_PTR(evbuffer_readline(buffer), NULL);
}
