/* URIs, queries, escaping and addresses: the parsers of text, on strings glued from telling parts.
 */
#include "http_messages.h"

#include <netinet/in.h>

/* Good until the next call. */
static const char *glue(const char *const *parts, size_t count, unsigned most)
{
    static char text[400];
    char *end = text;
    *end = '\0';
    for (unsigned i = below(most + 1); i > 0; i--)
        end = stpcpy(end, parts[below(count)]);
    return text;
}

static const char *any_text(unsigned most_parts)
{
    static const char *const PARTS[] = {
        "http://",   "http://", "//",  "a",   "a",  "B",   "h.org", "/", "/",     ":",
        ":80",       "65536",   "0",   "@",   "?",  "#",   "&",     "=", "=",     "+",
        "%",         "%20",     "%2f", "%00", "%4", "%zz", "[",     "]", "[::1]", "[v1.x]",
        "[1.2.3.4]", " ",       ".",   "-",   "~",  ";",   "<",     ">", "\"",    "'",
        "\xe9",      "\t",      "\n",  "|",   "*",  "\\",  "unix:",
    };
    return glue(PARTS, COUNT(PARTS), most_parts);
}

static void trace_uri(struct evhttp_uri *uri)
{
    char joined[600];
    size_t room = one_in(4) ? below(30) : sizeof joined;
    trace("  scheme %s, user %s, host %s, port %d, path %s, query %s, fragment %s",
          shown_text(evhttp_uri_get_scheme(uri)), shown_text(evhttp_uri_get_userinfo(uri)),
          shown_text(evhttp_uri_get_host(uri)), evhttp_uri_get_port(uri),
          shown_text(evhttp_uri_get_path(uri)), shown_text(evhttp_uri_get_query(uri)),
          shown_text(evhttp_uri_get_fragment(uri)));
    trace("  joined in %zu: %s", room, shown_text(evhttp_uri_join(uri, joined, room)));
}

static void parse_and_edit(void)
{
    int (*const setters[])(struct evhttp_uri *, const char *) = {
        evhttp_uri_set_scheme, evhttp_uri_set_userinfo, evhttp_uri_set_host,
        evhttp_uri_set_path,   evhttp_uri_set_query,    evhttp_uri_set_fragment,
    };
    const char *text = any_text(7);
    unsigned flags = one_in(2) ? EVHTTP_URI_NONCONFORMANT : 0;
    struct evhttp_uri *uri = evhttp_uri_parse_with_flags(text, flags);
    trace("parse %s with flags %x: %d", shown_text(text), flags, uri != NULL);
    if (!uri)
        return;
    trace_uri(uri);
    while (one_in(2)) {
        int part = below(COUNT(setters)), port = ONE_OF(-2, -1, 0, 80, 70000);
        text = one_in(8) ? NULL : any_text(2);
        trace("set part %d to %s: %d", part, shown_text(text), setters[part](uri, text));
        if (one_in(4))
            trace("set the port to %d: %d", port, evhttp_uri_set_port(uri, port));
        trace_uri(uri);
    }
    evhttp_uri_free(uri);
}

static void parse_query(void)
{
    static const char *const PARTS[] = {"a=", "b=1",    "&",   "&c=", "&%41=", "=", "+", "%20",
                                        "%",  "%0d%0a", "%00", "?",   "#",     ";", "\n"};
    struct evkeyvalq pairs;
    char uri[420];
    bool is_whole_uri = one_in(3);
    sprintf(uri, "%s%s", is_whole_uri ? "/p?" : "", glue(PARTS, COUNT(PARTS), 6));
    trace("query %s: %d", shown_text(uri),
          (is_whole_uri ? evhttp_parse_query : evhttp_parse_query_str)(uri, &pairs));
    trace_headers("pair", &pairs);
    evhttp_clear_headers(&pairs);
}

static void escape(void)
{
    const char *text = any_text(6);
    size_t size;
    char *results[] = {
        evhttp_uridecode(text, below(2), &size),
        evhttp_decode_uri(text),
        evhttp_uriencode(text, one_in(2) ? -1 : (ev_ssize_t)below(strlen(text) + 2), below(2)),
        evhttp_htmlescape(text),
    };
    trace("%s decodes to %s and %s, encodes to %s and %s", shown_text(text),
          shown(results[0], size), shown_text(results[1]), shown_text(results[2]),
          shown_text(results[3]));
    for (size_t i = 0; i < COUNT(results); i++)
        free(results[i]);
}

static void parse_address(void)
{
    static const char *const PARTS[] = {
        "1.2.3.4", "1.2.", "255.", "256.", "010.",   "0.",    "7.",   ".", "::",
        "::",      ":",    "1:",   "0:0:", "a:B:c:", "ffff:", "0x1:", "[", "]",
        "[::1]",   "]:",   ":80",  ":0",   ":65536", ":1",    " ",    "+", "g",
    };
    const char *text = glue(PARTS, COUNT(PARTS), 5);
    int family = ONE_OF(AF_INET, AF_INET6);
    unsigned char bytes[16];
    char printed[64];
    int result = evutil_inet_pton(family, text, bytes);
    trace("address %s in family %d: %d %s", shown_text(text), family, result,
          result == 1 ? shown_text(evutil_inet_ntop(family, bytes, printed, sizeof printed)) : "");
    struct sockaddr_in6 address;
    int length = sizeof address;
    result = evutil_parse_sockaddr_port(text, (struct sockaddr *)&address, &length);
    trace("  with a port: %d %s", result, result == 0 ? shown(&address, length) : "");
}

void play_uris(void)
{
    static const struct action ACTIONS[] = {
        {15, parse_and_edit}, {5, parse_query}, {5, escape}, {10, parse_address}};
    for (int step = 0; step < 40; step++)
        perform_one(ACTIONS, COUNT(ACTIONS));
}
