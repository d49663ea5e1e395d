/* A message with one required string, written by hand with the functions that the macros expect. */
#ifndef RPC_TEXT_H
#define RPC_TEXT_H

#include <stdlib.h>
#include <string.h>

#include <event2/buffer.h>
#include <event2/tag.h>

struct text {
    /* Empty while unset. */
    char value[32];
};

static int texts_alive;
/* How many more texts can be made; negative for any number. */
static int texts_allowed = -1;

static inline struct text *text_new_with_arg(void *unused)
{
    (void)unused;
    if (texts_allowed == 0)
        return NULL;
    texts_allowed--;
    texts_alive++;
    return calloc(1, sizeof(struct text));
}

static inline void text_free(struct text *text)
{
    texts_alive--;
    free(text);
}

static inline void text_clear(struct text *text)
{
    memset(text, 0, sizeof *text);
}

static inline int text_complete(struct text *text)
{
    return text->value[0] ? 0 : -1;
}

static inline void text_marshal(struct evbuffer *buffer, const struct text *text)
{
    if (text->value[0])
        evtag_marshal_string(buffer, 1, text->value);
}

static inline int text_unmarshal(struct text *text, struct evbuffer *buffer)
{
    ev_uint32_t length;
    if (text->value[0] || evtag_payload_length(buffer, &length) == -1 || length >= sizeof text->value)
        return -1;
    return evtag_unmarshal_fixed(buffer, 1, text->value, length);
}

#endif
