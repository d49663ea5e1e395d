#include "http_messages.h"

void end_line(struct evbuffer *message)
{
    evbuffer_add_printf(message, one_in(10) ? "\n" : "\r\n");
}

static void add_line(struct evbuffer *message, const char *line)
{
    evbuffer_add_printf(message, "%s", line);
    end_line(message);
}

void add_filler(struct evbuffer *buffer, size_t size)
{
    char bytes[size + 1];
    for (size_t i = 0, start = below(16); i < size; i++)
        bytes[i] = "0123 body\r\n:;=\0"[(start + i) % 16];
    evbuffer_add(buffer, bytes, size);
}

void add_plain_headers(struct evbuffer *message)
{
    for (unsigned i = below(4); i > 0; i--) {
        evbuffer_add_printf(
            message, "%s:%s%s%s",
            ANY_TEXT("Accept", "accept", "X-A", "a b", "\xc3\xa9", "Cookie", "X\x01"),
            ANY_TEXT(" ", " ", "", "   "),
            ANY_TEXT("1", "a: b", "", "a,  b", "\xff\x7f", "\"q\"", "a\tb"),
            ANY_TEXT("", "", " ", " \t"));
        end_line(message);
        while (one_in(8))
            add_line(message, ANY_TEXT(" folded", "\t folded: too \t", " ", "  x"));
    }
    if (one_in(40))
        add_line(message, ANY_TEXT("no colon", "A: b\rc", "A\rb: c"));
}

static size_t any_body_size(void)
{
    return below(ONE_OF(1, 10, 10, 100, 100, 3000));
}

/* Only libevent lets a bare LF end a line of the framing. */
static void add_chunks(struct evbuffer *message, bool has_trailers)
{
    for (unsigned i = below(4); i > 0; i--) {
        size_t size = 1 + any_body_size();
        evbuffer_add_printf(message, one_in(2) ? "%s%zx%s\r\n" : "%s%04zX%s\r\n",
                            one_in(10) ? "\r\n" : "", size, ANY_TEXT("", "", "", " ", " ;a=b"));
        add_filler(message, size);
        evbuffer_add_printf(message, "\r\n");
    }
    evbuffer_add_printf(message, "%s\r\n", ANY_TEXT("0", "0", "000", "0 ;last"));
    while (has_trailers && one_in(2))
        add_line(message, ANY_TEXT("Trailer: 1", "Accept: late", "Content-Length: 3"));
    evbuffer_add_printf(message, "\r\n");
}

void finish_message(struct evbuffer *message, enum framing framing, bool has_body)
{
    size_t size = any_body_size();
    if (framing == BY_LENGTH && has_body && one_in(25)) {
        add_line(message,
                 ANY_TEXT("Content-Length: -1", "Content-Length:", "Content-Length: 2, 3",
                          "Content-Length: 1x", "Content-Length: 2\r\nTransfer-Encoding: chunked",
                          "Transfer-Encoding: chunked, chunked"));
    } else if (framing == BY_LENGTH) {
        for (int copies = one_in(20) ? 2 : 1; copies > 0; copies--) {
            evbuffer_add_printf(
                message, "%s%zu",
                ANY_TEXT("Content-Length: ", "content-length:", "Content-Length:  00"), size);
            end_line(message);
        }
    } else if (framing >= CHUNKED) {
        add_line(message, ANY_TEXT("Transfer-Encoding: chunked", "transfer-encoding:Chunked ",
                                   "Transfer-Encoding: gzip, chunked",
                                   "Transfer-Encoding: gzip\r\nTransfer-Encoding: chunked"));
    }
    end_line(message);
    if (has_body && framing >= CHUNKED)
        add_chunks(message, framing == WITH_TRAILERS);
    else if (has_body)
        add_filler(message, size);
}

void send_piece(int fd, struct evbuffer *message, bool has_header_limit)
{
    /* Within one of libevent's reads, so that both libraries see the same pieces. */
    char bytes[4000];
    int size = evbuffer_remove(message, bytes, 1 + below(ONE_OF(3, 30, 200, 3999, 3999)));
    if (has_header_limit && bytes[size - 1] == '\r')
        size += evbuffer_remove(message, bytes + size, 1);
    trace("the peer sends %s", shown(bytes, size));
    if (write(fd, bytes, size) < 0)
        evbuffer_drain(message, evbuffer_get_length(message));
}

bool receive(int fd, bool hides_error_page)
{
    static char bytes[1 << 17];
    size_t total = 0;
    ssize_t size;
    while ((size = read(fd, bytes + total, sizeof bytes - total)) > 0)
        total += size;
    bool is_open = size < 0 && errno == EAGAIN;
    for (size_t at = 0; hides_error_page && at + 6 < total; at++)
        if (strncasecmp(bytes + at, "<html>", 6) == 0)
            total = at;
    if (total > 0 || !is_open)
        trace("the peer receives %s%s", shown(bytes, total), is_open ? "" : " and the end");
    return is_open;
}

void trace_headers(const char *label, const struct evkeyvalq *headers)
{
    const struct evkeyval *header;
    TAILQ_FOREACH(header, headers, next)
        trace("    %s %s = %s", label, shown_text(header->key), shown_text(header->value));
}

void trace_message(struct evhttp_request *request)
{
    trace("    kind %d, type %x, target %s, version %d.%d, code %d %s, flags %x", request->kind,
          request->type, shown_text(request->uri), request->major, request->minor,
          request->response_code, shown_text(request->response_code_line), request->flags);
    trace("    sizes %zu and %zu, chunked %d, connection %d, body %s", request->headers_size,
          request->body_size, request->chunked, request->evcon != NULL,
          shown_buffer(request->input_buffer));
    trace_headers("header", request->input_headers);
}
