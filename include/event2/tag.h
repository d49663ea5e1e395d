/*
 * Tagged data: a stream of items, each a tag, the length of its payload, and the payload.
 *
 * The encoding does not depend on byte order, and a reader can skip items that it does not know.
 * Reading is not atomic: what was understood before a failure stays consumed. To wait for a whole
 * item, use evtag_peek_length().
 *
 * Generated from src/capi/tag/ by `make headers`.
 */

#ifndef EVENT2_TAG_H_INCLUDED_
#define EVENT2_TAG_H_INCLUDED_

#include <event2/util.h>

#ifdef __cplusplus
extern "C" {
#endif

struct evbuffer;
struct timeval;

/** Does nothing; tags need no setting up. */
void evtag_init(void);

/**
 * Stores the tag of the first item, and consumes nothing.
 *
 * Returns the size of the tag in bytes, or -1 if it is incomplete or malformed.
 *
 * Requires: `evbuf` is a live buffer, and `ptag` is NULL or writable.
 */
int evtag_peek(struct evbuffer *evbuf, uint32_t *ptag);

/**
 * Stores the size of the whole first item, whose payload need not have arrived, and consumes nothing.
 *
 * Returns 0, or -1 if the header is incomplete or malformed or the size exceeds 32 bits.
 *
 * Requires: `evbuf` is a live buffer, and `plength` is writable.
 */
int evtag_peek_length(struct evbuffer *evbuf,
                      uint32_t *plength);

/**
 * Stores the size of the first item's payload, which need not have arrived, and consumes nothing.
 *
 * Returns 0, or -1 if the header is incomplete or malformed.
 *
 * Requires: `evbuf` is a live buffer, and `plength` is writable.
 */
int evtag_payload_length(struct evbuffer *evbuf, uint32_t *plength);

/**
 * Takes what evtag_encode_tag() wrote.
 *
 * Returns its size in bytes, or -1 with nothing consumed.
 *
 * Requires: `evbuf` is a live buffer, and `ptag` is NULL or writable.
 */
int evtag_decode_tag(uint32_t *ptag, struct evbuffer *evbuf);

/**
 * Takes what evtag_encode_int() wrote.
 *
 * Returns 0, or -1 with nothing consumed.
 *
 * Requires: `evbuf` is a live buffer, and `pnumber` is writable.
 */
int evtag_decode_int(uint32_t *pnumber, struct evbuffer *evbuf);

/**
 * Takes what evtag_encode_int64() wrote.
 *
 * Returns 0, or -1 with nothing consumed.
 *
 * Requires: `evbuf` is a live buffer, and `pnumber` is writable.
 */
int evtag_decode_int64(uint64_t *pnumber, struct evbuffer *evbuf);

/**
 * Takes the tag and length of the first item, and leaves its payload at the front.
 *
 * Returns the size of the payload, or -1 if the item is malformed, incomplete or above INT_MAX.
 *
 * Requires: `evbuf` is a live buffer, and `ptag` is NULL or writable.
 */
int evtag_unmarshal_header(struct evbuffer *evbuf, uint32_t *ptag);

/**
 * Discards the first item.
 *
 * Returns 0, or -1 as evtag_unmarshal_header() does.
 *
 * Requires: `evbuf` is a live buffer.
 */
int evtag_consume(struct evbuffer *evbuf);

/**
 * Takes the first item of `src`, whatever its tag, and appends its payload to `dst`.
 *
 * Returns the size of the payload, or -1.
 *
 * Requires: `src` and `dst` are live buffers, and `ptag` is NULL or writable.
 */
int evtag_unmarshal(struct evbuffer *src, uint32_t *ptag, struct evbuffer *dst);

/**
 * Takes an item that holds a 32-bit integer.
 *
 * Returns the size of the encoded integer, which is at least 1, or -1. If the tag is not
 * `need_tag`, only the tag is consumed.
 *
 * Requires: `evbuf` is a live buffer, and `pinteger` is writable.
 */
int evtag_unmarshal_int(struct evbuffer *evbuf, uint32_t need_tag, uint32_t *pinteger);

/**
 * Takes an item that holds a 64-bit integer.
 *
 * Returns the size of the encoded integer, which is at least 1, or -1. If the tag is not
 * `need_tag`, only the tag is consumed.
 *
 * Requires: `evbuf` is a live buffer, and `pinteger` is writable.
 */
int evtag_unmarshal_int64(struct evbuffer *evbuf, uint32_t need_tag, uint64_t *pinteger);

/**
 * Takes an item of exactly `len` bytes, and copies them to `data`.
 *
 * Returns 0 or -1. If the tag is not `need_tag` or the size differs, the payload stays.
 *
 * Requires: `evbuf` is a live buffer, and `data` has room for `len` bytes.
 */
int evtag_unmarshal_fixed(struct evbuffer *evbuf, uint32_t need_tag, void *data, size_t len);

/**
 * Takes an item, and stores a NUL-terminated copy of its payload for the caller to free.
 *
 * Returns 0 or -1. If the tag is not `need_tag`, the payload stays.
 *
 * Requires: `evbuf` is a live buffer, and `pstring` is writable.
 */
int evtag_unmarshal_string(struct evbuffer *evbuf, uint32_t need_tag, char **pstring);

/**
 * Takes an item that holds a time.
 *
 * Returns 0 or -1. The item is consumed even if its tag is not `need_tag`.
 *
 * Requires: `evbuf` is a live buffer, and `ptv` is writable.
 */
int evtag_unmarshal_timeval(struct evbuffer *evbuf, uint32_t need_tag, struct timeval *ptv);

/**
 * Appends a tag alone, unless `evbuf` is NULL.
 *
 * Returns the size of its encoding, 1 to 5 bytes.
 *
 * Requires: `evbuf` is NULL or a live buffer.
 */
int evtag_encode_tag(struct evbuffer *evbuf, uint32_t tag);

/**
 * Appends a 32-bit integer alone, in 1 to 5 bytes.
 *
 * Requires: `evbuf` is a live buffer.
 */
void evtag_encode_int(struct evbuffer *evbuf, uint32_t number);

/**
 * Appends a 64-bit integer alone, in 1 to 9 bytes.
 *
 * Requires: `evbuf` is a live buffer.
 */
void evtag_encode_int64(struct evbuffer *evbuf, uint64_t number);

/**
 * Appends an item whose payload is the `len` bytes at `data`.
 *
 * Requires: `evbuf` is a live buffer, and `data` has `len` bytes.
 */
void evtag_marshal(struct evbuffer *evbuf, uint32_t tag, const void *data, uint32_t len);

/**
 * Appends an item whose payload is all of `data`, which is left empty.
 *
 * Requires: Both are live buffers.
 */
void evtag_marshal_buffer(struct evbuffer *evbuf, uint32_t tag, struct evbuffer *data);

/**
 * Appends an item that holds a 32-bit integer.
 *
 * Requires: `evbuf` is a live buffer.
 */
void evtag_marshal_int(struct evbuffer *evbuf, uint32_t tag, uint32_t integer);

/**
 * Appends an item that holds a 64-bit integer.
 *
 * Requires: `evbuf` is a live buffer.
 */
void evtag_marshal_int64(struct evbuffer *evbuf, uint32_t tag, uint64_t integer);

/**
 * Appends an item that holds `string` without its NUL.
 *
 * Requires: `evbuf` is a live buffer, and `string` is a C string.
 */
void evtag_marshal_string(struct evbuffer *evbuf, uint32_t tag, const char *string);

/**
 * Appends an item that holds the seconds and microseconds of `tv`, each cut to 32 bits.
 *
 * Requires: `evbuf` is a live buffer, and `tv` is readable.
 */
void evtag_marshal_timeval(struct evbuffer *evbuf, uint32_t tag, struct timeval *tv);

#ifdef __cplusplus
}
#endif

#endif
