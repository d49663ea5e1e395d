#include <event2/event-config.h>
#include <event2/util.h>
#include <event2/visibility.h>
