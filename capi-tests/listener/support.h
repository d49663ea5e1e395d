/* A listener on loopback that records what it accepts. */
#ifndef LISTENER_SUPPORT_H
#define LISTENER_SUPPORT_H

#include "harness.h"

#include <event2/event.h>
#include <event2/listener.h>

struct door {
    struct event_base *base;
    struct evconnlistener *listener;
    int port;
    int accepted;
    int last_fd;
    struct sockaddr_storage last_peer;
    int last_peer_length;
    /* Runs at the end of each accept callback, if set. */
    void (*then)(struct door *);
};

static inline void record_connection(struct evconnlistener *listener, evutil_socket_t fd,
                                     struct sockaddr *peer, int length, void *arg)
{
    struct door *door = arg;
    CHECK_PTR(listener, door->listener);
    door->accepted++;
    door->last_fd = fd;
    door->last_peer_length = length;
    memcpy(&door->last_peer, peer, length);
    if (door->then)
        door->then(door);
}

static inline void open_door(struct door *door, unsigned options)
{
    struct sockaddr_in address = loopback_address(0);
    *door = (struct door){.base = event_base_new()};
    door->listener = evconnlistener_new_bind(door->base, record_connection, door,
                                             options | LEV_OPT_CLOSE_ON_FREE, -1,
                                             (struct sockaddr *)&address, sizeof address);
    CHECK(door->listener);
    door->port = local_port(evconnlistener_get_fd(door->listener));
}

static inline void free_listener(struct door *door)
{
    evconnlistener_free(door->listener);
    door->listener = NULL;
}

static inline void close_door(struct door *door)
{
    if (door->listener)
        free_listener(door);
    event_base_free(door->base);
}

/* Connects, and runs the loop until the listener has accepted. */
static inline int knock(struct door *door)
{
    int before = door->accepted, client = loopback_connect(door->port);
    while (door->accepted == before)
        CHECK_EQ(event_base_loop(door->base, EVLOOP_ONCE), 0);
    return client;
}

static inline int socket_option(int fd, int level, int name)
{
    int value = -1;
    CHECK_EQ(getsockopt(fd, level, name, &value, &(socklen_t){sizeof value}), 0);
    return value;
}

#endif
