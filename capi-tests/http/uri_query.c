#include "harness.h"

#include <sys/queue.h>

#include <event2/http.h>
#include <event2/keyvalq_struct.h>

/* The parsers must not read the list that they are given, so each starts from garbage. */
static struct evkeyvalq *garbage(void)
{
    static struct evkeyvalq list;
    return memset(&list, 0xa5, sizeof list);
}

/* Shows a parser's result and its list, which is then cleared. */
static const char *outcome(int result, struct evkeyvalq *list)
{
    static char text[256];
    int length = snprintf(text, sizeof text, "%d", result);
    struct evkeyval *entry;
    TAILQ_FOREACH(entry, list, next)
        length += snprintf(text + length, sizeof text - length, " %s:%s", entry->key, entry->value);
    evhttp_clear_headers(list);
    return text;
}

static const char *of_query(const char *query)
{
    struct evkeyvalq *list = garbage();
    return outcome(evhttp_parse_query_str(query, list), list);
}

static const char *of_uri(const char *uri)
{
    struct evkeyvalq *list = garbage();
    return outcome(evhttp_parse_query(uri, list), list);
}

TEST(values_are_decoded_and_keys_are_not)
{
    CHECK_STR(of_query("a+%41=b+%41&c=%0d%0a"), "0 a+%41:b A c:\r\n");
    CHECK_STR(of_query("a=x%00y&b=%zz"), "0 a:x b:%zz");
}

TEST(a_query_splits_at_ampersands_and_then_the_first_equals_sign)
{
    CHECK_STR(of_query("a=1;b=2&a==&A=3"), "0 a:1;b=2 a:= A:3");
    CHECK_STR(of_query("?a=1#b"), "0 ?a:1#b");
    CHECK_STR(of_query("a="), "0 a:");
    CHECK_STR(of_query("a=1&"), "0 a:1");
    CHECK_STR(of_query(""), "0");
    CHECK_STR(of_query(NULL), "0");
}

TEST(a_malformed_query_leaves_the_list_empty)
{
    static const char *const cases[] = {"a", "=1", "&", "&a=1", "a=1&&", "a=1&&b=2", "a=1&b"};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        CHECK_STR(of_query(cases[i]), "-1");
}

TEST(a_whole_uri_is_parsed_strictly)
{
    CHECK_STR(of_uri("http://h/p?a=1&b=x+y#c=3"), "0 a:1 b:x y");
    CHECK_STR(of_uri("/p"), "0");
    CHECK_STR(of_uri("/p?"), "0");
    CHECK_STR(of_uri("/p?a[]=1"), "-1");
    CHECK_STR(of_uri("/p?a"), "-1");
}

TEST(a_query_is_never_cut_short_by_lack_of_memory)
{
    count_allocations();
    capture_log();
    for (long allowed = 0;; allowed++) {
        struct evkeyvalq *list = garbage();
        fail_allocations_after(allowed);
        int result = evhttp_parse_query("/?a=1&b=2", list);
        bool refused = allow_allocations() > 0;
        CHECK_STR(outcome(result, list), refused ? "-1" : "0 a:1 b:2");
        CHECK_EQ(live_allocations(), 0);
        if (!refused)
            break;
    }
}

#ifdef EVENTIDE_VERSION

static const char *with_flags(const char *query, unsigned flags)
{
    struct evkeyvalq *list = garbage();
    return outcome(evhttp_parse_query_str_flags(query, list, flags), list);
}

EXTENSION(a_nonconformant_query_may_lack_keys_and_values)
{
    CHECK_STR(with_flags("&a&=1&&b=2&c", EVHTTP_URI_QUERY_NONCONFORMANT), "0 a: b:2 c:");
    CHECK_STR(with_flags("a", 0), "-1");
}

EXTENSION(only_the_last_value_of_a_key_can_be_kept)
{
    unsigned both = EVHTTP_URI_QUERY_LAST_VAL | EVHTTP_URI_QUERY_NONCONFORMANT;
    CHECK_STR(with_flags("b=1&a=2&z=3&B=4&a=5", EVHTTP_URI_QUERY_LAST_VAL), "0 z:3 B:4 a:5");
    CHECK_STR(with_flags("a=1&a", EVHTTP_URI_QUERY_LAST_VAL), "-1");
    CHECK_STR(with_flags("a=1&a", both), "0 a:");
}

#endif
