#include <event2/bufferevent.h>
#include <event2/util.h>
