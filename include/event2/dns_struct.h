/*
 * The layout of a query that a DNS server has received.
 *
 * The program may edit the flags and the questions, and the response shows the edits. A name can
 * be changed in place, but not made longer.
 *
 * Generated from src/capi/dns_struct/ by `make headers`.
 */

#ifndef EVENT2_DNS_STRUCT_H_INCLUDED_
#define EVENT2_DNS_STRUCT_H_INCLUDED_

#include <event2/event-config.h>

#include <sys/types.h>

#include <event2/util.h>

#ifdef __cplusplus
extern "C" {
#endif

/** One question of a query. */
struct evdns_server_question {
    /** The type of record wanted, such as EVDNS_TYPE_A. */
    int type;
    /* Its class. The member is `dns_question_class` in both languages, and also `class` in C. */
#ifdef __cplusplus
    int dns_question_class;
#else
    int class;
#define dns_question_class class
#endif
    /** A C string that runs on past the struct: the name as it came, without a trailing dot. */
    char name[1];
};

/** A query that awaits its response. */
struct evdns_server_request {
    /** The header flags for the response. At first, the query's RD and CD bits. */
    int flags;
    int nquestions;
    struct evdns_server_question **questions;
};

#ifdef __cplusplus
}
#endif

#endif
