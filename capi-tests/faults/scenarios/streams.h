/* The payload goes to an echo server and back, through each kind of bufferevent. */
#include "../scenario.h"

#include "../../tls/identity.h"

#include <event2/bufferevent_ssl.h>

static struct evconnlistener *listener;
static struct bufferevent *client, *server;
static struct ev_token_bucket_cfg *rate;
static struct bufferevent_rate_limit_group *group;

static void echo(struct bufferevent *bev, UNUSED void *arg)
{
    NEED(bufferevent_write_buffer(bev, bufferevent_get_input(bev)) == 0);
    end_callback();
}

static void on_echo(struct bufferevent *bev, UNUSED void *arg)
{
    if (results == 0 && holds_payload(bufferevent_get_input(bev)))
        deliver_result();
    end_callback();
}

static void on_written(UNUSED struct bufferevent *bev, UNUSED void *arg)
{
    end_callback();
}

static bool converse(struct bufferevent *bev, bufferevent_data_cb on_read)
{
    bufferevent_setcb(bev, on_read, on_written, give_up_at_end, NULL);
    return bufferevent_set_timeouts(bev, MS(PATIENT), MS(PATIENT)) == 0 &&
           bufferevent_enable(bev, EV_READ | EV_WRITE) == 0;
}

static bool send_payload(void)
{
    return converse(client, on_echo) && bufferevent_write(client, payload(), PAYLOAD_SIZE) == 0;
}

static void on_accept(UNUSED struct evconnlistener *from, evutil_socket_t fd,
                      UNUSED struct sockaddr *peer, UNUSED int size, UNUSED void *arg)
{
    if (!(server = bufferevent_socket_new(base, fd, stream_options | BEV_OPT_DEFER_CALLBACKS)))
        close(fd);
    NEED(server && bufferevent_add_to_rate_limit_group(server, group) == 0);
    NEED(converse(server, echo));
    end_callback();
}

static void start_sockets(void)
{
    NEED(rate = ev_token_bucket_cfg_new(8000, 8000, 8000, 8000, MS(1)));
    NEED(group = bufferevent_rate_limit_group_new(base, rate));
    NEED(listener = listen_on_loopback(on_accept));
    NEED(client = bufferevent_socket_new(base, -1, stream_options));
    NEED(bufferevent_set_rate_limit(client, rate) == 0);
    struct sockaddr_in address = loopback_address(local_port(evconnlistener_get_fd(listener)));
    NEED(bufferevent_socket_connect(client, (struct sockaddr *)&address, sizeof address) == 0);
    NEED(send_payload());
}

static enum bufferevent_filter_result pass_on(struct evbuffer *from, struct evbuffer *to,
                                              UNUSED ev_ssize_t limit,
                                              UNUSED enum bufferevent_flush_mode mode,
                                              UNUSED void *context)
{
    int moved = evbuffer_remove_buffer(from, to, 7000);
    end_callback();
    return moved < 0 ? BEV_ERROR : moved > 0 ? BEV_OK : BEV_NEED_MORE;
}

/* Puts `filter`, if it could be made, in the place of the bufferevent that it now owns. */
static bool stack(struct bufferevent **below, struct bufferevent *filter)
{
    return filter && (*below = filter);
}

static void start_filters(void)
{
    struct bufferevent *pair[2];
    NEED(bufferevent_pair_new(base, stream_options, pair) == 0);
    client = pair[0];
    server = pair[1];
    NEED(stack(&client,
               bufferevent_filter_new(client, pass_on, pass_on, stream_options, NULL, NULL)));
    NEED(converse(server, echo) && send_payload());
}

/* OpenSSL reads its configuration, and makes a key, on first use. */
static void prepare_tls(void)
{
    SSL_free(new_ssl());
}

static void start_tls(void)
{
    int fds[2];
    socket_pair(fds);
    if (!(client = bufferevent_socket_new(base, fds[0], stream_options)))
        close(fds[0]);
    server = bufferevent_openssl_socket_new(base, fds[1], new_ssl(), BUFFEREVENT_SSL_ACCEPTING,
                                            stream_options);
    if (!server)
        close(fds[1]);
    NEED(client && server);
    struct bufferevent *filter = bufferevent_openssl_filter_new(
        base, client, new_ssl(), BUFFEREVENT_SSL_CONNECTING, stream_options);
    NEED(stack(&client, filter));
    NEED(converse(server, echo) && send_payload());
}

static void stop_streams(void)
{
    RELEASE(evconnlistener_free, listener);
    if (client && rate)
        bufferevent_set_rate_limit(client, NULL);
    RELEASE(bufferevent_free, client);
    RELEASE(bufferevent_free, server);
    RELEASE(bufferevent_rate_limit_group_free, group);
    RELEASE(ev_token_bucket_cfg_free, rate);
}
