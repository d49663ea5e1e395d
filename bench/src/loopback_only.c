/* The example HTTP server asks for every interface. Linked with --wrap, this gives it loopback. */
#include <event2/http.h>

__typeof__(evhttp_bind_socket_with_handle) __real_evhttp_bind_socket_with_handle;

struct evhttp_bound_socket *__wrap_evhttp_bind_socket_with_handle(struct evhttp *http, const char *host, uint16_t port)
{
    (void)host;
    return __real_evhttp_bind_socket_with_handle(http, "127.0.0.1", port);
}
