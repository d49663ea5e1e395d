/* A chunked request carries a trailer named like a header that a proxy in front would have
 * removed, and the handler sets a value that holds a line break.
 * Right: the request is served, the trailer is not among its headers (RFC 9112 section 7.1.2),
 * and evhttp_add_header() refuses the value (RFC 9110 section 5.5). */
#include "case-http.h"

static void handler(struct evhttp_request *req, void *arg)
{
	CHECK(!evhttp_find_header(evhttp_request_get_input_headers(req), "X-Role"), "a trailer became a header");
	CHECK(evbuffer_get_length(evhttp_request_get_input_buffer(req)) == 2, "the body is not 2 bytes");
	CHECK(evhttp_add_header(evhttp_request_get_output_headers(req), "X-Note", "one\r\n two") == -1,
	    "a value with a line break was accepted");
	evhttp_send_reply(req, 200, "OK", NULL);
}

int main(void)
{
	start_server(handler);
	struct reply r = exchange(BYTES("POST / HTTP/1.1\r\nHost: a.test\r\nConnection: close\r\n"
	    "Transfer-Encoding: chunked\r\n\r\n2\r\nhi\r\n0\r\nX-Role: staff\r\n\r\n"));
	CHECK(status_of(r.text) == 200, "status %d", status_of(r.text));
	DONE("the trailer stayed out of the headers and the value was refused");
}
