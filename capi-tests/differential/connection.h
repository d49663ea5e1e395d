/* What connections.c, which plays a seed, shares with the actions in connection_actions.c. */
#ifndef DIFFERENTIAL_CONNECTION_H
#define DIFFERENTIAL_CONNECTION_H

#include "peer.h"

#include <event2/bufferevent.h>
#include <event2/bufferevent_struct.h>

enum { MOST_CONNECTIONS = 3, MILLISECOND = 1000, LIMITS = 2 };

struct connection {
    /* `below` carries a TLS filter. Both are NULL once the connection is freed. */
    struct bufferevent *bev, *below;
    struct peer peer;
    int options;
    enum { EVERYTHING, ONE_PAGE, ANY_AMOUNT, NOTHING, ECHO, RELAY, APPETITES } appetite;
    enum { CONNECTING, OPEN } phase;
    /* `owed` is written piece by piece, from the write callback. */
    size_t written, owed, said;
    short timed_directions;
    uint64_t random_state;
    int actions_left;
    char lines[1 << 16];
    size_t lines_length;
};

extern struct connection connections[MOST_CONNECTIONS];
extern int connection_count;
/* The connection that actions and notes are for. */
extern struct connection *target;

extern enum area { PLAIN, RATE_LIMITED, TLS } area;
extern bool is_order_fixed;
extern struct event_base *base;
extern struct ev_token_bucket_cfg *limits[LIMITS];
extern struct bufferevent_rate_limit_group *group;

static inline int number_of(const struct connection *connection)
{
    return (int)(connection - connections);
}

static inline size_t input_length(struct bufferevent *bev)
{
    return bev ? evbuffer_get_length(bufferevent_get_input(bev)) : 0;
}

static inline size_t output_length(struct bufferevent *bev)
{
    return bev ? evbuffer_get_length(bufferevent_get_output(bev)) : 0;
}

/* Turns fall on whole milliseconds, so timers with different `fraction`s have different deadlines. */
static inline struct timeval any_delay(unsigned most_milliseconds, int fraction)
{
    return duration(below(most_milliseconds) * MILLISECOND + fraction);
}

static inline size_t any_size(void)
{
    return 1 + below(ONE_OF(20, 300, 5000, 20000, LARGEST_BURST));
}

/* Adds a line to the target's trace, with the state of its bufferevent. */
void note(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* One random action of the program or the peer; one of the peer. */
void act(void);
void play_peer(void);

void write_bytes(size_t size);
void take_input(size_t size);
void pass_input_to(struct connection *receiver);
void disable_directions(short directions);
void set_priority(void);
void set_limit(void);
void join_or_leave_group(void);
void free_connection(void);
void receive_output(size_t limit);

#endif
