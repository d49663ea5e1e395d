#include <event2/visibility.h>
#include <event2/event-config.h>

#include <sys/types.h>
#include <sys/time.h>

#include <event2/dns.h>
#include <event2/util.h>
