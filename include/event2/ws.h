/*
 * WebSocket (RFC 6455) for the HTTP server. <event2/eventide.h> adds a client.
 *
 * The library answers pings, joins fragments and completes the closing handshake. A client that
 * breaks the protocol is closed with status 1002, one whose text is not UTF-8 with 1007, and one
 * whose message exceeds 10 MiB with 1009.
 *
 * Generated from src/capi/ws/ by `make headers`.
 */

#ifndef EVENT2_WS_H_INCLUDED_
#define EVENT2_WS_H_INCLUDED_

#include <event2/bufferevent.h>
#include <event2/util.h>

#ifdef __cplusplus
extern "C" {
#endif

struct bufferevent;
struct evhttp_request;
struct evws_connection;

/** For `evws_close`: give no status. */
#define WS_CR_NONE 0

/** For `evws_close`: the work is done. */
#define WS_CR_NORMAL 1000

/** For `evws_close`: the client broke the protocol. */
#define WS_CR_PROTO_ERR 1002

/** For `evws_close`: a message was too long. */
#define WS_CR_DATA_TOO_BIG 1009

/** A message of UTF-8 text. */
#define WS_TEXT_FRAME 0x1

/** A message of any bytes. */
#define WS_BINARY_FRAME 0x2

/**
 * Receives a whole message, of `kind` `WS_TEXT_FRAME` or `WS_BINARY_FRAME`. The data has no
 * terminating NUL, and lasts only for the call.
 */
typedef void (*ws_on_msg_cb)(struct evws_connection *socket,
                             int kind,
                             const unsigned char *data,
                             size_t len,
                             void *arg);

/** Hears that the WebSocket has ended, for whatever reason. It is freed when this returns. */
typedef void (*ws_on_close_cb)(struct evws_connection *socket, void *arg);

/**
 * Answers a request by turning its connection into a WebSocket, and frees the request.
 *
 * Output headers of the request go into the reply. Add `Sec-WebSocket-Protocol` to choose a
 * subprotocol; otherwise the client gets the first that it offered. `Origin` is the program's to
 * check. `options` is 0, or `BEV_OPT_THREADSAFE` to let other threads send and call `evws_close`.
 *
 * Returns NULL after replying 400 if the request is not a GET of HTTP/1.1 that asks for a
 * WebSocket, 426 if it names a version other than 13, 503 if the server is draining, or 500 if
 * memory or locks are lacking.
 *
 * Requires: `request` is a server's request that has not been answered.
 */
struct evws_connection *evws_new_session(struct evhttp_request *request,
                                         ws_on_msg_cb cb,
                                         void *arg,
                                         int options);

/**
 * Sends `text`, which should be UTF-8, as one message. Does nothing once the WebSocket is closing.
 *
 * Requires: `socket` is a live WebSocket, and `text` is a C string.
 */
void evws_send_text(struct evws_connection *socket, const char *text);

/**
 * Sends `len` bytes as one binary message. Does nothing once the WebSocket is closing.
 *
 * Requires: `socket` is a live WebSocket, and `data` points to `len` bytes.
 */
void evws_send_binary(struct evws_connection *socket, const char *data, size_t len);

/**
 * Sends a close frame after the messages so far, and delivers no more. Once all has been sent the
 * close callback runs, from the loop, and the WebSocket is freed. A second call does nothing.
 *
 * A `reason` that RFC 6455 does not allow on the wire, such as `WS_CR_NONE`, is left out.
 *
 * Requires: `socket` is a live WebSocket.
 */
void evws_close(struct evws_connection *socket, uint16_t reason);

/**
 * Sets the callback that runs once when the WebSocket ends, `evhttp_free` included.
 *
 * Requires: `socket` is a live WebSocket.
 */
void evws_connection_set_closecb(struct evws_connection *socket, ws_on_close_cb cb, void *arg);

/**
 * Calls the close callback and frees the WebSocket at once. Unsent messages are dropped, and no
 * close frame is sent.
 *
 * Requires: `socket` is a live WebSocket, and this is the thread of its loop.
 */
void evws_connection_free(struct evws_connection *socket);

/**
 * Returns the WebSocket's bufferevent, which stays the WebSocket's. Its output shows how far a
 * client has fallen behind, and a timeout set on it ends the WebSocket.
 *
 * Requires: `socket` is a live WebSocket.
 */
struct bufferevent *evws_connection_get_bufferevent(struct evws_connection *socket);

#ifdef __cplusplus
}
#endif

#endif
