/* Adding, removing, moving and freezing. */
#include "support.h"

#include <stdarg.h>

TEST(bytes_come_out_in_the_order_that_they_went_in)
{
    SCOPED struct evbuffer *buffer = evbuffer_new();
    char out[16];
    CHECK_HOLDS(buffer, "");
    add_text(buffer, "two ");
    add_text(buffer, "three");
    CHECK_EQ(evbuffer_prepend(buffer, "one ", 4), 0);
    CHECK_EQ(evbuffer_copyout(buffer, out, 7), 7);
    CHECK_MEM(out, "one two", 7);
    CHECK_EQ(evbuffer_drain(buffer, 2), 0);
    CHECK_EQ(evbuffer_remove(buffer, out, 5), 5);
    CHECK_MEM(out, "e two", 5);
    CHECK_HOLDS(buffer, " three");
}

TEST(asking_for_too_much_takes_what_there_is)
{
    SCOPED struct evbuffer *buffer = buffer_of("ab|cd"), *other = evbuffer_new();
    char out[4];
    CHECK_EQ(evbuffer_copyout(buffer, out, SIZE_MAX), 4);
    CHECK_EQ(evbuffer_remove_buffer(buffer, other, SIZE_MAX), 4);
    CHECK_EQ(evbuffer_remove(other, out, SIZE_MAX), 4);
    CHECK_MEM(out, "abcd", 4);
    add_text(buffer, "more");
    CHECK_EQ(evbuffer_drain(buffer, SIZE_MAX), 0);
    CHECK_HOLDS(buffer, "");
}

TEST(an_impossible_size_changes_nothing)
{
    SCOPED struct evbuffer *buffer = buffer_of("kept");
    struct evbuffer_iovec vectors[2];
    const size_t sizes[] = {SIZE_MAX, SIZE_MAX - 4, EV_SSIZE_MAX, sizeof(size_t) < 8 ? EV_SSIZE_MAX - 3 : EV_SSIZE_MAX / 4};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        CHECK_EQ(evbuffer_add(buffer, pattern(), sizes[i]), -1);
        CHECK_EQ(evbuffer_prepend(buffer, pattern(), sizes[i]), -1);
        CHECK_EQ(evbuffer_expand(buffer, sizes[i]), -1);
        CHECK_EQ(evbuffer_reserve_space(buffer, sizes[i], vectors, 1), -1);
        CHECK_EQ(evbuffer_reserve_space(buffer, sizes[i], vectors, 2), -1);
        CHECK_HOLDS(buffer, "kept");
    }
}

TEST(add_iovec_appends_every_vector)
{
    SCOPED struct evbuffer *buffer = buffer_of(">");
    struct evbuffer_iovec vectors[] = {{"one", 3}, {NULL, 0}, {"two", 3}};
    CHECK_EQ(evbuffer_add_iovec(buffer, vectors, 3), 6);
    CHECK_EQ(evbuffer_add_iovec(buffer, vectors, 0), 0);
    CHECK_HOLDS(buffer, ">onetwo");
}

static int add_through_va_list(struct evbuffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = evbuffer_add_vprintf(buffer, format, arguments);
    va_end(arguments);
    return length;
}

TEST(printf_takes_arguments_of_every_kind)
{
    SCOPED struct evbuffer *buffer = evbuffer_new();
    CHECK_EQ(evbuffer_add_printf(buffer, "%s", ""), 0);
    CHECK_EQ(evbuffer_add_printf(buffer, "%d %d %d %d %d %s %.1f|", 1, 2, 3, 4, 5, "six", 7.5), 18);
    CHECK_EQ(add_through_va_list(buffer, "%.2f %zu%%", 0.25, (size_t)9), 7);
    CHECK_HOLDS(buffer, "1 2 3 4 5 six 7.5|0.25 9%");
}

TEST(printed_text_of_any_length_is_one_extent_with_a_nul_after_it)
{
    const int lengths[] = {1, 63, 64, 975, 976, 977, 2047, 2048, 4096, 100000};
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        SCOPED struct evbuffer *buffer = evbuffer_new();
        CHECK_EQ(evbuffer_add_printf(buffer, "%.*s%c", lengths[i] - 1, pattern(), '!'), lengths[i]);
        CHECK_EQ(evbuffer_get_contiguous_space(buffer), lengths[i]);
        const char *text = (char *)evbuffer_pullup(buffer, -1);
        CHECK_MEM(text, pattern(), lengths[i] - 1);
        CHECK_STR(text + lengths[i] - 1, "!");
    }
}

TEST(text_printed_in_many_calls_pulls_up_as_a_c_string)
{
    SCOPED struct evbuffer *buffer = evbuffer_new();
    for (int i = 0; i < 100; i++)
        evbuffer_add_printf(buffer, "%.30s", pattern() + 30 * i);
    const char *text = (char *)evbuffer_pullup(buffer, -1);
    CHECK_MEM(text, pattern(), 3000);
    CHECK_EQ(strlen(text), 3000);
}

TEST(one_add_is_one_extent_and_small_adds_extend_it)
{
    SCOPED struct evbuffer *small = evbuffer_new(), *large = evbuffer_new();
    add_text(small, "ab");
    add_text(small, "cd");
    CHECK_EXTENTS(small, "abcd");
    evbuffer_add(large, pattern(), PATTERN_SIZE);
    CHECK_EQ(evbuffer_get_contiguous_space(large), PATTERN_SIZE);
}

TEST(adds_after_expand_are_contiguous)
{
    SCOPED struct evbuffer *buffer = evbuffer_new();
    CHECK_EQ(evbuffer_expand(buffer, 50000), 0);
    CHECK_EQ(evbuffer_get_length(buffer), 0);
    CHECK_EQ(evbuffer_get_contiguous_space(buffer), 0);
    for (int i = 0; i < 500; i++)
        evbuffer_add(buffer, pattern() + 100 * i, 100);
    CHECK_EQ(evbuffer_get_contiguous_space(buffer), 50000);
}

TEST(contiguous_space_is_the_data_of_the_first_extent)
{
    SCOPED struct evbuffer *buffer = buffer_of("abc|defgh");
    CHECK_EQ(evbuffer_get_contiguous_space(buffer), 3);
    evbuffer_drain(buffer, 4);
    CHECK_EQ(evbuffer_get_contiguous_space(buffer), 4);
}

TEST(whole_extents_move_without_being_copied)
{
    SCOPED struct evbuffer *source = buffer_of("ab|cd|ef"), *target = buffer_of("12");
    struct evbuffer_iovec before[3], after[4];
    CHECK_EQ(evbuffer_peek(source, -1, NULL, before, 3), 3);

    CHECK_EQ(evbuffer_add_buffer(target, source), 0);
    CHECK_HOLDS(source, "");
    CHECK_EQ(evbuffer_peek(target, -1, NULL, after, 4), 4);
    CHECK_MEM(after + 1, before, sizeof before);

    add_text(source, "yz");
    CHECK_EQ(evbuffer_prepend_buffer(source, target), 0);
    CHECK_EXTENTS(source, "12|ab|cd|ef|yz");

    CHECK_EQ(evbuffer_remove_buffer(source, target, 7), 7);
    CHECK_HOLDS(target, "12abcde");
    CHECK_EXTENTS(source, "f|yz");
    CHECK(evbuffer_peek(target, -1, NULL, after, 4) >= 3);
    CHECK_PTR(after[1].iov_base, before[0].iov_base);
    CHECK_PTR(after[2].iov_base, before[1].iov_base);
}

TEST(moving_a_buffer_onto_itself_does_nothing)
{
    SCOPED struct evbuffer *buffer = buffer_of("ab|cd");
    CHECK_EQ(evbuffer_add_buffer(buffer, buffer), 0);
    CHECK_EQ(evbuffer_prepend_buffer(buffer, buffer), 0);
    CHECK_EQ(evbuffer_remove_buffer(buffer, buffer, 3), 0);
    CHECK_EXTENTS(buffer, "ab|cd");
}

TEST(a_frozen_end_refuses_additions)
{
    SCOPED struct evbuffer *buffer = buffer_of("kept"), *other = buffer_of("other");
    struct evbuffer_iovec vector = {"x", 1}, room;
    CHECK_EQ(evbuffer_reserve_space(buffer, 1, &room, 1), 1);
    room.iov_len = 1;
    CHECK_EQ(evbuffer_freeze(buffer, AT_END), 0);
    CHECK_EQ(evbuffer_add(buffer, "x", 1), -1);
    CHECK_EQ(evbuffer_add(buffer, "", 0), -1);
    CHECK_EQ(evbuffer_add_printf(buffer, "x"), -1);
    CHECK_EQ(evbuffer_add_iovec(buffer, &vector, 1), 0);
    CHECK_EQ(lend(buffer, "x"), -1);
    CHECK_EQ(lend(buffer, ""), -1);
    CHECK_EQ(evbuffer_add_file(buffer, pattern_file(9), 0, 9), -1);
    CHECK_EQ(evbuffer_add_buffer(buffer, other), -1);
    CHECK_EQ(evbuffer_add_buffer_reference(buffer, other), -1);
    CHECK_EQ(evbuffer_remove_buffer(other, buffer, 1), -1);
    CHECK_EQ(evbuffer_commit_space(buffer, &room, 1), -1);
    CHECK_EQ(evbuffer_reserve_space(buffer, 1, &room, 1), -1);
    CHECK_EQ(evbuffer_read(buffer, pattern_file(9), -1), -1);
    CHECK_TRACE("");
    CHECK_HOLDS(buffer, "kept");
    CHECK_HOLDS(other, "other");

    CHECK_EQ(evbuffer_drain(buffer, 1), 0);
    CHECK_EQ(evbuffer_prepend(buffer, "w", 1), 0);
    CHECK_EQ(evbuffer_prepend_buffer(buffer, other), 0);
    CHECK_HOLDS(buffer, "otherwept");
}

TEST(a_frozen_front_refuses_removing_copying_and_prepending)
{
    SCOPED struct evbuffer *buffer = buffer_of("kept\n"), *other = buffer_of("other");
    struct evbuffer_ptr second = position(buffer, 1);
    char out[8];
    CHECK_EQ(evbuffer_freeze(buffer, AT_FRONT), 0);
    CHECK_EQ(evbuffer_prepend(buffer, "x", 1), -1);
    CHECK_EQ(evbuffer_drain(buffer, 1), -1);
    CHECK_EQ(evbuffer_remove(buffer, out, 1), -1);
    CHECK_EQ(evbuffer_copyout(buffer, out, 1), -1);
    CHECK_EQ(evbuffer_copyout_from(buffer, &second, out, 1), -1);
    CHECK_PTR(evbuffer_readln(buffer, NULL, EVBUFFER_EOL_LF), NULL);
    CHECK_PTR(evbuffer_readline(buffer), NULL);
    CHECK_EQ(evbuffer_add_buffer(other, buffer), -1);
    CHECK_EQ(evbuffer_prepend_buffer(other, buffer), -1);
    CHECK_EQ(evbuffer_prepend_buffer(buffer, other), -1);
    CHECK_EQ(evbuffer_remove_buffer(buffer, other, 1), -1);
    CHECK_EQ(evbuffer_write(buffer, STDERR_FILENO), -1);
    CHECK_HOLDS(buffer, "kept\n");
    CHECK_HOLDS(other, "other");

    CHECK_EQ(evbuffer_add_buffer_reference(other, buffer), 0);
    add_text(buffer, "more");
    CHECK_HOLDS(buffer, "kept\nmore");
}

TEST(having_nothing_to_do_succeeds_even_when_frozen)
{
    SCOPED struct evbuffer *empty = evbuffer_new(), *full = buffer_of("full");
    char out[4];
    for (int end = AT_END; end <= AT_FRONT; end++) {
        evbuffer_freeze(empty, end);
        evbuffer_freeze(full, end);
    }
    CHECK_EQ(evbuffer_prepend(full, "", 0), 0);
    CHECK_EQ(evbuffer_drain(empty, 5), 0);
    CHECK_EQ(evbuffer_remove(empty, out, 4), 0);
    CHECK_EQ(evbuffer_remove(full, out, 0), 0);
    CHECK_EQ(evbuffer_copyout(empty, out, 4), 0);
    CHECK_EQ(evbuffer_add_buffer(full, empty), 0);
    CHECK_EQ(evbuffer_add_buffer(full, full), 0);
    CHECK_EQ(evbuffer_prepend_buffer(full, empty), 0);
    CHECK_EQ(evbuffer_remove_buffer(full, empty, 0), 0);
    CHECK_EQ(evbuffer_remove_buffer(full, full, 2), 0);
    CHECK_EQ(evbuffer_add_buffer_reference(full, empty), 0);
}

TEST(looking_ignores_freezing)
{
    SCOPED struct evbuffer *buffer = buffer_of("ab|c\n");
    evbuffer_freeze(buffer, AT_FRONT);
    evbuffer_freeze(buffer, AT_END);
    CHECK_EQ(evbuffer_search(buffer, "bc", 2, NULL).pos, 1);
    CHECK_EQ(evbuffer_search_eol(buffer, NULL, NULL, EVBUFFER_EOL_LF).pos, 3);
    CHECK_EQ(evbuffer_peek(buffer, -1, NULL, NULL, 0), 2);
    CHECK_MEM(evbuffer_pullup(buffer, -1), "abc\n", 4);
    CHECK_EQ(evbuffer_expand(buffer, 5000), 0);
}

TEST(freezing_is_not_counted)
{
    SCOPED struct evbuffer *buffer = buffer_of("ab");
    for (int end = AT_END; end <= AT_FRONT; end++) {
        evbuffer_freeze(buffer, end);
        evbuffer_freeze(buffer, end);
        CHECK_EQ(evbuffer_unfreeze(buffer, end), 0);
    }
    add_text(buffer, "c");
    CHECK_EQ(evbuffer_drain(buffer, 1), 0);
    CHECK_HOLDS(buffer, "bc");
}

DIFFERENCE(freeing_a_null_buffer_or_segment_does_nothing)
{
    count_allocations();
    evbuffer_free(NULL);
    evbuffer_file_segment_free(NULL);
    CHECK_EQ(live_allocations(), 0);
}
