/* Header lists. */
#include "server_support.h"

#include <sys/queue.h>

static struct evkeyvalq list = TAILQ_HEAD_INITIALIZER(list);

static void add(const char *key, const char *value)
{
    CHECK_EQ(evhttp_add_header(&list, key, value), 0);
}

TEST(adding_appends_and_the_first_match_counts)
{
    add("Name", "1");
    add("Other", "2");
    add("NAME", "3");
    CHECK_STR(list_text(&list), "Name=1|Other=2|NAME=3|");
    CHECK_STR(evhttp_find_header(&list, "name"), "1");
    CHECK_STR(evhttp_find_header(&list, "Nam"), NULL);
    CHECK_STR(evhttp_find_header(&list, "Names"), NULL);
    CHECK_EQ(evhttp_remove_header(&list, "nAme"), 0);
    CHECK_STR(evhttp_find_header(&list, "name"), "3");
    CHECK_EQ(evhttp_remove_header(&list, "missing"), -1);
    evhttp_clear_headers(&list);
    CHECK(TAILQ_EMPTY(&list));
    add("Again", "4");
    CHECK_STR(list_text(&list), "Again=4|");
    evhttp_clear_headers(&list);
}

TEST(only_line_breaks_are_refused)
{
    CHECK_EQ(evhttp_add_header(&list, "A\rB", "v"), -1);
    CHECK_EQ(evhttp_add_header(&list, "A\nB", "v"), -1);
    CHECK_EQ(evhttp_add_header(&list, "A", "one\r\n two"), -1);
    CHECK_EQ(evhttp_add_header(&list, "A", "one\n"), -1);
    add(" a:b ", "\t v ");
    CHECK_EQ(evhttp_add_header(&list, "", ""), IS_2_2 ? -1 : 0);
    CHECK_STR(list_text(&list), IS_2_2 ? " a:b =\t v |" : " a:b =\t v |=|");
    evhttp_clear_headers(&list);
}

TEST(a_list_is_a_tail_queue_that_the_program_may_edit)
{
    add("a", "1");
    add("b", "2");
    add("c", "3");
    add("d", "4");
    CHECK_EQ(evhttp_remove_header(&list, "d"), 0);
    CHECK_EQ(evhttp_remove_header(&list, "a"), 0);
    CHECK_STR(TAILQ_LAST(&list, evkeyvalq)->key, "c");

    struct evkeyval *moved = TAILQ_FIRST(&list);
    TAILQ_REMOVE(&list, moved, next);
    free(moved->value);
    moved->value = strdup("replaced");
    TAILQ_INSERT_TAIL(&list, moved, next);
    add("e", "5");
    CHECK_STR(list_text(&list), "c=3|b=replaced|e=5|");
    evhttp_clear_headers(&list);
}

TEST(an_entry_is_three_blocks_and_is_added_whole_or_not_at_all)
{
    count_allocations();
    capture_log();
    for (int allowed = 0; allowed < 3; allowed++) {
        fail_allocations_after(allowed);
        CHECK_EQ(evhttp_add_header(&list, "a", "1"), -1);
        allow_allocations();
        CHECK(TAILQ_EMPTY(&list));
        CHECK_EQ(live_allocations(), 0);
    }
    add("a", "1");
    CHECK_EQ(live_allocations(), 3);
    evhttp_clear_headers(&list);
    CHECK_EQ(live_allocations(), 0);
}
