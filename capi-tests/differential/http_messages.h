/* Random HTTP messages, well formed and not, in the forms that differences.md does not list. */
#ifndef DIFFERENTIAL_HTTP_MESSAGES_H
#define DIFFERENTIAL_HTTP_MESSAGES_H

#include "driver.h"

#include <event2/http.h>
#include <event2/http_struct.h>
#include <event2/keyvalq_struct.h>

enum framing { NO_FRAMING, BY_LENGTH, CHUNKED, WITH_TRAILERS };

void end_line(struct evbuffer *message);
void add_filler(struct evbuffer *buffer, size_t size);
/* Headers that have no bearing on the framing or the connection. */
void add_plain_headers(struct evbuffer *message);
/* The header for `framing`, the end of the head, and a body if `has_body`. */
void finish_message(struct evbuffer *message, enum framing framing, bool has_body);
/* Sends the front of `message`, cut at a random byte. With `has_header_limit` that is never a CR,
 * which libevent would count towards the limit. */
void send_piece(int fd, struct evbuffer *message, bool has_header_limit);
/* Traces what has arrived. Returns false once the other side has closed. */
bool receive(int fd, bool hides_error_page);

void trace_headers(const char *label, const struct evkeyvalq *headers);
void trace_message(struct evhttp_request *request);

#endif
