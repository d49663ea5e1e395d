#include <event2/util.h>
#include <event2/visibility.h>

/** The old name of evhttp_request_get_uri(). */
#define evhttp_request_uri evhttp_request_get_uri
