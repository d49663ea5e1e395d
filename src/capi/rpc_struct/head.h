struct evbuffer;
struct evhttp_request;
struct evrpc_base;
struct evrpc_req_generic;

/** The reply has been filled in. */
#define EVRPC_STATUS_ERR_NONE 0
/** The pool's time ran out, or HTTP failed. */
#define EVRPC_STATUS_ERR_TIMEOUT 1
/** The connection was refused, or the response, such as an error page, is no reply. */
#define EVRPC_STATUS_ERR_BADPAYLOAD 2
/** The request was never sent. */
#define EVRPC_STATUS_ERR_UNSTARTED 3
/** An input hook terminated the call. */
#define EVRPC_STATUS_ERR_HOOKABORTED 4

/** How a call ended. It is valid only during the callback. */
struct evrpc_status {
    /** One of EVRPC_STATUS_ERR_*. */
    int error;
    /** The response; NULL with TIMEOUT and UNSTARTED. */
    struct evhttp_request *http_req;
};

/** A procedure, as evrpc_register_rpc() takes it. Functions that give an int give -1 on failure. */
struct evrpc {
    /** Unused. */
    struct {
        struct evrpc *tqe_next;
        struct evrpc **tqe_prev;
    } next;

    /** The name, without the "/.rpc." that precedes it in the path. */
    const char *uri;

    void *(*request_new)(void *arg);
    void *request_new_arg;
    void (*request_free)(void *request);
    int (*request_unmarshal)(void *request, struct evbuffer *body);

    void *(*reply_new)(void *arg);
    void *reply_new_arg;
    void (*reply_free)(void *reply);
    int (*reply_complete)(void *reply);
    void (*reply_marshal)(struct evbuffer *body, void *reply);

    /* Registering sets the rest. */
    void (*cb)(struct evrpc_req_generic *call, void *arg);
    void *cb_arg;
    struct evrpc_base *base;
};
