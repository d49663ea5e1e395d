"""The structs and callback types. Generated from include/ by `make headers`."""

from ctypes import *

from ._library import callback, unnamed
from ._system import *

ev_uint8_t = c_uint8
ev_uint16_t = c_uint16
ev_uint32_t = c_uint32
ev_uint64_t = c_uint64
ev_uintptr_t = c_size_t
ev_int8_t = c_int8
ev_int16_t = c_int16
ev_int32_t = c_int32
ev_int64_t = c_int64
ev_intptr_t = c_ssize_t
ev_ssize_t = c_ssize_t
ev_socklen_t = c_uint32
evutil_socket_t = c_int
ev_off_t = ev_int64_t


class bufferevent(Structure):
    pass


class bufferevent_ops(Structure):
    pass


class bufferevent_rate_limit_group(Structure):
    pass


class ev_token_bucket_cfg(Structure):
    pass


class evbuffer(Structure):
    pass


class evbuffer_cb_entry(Structure):
    pass


class evbuffer_cb_info(Structure):
    pass


class evbuffer_file_segment(Structure):
    pass


class evbuffer_ptr(Structure):
    pass


class evconnlistener(Structure):
    pass


class evdns_base(Structure):
    pass


class evdns_getaddrinfo_request(Structure):
    pass


class evdns_request(Structure):
    pass


class evdns_server_port(Structure):
    pass


class evdns_server_question(Structure):
    pass


class evdns_server_request(Structure):
    pass


class event(Structure):
    pass


class event_base(Structure):
    pass


class event_callback(Structure):
    pass


class event_config(Structure):
    pass


class event_dlist(Structure):
    pass


class event_list(Structure):
    pass


class event_watermark(Structure):
    pass


class eventide_dns_mx(Structure):
    pass


class eventide_dns_srv(Structure):
    pass


class eventide_dns_txt(Structure):
    pass


class eventide_http_summary(Structure):
    pass


class eventide_ready(Structure):
    pass


class eventide_ready_list(Structure):
    pass


class evhttp(Structure):
    pass


class evhttp_bound_socket(Structure):
    pass


class evhttp_connection(Structure):
    pass


class evhttp_ext_method(Structure):
    pass


class evhttp_request(Structure):
    pass


class evhttp_uri(Structure):
    pass


class evkeyval(Structure):
    pass


class evkeyvalq(Structure):
    pass


class evrpc(Structure):
    pass


class evrpc_base(Structure):
    pass


class evrpc_hook_meta(Structure):
    pass


class evrpc_pool(Structure):
    pass


class evrpc_req_generic(Structure):
    pass


class evrpc_request_wrapper(Structure):
    pass


class evrpc_status(Structure):
    pass


class evthread_condition_callbacks(Structure):
    pass


class evthread_lock_callbacks(Structure):
    pass


class evutil_monotonic_timer(Structure):
    pass


class evwatch(Structure):
    pass


class evwatch_check_cb_info(Structure):
    pass


class evwatch_prepare_cb_info(Structure):
    pass


class evws_connection(Structure):
    pass


class timezone(Structure):
    pass


evbuffer_ptr._fields_ = [
    ("pos", c_ssize_t),
    ("internal_", unnamed(Structure, [("chain", c_void_p), ("pos_in_chain", c_size_t)])),
]
evbuffer_ptr_how = c_uint
evbuffer_eol_style = c_uint
evbuffer_ref_cleanup_cb = callback(None, c_void_p, c_size_t, c_void_p)
evbuffer_cb_info._fields_ = [("orig_size", c_size_t), ("n_added", c_size_t), ("n_deleted", c_size_t)]
evbuffer_cb_func = callback(None, POINTER(evbuffer), POINTER(evbuffer_cb_info), c_void_p)
evbuffer_file_segment_cleanup_cb = callback(None, POINTER(evbuffer_file_segment), c_int, c_void_p)
evbuffer_cb = callback(None, POINTER(evbuffer), c_size_t, c_size_t, c_void_p)
bufferevent_options = c_uint
bufferevent_flush_mode = c_uint
bufferevent_trigger_options = c_uint
bufferevent_filter_result = c_uint
bufferevent_data_cb = callback(None, POINTER(bufferevent), c_void_p)
bufferevent_event_cb = callback(None, POINTER(bufferevent), c_short, c_void_p)
bufferevent_filter_cb = callback(c_uint, POINTER(evbuffer), POINTER(evbuffer), c_ssize_t, c_uint, c_void_p)
bufferevent_filter_new_free_context = callback(None, c_void_p)
mbedtls_dyncontext = None
bufferevent_ssl_state = c_uint
evkeyval._fields_ = [
    ("next", unnamed(Structure, [("tqe_next", POINTER(evkeyval)), ("tqe_prev", POINTER(POINTER(evkeyval)))])),
    ("key", c_char_p),
    ("value", c_char_p),
]
evkeyvalq._fields_ = [("tqh_first", POINTER(evkeyval)), ("tqh_last", POINTER(POINTER(evkeyval)))]
event_callback._fields_ = [
    (
        "evcb_active_next",
        unnamed(Structure, [("tqe_next", POINTER(event_callback)), ("tqe_prev", POINTER(POINTER(event_callback)))]),
    ),
    ("evcb_flags", c_short),
    ("evcb_pri", c_uint8),
    ("evcb_closure", c_uint8),
    (
        "evcb_cb_union",
        unnamed(
            Union,
            [
                ("evcb_callback", callback(None, c_int, c_short, c_void_p)),
                ("evcb_selfcb", callback(None, POINTER(event_callback), c_void_p)),
                ("evcb_evfinalize", callback(None, POINTER(event), c_void_p)),
                ("evcb_cbfinalize", callback(None, POINTER(event_callback), c_void_p)),
            ],
        ),
    ),
    ("evcb_arg", c_void_p),
]
event._fields_ = [
    ("ev_evcallback", event_callback),
    (
        "ev_timeout_pos",
        unnamed(
            Union,
            [
                (
                    "ev_next_with_common_timeout",
                    unnamed(Structure, [("tqe_next", POINTER(event)), ("tqe_prev", POINTER(POINTER(event)))]),
                ),
                ("min_heap_idx", c_int),
            ],
        ),
    ),
    ("ev_fd", c_int),
    ("ev_base", POINTER(event_base)),
    (
        "ev_",
        unnamed(
            Union,
            [
                (
                    "ev_io",
                    unnamed(
                        Structure,
                        [
                            (
                                "ev_io_next",
                                unnamed(Structure, [("le_next", POINTER(event)), ("le_prev", POINTER(POINTER(event)))]),
                            ),
                            ("ev_timeout", timeval),
                        ],
                    ),
                ),
                (
                    "ev_signal",
                    unnamed(
                        Structure,
                        [
                            (
                                "ev_signal_next",
                                unnamed(Structure, [("le_next", POINTER(event)), ("le_prev", POINTER(POINTER(event)))]),
                            ),
                            ("ev_ncalls", c_short),
                            ("ev_pncalls", POINTER(c_short)),
                        ],
                    ),
                ),
            ],
        ),
    ),
    ("ev_events", c_short),
    ("ev_res", c_short),
    ("ev_timeout", timeval),
]
event_list._fields_ = [("tqh_first", POINTER(event)), ("tqh_last", POINTER(POINTER(event)))]
event_dlist._fields_ = [("lh_first", POINTER(event))]
event_watermark._fields_ = [("low", c_size_t), ("high", c_size_t)]
bufferevent._fields_ = [
    ("ev_base", POINTER(event_base)),
    ("be_ops", POINTER(bufferevent_ops)),
    ("ev_read", event),
    ("ev_write", event),
    ("input", POINTER(evbuffer)),
    ("output", POINTER(evbuffer)),
    ("wm_read", event_watermark),
    ("wm_write", event_watermark),
    ("readcb", bufferevent_data_cb),
    ("writecb", bufferevent_data_cb),
    ("errorcb", bufferevent_event_cb),
    ("cbarg", c_void_p),
    ("timeout_read", timeval),
    ("timeout_write", timeval),
    ("enabled", c_short),
]
evdns_server_option = c_uint
evdns_debug_log_fn_type = callback(None, c_int, c_char_p)
evdns_getaddrinfo_cb = callback(None, c_int, POINTER(addrinfo), c_void_p)
evdns_callback_type = callback(None, c_int, c_char, c_int, c_int, c_void_p, c_void_p)
evdns_request_callback_fn_type = callback(None, POINTER(evdns_server_request), c_void_p)
evdns_set_transaction_id_fn_function = callback(c_uint16)
evdns_set_random_bytes_fn_function = callback(None, c_char_p, c_size_t)
evdns_server_question._fields_ = [("type", c_int), ("dns_question_class", c_int), ("name", c_char * 1)]
evdns_server_request._fields_ = [
    ("flags", c_int),
    ("nquestions", c_int),
    ("questions", POINTER(POINTER(evdns_server_question))),
]
event_base_config_flag = c_uint
event_method_feature = c_uint
event_callback_fn = callback(None, c_int, c_short, c_void_p)
event_finalize_callback_fn = callback(None, POINTER(event), c_void_p)
event_log_cb = callback(None, c_int, c_char_p)
event_fatal_cb = callback(None, c_int)
event_base_foreach_event_cb = callback(c_int, POINTER(event_base), POINTER(event), c_void_p)
event_set_mem_functions_malloc_fn = callback(c_void_p, c_size_t)
event_set_mem_functions_realloc_fn = callback(c_void_p, c_void_p, c_size_t)
event_set_mem_functions_free_fn = callback(None, c_void_p)
event_set_callback = callback(None, c_int, c_short, c_void_p)
event_once_callback = callback(None, c_int, c_short, c_void_p)
ws_on_msg_cb = callback(None, POINTER(evws_connection), c_int, POINTER(c_ubyte), c_size_t, c_void_p)
ws_on_close_cb = callback(None, POINTER(evws_connection), c_void_p)
eventide_dns_srv._fields_ = [("target", c_char_p), ("port", c_uint16), ("priority", c_uint16), ("weight", c_uint16)]
eventide_dns_mx._fields_ = [("exchange", c_char_p), ("preference", c_uint16)]
eventide_dns_txt._fields_ = [("text", c_char_p), ("length", c_size_t)]
eventide_http_summary._fields_ = [
    ("status", c_int),
    ("complete", c_int),
    ("body_received", c_uint64),
    ("bytes_sent", c_uint64),
    ("microseconds", c_uint64),
]
eventide_close_cb = callback(None, c_int, c_void_p)
eventide_http_body_cb = callback(None, POINTER(evhttp_request), c_uint, c_void_p)
eventide_http_finished_cb = callback(None, POINTER(evhttp_request), POINTER(eventide_http_summary), c_void_p)
eventide_http_drained_cb = callback(None, POINTER(evhttp), c_int, c_void_p)
eventide_ws_open_cb = callback(None, POINTER(evws_connection), POINTER(evhttp_request), c_void_p)
eventide_ready._fields_ = [("fd", c_int), ("what", c_int)]
eventide_ready_list._fields_ = [("entries", POINTER(eventide_ready)), ("capacity", c_size_t), ("count", c_size_t)]
eventide_http_set_headers_cb_cb = callback(None, POINTER(evhttp_request), c_void_p)
eventide_http_set_client_left_cb_cb = callback(None, POINTER(evhttp_request), c_void_p)
evhttp_cmd_type = c_uint
evhttp_ext_method._fields_ = [("method", c_char_p), ("type", c_uint32), ("flags", c_uint16)]
evhttp_request_kind = c_uint
evhttp_request_error = c_uint
evhttp_bound_socket_foreach_fn = callback(None, POINTER(evhttp_bound_socket), c_void_p)
evhttp_ext_method_cb = callback(c_int, POINTER(evhttp_ext_method))
evhttp_connection_set_closecb_cb = callback(None, POINTER(evhttp_connection), c_void_p)
evhttp_send_reply_chunk_with_cb_cb = callback(None, POINTER(evhttp_connection), c_void_p)
evhttp_request_new_cb = callback(None, POINTER(evhttp_request), c_void_p)
evhttp_request_set_header_cb_cb = callback(c_int, POINTER(evhttp_request), c_void_p)
evhttp_request_set_chunked_cb_cb = callback(None, POINTER(evhttp_request), c_void_p)
evhttp_request_set_error_cb_cb = callback(None, c_uint, c_void_p)
evhttp_request_set_on_complete_cb_cb = callback(None, POINTER(evhttp_request), c_void_p)
evhttp_set_cb_cb = callback(None, POINTER(evhttp_request), c_void_p)
evhttp_set_gencb_cb = callback(None, POINTER(evhttp_request), c_void_p)
evhttp_set_newreqcb_cb = callback(c_int, POINTER(evhttp_request), c_void_p)
evhttp_set_errorcb_cb = callback(c_int, POINTER(evhttp_request), POINTER(evbuffer), c_int, c_char_p, c_void_p)
evhttp_foreach_bound_socket_function = callback(None, POINTER(evhttp_bound_socket), c_void_p)
evhttp_set_bevcb_cb = callback(c_void_p, POINTER(event_base), c_void_p)
evhttp_bound_set_bevcb_cb = callback(c_void_p, POINTER(event_base), c_void_p)
evhttp_request._fields_ = [
    (
        "next",
        unnamed(Structure, [("tqe_next", POINTER(evhttp_request)), ("tqe_prev", POINTER(POINTER(evhttp_request)))]),
    ),
    ("evcon", POINTER(evhttp_connection)),
    ("flags", c_int),
    ("input_headers", POINTER(evkeyvalq)),
    ("output_headers", POINTER(evkeyvalq)),
    ("remote_host", c_char_p),
    ("remote_port", c_uint16),
    ("host_cache", c_char_p),
    ("kind", c_uint),
    ("type", c_uint),
    ("headers_size", c_size_t),
    ("body_size", c_size_t),
    ("uri", c_char_p),
    ("uri_elems", POINTER(evhttp_uri)),
    ("major", c_char),
    ("minor", c_char),
    ("response_code", c_int),
    ("response_code_line", c_char_p),
    ("input_buffer", POINTER(evbuffer)),
    ("ntoread", c_int64),
    ("chunked", c_uint, 1),
    ("userdone", c_uint, 1),
    ("output_buffer", POINTER(evbuffer)),
    ("cb", callback(None, POINTER(evhttp_request), c_void_p)),
    ("cb_arg", c_void_p),
    ("chunk_cb", callback(None, POINTER(evhttp_request), c_void_p)),
    ("header_cb", callback(c_int, POINTER(evhttp_request), c_void_p)),
    ("error_cb", callback(None, c_uint, c_void_p)),
    ("on_complete_cb", callback(None, POINTER(evhttp_request), c_void_p)),
    ("on_complete_cb_arg", c_void_p),
]
evconnlistener_cb = callback(None, POINTER(evconnlistener), c_int, c_void_p, c_int, c_void_p)
evconnlistener_errorcb = callback(None, POINTER(evconnlistener), c_void_p)
EVRPC_HOOK_TYPE = c_uint
EVRPC_HOOK_RESULT = c_uint
evrpc_make_request_ctx_req_marshal = callback(None, POINTER(evbuffer), c_void_p)
evrpc_make_request_ctx_rpl_clear = callback(None, c_void_p)
evrpc_make_request_ctx_rpl_unmarshal = callback(c_int, c_void_p, POINTER(evbuffer))
evrpc_make_request_ctx_cb = callback(None, POINTER(evrpc_status), c_void_p, c_void_p, c_void_p)
evrpc_send_request_generic_cb = callback(None, POINTER(evrpc_status), c_void_p, c_void_p, c_void_p)
evrpc_send_request_generic_req_marshal = callback(None, POINTER(evbuffer), c_void_p)
evrpc_send_request_generic_rpl_clear = callback(None, c_void_p)
evrpc_send_request_generic_rpl_unmarshal = callback(c_int, c_void_p, POINTER(evbuffer))
evrpc_request_set_cb_cb = callback(None, POINTER(evrpc_status), c_void_p, c_void_p, c_void_p)
evrpc_add_hook_cb = callback(c_int, c_void_p, POINTER(evhttp_request), POINTER(evbuffer), c_void_p)
evrpc_register_generic_callback = callback(None, POINTER(evrpc_req_generic), c_void_p)
evrpc_register_generic_req_new = callback(c_void_p, c_void_p)
evrpc_register_generic_req_free = callback(None, c_void_p)
evrpc_register_generic_req_unmarshal = callback(c_int, c_void_p, POINTER(evbuffer))
evrpc_register_generic_rpl_new = callback(c_void_p, c_void_p)
evrpc_register_generic_rpl_free = callback(None, c_void_p)
evrpc_register_generic_rpl_complete = callback(c_int, c_void_p)
evrpc_register_generic_rpl_marshal = callback(None, POINTER(evbuffer), c_void_p)
evrpc_register_rpc_cb = callback(None, POINTER(evrpc_req_generic), c_void_p)
evrpc_status._fields_ = [("error", c_int), ("http_req", POINTER(evhttp_request))]
evrpc._fields_ = [
    ("next", unnamed(Structure, [("tqe_next", POINTER(evrpc)), ("tqe_prev", POINTER(POINTER(evrpc)))])),
    ("uri", c_char_p),
    ("request_new", callback(c_void_p, c_void_p)),
    ("request_new_arg", c_void_p),
    ("request_free", callback(None, c_void_p)),
    ("request_unmarshal", callback(c_int, c_void_p, POINTER(evbuffer))),
    ("reply_new", callback(c_void_p, c_void_p)),
    ("reply_new_arg", c_void_p),
    ("reply_free", callback(None, c_void_p)),
    ("reply_complete", callback(c_int, c_void_p)),
    ("reply_marshal", callback(None, POINTER(evbuffer), c_void_p)),
    ("cb", callback(None, POINTER(evrpc_req_generic), c_void_p)),
    ("cb_arg", c_void_p),
    ("base", POINTER(evrpc_base)),
]
evthread_lock_callbacks._fields_ = [
    ("lock_api_version", c_int),
    ("supported_locktypes", c_uint),
    ("alloc", callback(c_void_p, c_uint)),
    ("free", callback(None, c_void_p, c_uint)),
    ("lock", callback(c_int, c_uint, c_void_p)),
    ("unlock", callback(c_int, c_uint, c_void_p)),
]
evthread_condition_callbacks._fields_ = [
    ("condition_api_version", c_int),
    ("alloc_condition", callback(c_void_p, c_uint)),
    ("free_condition", callback(None, c_void_p)),
    ("signal_condition", callback(c_int, c_void_p, c_int)),
    ("wait_condition", callback(c_int, c_void_p, c_void_p, POINTER(timeval))),
]
evthread_set_id_callback_id_fn = callback(c_ulong)
evwatch_prepare_cb = callback(None, POINTER(evwatch), POINTER(evwatch_prepare_cb_info), c_void_p)
evwatch_check_cb = callback(None, POINTER(evwatch), POINTER(evwatch_check_cb_info), c_void_p)
