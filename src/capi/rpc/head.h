#include <event2/util.h>
#include <event2/visibility.h>

struct evrpc_hook_meta;

/* ---- The fields of a generated message ---- */

/** Whether `member` is set. */
#define EVTAG_HAS(msg, member) ((msg)->member##_set == 1)

#define EVTAG_ACCESSOR_(msg, function) (*(msg)->base->function)

/* <event2/rpc_compat.h> has forms of these two that take any number of arguments. */
#ifndef EVTAG_ASSIGN
/** Sets `member` to a deep copy of `value`. Gives 0 or -1. */
#define EVTAG_ASSIGN(msg, member, value) EVTAG_ACCESSOR_(msg, member##_assign)((msg), (value))
/** Stores `member`, or a pointer into the message, in `*pvalue`. Gives 0, or -1 if it is unset. */
#define EVTAG_GET(msg, member, pvalue) EVTAG_ACCESSOR_(msg, member##_get)((msg), (pvalue))
#endif

/** The same for `bytes` of no fixed length. */
#define EVTAG_ASSIGN_WITH_LEN(msg, member, value, len) \
    EVTAG_ACCESSOR_(msg, member##_assign)((msg), (value), (len))
#define EVTAG_GET_WITH_LEN(msg, member, pvalue, plen) \
    EVTAG_ACCESSOR_(msg, member##_get)((msg), (pvalue), (plen))

/** Appends an empty struct to an array. Gives the struct, or NULL. */
#define EVTAG_ARRAY_ADD(msg, member) EVTAG_ACCESSOR_(msg, member##_add)(msg)
/** Appends a copy of a number or a string to an array. Gives its place there, or NULL. */
#define EVTAG_ARRAY_ADD_VALUE(msg, member, value) EVTAG_ACCESSOR_(msg, member##_add)((msg), (value))
/** Stores an element in `*pvalue`. Gives 0, or -1 if `offset` is out of range. */
#define EVTAG_ARRAY_GET(msg, member, offset, pvalue) \
    EVTAG_ACCESSOR_(msg, member##_get)((msg), (offset), (pvalue))
/** The number of elements in an array. */
#define EVTAG_ARRAY_LEN(msg, member) ((msg)->member##_length)

/* ---- Declaring a procedure ---- */

/** The type of a call on the server. Its `request` and `reply` are the two messages. */
#define EVRPC_STRUCT(rpcname) struct evrpc_req__##rpcname

#define EVRPC_SENDER_(function, request_type, reply_type)                                     \
    int function(struct evrpc_pool *evrpc_pool_, request_type *evrpc_request_,                \
                 reply_type *evrpc_reply_,                                                    \
                 void (*evrpc_cb_)(struct evrpc_status *, request_type *, reply_type *, void *), \
                 void *evrpc_arg_)

#define EVRPC_COMPLETION_(cb) (void (*)(struct evrpc_status *, void *, void *, void *))(cb)

#define EVRPC_CLIENT_FUNCTIONS_(marshal, clear, unmarshal)                     \
    (void (*)(struct evbuffer *, void *))(marshal), (void (*)(void *))(clear), \
        (int (*)(void *, struct evbuffer *))(unmarshal)

/** Declares a procedure that takes a `struct reqstruct` and gives a `struct rplystruct`. */
#define EVRPC_HEADER(rpcname, reqstruct, rplystruct) \
    struct evrpc_req__##rpcname {                    \
        struct evrpc_hook_meta *hook_meta;           \
        struct reqstruct *request;                   \
        struct rplystruct *reply;                    \
        struct evrpc *rpc;                           \
        struct evhttp_request *http_req;             \
        struct evbuffer *rpc_data;                   \
    };                                               \
    EVRPC_SENDER_(evrpc_send_request_##rpcname, struct reqstruct, struct rplystruct);

/** Defines the function behind EVRPC_MAKE_REQUEST(). Use it in one source file. */
#define EVRPC_GENERATE(rpcname, reqstruct, rplystruct)                                         \
    EVRPC_SENDER_(evrpc_send_request_##rpcname, struct reqstruct, struct rplystruct)           \
    {                                                                                          \
        return evrpc_send_request_generic(                                                     \
            evrpc_pool_, evrpc_request_, evrpc_reply_, EVRPC_COMPLETION_(evrpc_cb_),           \
            evrpc_arg_, #rpcname,                                                              \
            EVRPC_CLIENT_FUNCTIONS_(reqstruct##_marshal, rplystruct##_clear,                   \
                                    rplystruct##_unmarshal));                                  \
    }

/* ---- Serving ---- */

/** Offers a procedure, served by `void callback(EVRPC_STRUCT(name) *, void *cbarg)`. Gives 0 or -1. */
#define EVRPC_REGISTER(base, name, request, reply, callback, cbarg)                            \
    evrpc_register_generic(                                                                    \
        (base), #name, (void (*)(struct evrpc_req_generic *, void *))(callback), (cbarg),      \
        (void *(*)(void *))request##_new_with_arg, NULL, (void (*)(void *))request##_free,     \
        (int (*)(void *, struct evbuffer *))request##_unmarshal,                               \
        (void *(*)(void *))reply##_new_with_arg, NULL, (void (*)(void *))reply##_free,         \
        (int (*)(void *))reply##_complete, (void (*)(struct evbuffer *, void *))reply##_marshal)

/** Withdraws a procedure. Gives 0, or -1 if it was not on offer. */
#define EVRPC_UNREGISTER(base, name) evrpc_unregister_rpc((base), #name)

/** The HTTP request that brought a call. */
#define EVRPC_REQUEST_HTTP(rpc_req) ((rpc_req)->http_req)

/** Ends a call, as evrpc_request_done() does. */
#define EVRPC_REQUEST_DONE(rpc_req) evrpc_request_done((struct evrpc_req_generic *)(rpc_req))

/* ---- Calling ---- */

/**
 * Calls a procedure, and then `cb(status, request, reply, cbarg)`. Both messages stay the caller's,
 * and `reply` starts out empty. Gives what evrpc_make_request() does.
 */
#define EVRPC_MAKE_REQUEST(name, pool, request, reply, cb, cbarg) \
    evrpc_send_request_##name((pool), (request), (reply), (cb), (cbarg))

/** Prepares the same call for evrpc_make_request(). Gives NULL if memory runs out. */
#define EVRPC_MAKE_CTX(rpcname, reqstruct, rplystruct, pool, request, reply, cb, cbarg)        \
    evrpc_make_request_ctx(                                                                    \
        (pool), (request), (reply), #rpcname,                                                  \
        EVRPC_CLIENT_FUNCTIONS_(reqstruct##_marshal, rplystruct##_clear, rplystruct##_unmarshal), \
        EVRPC_COMPLETION_(cb), (cbarg))

/* ---- Hooks ---- */

/** Which messages a hook sees. */
enum EVRPC_HOOK_TYPE {
    EVRPC_INPUT, /**< those that arrive, before they are unmarshalled */
    EVRPC_OUTPUT /**< those that leave, after they are marshalled */
};

/* Their names in libevent 1.4. Windows has an INPUT of its own. */
#ifndef _WIN32
#define INPUT EVRPC_INPUT
#define OUTPUT EVRPC_OUTPUT
#endif

/** What a hook returns. */
enum EVRPC_HOOK_RESULT {
    EVRPC_TERMINATE = -1, /**< fail the call */
    EVRPC_CONTINUE = 0,   /**< go on to the next hook */
    EVRPC_PAUSE = 1       /**< wait for evrpc_resume_request() */
};
