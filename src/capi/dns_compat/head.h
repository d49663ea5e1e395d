#include <event2/visibility.h>
#include <event2/event-config.h>

#include <sys/types.h>

#include <event2/dns.h>
#include <event2/util.h>

#ifdef _WIN32
/** Defined because evdns_config_windows_nameservers() exists. */
#define EVDNS_CONFIG_WINDOWS_NAMESERVERS_IMPLEMENTED
#endif
