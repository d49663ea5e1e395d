/*
 * HTTP servers and clients.
 *
 * Generated from src/capi/http/ by `make headers`.
 */

#ifndef EVENT2_HTTP_H_INCLUDED_
#define EVENT2_HTTP_H_INCLUDED_

#ifdef __cplusplus
extern "C" {
#endif

struct evhttp_uri;
struct evkeyvalq;

/** Query flag: a key without `=` gets the value "", and an empty key is skipped. */
#define EVHTTP_URI_QUERY_NONCONFORMANT 0x01

/** Query flag: of a key that repeats, in any case, only the last is kept. */
#define EVHTTP_URI_QUERY_LAST_VAL 0x02

/**
 * URI flag: the path, query and fragment may hold bytes that RFC 3986 forbids there, such as
 * spaces and stray percent signs. The other components are checked as usual.
 */
#define EVHTTP_URI_NONCONFORMANT 0x01

/** URI flag: the host `[::1]` is stored as `::1`. Joining restores the brackets. */
#define EVHTTP_URI_HOST_STRIP_BRACKETS 0x04

/** URI flag: `http://unix:/run/a.sock:/x` has the socket `/run/a.sock`, no host and the path `/x`. */
#define EVHTTP_URI_UNIX_SOCKET 0x08

/**
 * Calls evhttp_uriencode() on a C string, with spaces written as `%20`.
 *
 * Requires: `str` is a C string.
 */
char *evhttp_encode_uri(const char *str);

/**
 * Writes every byte of `str` as `%XX`, except letters, digits and `-._~`. With `space_to_plus`, a
 * space becomes `+`. A negative `size` means that `str` ends at its NUL.
 *
 * Returns a string for the caller to free, or NULL if memory runs out.
 *
 * Requires: `str` has `size` bytes, or is a C string if `size` is negative.
 */
char *evhttp_uriencode(const char *str, ev_ssize_t size, int space_to_plus);

/**
 * Decodes a whole URI, reading `+` as a space only after the first `?`. Decoding before splitting
 * is ambiguous, so prefer evhttp_uri_parse() followed by evhttp_uridecode().
 *
 * Returns a string for the caller to free, or NULL if memory runs out.
 *
 * Requires: `uri` is a C string.
 */
char *evhttp_decode_uri(const char *uri);

/**
 * Replaces each `%XX` in `uri` by its byte and, with `decode_plus`, each `+` by a space. A `%` that
 * starts no escape is kept. `%00` gives a NUL, so the length is stored in `size_out`.
 *
 * Returns a string for the caller to free, or NULL if memory runs out.
 *
 * Requires: `uri` is a C string, and `size_out` is NULL or writable.
 */
char *evhttp_uridecode(const char *uri, int decode_plus, size_t *size_out);

/**
 * Replaces `<`, `>`, `&`, `"` and `'` in `html` by entities, so that it shows as text in a page.
 *
 * Returns a string for the caller to free, or NULL if `html` is NULL or memory runs out.
 *
 * Requires: `html` is NULL or a C string.
 */
char *evhttp_htmlescape(const char *html);

/**
 * Returns the value of the first header called `key`, in any case, or NULL. The list owns it.
 *
 * Requires: `headers` is an initialised list, and `key` is a string.
 */
const char *evhttp_find_header(const struct evkeyvalq *headers, const char *key);

/**
 * Removes and frees the first header called `key`, in any case.
 *
 * Returns 0, or -1 if there is none.
 *
 * Requires: `headers` is an initialised list, and `key` is a string.
 */
int evhttp_remove_header(struct evkeyvalq *headers, const char *key);

/**
 * Appends a copy of a header, even if one of that name is there already.
 *
 * Returns 0, or -1 if `key` or `value` holds a CR or an LF, or memory runs out.
 *
 * Requires: `headers` is an initialised list, and `key` and `value` are strings.
 */
int evhttp_add_header(struct evkeyvalq *headers, const char *key, const char *value);

/**
 * Removes and frees all headers. The list can be used again.
 *
 * Requires: `headers` is an initialised list.
 */
void evhttp_clear_headers(struct evkeyvalq *headers);

/**
 * Calls evhttp_parse_query_str() on the query of a whole `uri`, which must follow RFC 3986. A URI
 * without a query gives an empty list.
 *
 * Requires: `uri` is a C string, and `headers` is writable.
 */
int evhttp_parse_query(const char *uri, struct evkeyvalq *headers);

/**
 * Calls evhttp_parse_query_str_flags() with no flags.
 *
 * Requires: `query` is NULL or a C string, and `headers` is writable.
 */
int evhttp_parse_query_str(const char *query, struct evkeyvalq *headers);

/**
 * Initialises `headers` and fills it from `key=value&key=value`, under the EVHTTP_URI_QUERY_*
 * `flags`. Values are decoded, `+` included; keys are not. Release the entries with
 * evhttp_clear_headers().
 *
 * Returns 0, or -1 with an empty list if a key or an `=` is missing or memory runs out.
 *
 * Requires: `query` is NULL or a C string, and `headers` is writable.
 */
int evhttp_parse_query_str_flags(const char *query, struct evkeyvalq *headers, unsigned int flags);

/**
 * Creates a URI that has no components, to be released with evhttp_uri_free().
 *
 * Returns NULL if memory runs out.
 */
struct evhttp_uri *evhttp_uri_new(void);

/**
 * Calls evhttp_uri_parse_with_flags() with no flags.
 *
 * Requires: `source_uri` is a C string.
 */
struct evhttp_uri *evhttp_uri_parse(const char *source_uri);

/**
 * Splits an absolute URI or a relative reference (RFC 3986) into its components, under the
 * EVHTTP_URI_* `flags`. Nothing is decoded, and the path is never NULL, though it may be empty.
 *
 * Returns a URI to release with evhttp_uri_free(), or NULL if the text is malformed, the port
 * exceeds 65535, or memory runs out.
 *
 * Requires: `source_uri` is a C string.
 */
struct evhttp_uri *evhttp_uri_parse_with_flags(const char *source_uri, unsigned int flags);

/**
 * Releases `uri` and every string that its getters returned.
 *
 * Requires: `uri` is NULL or a live URI that belongs to the caller.
 */
void evhttp_uri_free(struct evhttp_uri *uri);

/**
 * Writes `uri` as a C string into the `limit` bytes at `buf`. Userinfo and port are left out if
 * there is no host.
 *
 * Returns `buf`. Returns NULL, with `buf` untouched, if the text does not fit or a host is
 * followed by a path that does not start with a slash.
 *
 * Requires: `uri` is NULL or a live URI, and `buf` is NULL or has room for `limit` bytes.
 */
char *evhttp_uri_join(struct evhttp_uri *uri, char *buf, size_t limit);

/**
 * Sets the EVHTTP_URI_* flags under which the setters check and store components from now on.
 *
 * Requires: `uri` is a live URI.
 */
void evhttp_uri_set_flags(struct evhttp_uri *uri, unsigned int flags);

/**
 * Returns the port, or -1 if there is none.
 *
 * Requires: `uri` is a live URI.
 */
int evhttp_uri_get_port(const struct evhttp_uri *uri);

/**
 * Sets the port; -1 removes it.
 *
 * Returns 0, or -1 if `port` is below -1.
 *
 * Requires: `uri` is a live URI.
 */
int evhttp_uri_set_port(struct evhttp_uri *uri, int port);

/**
 * Returns the scheme, without its colon, or NULL for a relative reference.
 *
 * Requires: `uri` is a live URI. The result lasts until this component is set or the URI is freed.
 */
const char *evhttp_uri_get_scheme(const struct evhttp_uri *uri);

/**
 * Sets the scheme to a copy of `scheme`; NULL removes it.
 *
 * Returns 0, or -1 with nothing changed if it is malformed or memory runs out.
 *
 * Requires: `uri` is a live URI, and `scheme` is NULL or a C string.
 */
int evhttp_uri_set_scheme(struct evhttp_uri *uri, const char *scheme);

/**
 * Returns what stands before the `@` of the authority, or NULL.
 *
 * Requires: `uri` is a live URI. The result lasts until this component is set or the URI is freed.
 */
const char *evhttp_uri_get_userinfo(const struct evhttp_uri *uri);

/**
 * Sets the userinfo to a copy of `userinfo`; NULL removes it.
 *
 * Returns 0, or -1 with nothing changed if it is malformed or memory runs out.
 *
 * Requires: `uri` is a live URI, and `userinfo` is NULL or a C string.
 */
int evhttp_uri_set_userinfo(struct evhttp_uri *uri, const char *userinfo);

/**
 * Returns the host: NULL if there is no authority (`mailto:a@b`), and "" if it is empty
 * (`file:///a`). An IP literal keeps its brackets unless the flags say otherwise.
 *
 * Requires: `uri` is a live URI. The result lasts until this component is set or the URI is freed.
 */
const char *evhttp_uri_get_host(const struct evhttp_uri *uri);

/**
 * Sets the host to a copy of `host`; NULL removes it.
 *
 * Returns 0, or -1 with nothing changed if it is malformed or memory runs out.
 *
 * Requires: `uri` is a live URI, and `host` is NULL or a C string.
 */
int evhttp_uri_set_host(struct evhttp_uri *uri, const char *host);

/**
 * Returns the name of the Unix socket, or NULL.
 *
 * Requires: `uri` is a live URI. The result lasts until this component is set or the URI is freed.
 */
const char *evhttp_uri_get_unixsocket(const struct evhttp_uri *uri);

/**
 * Sets the Unix socket's name to a copy of `unixsocket`; NULL removes it.
 *
 * Returns 0, or -1 with nothing changed if memory runs out.
 *
 * Requires: `uri` is a live URI, and `unixsocket` is NULL or a C string.
 */
int evhttp_uri_set_unixsocket(struct evhttp_uri *uri, const char *unixsocket);

/**
 * Returns the path, or NULL if none was set.
 *
 * Requires: `uri` is a live URI. The result lasts until this component is set or the URI is freed.
 */
const char *evhttp_uri_get_path(const struct evhttp_uri *uri);

/**
 * Sets the path to a copy of `path`; NULL removes it.
 *
 * Returns 0, or -1 with nothing changed if it is malformed or memory runs out.
 *
 * Requires: `uri` is a live URI, and `path` is NULL or a C string.
 */
int evhttp_uri_set_path(struct evhttp_uri *uri, const char *path);

/**
 * Returns the query, without its `?`, or NULL.
 *
 * Requires: `uri` is a live URI. The result lasts until this component is set or the URI is freed.
 */
const char *evhttp_uri_get_query(const struct evhttp_uri *uri);

/**
 * Sets the query to a copy of `query`; NULL removes it.
 *
 * Returns 0, or -1 with nothing changed if it is malformed or memory runs out.
 *
 * Requires: `uri` is a live URI, and `query` is NULL or a C string.
 */
int evhttp_uri_set_query(struct evhttp_uri *uri, const char *query);

/**
 * Returns the fragment, without its `#`, or NULL.
 *
 * Requires: `uri` is a live URI. The result lasts until this component is set or the URI is freed.
 */
const char *evhttp_uri_get_fragment(const struct evhttp_uri *uri);

/**
 * Sets the fragment to a copy of `fragment`; NULL removes it.
 *
 * Returns 0, or -1 with nothing changed if it is malformed or memory runs out.
 *
 * Requires: `uri` is a live URI, and `fragment` is NULL or a C string.
 */
int evhttp_uri_set_fragment(struct evhttp_uri *uri, const char *fragment);

#ifdef __cplusplus
}
#endif

#endif
