"""The functions, each with its result's type and then its arguments'. Generated from include/ by `make headers`."""

from ctypes import *
from typing import Any

from ._constants import *
from ._library import function
from ._system import *
from ._types import *

evutil_inet_ntop = function("evutil_inet_ntop", c_char_p, c_int, c_void_p, c_char_p, c_size_t)
evutil_inet_pton = function("evutil_inet_pton", c_int, c_int, c_char_p, c_void_p)
evutil_inet_pton_scope = function("evutil_inet_pton_scope", c_int, c_int, c_char_p, c_void_p, POINTER(c_uint))
evutil_parse_sockaddr_port = function("evutil_parse_sockaddr_port", c_int, c_char_p, c_void_p, POINTER(c_int))
evutil_sockaddr_cmp = function("evutil_sockaddr_cmp", c_int, c_void_p, c_void_p, c_int)
evutil_getaddrinfo = function(
    "evutil_getaddrinfo", c_int, c_char_p, c_char_p, POINTER(addrinfo), POINTER(POINTER(addrinfo))
)
evutil_freeaddrinfo = function("evutil_freeaddrinfo", None, POINTER(addrinfo))
evutil_gai_strerror = function("evutil_gai_strerror", c_char_p, c_int)
evutil_secure_rng_get_bytes = function("evutil_secure_rng_get_bytes", None, c_void_p, c_size_t)
evutil_secure_rng_init = function("evutil_secure_rng_init", c_int)
evutil_secure_rng_set_urandom_device_file = function("evutil_secure_rng_set_urandom_device_file", c_int, c_char_p)
evutil_secure_rng_add_bytes = function("evutil_secure_rng_add_bytes", None, c_char_p, c_size_t)
evutil_socketpair = function("evutil_socketpair", c_int, c_int, c_int, c_int, POINTER(c_int))
evutil_closesocket = function("evutil_closesocket", c_int, c_int)
evutil_make_socket_nonblocking = function("evutil_make_socket_nonblocking", c_int, c_int)
evutil_make_socket_closeonexec = function("evutil_make_socket_closeonexec", c_int, c_int)
evutil_make_listen_socket_reuseable = function("evutil_make_listen_socket_reuseable", c_int, c_int)
evutil_make_listen_socket_reuseable_port = function("evutil_make_listen_socket_reuseable_port", c_int, c_int)
evutil_make_listen_socket_ipv6only = function("evutil_make_listen_socket_ipv6only", c_int, c_int)
evutil_make_listen_socket_not_ipv6only = function("evutil_make_listen_socket_not_ipv6only", c_int, c_int)
evutil_make_tcp_listen_socket_deferred = function("evutil_make_tcp_listen_socket_deferred", c_int, c_int)
evutil_set_tcp_keepalive = function("evutil_set_tcp_keepalive", c_int, c_int, c_int, c_int)
evutil_strtoll = function("evutil_strtoll", c_int64, c_char_p, POINTER(c_char_p), c_int)
evutil_ascii_strcasecmp = function("evutil_ascii_strcasecmp", c_int, c_char_p, c_char_p)
evutil_ascii_strncasecmp = function("evutil_ascii_strncasecmp", c_int, c_char_p, c_char_p, c_size_t)
evutil_date_rfc1123 = function("evutil_date_rfc1123", c_int, c_char_p, c_size_t, POINTER(tm))
evutil_monotonic_timer_new = function("evutil_monotonic_timer_new", POINTER(evutil_monotonic_timer))
evutil_monotonic_timer_free = function("evutil_monotonic_timer_free", None, POINTER(evutil_monotonic_timer))
evutil_configure_monotonic_time = function(
    "evutil_configure_monotonic_time", c_int, POINTER(evutil_monotonic_timer), c_int
)
evutil_gettime_monotonic = function(
    "evutil_gettime_monotonic", c_int, POINTER(evutil_monotonic_timer), POINTER(timeval)
)
evutil_snprintf = function("evutil_snprintf", c_int, c_char_p, c_size_t, c_char_p)
evutil_vsnprintf = function("evutil_vsnprintf", c_int, c_char_p, c_size_t, c_char_p, c_void_p)
evbuffer_new = function("evbuffer_new", POINTER(evbuffer))
evbuffer_free = function("evbuffer_free", None, POINTER(evbuffer))
evbuffer_enable_locking = function("evbuffer_enable_locking", c_int, POINTER(evbuffer), c_void_p)
evbuffer_lock = function("evbuffer_lock", None, POINTER(evbuffer))
evbuffer_unlock = function("evbuffer_unlock", None, POINTER(evbuffer))
evbuffer_set_flags = function("evbuffer_set_flags", c_int, POINTER(evbuffer), c_uint64)
evbuffer_clear_flags = function("evbuffer_clear_flags", c_int, POINTER(evbuffer), c_uint64)
evbuffer_get_length = function("evbuffer_get_length", c_size_t, POINTER(evbuffer))
evbuffer_get_contiguous_space = function("evbuffer_get_contiguous_space", c_size_t, POINTER(evbuffer))
evbuffer_freeze = function("evbuffer_freeze", c_int, POINTER(evbuffer), c_int)
evbuffer_unfreeze = function("evbuffer_unfreeze", c_int, POINTER(evbuffer), c_int)
evbuffer_add = function("evbuffer_add", c_int, POINTER(evbuffer), c_void_p, c_size_t)
evbuffer_prepend = function("evbuffer_prepend", c_int, POINTER(evbuffer), c_void_p, c_size_t)
evbuffer_add_iovec = function("evbuffer_add_iovec", c_size_t, POINTER(evbuffer), POINTER(iovec), c_int)
evbuffer_add_vprintf = function("evbuffer_add_vprintf", c_int, POINTER(evbuffer), c_char_p, c_void_p)
evbuffer_add_buffer = function("evbuffer_add_buffer", c_int, POINTER(evbuffer), POINTER(evbuffer))
evbuffer_prepend_buffer = function("evbuffer_prepend_buffer", c_int, POINTER(evbuffer), POINTER(evbuffer))
evbuffer_add_buffer_reference = function("evbuffer_add_buffer_reference", c_int, POINTER(evbuffer), POINTER(evbuffer))
evbuffer_add_reference = function(
    "evbuffer_add_reference", c_int, POINTER(evbuffer), c_void_p, c_size_t, evbuffer_ref_cleanup_cb, c_void_p
)
evbuffer_add_reference_with_offset = function(
    "evbuffer_add_reference_with_offset",
    c_int,
    POINTER(evbuffer),
    c_void_p,
    c_size_t,
    c_size_t,
    evbuffer_ref_cleanup_cb,
    c_void_p,
)
evbuffer_expand = function("evbuffer_expand", c_int, POINTER(evbuffer), c_size_t)
evbuffer_reserve_space = function("evbuffer_reserve_space", c_int, POINTER(evbuffer), c_ssize_t, POINTER(iovec), c_int)
evbuffer_commit_space = function("evbuffer_commit_space", c_int, POINTER(evbuffer), POINTER(iovec), c_int)
evbuffer_add_cb = function("evbuffer_add_cb", POINTER(evbuffer_cb_entry), POINTER(evbuffer), evbuffer_cb_func, c_void_p)
evbuffer_remove_cb_entry = function("evbuffer_remove_cb_entry", c_int, POINTER(evbuffer), POINTER(evbuffer_cb_entry))
evbuffer_remove_cb = function("evbuffer_remove_cb", c_int, POINTER(evbuffer), evbuffer_cb_func, c_void_p)
evbuffer_cb_set_flags = function(
    "evbuffer_cb_set_flags", c_int, POINTER(evbuffer), POINTER(evbuffer_cb_entry), c_uint32
)
evbuffer_cb_clear_flags = function(
    "evbuffer_cb_clear_flags", c_int, POINTER(evbuffer), POINTER(evbuffer_cb_entry), c_uint32
)
evbuffer_defer_callbacks = function("evbuffer_defer_callbacks", c_int, POINTER(evbuffer), POINTER(event_base))
evbuffer_add_file = function("evbuffer_add_file", c_int, POINTER(evbuffer), c_int, c_int64, c_int64)
evbuffer_file_segment_new = function(
    "evbuffer_file_segment_new", POINTER(evbuffer_file_segment), c_int, c_int64, c_int64, c_uint
)
evbuffer_file_segment_free = function("evbuffer_file_segment_free", None, POINTER(evbuffer_file_segment))
evbuffer_file_segment_add_cleanup_cb = function(
    "evbuffer_file_segment_add_cleanup_cb",
    None,
    POINTER(evbuffer_file_segment),
    evbuffer_file_segment_cleanup_cb,
    c_void_p,
)
evbuffer_add_file_segment = function(
    "evbuffer_add_file_segment", c_int, POINTER(evbuffer), POINTER(evbuffer_file_segment), c_int64, c_int64
)
evbuffer_read = function("evbuffer_read", c_int, POINTER(evbuffer), c_int, c_int)
evbuffer_write = function("evbuffer_write", c_int, POINTER(evbuffer), c_int)
evbuffer_write_atmost = function("evbuffer_write_atmost", c_int, POINTER(evbuffer), c_int, c_ssize_t)
evbuffer_set_max_read = function("evbuffer_set_max_read", c_int, POINTER(evbuffer), c_size_t)
evbuffer_get_max_read = function("evbuffer_get_max_read", c_size_t, POINTER(evbuffer))
evbuffer_drain = function("evbuffer_drain", c_int, POINTER(evbuffer), c_size_t)
evbuffer_remove = function("evbuffer_remove", c_int, POINTER(evbuffer), c_void_p, c_size_t)
evbuffer_copyout = function("evbuffer_copyout", c_ssize_t, POINTER(evbuffer), c_void_p, c_size_t)
evbuffer_copyout_from = function(
    "evbuffer_copyout_from", c_ssize_t, POINTER(evbuffer), POINTER(evbuffer_ptr), c_void_p, c_size_t
)
evbuffer_remove_buffer = function("evbuffer_remove_buffer", c_int, POINTER(evbuffer), POINTER(evbuffer), c_size_t)
evbuffer_pullup = function("evbuffer_pullup", POINTER(c_ubyte), POINTER(evbuffer), c_ssize_t)
evbuffer_peek = function(
    "evbuffer_peek", c_int, POINTER(evbuffer), c_ssize_t, POINTER(evbuffer_ptr), POINTER(iovec), c_int
)
evbuffer_ptr_set = function("evbuffer_ptr_set", c_int, POINTER(evbuffer), POINTER(evbuffer_ptr), c_size_t, c_uint)
evbuffer_search = function(
    "evbuffer_search", evbuffer_ptr, POINTER(evbuffer), c_char_p, c_size_t, POINTER(evbuffer_ptr)
)
evbuffer_search_range = function(
    "evbuffer_search_range",
    evbuffer_ptr,
    POINTER(evbuffer),
    c_char_p,
    c_size_t,
    POINTER(evbuffer_ptr),
    POINTER(evbuffer_ptr),
)
evbuffer_search_eol = function(
    "evbuffer_search_eol", evbuffer_ptr, POINTER(evbuffer), POINTER(evbuffer_ptr), POINTER(c_size_t), c_uint
)
evbuffer_readln = function("evbuffer_readln", POINTER(c_char), POINTER(evbuffer), POINTER(c_size_t), c_uint)
evbuffer_add_printf = function("evbuffer_add_printf", c_int, POINTER(evbuffer), c_char_p)
evbuffer_readline = function("evbuffer_readline", POINTER(c_char), POINTER(evbuffer))
evbuffer_setcb = function("evbuffer_setcb", c_int, POINTER(evbuffer), evbuffer_cb, c_void_p)
evbuffer_find = function("evbuffer_find", POINTER(c_ubyte), POINTER(evbuffer), POINTER(c_ubyte), c_size_t)
bufferevent_free = function("bufferevent_free", None, POINTER(bufferevent))
bufferevent_incref = function("bufferevent_incref", None, POINTER(bufferevent))
bufferevent_decref = function("bufferevent_decref", c_int, POINTER(bufferevent))
bufferevent_lock = function("bufferevent_lock", None, POINTER(bufferevent))
bufferevent_unlock = function("bufferevent_unlock", None, POINTER(bufferevent))
bufferevent_setcb = function(
    "bufferevent_setcb",
    None,
    POINTER(bufferevent),
    bufferevent_data_cb,
    bufferevent_data_cb,
    bufferevent_event_cb,
    c_void_p,
)
bufferevent_getcb = function(
    "bufferevent_getcb",
    None,
    POINTER(bufferevent),
    POINTER(bufferevent_data_cb),
    POINTER(bufferevent_data_cb),
    POINTER(bufferevent_event_cb),
    POINTER(c_void_p),
)
bufferevent_trigger = function("bufferevent_trigger", None, POINTER(bufferevent), c_short, c_int)
bufferevent_trigger_event = function("bufferevent_trigger_event", None, POINTER(bufferevent), c_short, c_int)
bufferevent_enable = function("bufferevent_enable", c_int, POINTER(bufferevent), c_short)
bufferevent_disable = function("bufferevent_disable", c_int, POINTER(bufferevent), c_short)
bufferevent_get_enabled = function("bufferevent_get_enabled", c_short, POINTER(bufferevent))
bufferevent_set_timeouts = function(
    "bufferevent_set_timeouts", c_int, POINTER(bufferevent), POINTER(timeval), POINTER(timeval)
)
bufferevent_setwatermark = function("bufferevent_setwatermark", None, POINTER(bufferevent), c_short, c_size_t, c_size_t)
bufferevent_getwatermark = function(
    "bufferevent_getwatermark", c_int, POINTER(bufferevent), c_short, POINTER(c_size_t), POINTER(c_size_t)
)
bufferevent_priority_set = function("bufferevent_priority_set", c_int, POINTER(bufferevent), c_int)
bufferevent_get_priority = function("bufferevent_get_priority", c_int, POINTER(bufferevent))
bufferevent_base_set = function("bufferevent_base_set", c_int, POINTER(event_base), POINTER(bufferevent))
bufferevent_get_base = function("bufferevent_get_base", POINTER(event_base), POINTER(bufferevent))
bufferevent_get_input = function("bufferevent_get_input", POINTER(evbuffer), POINTER(bufferevent))
bufferevent_get_output = function("bufferevent_get_output", POINTER(evbuffer), POINTER(bufferevent))
bufferevent_write = function("bufferevent_write", c_int, POINTER(bufferevent), c_void_p, c_size_t)
bufferevent_write_buffer = function("bufferevent_write_buffer", c_int, POINTER(bufferevent), POINTER(evbuffer))
bufferevent_read = function("bufferevent_read", c_size_t, POINTER(bufferevent), c_void_p, c_size_t)
bufferevent_read_buffer = function("bufferevent_read_buffer", c_int, POINTER(bufferevent), POINTER(evbuffer))
bufferevent_flush = function("bufferevent_flush", c_int, POINTER(bufferevent), c_short, c_uint)
bufferevent_socket_connect_hostname = function(
    "bufferevent_socket_connect_hostname", c_int, POINTER(bufferevent), POINTER(evdns_base), c_int, c_char_p, c_int
)
bufferevent_socket_connect_hostname_hints = function(
    "bufferevent_socket_connect_hostname_hints",
    c_int,
    POINTER(bufferevent),
    POINTER(evdns_base),
    POINTER(addrinfo),
    c_char_p,
    c_int,
)
bufferevent_socket_new = function("bufferevent_socket_new", POINTER(bufferevent), POINTER(event_base), c_int, c_int)
bufferevent_socket_connect = function("bufferevent_socket_connect", c_int, POINTER(bufferevent), c_void_p, c_int)
bufferevent_socket_get_dns_error = function("bufferevent_socket_get_dns_error", c_int, POINTER(bufferevent))
bufferevent_getfd = function("bufferevent_getfd", c_int, POINTER(bufferevent))
bufferevent_setfd = function("bufferevent_setfd", c_int, POINTER(bufferevent), c_int)
bufferevent_replacefd = function("bufferevent_replacefd", c_int, POINTER(bufferevent), c_int)
bufferevent_pair_new = function(
    "bufferevent_pair_new", c_int, POINTER(event_base), c_int, POINTER(POINTER(bufferevent))
)
bufferevent_pair_get_partner = function("bufferevent_pair_get_partner", POINTER(bufferevent), POINTER(bufferevent))
bufferevent_filter_new = function(
    "bufferevent_filter_new",
    POINTER(bufferevent),
    POINTER(bufferevent),
    bufferevent_filter_cb,
    bufferevent_filter_cb,
    c_int,
    bufferevent_filter_new_free_context,
    c_void_p,
)
bufferevent_get_underlying = function("bufferevent_get_underlying", POINTER(bufferevent), POINTER(bufferevent))
ev_token_bucket_cfg_new = function(
    "ev_token_bucket_cfg_new", POINTER(ev_token_bucket_cfg), c_size_t, c_size_t, c_size_t, c_size_t, POINTER(timeval)
)
ev_token_bucket_cfg_free = function("ev_token_bucket_cfg_free", None, POINTER(ev_token_bucket_cfg))
bufferevent_set_rate_limit = function(
    "bufferevent_set_rate_limit", c_int, POINTER(bufferevent), POINTER(ev_token_bucket_cfg)
)
bufferevent_get_token_bucket_cfg = function(
    "bufferevent_get_token_bucket_cfg", POINTER(ev_token_bucket_cfg), POINTER(bufferevent)
)
bufferevent_set_max_single_read = function("bufferevent_set_max_single_read", c_int, POINTER(bufferevent), c_size_t)
bufferevent_get_max_single_read = function("bufferevent_get_max_single_read", c_ssize_t, POINTER(bufferevent))
bufferevent_get_read_limit = function("bufferevent_get_read_limit", c_ssize_t, POINTER(bufferevent))
bufferevent_get_max_to_read = function("bufferevent_get_max_to_read", c_ssize_t, POINTER(bufferevent))
bufferevent_decrement_read_limit = function("bufferevent_decrement_read_limit", c_int, POINTER(bufferevent), c_ssize_t)
bufferevent_set_max_single_write = function("bufferevent_set_max_single_write", c_int, POINTER(bufferevent), c_size_t)
bufferevent_get_max_single_write = function("bufferevent_get_max_single_write", c_ssize_t, POINTER(bufferevent))
bufferevent_get_write_limit = function("bufferevent_get_write_limit", c_ssize_t, POINTER(bufferevent))
bufferevent_get_max_to_write = function("bufferevent_get_max_to_write", c_ssize_t, POINTER(bufferevent))
bufferevent_decrement_write_limit = function(
    "bufferevent_decrement_write_limit", c_int, POINTER(bufferevent), c_ssize_t
)
bufferevent_rate_limit_group_new = function(
    "bufferevent_rate_limit_group_new",
    POINTER(bufferevent_rate_limit_group),
    POINTER(event_base),
    POINTER(ev_token_bucket_cfg),
)
bufferevent_rate_limit_group_free = function(
    "bufferevent_rate_limit_group_free", None, POINTER(bufferevent_rate_limit_group)
)
bufferevent_rate_limit_group_set_cfg = function(
    "bufferevent_rate_limit_group_set_cfg", c_int, POINTER(bufferevent_rate_limit_group), POINTER(ev_token_bucket_cfg)
)
bufferevent_rate_limit_group_set_min_share = function(
    "bufferevent_rate_limit_group_set_min_share", c_int, POINTER(bufferevent_rate_limit_group), c_size_t
)
bufferevent_rate_limit_group_get_read_limit = function(
    "bufferevent_rate_limit_group_get_read_limit", c_ssize_t, POINTER(bufferevent_rate_limit_group)
)
bufferevent_rate_limit_group_decrement_read = function(
    "bufferevent_rate_limit_group_decrement_read", c_int, POINTER(bufferevent_rate_limit_group), c_ssize_t
)
bufferevent_rate_limit_group_get_write_limit = function(
    "bufferevent_rate_limit_group_get_write_limit", c_ssize_t, POINTER(bufferevent_rate_limit_group)
)
bufferevent_rate_limit_group_decrement_write = function(
    "bufferevent_rate_limit_group_decrement_write", c_int, POINTER(bufferevent_rate_limit_group), c_ssize_t
)
bufferevent_rate_limit_group_get_totals = function(
    "bufferevent_rate_limit_group_get_totals",
    None,
    POINTER(bufferevent_rate_limit_group),
    POINTER(c_uint64),
    POINTER(c_uint64),
)
bufferevent_rate_limit_group_reset_totals = function(
    "bufferevent_rate_limit_group_reset_totals", None, POINTER(bufferevent_rate_limit_group)
)
bufferevent_add_to_rate_limit_group = function(
    "bufferevent_add_to_rate_limit_group", c_int, POINTER(bufferevent), POINTER(bufferevent_rate_limit_group)
)
bufferevent_remove_from_rate_limit_group = function(
    "bufferevent_remove_from_rate_limit_group", c_int, POINTER(bufferevent)
)
bufferevent_new = function(
    "bufferevent_new",
    POINTER(bufferevent),
    c_int,
    bufferevent_data_cb,
    bufferevent_data_cb,
    bufferevent_event_cb,
    c_void_p,
)
bufferevent_settimeout = function("bufferevent_settimeout", None, POINTER(bufferevent), c_int, c_int)
bufferevent_ssl_renegotiate = function("bufferevent_ssl_renegotiate", c_int, POINTER(bufferevent))
bufferevent_ssl_get_flags = function("bufferevent_ssl_get_flags", c_uint64, POINTER(bufferevent))
bufferevent_ssl_set_flags = function("bufferevent_ssl_set_flags", c_uint64, POINTER(bufferevent), c_uint64)
bufferevent_ssl_clear_flags = function("bufferevent_ssl_clear_flags", c_uint64, POINTER(bufferevent), c_uint64)
bufferevent_mbedtls_dyncontext_new = function("bufferevent_mbedtls_dyncontext_new", c_void_p, c_void_p)
bufferevent_mbedtls_dyncontext_free = function("bufferevent_mbedtls_dyncontext_free", None, c_void_p)
bufferevent_mbedtls_socket_new = function(
    "bufferevent_mbedtls_socket_new", POINTER(bufferevent), POINTER(event_base), c_int, c_void_p, c_uint, c_int
)
bufferevent_mbedtls_filter_new = function(
    "bufferevent_mbedtls_filter_new",
    POINTER(bufferevent),
    POINTER(event_base),
    POINTER(bufferevent),
    c_void_p,
    c_uint,
    c_int,
)
bufferevent_mbedtls_get_ssl = function("bufferevent_mbedtls_get_ssl", c_void_p, POINTER(bufferevent))
bufferevent_mbedtls_renegotiate = function("bufferevent_mbedtls_renegotiate", c_int, POINTER(bufferevent))
bufferevent_get_mbedtls_error = function("bufferevent_get_mbedtls_error", c_ulong, POINTER(bufferevent))
bufferevent_mbedtls_get_allow_dirty_shutdown = function(
    "bufferevent_mbedtls_get_allow_dirty_shutdown", c_int, POINTER(bufferevent)
)
bufferevent_mbedtls_set_allow_dirty_shutdown = function(
    "bufferevent_mbedtls_set_allow_dirty_shutdown", None, POINTER(bufferevent), c_int
)
bufferevent_openssl_socket_new = function(
    "bufferevent_openssl_socket_new", POINTER(bufferevent), POINTER(event_base), c_int, c_void_p, c_uint, c_int
)
bufferevent_openssl_filter_new = function(
    "bufferevent_openssl_filter_new",
    POINTER(bufferevent),
    POINTER(event_base),
    POINTER(bufferevent),
    c_void_p,
    c_uint,
    c_int,
)
bufferevent_openssl_get_ssl = function("bufferevent_openssl_get_ssl", c_void_p, POINTER(bufferevent))
bufferevent_get_openssl_error = function("bufferevent_get_openssl_error", c_ulong, POINTER(bufferevent))
bufferevent_openssl_get_allow_dirty_shutdown = function(
    "bufferevent_openssl_get_allow_dirty_shutdown", c_int, POINTER(bufferevent)
)
bufferevent_openssl_set_allow_dirty_shutdown = function(
    "bufferevent_openssl_set_allow_dirty_shutdown", None, POINTER(bufferevent), c_int
)
evdns_base_new = function("evdns_base_new", POINTER(evdns_base), POINTER(event_base), c_int)
evdns_base_free = function("evdns_base_free", None, POINTER(evdns_base), c_int)
evdns_base_clear_nameservers_and_suspend = function(
    "evdns_base_clear_nameservers_and_suspend", c_int, POINTER(evdns_base)
)
evdns_base_resume = function("evdns_base_resume", c_int, POINTER(evdns_base))
evdns_set_log_fn = function("evdns_set_log_fn", None, evdns_debug_log_fn_type)
evdns_set_transaction_id_fn = function("evdns_set_transaction_id_fn", None, evdns_set_transaction_id_fn_function)
evdns_set_random_bytes_fn = function("evdns_set_random_bytes_fn", None, evdns_set_random_bytes_fn_function)
evdns_base_nameserver_ip_add = function("evdns_base_nameserver_ip_add", c_int, POINTER(evdns_base), c_char_p)
evdns_base_nameserver_add = function("evdns_base_nameserver_add", c_int, POINTER(evdns_base), c_ulong)
evdns_base_nameserver_sockaddr_add = function(
    "evdns_base_nameserver_sockaddr_add", c_int, POINTER(evdns_base), c_void_p, c_uint32, c_uint
)
evdns_base_count_nameservers = function("evdns_base_count_nameservers", c_int, POINTER(evdns_base))
evdns_base_get_nameserver_addr = function(
    "evdns_base_get_nameserver_addr", c_int, POINTER(evdns_base), c_int, c_void_p, c_uint32
)
evdns_base_get_nameserver_fd = function("evdns_base_get_nameserver_fd", c_int, POINTER(evdns_base), c_int)
evdns_base_set_option = function("evdns_base_set_option", c_int, POINTER(evdns_base), c_char_p, c_char_p)
evdns_base_resolv_conf_parse = function("evdns_base_resolv_conf_parse", c_int, POINTER(evdns_base), c_int, c_char_p)
evdns_base_load_hosts = function("evdns_base_load_hosts", c_int, POINTER(evdns_base), c_char_p)
evdns_base_clear_host_addresses = function("evdns_base_clear_host_addresses", None, POINTER(evdns_base))
evdns_base_search_add = function("evdns_base_search_add", None, POINTER(evdns_base), c_char_p)
evdns_base_search_clear = function("evdns_base_search_clear", None, POINTER(evdns_base))
evdns_base_search_ndots_set = function("evdns_base_search_ndots_set", None, POINTER(evdns_base), c_int)
evdns_getaddrinfo = function(
    "evdns_getaddrinfo",
    POINTER(evdns_getaddrinfo_request),
    POINTER(evdns_base),
    c_char_p,
    c_char_p,
    POINTER(addrinfo),
    evdns_getaddrinfo_cb,
    c_void_p,
)
evdns_getaddrinfo_cancel = function("evdns_getaddrinfo_cancel", None, POINTER(evdns_getaddrinfo_request))
evdns_cache_write = function("evdns_cache_write", None, POINTER(evdns_base), c_char_p, POINTER(addrinfo), c_int)
evdns_cache_lookup = function(
    "evdns_cache_lookup", c_int, POINTER(evdns_base), c_char_p, POINTER(addrinfo), c_uint16, POINTER(POINTER(addrinfo))
)
evdns_base_resolve_ipv4 = function(
    "evdns_base_resolve_ipv4",
    POINTER(evdns_request),
    POINTER(evdns_base),
    c_char_p,
    c_int,
    evdns_callback_type,
    c_void_p,
)
evdns_base_resolve_ipv6 = function(
    "evdns_base_resolve_ipv6",
    POINTER(evdns_request),
    POINTER(evdns_base),
    c_char_p,
    c_int,
    evdns_callback_type,
    c_void_p,
)
evdns_base_resolve_reverse = function(
    "evdns_base_resolve_reverse",
    POINTER(evdns_request),
    POINTER(evdns_base),
    POINTER(in_addr),
    c_int,
    evdns_callback_type,
    c_void_p,
)
evdns_base_resolve_reverse_ipv6 = function(
    "evdns_base_resolve_reverse_ipv6",
    POINTER(evdns_request),
    POINTER(evdns_base),
    POINTER(in6_addr),
    c_int,
    evdns_callback_type,
    c_void_p,
)
evdns_cancel_request = function("evdns_cancel_request", None, POINTER(evdns_base), POINTER(evdns_request))
evdns_err_to_string = function("evdns_err_to_string", c_char_p, c_int)
evdns_add_server_port_with_base = function(
    "evdns_add_server_port_with_base",
    POINTER(evdns_server_port),
    POINTER(event_base),
    c_int,
    c_int,
    evdns_request_callback_fn_type,
    c_void_p,
)
evdns_add_server_port_with_listener = function(
    "evdns_add_server_port_with_listener",
    POINTER(evdns_server_port),
    POINTER(event_base),
    POINTER(evconnlistener),
    c_int,
    evdns_request_callback_fn_type,
    c_void_p,
)
evdns_server_port_set_option = function(
    "evdns_server_port_set_option", c_int, POINTER(evdns_server_port), c_uint, c_size_t
)
evdns_close_server_port = function("evdns_close_server_port", None, POINTER(evdns_server_port))
evdns_server_request_set_flags = function("evdns_server_request_set_flags", None, POINTER(evdns_server_request), c_int)
evdns_server_request_add_reply = function(
    "evdns_server_request_add_reply",
    c_int,
    POINTER(evdns_server_request),
    c_int,
    c_char_p,
    c_int,
    c_int,
    c_int,
    c_int,
    c_int,
    c_char_p,
)
evdns_server_request_add_a_reply = function(
    "evdns_server_request_add_a_reply", c_int, POINTER(evdns_server_request), c_char_p, c_int, c_void_p, c_int
)
evdns_server_request_add_aaaa_reply = function(
    "evdns_server_request_add_aaaa_reply", c_int, POINTER(evdns_server_request), c_char_p, c_int, c_void_p, c_int
)
evdns_server_request_add_ptr_reply = function(
    "evdns_server_request_add_ptr_reply",
    c_int,
    POINTER(evdns_server_request),
    POINTER(in_addr),
    c_char_p,
    c_char_p,
    c_int,
)
evdns_server_request_add_cname_reply = function(
    "evdns_server_request_add_cname_reply", c_int, POINTER(evdns_server_request), c_char_p, c_char_p, c_int
)
evdns_server_request_respond = function("evdns_server_request_respond", c_int, POINTER(evdns_server_request), c_int)
evdns_server_request_drop = function("evdns_server_request_drop", c_int, POINTER(evdns_server_request))
evdns_server_request_get_requesting_addr = function(
    "evdns_server_request_get_requesting_addr", c_int, POINTER(evdns_server_request), c_void_p, c_int
)
evdns_init = function("evdns_init", c_int)
evdns_get_global_base = function("evdns_get_global_base", POINTER(evdns_base))
evdns_shutdown = function("evdns_shutdown", None, c_int)
evdns_nameserver_add = function("evdns_nameserver_add", c_int, c_ulong)
evdns_nameserver_ip_add = function("evdns_nameserver_ip_add", c_int, c_char_p)
evdns_count_nameservers = function("evdns_count_nameservers", c_int)
evdns_clear_nameservers_and_suspend = function("evdns_clear_nameservers_and_suspend", c_int)
evdns_resume = function("evdns_resume", c_int)
evdns_resolve_ipv4 = function("evdns_resolve_ipv4", c_int, c_char_p, c_int, evdns_callback_type, c_void_p)
evdns_resolve_ipv6 = function("evdns_resolve_ipv6", c_int, c_char_p, c_int, evdns_callback_type, c_void_p)
evdns_resolve_reverse = function("evdns_resolve_reverse", c_int, POINTER(in_addr), c_int, evdns_callback_type, c_void_p)
evdns_resolve_reverse_ipv6 = function(
    "evdns_resolve_reverse_ipv6", c_int, POINTER(in6_addr), c_int, evdns_callback_type, c_void_p
)
evdns_set_option = function("evdns_set_option", c_int, c_char_p, c_char_p, c_int)
evdns_resolv_conf_parse = function("evdns_resolv_conf_parse", c_int, c_int, c_char_p)
evdns_search_clear = function("evdns_search_clear", None)
evdns_search_add = function("evdns_search_add", None, c_char_p)
evdns_search_ndots_set = function("evdns_search_ndots_set", None, c_int)
evdns_add_server_port = function(
    "evdns_add_server_port", POINTER(evdns_server_port), c_int, c_int, evdns_request_callback_fn_type, c_void_p
)
event_base_new = function("event_base_new", POINTER(event_base))
event_base_new_with_config = function("event_base_new_with_config", POINTER(event_base), POINTER(event_config))
event_base_free = function("event_base_free", None, POINTER(event_base))
event_base_free_nofinalize = function("event_base_free_nofinalize", None, POINTER(event_base))
event_reinit = function("event_reinit", c_int, POINTER(event_base))
event_base_priority_init = function("event_base_priority_init", c_int, POINTER(event_base), c_int)
event_base_get_npriorities = function("event_base_get_npriorities", c_int, POINTER(event_base))
event_base_init_common_timeout = function(
    "event_base_init_common_timeout", POINTER(timeval), POINTER(event_base), POINTER(timeval)
)
event_base_gettimeofday_cached = function(
    "event_base_gettimeofday_cached", c_int, POINTER(event_base), POINTER(timeval)
)
event_base_update_cache_time = function("event_base_update_cache_time", c_int, POINTER(event_base))
event_gettime_monotonic = function("event_gettime_monotonic", c_int, POINTER(event_base), POINTER(timeval))
event_get_supported_methods = function("event_get_supported_methods", POINTER(c_char_p))
event_config_new = function("event_config_new", POINTER(event_config))
event_config_free = function("event_config_free", None, POINTER(event_config))
event_config_avoid_method = function("event_config_avoid_method", c_int, POINTER(event_config), c_char_p)
event_config_require_features = function("event_config_require_features", c_int, POINTER(event_config), c_int)
event_config_set_flag = function("event_config_set_flag", c_int, POINTER(event_config), c_int)
event_config_set_num_cpus_hint = function("event_config_set_num_cpus_hint", c_int, POINTER(event_config), c_int)
event_config_set_max_dispatch_interval = function(
    "event_config_set_max_dispatch_interval", c_int, POINTER(event_config), POINTER(timeval), c_int, c_int
)
event_self_cbarg = function("event_self_cbarg", c_void_p)
event_new = function("event_new", POINTER(event), POINTER(event_base), c_int, c_short, event_callback_fn, c_void_p)
event_assign = function(
    "event_assign", c_int, POINTER(event), POINTER(event_base), c_int, c_short, event_callback_fn, c_void_p
)
event_free = function("event_free", None, POINTER(event))
event_add = function("event_add", c_int, POINTER(event), POINTER(timeval))
event_del = function("event_del", c_int, POINTER(event))
event_del_block = function("event_del_block", c_int, POINTER(event))
event_del_noblock = function("event_del_noblock", c_int, POINTER(event))
event_remove_timer = function("event_remove_timer", c_int, POINTER(event))
event_active = function("event_active", None, POINTER(event), c_int, c_short)
event_pending = function("event_pending", c_int, POINTER(event), c_short, POINTER(timeval))
event_priority_set = function("event_priority_set", c_int, POINTER(event), c_int)
event_base_set = function("event_base_set", c_int, POINTER(event_base), POINTER(event))
event_finalize = function("event_finalize", c_int, c_uint, POINTER(event), event_finalize_callback_fn)
event_free_finalize = function("event_free_finalize", c_int, c_uint, POINTER(event), event_finalize_callback_fn)
event_base_once = function(
    "event_base_once", c_int, POINTER(event_base), c_int, c_short, event_callback_fn, c_void_p, POINTER(timeval)
)
event_base_active_by_fd = function("event_base_active_by_fd", None, POINTER(event_base), c_int, c_short)
event_base_active_by_signal = function("event_base_active_by_signal", None, POINTER(event_base), c_int)
event_debug_unassign = function("event_debug_unassign", None, POINTER(event))
event_get_version = function("event_get_version", c_char_p)
event_get_version_number = function("event_get_version_number", c_uint32)
event_set_log_callback = function("event_set_log_callback", None, event_log_cb)
event_set_fatal_callback = function("event_set_fatal_callback", None, event_fatal_cb)
event_enable_debug_logging = function("event_enable_debug_logging", None, c_uint32)
event_enable_debug_mode = function("event_enable_debug_mode", None)
event_set_mem_functions = function(
    "event_set_mem_functions",
    None,
    event_set_mem_functions_malloc_fn,
    event_set_mem_functions_realloc_fn,
    event_set_mem_functions_free_fn,
)
libevent_global_shutdown = function("libevent_global_shutdown", None)
event_get_struct_event_size = function("event_get_struct_event_size", c_size_t)
event_initialized = function("event_initialized", c_int, POINTER(event))
event_get_fd = function("event_get_fd", c_int, POINTER(event))
event_get_base = function("event_get_base", POINTER(event_base), POINTER(event))
event_get_events = function("event_get_events", c_short, POINTER(event))
event_get_callback = function("event_get_callback", event_callback_fn, POINTER(event))
event_get_callback_arg = function("event_get_callback_arg", c_void_p, POINTER(event))
event_get_priority = function("event_get_priority", c_int, POINTER(event))
event_get_assignment = function(
    "event_get_assignment",
    None,
    POINTER(event),
    POINTER(POINTER(event_base)),
    POINTER(c_int),
    POINTER(c_short),
    POINTER(event_callback_fn),
    POINTER(c_void_p),
)
event_base_get_method = function("event_base_get_method", c_char_p, POINTER(event_base))
event_base_get_signal_method = function("event_base_get_signal_method", c_char_p, POINTER(event_base))
event_base_get_features = function("event_base_get_features", c_int, POINTER(event_base))
event_base_get_running_event = function("event_base_get_running_event", POINTER(event), POINTER(event_base))
event_base_get_num_events = function("event_base_get_num_events", c_int, POINTER(event_base), c_uint)
event_base_get_max_events = function("event_base_get_max_events", c_int, POINTER(event_base), c_uint, c_int)
event_base_foreach_event = function(
    "event_base_foreach_event", c_int, POINTER(event_base), event_base_foreach_event_cb, c_void_p
)
event_base_dump_events = function("event_base_dump_events", None, POINTER(event_base), c_void_p)
event_base_loop = function("event_base_loop", c_int, POINTER(event_base), c_int)
event_base_dispatch = function("event_base_dispatch", c_int, POINTER(event_base))
event_base_loopexit = function("event_base_loopexit", c_int, POINTER(event_base), POINTER(timeval))
event_base_loopbreak = function("event_base_loopbreak", c_int, POINTER(event_base))
event_base_loopcontinue = function("event_base_loopcontinue", c_int, POINTER(event_base))
event_base_got_exit = function("event_base_got_exit", c_int, POINTER(event_base))
event_base_got_break = function("event_base_got_break", c_int, POINTER(event_base))
event_init = function("event_init", POINTER(event_base))
event_set = function("event_set", None, POINTER(event), c_int, c_short, event_set_callback, c_void_p)
event_dispatch = function("event_dispatch", c_int)
event_loop = function("event_loop", c_int, c_int)
event_loopbreak = function("event_loopbreak", c_int)
event_loopexit = function("event_loopexit", c_int, POINTER(timeval))
event_once = function("event_once", c_int, c_int, c_short, event_once_callback, c_void_p, POINTER(timeval))
event_priority_init = function("event_priority_init", c_int, c_int)
event_get_method = function("event_get_method", c_char_p)
evws_new_session = function(
    "evws_new_session", POINTER(evws_connection), POINTER(evhttp_request), ws_on_msg_cb, c_void_p, c_int
)
evws_send_text = function("evws_send_text", None, POINTER(evws_connection), c_char_p)
evws_send_binary = function("evws_send_binary", None, POINTER(evws_connection), c_char_p, c_size_t)
evws_close = function("evws_close", None, POINTER(evws_connection), c_uint16)
evws_connection_set_closecb = function(
    "evws_connection_set_closecb", None, POINTER(evws_connection), ws_on_close_cb, c_void_p
)
evws_connection_free = function("evws_connection_free", None, POINTER(evws_connection))
evws_connection_get_bufferevent = function(
    "evws_connection_get_bufferevent", POINTER(bufferevent), POINTER(evws_connection)
)
eventide_version = function("eventide_version", c_char_p)
eventide_bufferevent_close = function(
    "eventide_bufferevent_close", c_int, POINTER(bufferevent), POINTER(timeval), eventide_close_cb, c_void_p
)
eventide_dns_resolve_srv = function(
    "eventide_dns_resolve_srv",
    POINTER(evdns_request),
    POINTER(evdns_base),
    c_char_p,
    c_int,
    evdns_callback_type,
    c_void_p,
)
eventide_dns_resolve_mx = function(
    "eventide_dns_resolve_mx",
    POINTER(evdns_request),
    POINTER(evdns_base),
    c_char_p,
    c_int,
    evdns_callback_type,
    c_void_p,
)
eventide_dns_resolve_txt = function(
    "eventide_dns_resolve_txt",
    POINTER(evdns_request),
    POINTER(evdns_base),
    c_char_p,
    c_int,
    evdns_callback_type,
    c_void_p,
)
eventide_http_set_headers_cb = function(
    "eventide_http_set_headers_cb", None, POINTER(evhttp), eventide_http_set_headers_cb_cb, c_void_p
)
eventide_http_stream_body = function(
    "eventide_http_stream_body", c_int, POINTER(evhttp_request), eventide_http_body_cb, c_void_p
)
eventide_http_pause_body = function("eventide_http_pause_body", c_int, POINTER(evhttp_request))
eventide_http_resume_body = function("eventide_http_resume_body", c_int, POINTER(evhttp_request))
eventide_http_set_client_left_cb = function(
    "eventide_http_set_client_left_cb", c_int, POINTER(evhttp_request), eventide_http_set_client_left_cb_cb, c_void_p
)
eventide_http_set_head_deadline = function("eventide_http_set_head_deadline", None, POINTER(evhttp), POINTER(timeval))
eventide_http_hand_off = function("eventide_http_hand_off", c_int, POINTER(evhttp_request))
eventide_http_set_finished_cb = function(
    "eventide_http_set_finished_cb", None, POINTER(evhttp), eventide_http_finished_cb, c_void_p
)
eventide_http_drain = function(
    "eventide_http_drain", c_int, POINTER(evhttp), POINTER(timeval), eventide_http_drained_cb, c_void_p
)
eventide_base_run_turn = function("eventide_base_run_turn", c_int, POINTER(event_base), POINTER(timeval))
eventide_record_ready = function("eventide_record_ready", None, c_int, c_short, c_void_p)
eventide_ws_connect = function(
    "eventide_ws_connect",
    c_int,
    POINTER(evhttp_connection),
    c_char_p,
    POINTER(evkeyvalq),
    eventide_ws_open_cb,
    ws_on_msg_cb,
    c_void_p,
    c_int,
)
eventide_ws_send_text = function("eventide_ws_send_text", c_int, POINTER(evws_connection), c_char_p, c_size_t)
eventide_ws_set_keepalive = function(
    "eventide_ws_set_keepalive", c_int, POINTER(evws_connection), POINTER(timeval), POINTER(timeval)
)
eventide_ws_get_close_status = function("eventide_ws_get_close_status", c_int, POINTER(evws_connection))
eventide_ws_get_unsent = function("eventide_ws_get_unsent", c_size_t, POINTER(evws_connection))
evhttp_connection_base_new = function(
    "evhttp_connection_base_new",
    POINTER(evhttp_connection),
    POINTER(event_base),
    POINTER(evdns_base),
    c_char_p,
    c_uint16,
)
evhttp_connection_base_bufferevent_new = function(
    "evhttp_connection_base_bufferevent_new",
    POINTER(evhttp_connection),
    POINTER(event_base),
    POINTER(evdns_base),
    POINTER(bufferevent),
    c_char_p,
    c_uint16,
)
evhttp_connection_base_bufferevent_unix_new = function(
    "evhttp_connection_base_bufferevent_unix_new",
    POINTER(evhttp_connection),
    POINTER(event_base),
    POINTER(bufferevent),
    c_char_p,
)
evhttp_connection_base_bufferevent_reuse_new = function(
    "evhttp_connection_base_bufferevent_reuse_new",
    POINTER(evhttp_connection),
    POINTER(event_base),
    POINTER(evdns_base),
    POINTER(bufferevent),
)
evhttp_make_request = function(
    "evhttp_make_request", c_int, POINTER(evhttp_connection), POINTER(evhttp_request), c_uint, c_char_p
)
evhttp_cancel_request = function("evhttp_cancel_request", None, POINTER(evhttp_request))
evhttp_connection_set_flags = function("evhttp_connection_set_flags", c_int, POINTER(evhttp_connection), c_int)
evhttp_connection_free_on_completion = function(
    "evhttp_connection_free_on_completion", None, POINTER(evhttp_connection)
)
evhttp_connection_set_family = function("evhttp_connection_set_family", None, POINTER(evhttp_connection), c_int)
evhttp_connection_set_local_address = function(
    "evhttp_connection_set_local_address", None, POINTER(evhttp_connection), c_char_p
)
evhttp_connection_set_local_port = function(
    "evhttp_connection_set_local_port", None, POINTER(evhttp_connection), c_uint16
)
evhttp_connection_set_retries = function("evhttp_connection_set_retries", None, POINTER(evhttp_connection), c_int)
evhttp_connection_set_initial_retry_tv = function(
    "evhttp_connection_set_initial_retry_tv", None, POINTER(evhttp_connection), POINTER(timeval)
)
evhttp_connection_free = function("evhttp_connection_free", None, POINTER(evhttp_connection))
evhttp_connection_set_closecb = function(
    "evhttp_connection_set_closecb", None, POINTER(evhttp_connection), evhttp_connection_set_closecb_cb, c_void_p
)
evhttp_connection_get_bufferevent = function(
    "evhttp_connection_get_bufferevent", POINTER(bufferevent), POINTER(evhttp_connection)
)
evhttp_connection_get_server = function("evhttp_connection_get_server", POINTER(evhttp), POINTER(evhttp_connection))
evhttp_connection_get_base = function("evhttp_connection_get_base", POINTER(event_base), POINTER(evhttp_connection))
evhttp_connection_get_peer = function(
    "evhttp_connection_get_peer", None, POINTER(evhttp_connection), POINTER(c_char_p), POINTER(c_uint16)
)
evhttp_connection_get_addr = function("evhttp_connection_get_addr", c_void_p, POINTER(evhttp_connection))
evhttp_connection_set_max_headers_size = function(
    "evhttp_connection_set_max_headers_size", None, POINTER(evhttp_connection), c_ssize_t
)
evhttp_connection_set_max_body_size = function(
    "evhttp_connection_set_max_body_size", None, POINTER(evhttp_connection), c_ssize_t
)
evhttp_connection_set_ext_method_cmp = function(
    "evhttp_connection_set_ext_method_cmp", None, POINTER(evhttp_connection), evhttp_ext_method_cb
)
evhttp_connection_set_timeout = function("evhttp_connection_set_timeout", None, POINTER(evhttp_connection), c_int)
evhttp_connection_set_timeout_tv = function(
    "evhttp_connection_set_timeout_tv", None, POINTER(evhttp_connection), POINTER(timeval)
)
evhttp_connection_set_connect_timeout_tv = function(
    "evhttp_connection_set_connect_timeout_tv", None, POINTER(evhttp_connection), POINTER(timeval)
)
evhttp_connection_set_read_timeout_tv = function(
    "evhttp_connection_set_read_timeout_tv", None, POINTER(evhttp_connection), POINTER(timeval)
)
evhttp_connection_set_write_timeout_tv = function(
    "evhttp_connection_set_write_timeout_tv", None, POINTER(evhttp_connection), POINTER(timeval)
)
evhttp_encode_uri = function("evhttp_encode_uri", POINTER(c_char), c_char_p)
evhttp_uriencode = function("evhttp_uriencode", POINTER(c_char), c_char_p, c_ssize_t, c_int)
evhttp_decode_uri = function("evhttp_decode_uri", POINTER(c_char), c_char_p)
evhttp_uridecode = function("evhttp_uridecode", POINTER(c_char), c_char_p, c_int, POINTER(c_size_t))
evhttp_htmlescape = function("evhttp_htmlescape", POINTER(c_char), c_char_p)
evhttp_find_header = function("evhttp_find_header", c_char_p, POINTER(evkeyvalq), c_char_p)
evhttp_remove_header = function("evhttp_remove_header", c_int, POINTER(evkeyvalq), c_char_p)
evhttp_add_header = function("evhttp_add_header", c_int, POINTER(evkeyvalq), c_char_p, c_char_p)
evhttp_clear_headers = function("evhttp_clear_headers", None, POINTER(evkeyvalq))
evhttp_parse_query = function("evhttp_parse_query", c_int, c_char_p, POINTER(evkeyvalq))
evhttp_parse_query_str = function("evhttp_parse_query_str", c_int, c_char_p, POINTER(evkeyvalq))
evhttp_parse_query_str_flags = function("evhttp_parse_query_str_flags", c_int, c_char_p, POINTER(evkeyvalq), c_uint)
evhttp_send_reply = function("evhttp_send_reply", None, POINTER(evhttp_request), c_int, c_char_p, POINTER(evbuffer))
evhttp_send_error = function("evhttp_send_error", None, POINTER(evhttp_request), c_int, c_char_p)
evhttp_send_reply_start = function("evhttp_send_reply_start", None, POINTER(evhttp_request), c_int, c_char_p)
evhttp_send_reply_chunk = function("evhttp_send_reply_chunk", None, POINTER(evhttp_request), POINTER(evbuffer))
evhttp_send_reply_chunk_with_cb = function(
    "evhttp_send_reply_chunk_with_cb",
    None,
    POINTER(evhttp_request),
    POINTER(evbuffer),
    evhttp_send_reply_chunk_with_cb_cb,
    c_void_p,
)
evhttp_send_reply_end = function("evhttp_send_reply_end", None, POINTER(evhttp_request))
evhttp_request_new = function("evhttp_request_new", POINTER(evhttp_request), evhttp_request_new_cb, c_void_p)
evhttp_request_free = function("evhttp_request_free", None, POINTER(evhttp_request))
evhttp_request_own = function("evhttp_request_own", None, POINTER(evhttp_request))
evhttp_request_is_owned = function("evhttp_request_is_owned", c_int, POINTER(evhttp_request))
evhttp_request_set_header_cb = function(
    "evhttp_request_set_header_cb", None, POINTER(evhttp_request), evhttp_request_set_header_cb_cb
)
evhttp_request_set_chunked_cb = function(
    "evhttp_request_set_chunked_cb", None, POINTER(evhttp_request), evhttp_request_set_chunked_cb_cb
)
evhttp_request_set_error_cb = function(
    "evhttp_request_set_error_cb", None, POINTER(evhttp_request), evhttp_request_set_error_cb_cb
)
evhttp_request_set_on_complete_cb = function(
    "evhttp_request_set_on_complete_cb", None, POINTER(evhttp_request), evhttp_request_set_on_complete_cb_cb, c_void_p
)
evhttp_request_get_connection = function(
    "evhttp_request_get_connection", POINTER(evhttp_connection), POINTER(evhttp_request)
)
evhttp_request_get_command = function("evhttp_request_get_command", c_uint, POINTER(evhttp_request))
evhttp_request_get_uri = function("evhttp_request_get_uri", c_char_p, POINTER(evhttp_request))
evhttp_request_get_evhttp_uri = function("evhttp_request_get_evhttp_uri", POINTER(evhttp_uri), POINTER(evhttp_request))
evhttp_request_get_host = function("evhttp_request_get_host", c_char_p, POINTER(evhttp_request))
evhttp_request_get_response_code = function("evhttp_request_get_response_code", c_int, POINTER(evhttp_request))
evhttp_request_get_response_code_line = function(
    "evhttp_request_get_response_code_line", c_char_p, POINTER(evhttp_request)
)
evhttp_request_get_input_headers = function(
    "evhttp_request_get_input_headers", POINTER(evkeyvalq), POINTER(evhttp_request)
)
evhttp_request_get_output_headers = function(
    "evhttp_request_get_output_headers", POINTER(evkeyvalq), POINTER(evhttp_request)
)
evhttp_request_get_input_buffer = function(
    "evhttp_request_get_input_buffer", POINTER(evbuffer), POINTER(evhttp_request)
)
evhttp_request_get_output_buffer = function(
    "evhttp_request_get_output_buffer", POINTER(evbuffer), POINTER(evhttp_request)
)
evhttp_set_cb = function("evhttp_set_cb", c_int, POINTER(evhttp), c_char_p, evhttp_set_cb_cb, c_void_p)
evhttp_del_cb = function("evhttp_del_cb", c_int, POINTER(evhttp), c_char_p)
evhttp_set_gencb = function("evhttp_set_gencb", None, POINTER(evhttp), evhttp_set_gencb_cb, c_void_p)
evhttp_add_virtual_host = function("evhttp_add_virtual_host", c_int, POINTER(evhttp), c_char_p, POINTER(evhttp))
evhttp_remove_virtual_host = function("evhttp_remove_virtual_host", c_int, POINTER(evhttp), POINTER(evhttp))
evhttp_add_server_alias = function("evhttp_add_server_alias", c_int, POINTER(evhttp), c_char_p)
evhttp_remove_server_alias = function("evhttp_remove_server_alias", c_int, POINTER(evhttp), c_char_p)
evhttp_new = function("evhttp_new", POINTER(evhttp), POINTER(event_base))
evhttp_free = function("evhttp_free", None, POINTER(evhttp))
evhttp_set_max_headers_size = function("evhttp_set_max_headers_size", None, POINTER(evhttp), c_ssize_t)
evhttp_set_max_body_size = function("evhttp_set_max_body_size", None, POINTER(evhttp), c_ssize_t)
evhttp_set_max_connections = function("evhttp_set_max_connections", None, POINTER(evhttp), c_int)
evhttp_get_connection_count = function("evhttp_get_connection_count", c_int, POINTER(evhttp))
evhttp_set_default_content_type = function("evhttp_set_default_content_type", None, POINTER(evhttp), c_char_p)
evhttp_set_allowed_methods = function("evhttp_set_allowed_methods", None, POINTER(evhttp), c_uint16)
evhttp_set_ext_method_cmp = function("evhttp_set_ext_method_cmp", None, POINTER(evhttp), evhttp_ext_method_cb)
evhttp_set_newreqcb = function("evhttp_set_newreqcb", None, POINTER(evhttp), evhttp_set_newreqcb_cb, c_void_p)
evhttp_set_errorcb = function("evhttp_set_errorcb", None, POINTER(evhttp), evhttp_set_errorcb_cb, c_void_p)
evhttp_set_timeout = function("evhttp_set_timeout", None, POINTER(evhttp), c_int)
evhttp_set_timeout_tv = function("evhttp_set_timeout_tv", None, POINTER(evhttp), POINTER(timeval))
evhttp_set_read_timeout_tv = function("evhttp_set_read_timeout_tv", None, POINTER(evhttp), POINTER(timeval))
evhttp_set_write_timeout_tv = function("evhttp_set_write_timeout_tv", None, POINTER(evhttp), POINTER(timeval))
evhttp_set_flags = function("evhttp_set_flags", c_int, POINTER(evhttp), c_int)
evhttp_bind_socket = function("evhttp_bind_socket", c_int, POINTER(evhttp), c_char_p, c_uint16)
evhttp_bind_socket_with_handle = function(
    "evhttp_bind_socket_with_handle", POINTER(evhttp_bound_socket), POINTER(evhttp), c_char_p, c_uint16
)
evhttp_accept_socket = function("evhttp_accept_socket", c_int, POINTER(evhttp), c_int)
evhttp_accept_socket_with_handle = function(
    "evhttp_accept_socket_with_handle", POINTER(evhttp_bound_socket), POINTER(evhttp), c_int
)
evhttp_bind_listener = function(
    "evhttp_bind_listener", POINTER(evhttp_bound_socket), POINTER(evhttp), POINTER(evconnlistener)
)
evhttp_del_accept_socket = function("evhttp_del_accept_socket", None, POINTER(evhttp), POINTER(evhttp_bound_socket))
evhttp_foreach_bound_socket = function(
    "evhttp_foreach_bound_socket", None, POINTER(evhttp), evhttp_foreach_bound_socket_function, c_void_p
)
evhttp_bound_socket_get_fd = function("evhttp_bound_socket_get_fd", c_int, POINTER(evhttp_bound_socket))
evhttp_bound_socket_get_listener = function(
    "evhttp_bound_socket_get_listener", POINTER(evconnlistener), POINTER(evhttp_bound_socket)
)
evhttp_set_bevcb = function("evhttp_set_bevcb", None, POINTER(evhttp), evhttp_set_bevcb_cb, c_void_p)
evhttp_bound_set_bevcb = function(
    "evhttp_bound_set_bevcb", None, POINTER(evhttp_bound_socket), evhttp_bound_set_bevcb_cb, c_void_p
)
evhttp_uri_new = function("evhttp_uri_new", POINTER(evhttp_uri))
evhttp_uri_parse = function("evhttp_uri_parse", POINTER(evhttp_uri), c_char_p)
evhttp_uri_parse_with_flags = function("evhttp_uri_parse_with_flags", POINTER(evhttp_uri), c_char_p, c_uint)
evhttp_uri_free = function("evhttp_uri_free", None, POINTER(evhttp_uri))
evhttp_uri_join = function("evhttp_uri_join", POINTER(c_char), POINTER(evhttp_uri), c_char_p, c_size_t)
evhttp_uri_set_flags = function("evhttp_uri_set_flags", None, POINTER(evhttp_uri), c_uint)
evhttp_uri_get_port = function("evhttp_uri_get_port", c_int, POINTER(evhttp_uri))
evhttp_uri_set_port = function("evhttp_uri_set_port", c_int, POINTER(evhttp_uri), c_int)
evhttp_uri_get_scheme = function("evhttp_uri_get_scheme", c_char_p, POINTER(evhttp_uri))
evhttp_uri_set_scheme = function("evhttp_uri_set_scheme", c_int, POINTER(evhttp_uri), c_char_p)
evhttp_uri_get_userinfo = function("evhttp_uri_get_userinfo", c_char_p, POINTER(evhttp_uri))
evhttp_uri_set_userinfo = function("evhttp_uri_set_userinfo", c_int, POINTER(evhttp_uri), c_char_p)
evhttp_uri_get_host = function("evhttp_uri_get_host", c_char_p, POINTER(evhttp_uri))
evhttp_uri_set_host = function("evhttp_uri_set_host", c_int, POINTER(evhttp_uri), c_char_p)
evhttp_uri_get_unixsocket = function("evhttp_uri_get_unixsocket", c_char_p, POINTER(evhttp_uri))
evhttp_uri_set_unixsocket = function("evhttp_uri_set_unixsocket", c_int, POINTER(evhttp_uri), c_char_p)
evhttp_uri_get_path = function("evhttp_uri_get_path", c_char_p, POINTER(evhttp_uri))
evhttp_uri_set_path = function("evhttp_uri_set_path", c_int, POINTER(evhttp_uri), c_char_p)
evhttp_uri_get_query = function("evhttp_uri_get_query", c_char_p, POINTER(evhttp_uri))
evhttp_uri_set_query = function("evhttp_uri_set_query", c_int, POINTER(evhttp_uri), c_char_p)
evhttp_uri_get_fragment = function("evhttp_uri_get_fragment", c_char_p, POINTER(evhttp_uri))
evhttp_uri_set_fragment = function("evhttp_uri_set_fragment", c_int, POINTER(evhttp_uri), c_char_p)
evhttp_start = function("evhttp_start", POINTER(evhttp), c_char_p, c_uint16)
evhttp_connection_new = function("evhttp_connection_new", POINTER(evhttp_connection), c_char_p, c_uint16)
evhttp_connection_set_base = function(
    "evhttp_connection_set_base", None, POINTER(evhttp_connection), POINTER(event_base)
)
evconnlistener_new = function(
    "evconnlistener_new",
    POINTER(evconnlistener),
    POINTER(event_base),
    evconnlistener_cb,
    c_void_p,
    c_uint,
    c_int,
    c_int,
)
evconnlistener_new_bind = function(
    "evconnlistener_new_bind",
    POINTER(evconnlistener),
    POINTER(event_base),
    evconnlistener_cb,
    c_void_p,
    c_uint,
    c_int,
    c_void_p,
    c_int,
)
evconnlistener_free = function("evconnlistener_free", None, POINTER(evconnlistener))
evconnlistener_enable = function("evconnlistener_enable", c_int, POINTER(evconnlistener))
evconnlistener_disable = function("evconnlistener_disable", c_int, POINTER(evconnlistener))
evconnlistener_get_base = function("evconnlistener_get_base", POINTER(event_base), POINTER(evconnlistener))
evconnlistener_get_fd = function("evconnlistener_get_fd", c_int, POINTER(evconnlistener))
evconnlistener_set_cb = function("evconnlistener_set_cb", None, POINTER(evconnlistener), evconnlistener_cb, c_void_p)
evconnlistener_set_error_cb = function(
    "evconnlistener_set_error_cb", None, POINTER(evconnlistener), evconnlistener_errorcb
)
evrpc_pool_new = function("evrpc_pool_new", POINTER(evrpc_pool), POINTER(event_base))
evrpc_pool_free = function("evrpc_pool_free", None, POINTER(evrpc_pool))
evrpc_pool_add_connection = function("evrpc_pool_add_connection", None, POINTER(evrpc_pool), POINTER(evhttp_connection))
evrpc_pool_remove_connection = function(
    "evrpc_pool_remove_connection", None, POINTER(evrpc_pool), POINTER(evhttp_connection)
)
evrpc_pool_set_timeout = function("evrpc_pool_set_timeout", None, POINTER(evrpc_pool), c_int)
evrpc_make_request_ctx = function(
    "evrpc_make_request_ctx",
    POINTER(evrpc_request_wrapper),
    POINTER(evrpc_pool),
    c_void_p,
    c_void_p,
    c_char_p,
    evrpc_make_request_ctx_req_marshal,
    evrpc_make_request_ctx_rpl_clear,
    evrpc_make_request_ctx_rpl_unmarshal,
    evrpc_make_request_ctx_cb,
    c_void_p,
)
evrpc_make_request = function("evrpc_make_request", c_int, POINTER(evrpc_request_wrapper))
evrpc_send_request_generic = function(
    "evrpc_send_request_generic",
    c_int,
    POINTER(evrpc_pool),
    c_void_p,
    c_void_p,
    evrpc_send_request_generic_cb,
    c_void_p,
    c_char_p,
    evrpc_send_request_generic_req_marshal,
    evrpc_send_request_generic_rpl_clear,
    evrpc_send_request_generic_rpl_unmarshal,
)
evrpc_request_get_pool = function("evrpc_request_get_pool", POINTER(evrpc_pool), POINTER(evrpc_request_wrapper))
evrpc_request_set_pool = function("evrpc_request_set_pool", None, POINTER(evrpc_request_wrapper), POINTER(evrpc_pool))
evrpc_request_set_cb = function(
    "evrpc_request_set_cb", None, POINTER(evrpc_request_wrapper), evrpc_request_set_cb_cb, c_void_p
)
evrpc_add_hook = function("evrpc_add_hook", c_void_p, c_void_p, c_uint, evrpc_add_hook_cb, c_void_p)
evrpc_remove_hook = function("evrpc_remove_hook", c_int, c_void_p, c_uint, c_void_p)
evrpc_resume_request = function("evrpc_resume_request", c_int, c_void_p, c_void_p, c_uint)
evrpc_hook_add_meta = function("evrpc_hook_add_meta", None, c_void_p, c_char_p, c_void_p, c_size_t)
evrpc_hook_find_meta = function("evrpc_hook_find_meta", c_int, c_void_p, c_char_p, POINTER(c_void_p), POINTER(c_size_t))
evrpc_hook_get_connection = function("evrpc_hook_get_connection", POINTER(evhttp_connection), c_void_p)
evrpc_init = function("evrpc_init", POINTER(evrpc_base), POINTER(evhttp))
evrpc_free = function("evrpc_free", None, POINTER(evrpc_base))
evrpc_register_generic = function(
    "evrpc_register_generic",
    c_int,
    POINTER(evrpc_base),
    c_char_p,
    evrpc_register_generic_callback,
    c_void_p,
    evrpc_register_generic_req_new,
    c_void_p,
    evrpc_register_generic_req_free,
    evrpc_register_generic_req_unmarshal,
    evrpc_register_generic_rpl_new,
    c_void_p,
    evrpc_register_generic_rpl_free,
    evrpc_register_generic_rpl_complete,
    evrpc_register_generic_rpl_marshal,
)
evrpc_register_rpc = function(
    "evrpc_register_rpc", c_int, POINTER(evrpc_base), POINTER(evrpc), evrpc_register_rpc_cb, c_void_p
)
evrpc_unregister_rpc = function("evrpc_unregister_rpc", c_int, POINTER(evrpc_base), c_char_p)
evrpc_get_request = function("evrpc_get_request", c_void_p, POINTER(evrpc_req_generic))
evrpc_get_reply = function("evrpc_get_reply", c_void_p, POINTER(evrpc_req_generic))
evrpc_request_done = function("evrpc_request_done", None, POINTER(evrpc_req_generic))
evtag_init = function("evtag_init", None)
evtag_peek = function("evtag_peek", c_int, POINTER(evbuffer), POINTER(c_uint32))
evtag_peek_length = function("evtag_peek_length", c_int, POINTER(evbuffer), POINTER(c_uint32))
evtag_payload_length = function("evtag_payload_length", c_int, POINTER(evbuffer), POINTER(c_uint32))
evtag_decode_tag = function("evtag_decode_tag", c_int, POINTER(c_uint32), POINTER(evbuffer))
evtag_decode_int = function("evtag_decode_int", c_int, POINTER(c_uint32), POINTER(evbuffer))
evtag_decode_int64 = function("evtag_decode_int64", c_int, POINTER(c_uint64), POINTER(evbuffer))
evtag_unmarshal_header = function("evtag_unmarshal_header", c_int, POINTER(evbuffer), POINTER(c_uint32))
evtag_consume = function("evtag_consume", c_int, POINTER(evbuffer))
evtag_unmarshal = function("evtag_unmarshal", c_int, POINTER(evbuffer), POINTER(c_uint32), POINTER(evbuffer))
evtag_unmarshal_int = function("evtag_unmarshal_int", c_int, POINTER(evbuffer), c_uint32, POINTER(c_uint32))
evtag_unmarshal_int64 = function("evtag_unmarshal_int64", c_int, POINTER(evbuffer), c_uint32, POINTER(c_uint64))
evtag_unmarshal_fixed = function("evtag_unmarshal_fixed", c_int, POINTER(evbuffer), c_uint32, c_void_p, c_size_t)
evtag_unmarshal_string = function("evtag_unmarshal_string", c_int, POINTER(evbuffer), c_uint32, POINTER(c_char_p))
evtag_unmarshal_timeval = function("evtag_unmarshal_timeval", c_int, POINTER(evbuffer), c_uint32, POINTER(timeval))
evtag_encode_tag = function("evtag_encode_tag", c_int, POINTER(evbuffer), c_uint32)
evtag_encode_int = function("evtag_encode_int", None, POINTER(evbuffer), c_uint32)
evtag_encode_int64 = function("evtag_encode_int64", None, POINTER(evbuffer), c_uint64)
evtag_marshal = function("evtag_marshal", None, POINTER(evbuffer), c_uint32, c_void_p, c_uint32)
evtag_marshal_buffer = function("evtag_marshal_buffer", None, POINTER(evbuffer), c_uint32, POINTER(evbuffer))
evtag_marshal_int = function("evtag_marshal_int", None, POINTER(evbuffer), c_uint32, c_uint32)
evtag_marshal_int64 = function("evtag_marshal_int64", None, POINTER(evbuffer), c_uint32, c_uint64)
evtag_marshal_string = function("evtag_marshal_string", None, POINTER(evbuffer), c_uint32, c_char_p)
evtag_marshal_timeval = function("evtag_marshal_timeval", None, POINTER(evbuffer), c_uint32, POINTER(timeval))
evthread_use_pthreads = function("evthread_use_pthreads", c_int)
evthread_use_pthreads_with_flags = function("evthread_use_pthreads_with_flags", c_int, c_int)
evthread_set_lock_callbacks = function("evthread_set_lock_callbacks", c_int, POINTER(evthread_lock_callbacks))
evthread_set_condition_callbacks = function(
    "evthread_set_condition_callbacks", c_int, POINTER(evthread_condition_callbacks)
)
evthread_set_id_callback = function("evthread_set_id_callback", None, evthread_set_id_callback_id_fn)
evthread_enable_lock_debugging = function("evthread_enable_lock_debugging", None)
evthread_enable_lock_debuging = function("evthread_enable_lock_debuging", None)
evthread_make_base_notifiable = function("evthread_make_base_notifiable", c_int, POINTER(event_base))
evwatch_prepare_new = function(
    "evwatch_prepare_new", POINTER(evwatch), POINTER(event_base), evwatch_prepare_cb, c_void_p
)
evwatch_check_new = function("evwatch_check_new", POINTER(evwatch), POINTER(event_base), evwatch_check_cb, c_void_p)
evwatch_base = function("evwatch_base", POINTER(event_base), POINTER(evwatch))
evwatch_free = function("evwatch_free", None, POINTER(evwatch))
evwatch_prepare_get_timeout = function(
    "evwatch_prepare_get_timeout", c_int, POINTER(evwatch_prepare_cb_info), POINTER(timeval)
)


def EVUTIL_CLOSESOCKET(s: Any) -> Any:
    return evutil_closesocket(s)


def EVBUFFER_LENGTH(x: Any) -> Any:
    return evbuffer_get_length(x)


def EVBUFFER_DATA(x: Any) -> Any:
    return evbuffer_pullup(x, -1)


def EVBUFFER_INPUT(x: Any) -> Any:
    return bufferevent_get_input(x)


def EVBUFFER_OUTPUT(x: Any) -> Any:
    return bufferevent_get_output(x)


def evtimer_new(base: Any, callback: Any, arg: Any) -> Any:
    return event_new(base, -1, 0, callback, arg)


def evtimer_assign(event: Any, base: Any, callback: Any, arg: Any) -> Any:
    return event_assign(event, base, -1, 0, callback, arg)


def evtimer_add(event: Any, timeout: Any) -> Any:
    return event_add(event, timeout)


def evtimer_del(event: Any) -> Any:
    return event_del(event)


def evtimer_pending(event: Any, deadline: Any) -> Any:
    return event_pending(event, EV_TIMEOUT, deadline)


def evtimer_initialized(event: Any) -> Any:
    return event_initialized(event)


def evsignal_new(base: Any, number: Any, callback: Any, arg: Any) -> Any:
    return event_new(base, number, EV_SIGNAL | EV_PERSIST, callback, arg)


def evsignal_assign(event: Any, base: Any, number: Any, callback: Any, arg: Any) -> Any:
    return event_assign(event, base, number, EV_SIGNAL | EV_PERSIST, callback, arg)


def evsignal_add(event: Any, timeout: Any) -> Any:
    return event_add(event, timeout)


def evsignal_del(event: Any) -> Any:
    return event_del(event)


def evsignal_pending(event: Any, deadline: Any) -> Any:
    return event_pending(event, EV_SIGNAL, deadline)


def evsignal_initialized(event: Any) -> Any:
    return event_initialized(event)


def event_get_signal(event: Any) -> Any:
    return event_get_fd(event)


def evuser_new(base: Any, callback: Any, arg: Any) -> Any:
    return event_new(base, -1, 0, callback, arg)


def evuser_trigger(event: Any) -> Any:
    return event_active(event, 0, 0)


def evuser_del(event: Any) -> Any:
    return event_del(event)


def evuser_pending(event: Any, deadline: Any) -> Any:
    return event_pending(event, 0, deadline)


def evuser_initialized(event: Any) -> Any:
    return event_initialized(event)


def evtimer_set(event: Any, callback: Any, arg: Any) -> Any:
    return event_set(event, -1, 0, callback, arg)


def evsignal_set(event: Any, number: Any, callback: Any, arg: Any) -> Any:
    return event_set(event, number, EV_SIGNAL | EV_PERSIST, callback, arg)


def timeout_set(event: Any, callback: Any, arg: Any) -> Any:
    return evtimer_set(event, callback, arg)


def timeout_add(event: Any, timeout: Any) -> Any:
    return event_add(event, timeout)


def timeout_del(event: Any) -> Any:
    return event_del(event)


def timeout_pending(event: Any, deadline: Any) -> Any:
    return event_pending(event, EV_TIMEOUT, deadline)


def timeout_initialized(event: Any) -> Any:
    return event_initialized(event)


def signal_set(event: Any, number: Any, callback: Any, arg: Any) -> Any:
    return evsignal_set(event, number, callback, arg)


def signal_add(event: Any, timeout: Any) -> Any:
    return event_add(event, timeout)


def signal_del(event: Any) -> Any:
    return event_del(event)


def signal_pending(event: Any, deadline: Any) -> Any:
    return event_pending(event, EV_SIGNAL, deadline)


def signal_initialized(event: Any) -> Any:
    return event_initialized(event)


def EVENT_FD(event: Any) -> Any:
    return event_get_fd(event)


def EVENT_SIGNAL(event: Any) -> Any:
    return event_get_signal(event)


def encode_int(evbuf: Any, number: Any) -> Any:
    return evtag_encode_int(evbuf, number)


def encode_int64(evbuf: Any, number: Any) -> Any:
    return evtag_encode_int64(evbuf, number)
