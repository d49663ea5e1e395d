/*
 * The DNS calls of libevent 1.4, which act on one global resolver.
 *
 * It runs on the base from event_init(). evdns_init() makes it from the system's files, and any
 * other call that needs it makes an empty one. New programs should use <event2/dns.h>.
 *
 * Generated from src/capi/dns_compat/ by `make headers`.
 */

#ifndef EVENT2_DNS_COMPAT_H_INCLUDED_
#define EVENT2_DNS_COMPAT_H_INCLUDED_

#include <event2/visibility.h>
#include <event2/event-config.h>

#include <sys/types.h>

#include <event2/dns.h>
#include <event2/util.h>

#ifdef __cplusplus
extern "C" {
#endif

struct evdns_base;
struct evdns_server_port;
struct in6_addr;
struct in_addr;

#ifdef _WIN32
/** Defined because evdns_config_windows_nameservers() exists. */
#define EVDNS_CONFIG_WINDOWS_NAMESERVERS_IMPLEMENTED
#endif

/**
 * Makes the global resolver from /etc/resolv.conf and /etc/hosts. An earlier one lives on, no
 * longer global. Returns 0 or -1.
 */
int evdns_init(void);

/** Returns the global resolver, or NULL if there is none. */
struct evdns_base *evdns_get_global_base(void);

/**
 * Frees the global resolver, if there is one, as evdns_base_free() does. Also removes the function
 * given to evdns_set_log_fn().
 *
 * Requires: The global resolver is not in use on another thread.
 */
void evdns_shutdown(int fail_requests);

/**
 * evdns_base_nameserver_add() on the global resolver.
 *
 * Requires: No other thread is making or freeing the global resolver.
 */
int evdns_nameserver_add(unsigned long address);

/**
 * evdns_base_nameserver_ip_add() on the global resolver.
 *
 * Requires: No other thread is making or freeing the global resolver. The pointers are as for that function.
 */
int evdns_nameserver_ip_add(const char *ip_as_string);

/**
 * evdns_base_count_nameservers() on the global resolver.
 *
 * Requires: No other thread is making or freeing the global resolver.
 */
int evdns_count_nameservers(void);

/**
 * evdns_base_clear_nameservers_and_suspend() on the global resolver.
 *
 * Requires: No other thread is making or freeing the global resolver.
 */
int evdns_clear_nameservers_and_suspend(void);

/**
 * evdns_base_resume() on the global resolver.
 *
 * Requires: No other thread is making or freeing the global resolver.
 */
int evdns_resume(void);

/**
 * evdns_base_resolve_ipv4() on the global resolver. Returns 0 or -1.
 *
 * Requires: No other thread is making or freeing the global resolver. The pointers are as for that function.
 */
int evdns_resolve_ipv4(const char *name,
                       int flags,
                       evdns_callback_type callback,
                       void *ptr);

/**
 * evdns_base_resolve_ipv6() on the global resolver. Returns 0 or -1.
 *
 * Requires: No other thread is making or freeing the global resolver. The pointers are as for that function.
 */
int evdns_resolve_ipv6(const char *name,
                       int flags,
                       evdns_callback_type callback,
                       void *ptr);

/**
 * evdns_base_resolve_reverse() on the global resolver. Returns 0 or -1.
 *
 * Requires: No other thread is making or freeing the global resolver. The pointers are as for that function.
 */
int evdns_resolve_reverse(const struct in_addr *address,
                          int flags,
                          evdns_callback_type callback,
                          void *ptr);

/**
 * evdns_base_resolve_reverse_ipv6() on the global resolver. Returns 0 or -1.
 *
 * Requires: No other thread is making or freeing the global resolver. The pointers are as for that function.
 */
int evdns_resolve_reverse_ipv6(const struct in6_addr *address,
                               int flags,
                               evdns_callback_type callback,
                               void *ptr);

/**
 * evdns_base_set_option() on the global resolver. `flags` is ignored.
 *
 * Requires: No other thread is making or freeing the global resolver. The pointers are as for that function.
 */
int evdns_set_option(const char *option,
                     const char *val,
                     int flags);

/**
 * evdns_base_resolv_conf_parse() on the global resolver.
 *
 * Requires: No other thread is making or freeing the global resolver. The pointers are as for that function.
 */
int evdns_resolv_conf_parse(int flags,
                            const char *filename);

#if defined(_WIN32)
/**
 * evdns_base_config_windows_nameservers() on the global resolver.
 *
 * Requires: No other thread is making or freeing the global resolver.
 */
int evdns_config_windows_nameservers(void);
#endif

/**
 * evdns_base_search_clear() on the global resolver.
 *
 * Requires: No other thread is making or freeing the global resolver.
 */
void evdns_search_clear(void);

/**
 * evdns_base_search_add() on the global resolver.
 *
 * Requires: No other thread is making or freeing the global resolver. The pointers are as for that function.
 */
void evdns_search_add(const char *domain);

/**
 * evdns_base_search_ndots_set() on the global resolver.
 *
 * Requires: No other thread is making or freeing the global resolver.
 */
void evdns_search_ndots_set(int ndots);

/**
 * evdns_add_server_port_with_base() on the base from event_init().
 *
 * Requires: `callback` may be called with `user_data`.
 */
struct evdns_server_port *evdns_add_server_port(evutil_socket_t socket,
                                                int flags,
                                                evdns_request_callback_fn_type callback,
                                                void *user_data);

#ifdef __cplusplus
}
#endif

#endif
