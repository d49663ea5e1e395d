/* Memory that a buffer borrows from the program, or shares with another buffer. */
#include "support.h"

TEST(a_cleanup_runs_when_the_last_byte_goes_and_before_the_callbacks)
{
    SCOPED struct evbuffer *buffer = evbuffer_new();
    CHECK_EQ(lend(buffer, "one"), 0);
    CHECK_EQ(lend(buffer, "two"), 0);
    evbuffer_add_cb(buffer, trace_change, "");
    evbuffer_drain(buffer, 2);
    CHECK_TRACE("(6+0-2)");
    evbuffer_drain(buffer, 4);
    CHECK_TRACE("cleanup(one)cleanup(two)(4+0-4)");
}

TEST(writing_pulling_up_and_freeing_release_references)
{
    struct evbuffer *buffer = evbuffer_new();
    int fds[2];
    socket_pair(fds);
    lend(buffer, "sent");
    CHECK_EQ(evbuffer_write(buffer, fds[0]), 4);
    CHECK_TRACE("cleanup(sent)");
    lend(buffer, "copied");
    lend(buffer, "partly");
    CHECK_MEM(evbuffer_pullup(buffer, 8), "copiedpa", 8);
    CHECK_TRACE("cleanup(copied)");
    evbuffer_free(buffer);
    CHECK_TRACE("cleanup(partly)");
}

TEST(a_reference_follows_its_bytes_to_another_buffer)
{
    struct evbuffer *source = evbuffer_new(), *target = evbuffer_new();
    const char *text = "lent";
    lend(source, text);
    add_text(source, "own");
    CHECK_EQ(evbuffer_remove_buffer(source, target, 5), 5);
    evbuffer_free(source);
    CHECK_TRACE("");
    CHECK_PTR(evbuffer_pullup(target, 4), text);
    evbuffer_free(target);
    CHECK_TRACE("cleanup(lent)");
}

TEST(lent_memory_is_never_written_to)
{
    SCOPED struct evbuffer *buffer = evbuffer_new();
    char memory[] = "abcdef";
    CHECK_EQ(evbuffer_add_reference(buffer, memory, 4, NULL, NULL), 0);
    evbuffer_drain(buffer, 2);
    evbuffer_prepend(buffer, "<", 1);
    add_text(buffer, ">");
    CHECK_MEM(evbuffer_pullup(buffer, -1), "<cd>", 4);
    CHECK_STR(memory, "abcdef");
}

TEST(an_empty_reference_is_cleaned_up_once_and_not_at_once)
{
    struct evbuffer *buffer = evbuffer_new();
    CHECK_EQ(evbuffer_add_reference(buffer, NULL, 0, trace_cleanup, NULL), 0);
    CHECK_TRACE("");
    evbuffer_prepend(buffer, "a", 1);
    add_text(buffer, "b");
    CHECK_HOLDS(buffer, "ab");
    evbuffer_drain(buffer, 2);
    CHECK_TRACE("cleanup()");
    CHECK_EQ(evbuffer_add_reference(buffer, NULL, 0, trace_cleanup, NULL), 0);
    evbuffer_free(buffer);
    CHECK_TRACE("cleanup()");
}

static void refill(const void *data UNUSED, size_t length UNUSED, void *buffer)
{
    CHECK_HOLDS(buffer, "est");
    add_text(buffer, " and more");
}

DIFFERENCE(a_cleanup_may_change_the_buffer)
{
    SCOPED struct evbuffer *buffer = evbuffer_new();
    evbuffer_add_reference(buffer, "lent", 4, refill, buffer);
    add_text(buffer, "rest");
    CHECK_EQ(evbuffer_drain(buffer, 5), 0);
    CHECK_HOLDS(buffer, "est and more");
}

TEST(shared_bytes_are_not_copied_and_outlive_their_source)
{
    struct evbuffer *source = buffer_of("own "), *copy = evbuffer_new();
    lend(source, "lent");
    CHECK_EQ(evbuffer_add_buffer_reference(copy, source), 0);
    CHECK_HOLDS(source, "own lent");
    CHECK_PTR(evbuffer_pullup(copy, 4), evbuffer_pullup(source, 4));
    evbuffer_free(source);
    CHECK_HOLDS(copy, "own lent");
    CHECK_TRACE("");
    evbuffer_free(copy);
    CHECK_TRACE("cleanup(lent)");
}

TEST(buffers_that_share_bytes_change_independently)
{
    SCOPED struct evbuffer *source = buffer_of("shared"), *copy = evbuffer_new();
    evbuffer_add_buffer_reference(copy, source);
    add_text(source, "!");
    add_text(copy, "?");
    evbuffer_drain(source, 3);
    evbuffer_prepend(source, "bo", 2);
    CHECK_HOLDS(copy, "shared?");
    evbuffer_drain(copy, 4);
    evbuffer_prepend(copy, "f", 1);
    CHECK_HOLDS(source, "bored!");
    CHECK_HOLDS(copy, "fed?");
}

DIFFERENCE(pulling_up_shared_bytes_keeps_the_buffers_apart)
{
    SCOPED struct evbuffer *source = buffer_of("to "), *a = evbuffer_new(), *b = evbuffer_new();
    struct evbuffer *all[] = {a, b, source};
    evbuffer_add_buffer_reference(a, source);
    evbuffer_add_buffer_reference(b, source);
    for (int i = 0; i < 3; i++) {
        add_extent(all[i], &"abs"[i], 1);
        CHECK(evbuffer_pullup(all[i], -1));
    }
    CHECK_HOLDS(a, "to a");
    CHECK_HOLDS(b, "to b");
    CHECK_HOLDS(source, "to s");
}

TEST(only_first_hand_memory_can_be_shared)
{
    SCOPED struct evbuffer *source = buffer_of("abc"), *copy = evbuffer_new();
    SCOPED struct evbuffer *file = buffer_of("abc"), *target = evbuffer_new();
    evbuffer_add_buffer_reference(copy, source);
    evbuffer_add_file(file, pattern_file(10), 0, 10);
    CHECK_EQ(evbuffer_add_buffer_reference(source, source), -1);
    CHECK_EQ(evbuffer_add_buffer_reference(target, copy), -1);
    CHECK_EQ(evbuffer_add_buffer_reference(target, file), -1);
    CHECK_HOLDS(target, "");
}

TEST(bytes_can_be_shared_with_a_buffer_that_has_only_reserved_space)
{
    SCOPED struct evbuffer *source = buffer_of("abc"), *copy = evbuffer_new();
    evbuffer_expand(copy, 100);
    CHECK_EQ(evbuffer_add_buffer_reference(copy, source), 0);
    add_text(copy, "d");
    CHECK_HOLDS(copy, "abcd");
}

#ifdef EVENTIDE_VERSION
EXTENSION(a_reference_with_an_offset_is_cleaned_up_from_its_start)
{
    SCOPED struct evbuffer *buffer = evbuffer_new();
    const char *text = "headbodytail";
    CHECK_EQ(evbuffer_add_reference_with_offset(buffer, text, 4, 4, trace_cleanup, NULL), 0);
    CHECK_HOLDS(buffer, "body");
    evbuffer_drain(buffer, 4);
    CHECK_TRACE("cleanup(headbody)");
}
#endif
