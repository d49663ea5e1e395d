/*
 * libevent 1.4's HTTP calls, which use the base from event_init().
 *
 * Generated from src/capi/http_compat/ by `make headers`.
 */

#ifndef EVENT2_HTTP_COMPAT_H_INCLUDED_
#define EVENT2_HTTP_COMPAT_H_INCLUDED_

#include <event2/util.h>
#include <event2/visibility.h>

#ifdef __cplusplus
extern "C" {
#endif

struct event_base;
struct evhttp;
struct evhttp_connection;

/** The old name of evhttp_request_get_uri(). */
#define evhttp_request_uri evhttp_request_get_uri

/**
 * Makes a server on the current base and binds it as evhttp_bind_socket() does, or returns NULL.
 *
 * Requires: `address` is NULL or a string.
 */
struct evhttp *evhttp_start(const char *address, uint16_t port);

/**
 * Like evhttp_connection_base_new() on the current base, with blocking lookups. If there is no
 * current base, evhttp_connection_set_base() must follow.
 *
 * Requires: `address` is a string.
 */
struct evhttp_connection *evhttp_connection_new(const char *address, uint16_t port);

/**
 * Moves a connection from evhttp_connection_new() to `base`.
 *
 * Aborts if it has a socket, or has been given a base before.
 *
 * Requires: `evcon` is a live connection, and `base` outlasts it.
 */
void evhttp_connection_set_base(struct evhttp_connection *evcon, struct event_base *base);

#ifdef __cplusplus
}
#endif

#endif
