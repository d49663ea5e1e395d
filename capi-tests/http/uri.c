#include "harness.h"

#include <event2/event.h>
#include <event2/http.h>

static const char *or_dash(const char *text)
{
    return text ? text : "-";
}

/* "scheme userinfo host port path query fragment", with a dash for NULL. */
static const char *components(const struct evhttp_uri *uri)
{
    static char text[256];
    snprintf(text, sizeof text, "%s %s %s %d %s %s %s", or_dash(evhttp_uri_get_scheme(uri)),
             or_dash(evhttp_uri_get_userinfo(uri)), or_dash(evhttp_uri_get_host(uri)),
             evhttp_uri_get_port(uri), or_dash(evhttp_uri_get_path(uri)),
             or_dash(evhttp_uri_get_query(uri)), or_dash(evhttp_uri_get_fragment(uri)));
    return text;
}

static const char *joined(struct evhttp_uri *uri)
{
    static char text[256];
    return evhttp_uri_join(uri, text, sizeof text);
}

static void check_parse(const char *text, unsigned flags, const char *expected)
{
    struct evhttp_uri *uri = evhttp_uri_parse_with_flags(text, flags);
    if (!uri)
        FAIL("\"%s\" was refused", text);
    CHECK_STR(components(uri), expected);
    CHECK_STR(joined(uri), text);
    evhttp_uri_free(uri);
}

static void check_refused(const char *text, unsigned flags)
{
    if (evhttp_uri_parse_with_flags(text, flags))
        FAIL("\"%s\" was accepted", text);
}

TEST(references_split_into_components_and_join_again)
{
    static const char *const cases[][2] = {
        {"HTTP://U:p@Ex%41.com:8080/a%20b/?q=1&r#f", "HTTP U:p Ex%41.com 8080 /a%20b/ q=1&r f"},
        {"", "- - - -1  - -"},
        {"?", "- - - -1   -"},
        {"#", "- - - -1  - "},
        {"?a:b", "- - - -1  a:b -"},
        {"a/b:c", "- - - -1 a/b:c - -"},
        {"/a?b?c/d#e?f/", "- - - -1 /a b?c/d e?f/"},
        {"*", "- - - -1 * - -"},
        {"h:80", "h - - -1 80 - -"},
        {"a+.-1:b:c", "a+.-1 - - -1 b:c - -"},
        {"mailto:a@b", "mailto - - -1 a@b - -"},
        {"file:///etc", "file -  -1 /etc - -"},
        {"//", "- -  -1  - -"},
        {"///x", "- -  -1 /x - -"},
        {"//h//x", "- - h -1 //x - -"},
        {"http://@h", "http  h -1  - -"},
        {"http://:80", "http -  80  - -"},
        {"http://h:0", "http - h 0  - -"},
        {"http://h:65535?q", "http - h 65535  q -"},
        {"http://h#f?x", "http - h -1  - f?x"},
        {"http://[::1]:8", "http - [::1] 8  - -"},
        {"http://[::ffff:1.2.3.4]/", "http - [::ffff:1.2.3.4] -1 / - -"},
        {"http://[v1.x:!]/", "http - [v1.x:!] -1 / - -"},
        {"http://unix:80/x", "http - unix 80 /x - -"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        check_parse(cases[i][0], 0, cases[i][1]);
        check_parse(cases[i][0], EVHTTP_URI_NONCONFORMANT, cases[i][1]);
    }
}

TEST(a_port_may_be_empty_or_padded)
{
    struct evhttp_uri *empty = evhttp_uri_parse("http://h:/");
    struct evhttp_uri *padded = evhttp_uri_parse("http://h:000000000080");
    CHECK_STR(joined(empty), "http://h/");
    CHECK_STR(joined(padded), "http://h:80");
    evhttp_uri_free(empty);
    evhttp_uri_free(padded);
}

TEST(a_bad_scheme_or_authority_is_refused_under_either_flag)
{
    static const char *const cases[] = {
        ":a",        "1.2.3.4:80", "a b:c",    "a%41:b",      "//h:65536",    "//h:99999999999/",
        "//h:-1",    "//h:8a",     "//a:1:2",  "//a@b@c/",    "//a b",        "//a b@c",
        "//\x01",    "//\xc3\xa9", "//h%4",    "//u%zz@h",    "//h\\x",       "//[]",
        "//[::1",    "//[::1]x",   "//[:::]",  "//[1.2.3.4]", "//[1::2::3]",  "//[fe80::1%251]/",
        "//[v.x]",   "//[vg.x]",   "//[v1]",   "//[v1.%41]",  "//[::1.2.3]",  "//[00001::]",
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        check_refused(cases[i], 0);
        check_refused(cases[i], EVHTTP_URI_NONCONFORMANT);
    }
}

TEST(the_nonconformant_flag_relaxes_path_query_and_fragment)
{
    static const char *const cases[][2] = {
        {"/a b", "- - - -1 /a b - -"},       {"/%zz", "- - - -1 /%zz - -"},
        {"/%4", "- - - -1 /%4 - -"},         {"/?a[]=1", "- - - -1 / a[]=1 -"},
        {"/#a#b", "- - - -1 / - a#b"},       {"/\xc3\xa9|{", "- - - -1 /\xc3\xa9|{ - -"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        check_refused(cases[i][0], 0);
        check_parse(cases[i][0], EVHTTP_URI_NONCONFORMANT, cases[i][1]);
    }
}

TEST(setters_copy_and_null_removes)
{
    struct evhttp_uri *uri = evhttp_uri_new();
    CHECK_STR(components(uri), "- - - -1 - - -");
    CHECK_STR(joined(uri), "");

    char host[] = "[::1]";
    CHECK_EQ(evhttp_uri_set_host(uri, host), 0);
    host[0] = 'x';
    CHECK_EQ(evhttp_uri_set_scheme(uri, "ftp"), 0);
    CHECK_EQ(evhttp_uri_set_userinfo(uri, "u:p"), 0);
    CHECK_EQ(evhttp_uri_set_port(uri, 99999), 0);
    CHECK_EQ(evhttp_uri_set_path(uri, "/p"), 0);
    CHECK_EQ(evhttp_uri_set_query(uri, ""), 0);
    CHECK_EQ(evhttp_uri_set_fragment(uri, ""), 0);
    CHECK_STR(joined(uri), "ftp://u:p@[::1]:99999/p?#");

    CHECK_EQ(evhttp_uri_set_host(uri, NULL), 0);
    CHECK_STR(joined(uri), "ftp:/p?#");
    CHECK_EQ(evhttp_uri_set_scheme(uri, NULL), 0);
    CHECK_EQ(evhttp_uri_set_userinfo(uri, NULL), 0);
    CHECK_EQ(evhttp_uri_set_port(uri, -1), 0);
    CHECK_EQ(evhttp_uri_set_path(uri, NULL), 0);
    CHECK_EQ(evhttp_uri_set_query(uri, NULL), 0);
    CHECK_EQ(evhttp_uri_set_fragment(uri, NULL), 0);
    CHECK_STR(components(uri), "- - - -1 - - -");
    evhttp_uri_free(uri);
}

TEST(a_refused_component_changes_nothing)
{
    struct evhttp_uri *uri = evhttp_uri_parse("s://u@h:1/p?q#f");
    CHECK_EQ(evhttp_uri_set_scheme(uri, ""), -1);
    CHECK_EQ(evhttp_uri_set_scheme(uri, "1a"), -1);
    CHECK_EQ(evhttp_uri_set_userinfo(uri, "a@b"), -1);
    CHECK_EQ(evhttp_uri_set_host(uri, "a:1"), -1);
    CHECK_EQ(evhttp_uri_set_host(uri, "[x]"), -1);
    CHECK_EQ(evhttp_uri_set_port(uri, -2), -1);
    CHECK_EQ(evhttp_uri_set_path(uri, "/a b"), -1);
    CHECK_EQ(evhttp_uri_set_query(uri, "a b"), -1);
    CHECK_EQ(evhttp_uri_set_fragment(uri, "a#b"), -1);
    CHECK_STR(joined(uri), "s://u@h:1/p?q#f");
    evhttp_uri_free(uri);
}

TEST(setters_follow_the_current_flags)
{
    struct evhttp_uri *uri = evhttp_uri_new();
    evhttp_uri_set_flags(uri, EVHTTP_URI_NONCONFORMANT);
    CHECK_EQ(evhttp_uri_set_path(uri, "/a b"), 0);
    CHECK_EQ(evhttp_uri_set_query(uri, "c d?"), 0);
    CHECK_EQ(evhttp_uri_set_fragment(uri, "e#f"), 0);
    CHECK_EQ(evhttp_uri_set_path(uri, "/a?"), -1);
    CHECK_EQ(evhttp_uri_set_path(uri, "/a#"), -1);
    CHECK_EQ(evhttp_uri_set_query(uri, "#"), -1);
    CHECK_EQ(evhttp_uri_set_host(uri, "a b"), -1);
    CHECK_STR(joined(uri), "/a b?c d?#e#f");
    evhttp_uri_free(uri);
}

TEST(setting_one_component_leaves_the_others_in_place)
{
    struct evhttp_uri *uri = evhttp_uri_parse("http://h/p?q");
    const char *host = evhttp_uri_get_host(uri);
    CHECK_EQ(evhttp_uri_set_path(uri, "/a/much/longer/path/than/the/one/before"), 0);
    CHECK_EQ(evhttp_uri_set_fragment(uri, evhttp_uri_get_query(uri)), 0);
    CHECK_PTR(evhttp_uri_get_host(uri), host);
    CHECK_STR(host, "h");
    CHECK_STR(evhttp_uri_get_fragment(uri), "q");
    evhttp_uri_free(uri);
}

TEST(a_failed_join_leaves_the_buffer_alone)
{
    char buffer[8] = "before";
    struct evhttp_uri *uri = evhttp_uri_parse("//h/abc");
    CHECK_PTR(evhttp_uri_join(uri, buffer, 7), NULL);
    CHECK_PTR(evhttp_uri_join(uri, buffer, 0), NULL);
    CHECK_PTR(evhttp_uri_join(uri, NULL, 8), NULL);
    CHECK_PTR(evhttp_uri_join(NULL, buffer, 8), NULL);
    CHECK_EQ(evhttp_uri_set_path(uri, "x"), 0);
    CHECK_PTR(evhttp_uri_join(uri, buffer, 8), NULL);
    CHECK_STR(buffer, "before");

    CHECK_EQ(evhttp_uri_set_path(uri, "/abc"), 0);
    CHECK_PTR(evhttp_uri_join(uri, buffer, 8), buffer);
    CHECK_STR(buffer, "//h/abc");
    evhttp_uri_free(uri);
}

TEST(parsing_without_memory_fails_and_leaks_nothing)
{
    count_allocations();
    struct evhttp_uri *uri = NULL;
    for (long allowed = 0; !uri; allowed++) {
        CHECK_EQ(live_allocations(), 0);
        capture_log();
        fail_allocations_after(allowed);
        uri = evhttp_uri_parse("http://u@h:1/p?q#f");
        CHECK_EQ(allow_allocations() == 0, uri != NULL);
    }
    evhttp_uri_free(uri);
    CHECK_EQ(live_allocations(), 0);
}

#ifdef EVENTIDE_VERSION

EXTENSION(brackets_can_be_stripped_from_the_host)
{
    check_parse("http://u@[::1]:8/", EVHTTP_URI_HOST_STRIP_BRACKETS, "http u ::1 8 / - -");
    check_parse("http://h/", EVHTTP_URI_HOST_STRIP_BRACKETS, "http - h -1 / - -");

    struct evhttp_uri *uri = evhttp_uri_new();
    evhttp_uri_set_flags(uri, EVHTTP_URI_HOST_STRIP_BRACKETS);
    CHECK_EQ(evhttp_uri_set_host(uri, "[v1.x]"), 0);
    CHECK_STR(evhttp_uri_get_host(uri), "v1.x");
    CHECK_STR(joined(uri), "//[v1.x]");
    CHECK_EQ(evhttp_uri_set_host(uri, "plain"), 0);
    CHECK_STR(joined(uri), "//plain");
    evhttp_uri_free(uri);
}

EXTENSION(the_authority_may_name_a_unix_socket)
{
    check_parse("http://unix:/run/a.sock:/x?q", EVHTTP_URI_UNIX_SOCKET, "http - - -1 /x q -");
    check_parse("http://u:p@unix:a:", EVHTTP_URI_UNIX_SOCKET, "http u:p - -1  - -");
    check_parse("http://h:1/x", EVHTTP_URI_UNIX_SOCKET, "http - h 1 /x - -");
    check_refused("http://unix:/run/a.sock", EVHTTP_URI_UNIX_SOCKET);

    struct evhttp_uri *uri = evhttp_uri_parse_with_flags("//unix:/a:/x", EVHTTP_URI_UNIX_SOCKET);
    CHECK_STR(evhttp_uri_get_unixsocket(uri), "/a");
    CHECK_EQ(evhttp_uri_set_unixsocket(uri, "/b c"), 0);
    CHECK_STR(joined(uri), "//unix:/b c:/x");
    CHECK_EQ(evhttp_uri_set_unixsocket(uri, NULL), 0);
    CHECK_STR(evhttp_uri_get_unixsocket(uri), NULL);
    CHECK_STR(joined(uri), "/x");
    evhttp_uri_free(uri);
}

#endif
