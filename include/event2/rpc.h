/*
 * Remote procedure calls over HTTP.
 *
 * Describe the messages in a .rpc file, and compile what event_rpcgen.py makes of it. Then declare
 * each procedure with EVRPC_HEADER() and define its client side with EVRPC_GENERATE().
 *
 * A server calls evrpc_init() and EVRPC_REGISTER(); its callback fills in the reply and ends with
 * EVRPC_REQUEST_DONE(). A client puts connections in a pool and calls EVRPC_MAKE_REQUEST().
 *
 * Generated from src/capi/rpc/ by `make headers`.
 */

#ifndef EVENT2_RPC_H_INCLUDED_
#define EVENT2_RPC_H_INCLUDED_

#include <event2/util.h>
#include <event2/visibility.h>

#ifdef __cplusplus
extern "C" {
#endif

struct evbuffer;
struct event_base;
struct evhttp;
struct evhttp_connection;
struct evhttp_request;
struct evrpc;
struct evrpc_base;
struct evrpc_pool;
struct evrpc_req_generic;
struct evrpc_request_wrapper;
struct evrpc_status;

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

/**
 * Creates a pool of connections to make calls over, to be released with evrpc_pool_free(). With a
 * NULL `base`, each connection keeps its own.
 *
 * Returns NULL if memory runs out.
 *
 * Requires: `base` is NULL or live.
 */
struct evrpc_pool *evrpc_pool_new(struct event_base *base);

/**
 * Frees a pool and its connections. Unfinished calls are dropped without their callbacks.
 *
 * Requires: `pool` is live, and is not used again.
 */
void evrpc_pool_free(struct evrpc_pool *pool);

/**
 * Gives the pool a new connection. It gets the pool's base, and the pool's timeout unless it has
 * one of its own. Each call uses the earliest connection that is idle.
 *
 * Requires: Both are live, and the connection was given no other base than the pool's.
 */
void evrpc_pool_add_connection(struct evrpc_pool *pool, struct evhttp_connection *evcon);

/**
 * Takes a connection out of the pool, and leaves it for the caller to free.
 *
 * Requires: Both are live.
 */
void evrpc_pool_remove_connection(struct evrpc_pool *pool, struct evhttp_connection *evcon);

/**
 * Limits each later call to so many seconds, counted from when its HTTP request is made, and
 * sets the timeouts of the pool's connections to match. 0 means no limit at all. With -1, the
 * default, only HTTP's default timeouts apply.
 *
 * Requires: `pool` is live.
 */
void evrpc_pool_set_timeout(struct evrpc_pool *pool, int timeout_in_secs);

/**
 * Prepares a call for evrpc_make_request(); EVRPC_MAKE_CTX() supplies the arguments.
 *
 * Returns NULL if memory runs out.
 *
 * Requires: `pool` is live, `rpcname` is a C string, and the functions fit the messages, which last
 * until the callback.
 */
struct evrpc_request_wrapper *evrpc_make_request_ctx(struct evrpc_pool *pool,
                                                     void *request,
                                                     void *reply,
                                                     const char *rpcname,
                                                     void (*req_marshal)(struct evbuffer*, void*),
                                                     void (*rpl_clear)(void*),
                                                     int (*rpl_unmarshal)(void*, struct evbuffer*),
                                                     void (*cb)(struct evrpc_status*,
                                                                void*,
                                                                void*,
                                                                void*),
                                                     void *cbarg);

/**
 * Makes a prepared call as soon as a connection is idle, and frees it after its callback. The
 * callback runs once, possibly before this returns.
 *
 * Returns 0, or -1 if memory runs out; the callback has then run with EVRPC_STATUS_ERR_UNSTARTED.
 *
 * Requires: `ctx` comes from evrpc_make_request_ctx(), and has not been made before.
 */
int evrpc_make_request(struct evrpc_request_wrapper *ctx);

/**
 * Prepares a call and makes it; EVRPC_MAKE_REQUEST() supplies the arguments.
 *
 * Returns what evrpc_make_request() does.
 *
 * Requires: `pool` is live, `rpcname` is a C string, and the functions fit the messages, which last
 * until the callback.
 */
int evrpc_send_request_generic(struct evrpc_pool *pool,
                               void *request,
                               void *reply,
                               void (*cb)(struct evrpc_status*, void*, void*, void*),
                               void *cb_arg,
                               const char *rpcname,
                               void (*req_marshal)(struct evbuffer*, void*),
                               void (*rpl_clear)(void*),
                               int (*rpl_unmarshal)(void*, struct evbuffer*));

/**
 * Returns the pool of a call.
 *
 * Requires: `ctx` is a live call.
 */
struct evrpc_pool *evrpc_request_get_pool(struct evrpc_request_wrapper *ctx);

/**
 * Moves a call that has not been made yet to another pool.
 *
 * Requires: Both are live.
 */
void evrpc_request_set_pool(struct evrpc_request_wrapper *ctx, struct evrpc_pool *pool);

/**
 * Replaces the callback of a call.
 *
 * Requires: `ctx` is a live call, and `cb` accepts its messages.
 */
void evrpc_request_set_cb(struct evrpc_request_wrapper *ctx, void (*cb)(struct evrpc_status*,
                                                                        void*,
                                                                        void*,
                                                                        void*), void *cb_arg);

/**
 * Adds a hook after those that are there. It is called as `cb(ctx, http_request, body, cb_arg)`,
 * may rewrite the body and the headers, and returns an EVRPC_HOOK_RESULT.
 *
 * Returns a handle for evrpc_remove_hook(), or NULL if memory runs out.
 *
 * Requires: `vbase` is a live `struct evrpc_base` or `struct evrpc_pool`.
 */
void *evrpc_add_hook(void *vbase, enum EVRPC_HOOK_TYPE hook_type, int (*cb)(void*,
                                                                            struct evhttp_request*,
                                                                            struct evbuffer*,
                                                                            void*), void *cb_arg);

/**
 * Removes a hook, which may be the one that is running.
 *
 * Returns 1, or 0 if there is no such hook.
 *
 * Requires: `vbase` is a live `struct evrpc_base` or `struct evrpc_pool`.
 */
int evrpc_remove_hook(void *vbase, enum EVRPC_HOOK_TYPE hook_type, void *handle);

/**
 * Lets a call that a hook paused go on, or ends it if `res` is EVRPC_TERMINATE. The hooks after
 * the one that paused it are skipped.
 *
 * Returns 0, or -1 if `ctx` is not paused, which it is not until the hook has returned.
 *
 * Requires: `vbase` is a live `struct evrpc_base` or `struct evrpc_pool`.
 */
int evrpc_resume_request(void *vbase, void *ctx, enum EVRPC_HOOK_RESULT res);

#if !defined(EVENTIDE_ABI_2_2)
/**
 * Attaches a copy of `data` to a call under a copy of `key`, for its later hooks on this side.
 * In libevent 2.2's interface it returns 0, or -1 if memory runs out.
 *
 * Requires: `ctx` is what a hook was given, for a call in progress, `key` is a C string, and
 * `data` has `data_size` bytes.
 */
void evrpc_hook_add_meta(void *ctx, const char *key, const void *data, size_t data_size);
#endif

#if defined(EVENTIDE_ABI_2_2)
/**
 * Attaches a copy of `data` to a call under a copy of `key`, for its later hooks on this side.
 * In libevent 2.2's interface it returns 0, or -1 if memory runs out.
 *
 * Requires: `ctx` is what a hook was given, for a call in progress, `key` is a C string, and
 * `data` has `data_size` bytes.
 */
int evrpc_hook_add_meta(void *ctx, const char *key, const void *data, size_t data_size);
#endif

/**
 * Finds the first data attached under `key`. It belongs to the call.
 *
 * Returns 0, or -1 if there is none.
 *
 * Requires: `ctx` is what a hook was given, for a call in progress, `key` is a C string, and
 * `data` and `data_size` are writable.
 */
int evrpc_hook_find_meta(void *ctx, const char *key, void **data, size_t *data_size);

/**
 * Returns the HTTP connection that carries a call.
 *
 * Requires: `ctx` is what a hook was given, for a call in progress.
 */
struct evhttp_connection *evrpc_hook_get_connection(void *ctx);

/**
 * Creates a set of procedures that `server` offers, to be released with evrpc_free().
 *
 * Returns NULL if memory runs out.
 *
 * Requires: `server` is a live HTTP server.
 */
struct evrpc_base *evrpc_init(struct evhttp *server);

/**
 * Unregisters every procedure, removes the hooks, and answers paused calls with 503. The HTTP
 * server goes on running. Calls that reached their callback still need evrpc_request_done().
 *
 * Requires: `base` is live, and is not used again.
 */
void evrpc_free(struct evrpc_base *base);

/**
 * Offers the procedure `name`; EVRPC_REGISTER() supplies the arguments. If the name is taken, its
 * first callback stays in charge.
 *
 * Returns 0, or -1 if memory runs out.
 *
 * Requires: `base` is live, `name` is a C string, and the functions fit the messages that they make.
 */
int evrpc_register_generic(struct evrpc_base *base,
                           const char *name,
                           void (*callback)(struct evrpc_req_generic*, void*),
                           void *cbarg,
                           void *(*req_new)(void*),
                           void *req_new_arg,
                           void (*req_free)(void*),
                           int (*req_unmarshal)(void*, struct evbuffer*),
                           void *(*rpl_new)(void*),
                           void *rpl_new_arg,
                           void (*rpl_free)(void*),
                           int (*rpl_complete)(void*),
                           void (*rpl_marshal)(struct evbuffer*, void*));

/**
 * Offers a procedure that the program has filled in, and takes over `rpc` and its `uri`, the bare name.
 *
 * Returns 0, or -1 if memory runs out.
 *
 * Requires: `base` is live. `rpc` and `rpc->uri` come from the library's allocator, which is malloc()
 * unless event_set_mem_functions() was called.
 */
int evrpc_register_rpc(struct evrpc_base *base,
                       struct evrpc *rpc,
                       void (*cb)(struct evrpc_req_generic*, void*),
                       void *cb_arg);

/**
 * Withdraws a procedure. Calls in progress are not affected.
 *
 * Returns 0, or -1 if there is none of that name.
 *
 * Requires: `base` is live, and `name` is a C string.
 */
int evrpc_unregister_rpc(struct evrpc_base *base, const char *name);

/**
 * Returns the request message of a call.
 *
 * Requires: `req` is a call in progress.
 */
void *evrpc_get_request(struct evrpc_req_generic *req);

/**
 * Returns the reply message of a call.
 *
 * Requires: `req` is a call in progress.
 */
void *evrpc_get_reply(struct evrpc_req_generic *req);

/**
 * Sends the reply, or 503 if it is incomplete, and frees the call with both of its messages. Each
 * call needs this once, in its callback or later, even if the client has gone.
 *
 * Requires: `req` is a call in progress, and is not used again.
 */
void evrpc_request_done(struct evrpc_req_generic *req);

#ifdef __cplusplus
}
#endif

#endif
