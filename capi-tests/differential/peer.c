#include "peer.h"

#include <linux/tcp.h>
#include <openssl/err.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

/* Linux doubles the size of a buffer, and by default grants this much to anyone. */
enum { TCP_BUFFER = 200000, TCP_ROOM = 100000 };
/* Values of `tcpi_state`, which <linux/tcp.h> does not name, and one for a closed descriptor. */
enum { GONE = 0, CLOSED = 7, CLOSE_WAIT = 8 };
enum { KEY_LENGTH = 32, PERIOD = 251, LARGEST_READ = 1 << 18 };

static int listener = -1;
static struct sockaddr_in address;

const void *next_bytes(size_t *offset, size_t size)
{
    static unsigned char text[PERIOD + LARGEST_BURST];
    if (text[1] == 0)
        for (size_t i = 0; i < sizeof text; i++)
            text[i] = i % PERIOD;
    const void *bytes = text + *offset % PERIOD;
    *offset += size;
    return bytes;
}

static unsigned server_key(UNUSED SSL *ssl, UNUSED const char *identity, unsigned char *key,
                           UNUSED unsigned room)
{
    memset(key, 'k', KEY_LENGTH);
    return KEY_LENGTH;
}

static unsigned client_key(SSL *ssl, UNUSED const char *hint, char *identity,
                           UNUSED unsigned identity_room, unsigned char *key, unsigned room)
{
    return server_key(ssl, strcpy(identity, "peer"), key, room);
}

/* A shared key makes handshakes quick. Tickets that are mere names are always of one size. */
SSL *new_ssl(int version)
{
    static SSL_CTX *context;
    if (!context) {
        context = SSL_CTX_new(TLS_method());
        SSL_CTX_set_options(context, SSL_OP_NO_TICKET);
        SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
        SSL_CTX_set_psk_server_callback(context, server_key);
        SSL_CTX_set_psk_client_callback(context, client_key);
        require(SSL_CTX_set_cipher_list(context, "PSK-AES128-GCM-SHA256") &&
                    SSL_CTX_set_ciphersuites(context, "TLS_AES_128_GCM_SHA256"),
                "choosing ciphers");
    }
    SSL *ssl = SSL_new(context);
    SSL_set_max_proto_version(ssl, version);
    return ssl;
}

static void set_option(int fd, int level, int name, int value)
{
    setsockopt(fd, level, name, &value, sizeof value);
}

static int new_tcp_socket(void)
{
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    set_option(fd, SOL_SOCKET, SO_SNDBUF, TCP_BUFFER);
    set_option(fd, SOL_SOCKET, SO_RCVBUF, TCP_BUFFER);
    set_option(fd, IPPROTO_TCP, TCP_NODELAY, 1);
    /* Some others pace their packets by the clock. */
    setsockopt(fd, IPPROTO_TCP, TCP_CONGESTION, "reno", 4);
    return fd;
}

const struct sockaddr_in *peer_address(void)
{
    if (listener < 0) {
        address = (struct sockaddr_in){AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {0}};
        listener = new_tcp_socket();
        require(bind(listener, &address, sizeof address) == 0 && listen(listener, 1) == 0 &&
                    getsockname(listener, &address, &(socklen_t){sizeof address}) == 0,
                "listening on loopback");
    }
    return &address;
}

struct peer new_peer(int index, bool is_tcp)
{
    int ends[2] = {-1, -1};
    if (is_tcp) {
        ends[0] = place_fd(new_tcp_socket(), index);
    } else {
        open_socket_pair(index, ends);
        for (int i = 0; i < 2; i++)
            set_option(ends[i], SOL_SOCKET, SO_SNDBUF, ONE_OF(3000, 12000, 40000, 100000));
    }
    return (struct peer){
        ends[1], ends[0], is_tcp, NULL, BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem())};
}

void accept_peer(struct peer *peer)
{
    /* waiting.c has replaced libc's `connect`. */
    syscall(SYS_connect, peer->near_fd, peer_address(), sizeof address);
    require(errno == EINPROGRESS, "connecting on loopback");
    peer->fd = place_fd(accept(listener, NULL, NULL), peer->near_fd + 1 - FIRST_DRIVER_FD);
    /* Only a `connect` that has seen the outcome leaves the socket like any connected one. */
    syscall(SYS_connect, peer->near_fd, &address, sizeof address);
}

void start_peer_tls(struct peer *peer, int version, bool accepts)
{
    peer->ssl = new_ssl(version);
    BIO_up_ref(peer->unsent);
    SSL_set_bio(peer->ssl, BIO_new(BIO_s_mem()), peer->unsent);
    (accepts ? SSL_set_accept_state : SSL_set_connect_state)(peer->ssl);
    SSL_do_handshake(peer->ssl);
}

void free_peer(struct peer *peer)
{
    /* A reset leaves no port in TIME_WAIT. */
    peer_leaves(peer, true);
    close(peer->near_fd);
    SSL_free(peer->ssl);
    BIO_free(peer->unsent);
    BIO_free(peer->collected);
}

static struct tcp_info info_of(int fd)
{
    struct tcp_info info = {.tcpi_state = GONE};
    getsockopt(fd, IPPROTO_TCP, TCP_INFO, &info, &(socklen_t){sizeof info});
    return info;
}

static bool has_delivered(const struct tcp_info *sender, const struct tcp_info *receiver)
{
    if (receiver->tcpi_state == GONE || receiver->tcpi_state == CLOSED)
        return true;
    if (sender->tcpi_state == GONE || sender->tcpi_state == CLOSED)
        return receiver->tcpi_state == CLOSE_WAIT;
    return sender->tcpi_notsent_bytes == 0 &&
           sender->tcpi_bytes_sent - sender->tcpi_bytes_retrans <= receiver->tcpi_bytes_received;
}

/* Linux acknowledges at once only what has been read, and the sender may be waiting for that. */
static void collect(const struct peer *peer)
{
    static char bytes[LARGEST_READ];
    for (size_t size; (size = smaller(unread(peer->fd), sizeof bytes)) > 0;) {
        BIO_write(peer->collected, bytes, (int)read(peer->fd, bytes, size));
        set_option(peer->fd, IPPROTO_TCP, TCP_QUICKACK, 1);
    }
}

void await_delivery(const struct peer *peer)
{
    for (int tries = 0; peer->is_tcp; tries++) {
        struct tcp_info near = info_of(peer->near_fd), far = info_of(peer->fd);
        collect(peer);
        if (has_delivered(&near, &far) && has_delivered(&far, &near))
            return;
        if (tries > 3)
            usleep(500);
    }
}

size_t unread(int fd)
{
    int length = 0;
    ioctl(fd, FIONREAD, &length);
    return length;
}

bool has_room(const struct peer *peer, int fd, size_t size)
{
    await_delivery(peer);
    return !peer->is_tcp || unread(fd) + size <= TCP_ROOM;
}

void peer_says(struct peer *peer, const void *bytes, size_t size)
{
    if (!peer->ssl)
        BIO_write(peer->unsent, bytes, (int)size);
    else if (SSL_is_init_finished(peer->ssl))
        SSL_write(peer->ssl, bytes, (int)size);
    ERR_clear_error();
}

ssize_t peer_sends(struct peer *peer, size_t limit)
{
    static char discarded[LARGEST_BURST];
    char *bytes;
    size_t size = smaller(smaller(limit, LARGEST_BURST), BIO_get_mem_data(peer->unsent, &bytes));
    if (size == 0 || !has_room(peer, peer->near_fd, size))
        return 0;
    ssize_t sent = write(peer->fd, bytes, size);
    if (sent < 0)
        return -errno;
    BIO_read(peer->unsent, discarded, (int)sent);
    await_delivery(peer);
    return sent;
}

struct reception peer_receives(struct peer *peer, size_t limit)
{
    static char bytes[2 * LARGEST_READ];
    await_delivery(peer);
    limit = smaller(limit, LARGEST_READ);
    ssize_t result = BIO_pending(peer->collected) > 0 ? BIO_read(peer->collected, bytes, (int)limit)
                                                      : read(peer->fd, bytes, limit);
    if (result <= 0)
        return (struct reception){result < 0 ? -errno : 0, 0, 0};
    size_t length = result;
    if (peer->ssl) {
        BIO_write(SSL_get_rbio(peer->ssl), bytes, (int)result);
        length = 0;
        for (size_t piece; SSL_read_ex(peer->ssl, bytes + length, sizeof bytes - length, &piece);)
            length += piece;
        ERR_clear_error();
    }
    return (struct reception){result, length, hash(bytes, length)};
}

void peer_leaves(struct peer *peer, bool resets)
{
    await_delivery(peer);
    setsockopt(peer->fd, SOL_SOCKET, SO_LINGER, &(struct linger){resets, 0}, sizeof(struct linger));
    close(peer->fd);
    peer->fd = -1;
}
