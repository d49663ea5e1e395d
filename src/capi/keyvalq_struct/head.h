/** One name and its value. */
struct evkeyval {
    struct {
        struct evkeyval *tqe_next;
        struct evkeyval **tqe_prev;
    } next;

    char *key;
    char *value;
};

/** The head of the list. Prepare one of your own with TAILQ_INIT(). */
struct evkeyvalq {
    struct evkeyval *tqh_first;
    struct evkeyval **tqh_last;
};
