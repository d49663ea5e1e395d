#include <event2/visibility.h>
#include <event2/util.h>

#ifdef _WIN32
/** Defined because evdns_base_config_windows_nameservers() exists. */
#define EVDNS_BASE_CONFIG_WINDOWS_NAMESERVERS_IMPLEMENTED
#endif

struct evdns_server_question;

/** Options for evdns_server_port_set_option(). */
enum evdns_server_option {
    /** How many clients may be connected at once; further ones are closed. 10 at first. */
    EVDNS_SOPT_TCP_MAX_CLIENTS = 0,
    /** After how many seconds without a query or response a client is closed; 0 is never. 10 at first. */
    EVDNS_SOPT_TCP_IDLE_TIMEOUT = 1
};
