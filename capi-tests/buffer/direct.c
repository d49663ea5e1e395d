/* Direct access to a buffer's memory: reserving, peeking and pulling up. */
#include "support.h"

static void write_to(struct evbuffer_iovec *vector, const char *text)
{
    CHECK(vector->iov_len >= strlen(text));
    vector->iov_len = strlen(text);
    memcpy(vector->iov_base, text, vector->iov_len);
}

TEST(one_vector_is_contiguous_room)
{
    SCOPED struct evbuffer *buffer = buffer_of("start ");
    struct evbuffer_iovec room;
    CHECK_EQ(evbuffer_reserve_space(buffer, 10000, &room, 1), 1);
    CHECK(room.iov_len >= 10000);
    memset(room.iov_base, '.', room.iov_len);
    write_to(&room, "end");
    CHECK_EQ(evbuffer_commit_space(buffer, &room, 1), 0);
    CHECK_HOLDS(buffer, "start end");
}

TEST(reserving_refuses_bad_arguments)
{
    SCOPED struct evbuffer *buffer = evbuffer_new();
    struct evbuffer_iovec vectors[2];
    CHECK_EQ(evbuffer_reserve_space(buffer, 10, vectors, 0), -1);
    CHECK_EQ(evbuffer_reserve_space(buffer, 10, vectors, -1), -1);
    CHECK_EQ(evbuffer_reserve_space(buffer, -1, vectors, 1), -1);
    CHECK_EQ(evbuffer_reserve_space(buffer, -1, vectors, 2), -1);
    CHECK_EQ(evbuffer_reserve_space(buffer, 0, vectors, 1), 1);
}

TEST(the_first_extent_holds_976_bytes)
{
    SCOPED struct evbuffer *buffer = buffer_of("sixsix");
    struct evbuffer_iovec vectors[2];
    CHECK_EQ(evbuffer_reserve_space(buffer, 970, vectors, 2), 1);
    CHECK_EQ(evbuffer_reserve_space(buffer, 971, vectors, 2), 2);
    CHECK_EQ(vectors[0].iov_len, 970);
    CHECK_PTR(vectors[0].iov_base, evbuffer_pullup(buffer, -1) + 6);
}

TEST(growing_reservations_keep_their_earlier_vectors)
{
    SCOPED struct evbuffer *buffer = evbuffer_new();
    struct evbuffer_iovec earlier[4], vectors[4];
    size_t room = 0;
    for (int count = 1; count <= 4; count++) {
        CHECK_EQ(evbuffer_reserve_space(buffer, room + 1000, vectors, 4), count);
        CHECK_MEM(vectors, earlier, (count - 1) * sizeof *vectors);
        CHECK(vectors[count - 1].iov_len >= 1000);
        room += vectors[count - 1].iov_len;
        memcpy(earlier, vectors, count * sizeof *vectors);
    }
    CHECK_EQ(evbuffer_reserve_space(buffer, 1, vectors, 4), 1);
    CHECK_MEM(vectors, earlier, sizeof *vectors);

    /* With no vector to spare, one extent replaces them all. */
    CHECK_EQ(evbuffer_reserve_space(buffer, room + 1, vectors, 4), 1);
    CHECK(vectors[0].iov_len > room);
}

TEST(extents_that_a_commit_does_not_reach_stay_reserved)
{
    SCOPED struct evbuffer *buffer = buffer_of("a");
    struct evbuffer_iovec first[2], again[2];
    CHECK_EQ(evbuffer_reserve_space(buffer, 5000, first, 2), 2);
    write_to(&first[0], "b");
    CHECK_EQ(evbuffer_commit_space(buffer, first, 1), 0);
    CHECK_EQ(evbuffer_reserve_space(buffer, 4000, again, 2), 2);
    CHECK_PTR(again[0].iov_base, (char *)first[0].iov_base + 1);
    CHECK_MEM(&again[1], &first[1], sizeof *first);
}

TEST(a_reservation_changes_nothing_and_may_be_abandoned)
{
    SCOPED struct evbuffer *buffer = buffer_of("ab");
    struct evbuffer_iovec vectors[2];
    evbuffer_add_cb(buffer, trace_change, "");
    CHECK_EQ(evbuffer_reserve_space(buffer, 5000, vectors, 2), 2);
    CHECK_EQ(evbuffer_commit_space(buffer, vectors, 0), 0);
    CHECK_TRACE("");
    add_extent(buffer, "cd", 2);
    add_text(buffer, "ef");
    CHECK_HOLDS(buffer, "abcdef");
}

TEST(commit_skips_what_a_shortened_vector_leaves)
{
    SCOPED struct evbuffer *buffer = buffer_of("a");
    struct evbuffer_iovec vectors[2];
    CHECK_EQ(evbuffer_reserve_space(buffer, 5000, vectors, 2), 2);
    write_to(&vectors[0], "bc");
    write_to(&vectors[1], "de");
    evbuffer_add_cb(buffer, trace_change, "");
    CHECK_EQ(evbuffer_commit_space(buffer, vectors, 2), 0);
    CHECK_TRACE("(1+4-0)");
    add_text(buffer, "f");
    CHECK_EXTENTS(buffer, "abc|def");
}

TEST(commit_refuses_vectors_that_were_not_reserved)
{
    SCOPED struct evbuffer *buffer = buffer_of("a");
    struct evbuffer_iovec vectors[2], wrong[2];
    CHECK_EQ(evbuffer_reserve_space(buffer, 5000, vectors, 2), 2);
    for (int i = 0; i < 2; i++) {
        memcpy(wrong, vectors, sizeof wrong);
        wrong[i].iov_len++;
        CHECK_EQ(evbuffer_commit_space(buffer, wrong, 2), -1);
        wrong[i] = (struct evbuffer_iovec){(char *)vectors[i].iov_base + 1, 1};
        CHECK_EQ(evbuffer_commit_space(buffer, wrong, 2), -1);
    }
    CHECK_HOLDS(buffer, "a");
}

TEST(peek_counts_the_extents_that_cover_a_length)
{
    SCOPED struct evbuffer *buffer = buffer_of("ab|cde|f|gh");
    struct evbuffer_iovec vectors[3] = {0};
    CHECK_EQ(evbuffer_peek(buffer, 0, NULL, vectors, 2), 0);
    CHECK_EQ(evbuffer_peek(buffer, 2, NULL, vectors, 2), 1);
    CHECK_EQ(evbuffer_peek(buffer, 3, NULL, vectors, 2), 2);
    CHECK_EQ(vectors[1].iov_len, 3);
    CHECK_EQ(evbuffer_peek(buffer, 6, NULL, vectors, 2), 3);
    CHECK_EQ(evbuffer_peek(buffer, 99, NULL, vectors, 2), 4);
    CHECK_PTR(vectors[2].iov_base, NULL);
}

TEST(peek_without_a_length_fills_the_vectors_or_counts_them_all)
{
    SCOPED struct evbuffer *buffer = buffer_of("ab|cde|f|gh");
    struct evbuffer_iovec vectors[8];
    CHECK_EQ(evbuffer_peek(buffer, -1, NULL, NULL, 0), 4);
    CHECK_EQ(evbuffer_peek(buffer, -1, NULL, vectors, 2), 2);
    CHECK_EQ(evbuffer_peek(buffer, -1, NULL, vectors, 8), 4);
}

TEST(peek_starts_at_a_position)
{
    SCOPED struct evbuffer *buffer = buffer_of("ab|cde|f");
    struct evbuffer_iovec vectors[4];
    struct evbuffer_ptr middle = position(buffer, 3), end = position(buffer, 6);
    struct evbuffer_ptr missing = evbuffer_search(buffer, "z", 1, NULL);
    CHECK_EQ(evbuffer_peek(buffer, -1, &middle, vectors, 4), 2);
    CHECK_EQ(vectors[0].iov_len, 2);
    CHECK_MEM(vectors[0].iov_base, "de", 2);
    CHECK_EQ(evbuffer_peek(buffer, -1, &middle, NULL, 0), 2);
    CHECK_EQ(evbuffer_peek(buffer, 2, &middle, vectors, 4), 1);
    CHECK_EQ(evbuffer_peek(buffer, -1, &end, vectors, 4), 0);
    CHECK_EQ(evbuffer_peek(buffer, -1, &missing, vectors, 4), 0);
}

DIFFERENCE(peek_shows_no_empty_extents)
{
    SCOPED struct evbuffer *buffer = buffer_of("ab");
    struct evbuffer_iovec vectors[4];
    lend(buffer, "");
    evbuffer_reserve_space(buffer, 5000, vectors, 2);
    CHECK_EQ(evbuffer_peek(buffer, -1, NULL, vectors, 4), 1);
}

TEST(pullup_gives_null_for_nothing_or_too_much)
{
    SCOPED struct evbuffer *buffer = buffer_of("ab|cd"), *empty = evbuffer_new();
    CHECK_PTR(evbuffer_pullup(empty, -1), NULL);
    CHECK_PTR(evbuffer_pullup(empty, 1), NULL);
    CHECK_PTR(evbuffer_pullup(buffer, 0), NULL);
    CHECK_PTR(evbuffer_pullup(buffer, 5), NULL);
    CHECK_EXTENTS(buffer, "ab|cd");
}

TEST(pullup_joins_only_what_was_asked_for_and_reports_no_change)
{
    SCOPED struct evbuffer *buffer = buffer_of("ab|cd|ef|gh");
    evbuffer_add_cb(buffer, trace_change, "");
    CHECK_MEM(evbuffer_pullup(buffer, 5), "abcde", 5);
    CHECK_EXTENTS(buffer, "abcde|f|gh");
    CHECK_MEM(EVBUFFER_DATA(buffer), "abcdefgh", 8);
    CHECK_EQ(EVBUFFER_LENGTH(buffer), 8);
    CHECK_TRACE("");
}

TEST(pullup_leaves_contiguous_bytes_in_place)
{
    SCOPED struct evbuffer *buffer = evbuffer_new();
    const char *text = "lent";
    lend(buffer, text);
    add_text(buffer, "more");
    CHECK_PTR(evbuffer_pullup(buffer, 4), text);
    CHECK_TRACE("");
}

TEST(pulled_up_bytes_can_be_written_to)
{
    SCOPED struct evbuffer *buffer = buffer_of("ab|cd");
    evbuffer_pullup(buffer, 3)[2] = 'C';
    CHECK_HOLDS(buffer, "abCd");
}

TEST(draining_part_of_an_extent_does_not_move_the_rest)
{
    SCOPED struct evbuffer *buffer = buffer_of("abcdef");
    const unsigned char *bytes = evbuffer_pullup(buffer, -1);
    evbuffer_drain(buffer, 4);
    CHECK_PTR(evbuffer_pullup(buffer, -1), bytes + 4);
    CHECK_MEM(bytes + 4, "ef", 2);
}

TEST(drained_bytes_can_be_put_back)
{
    SCOPED struct evbuffer *buffer = buffer_of("abcdef");
    const unsigned char *bytes = evbuffer_pullup(buffer, -1);
    evbuffer_drain(buffer, 4);
    CHECK_EQ(evbuffer_prepend(buffer, bytes + 2, 2), 0);
    CHECK_PTR(evbuffer_pullup(buffer, -1), bytes + 2);
    CHECK_EQ(evbuffer_prepend(buffer, bytes + 1, 2), 0);
    CHECK_HOLDS(buffer, "bccdef");
}

TEST(a_buffer_can_be_given_its_own_bytes)
{
    SCOPED struct evbuffer *buffer = buffer_of("abc");
    CHECK_EQ(evbuffer_add(buffer, evbuffer_pullup(buffer, -1), 3), 0);
    CHECK_EQ(evbuffer_prepend(buffer, evbuffer_pullup(buffer, -1) + 1, 2), 0);
    CHECK_HOLDS(buffer, "bcabcabc");
}
