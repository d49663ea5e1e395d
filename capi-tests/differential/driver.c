/* usage: driver AREA FIRST COUNT      prints the traces of COUNT seeds
 *        driver --areas | --library
 */
#include "driver.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdarg.h>

static const struct {
    const char *name;
    void (*play)(void);
} AREAS[] = {
    {"events", play_events},
    {"buffers", play_buffers},
    {"bufferevents", play_bufferevents},
    {"streams", play_streams},
    {"sockets", play_sockets},
    {"rate_limits", play_rate_limits},
    {"tls", play_tls},
    {"http_server", play_http_server},
    {"http_client", play_http_client},
    {"uris", play_uris},
    {"dns_resolver", play_dns_resolver},
    {"dns_server", play_dns_server},
};

enum { SECONDS_PER_SEED = 20, LONGEST_SHOWN = 600 };

static uint64_t random_state, left_out;
static unsigned long steps;
static bool is_stopped;

/* SplitMix64. */
static uint64_t next_random(void)
{
    uint64_t bits = random_state += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

unsigned below(unsigned limit)
{
    return next_random() % limit;
}

bool one_in(unsigned odds)
{
    return below(odds) == 0;
}

void swap_random_state(uint64_t *state)
{
    uint64_t own = random_state;
    random_state = *state;
    *state = own;
}

static unsigned weight_of(const struct action *actions, size_t index)
{
    return actions[index].weight < 5 && left_out >> index & 1 ? 0 : actions[index].weight;
}

void perform_one(const struct action *actions, size_t count)
{
    unsigned total = 0;
    for (size_t i = 0; i < count; i++)
        total += weight_of(actions, i);
    size_t chosen = 0;
    for (unsigned lot = below(total); lot >= weight_of(actions, chosen); chosen++)
        lot -= weight_of(actions, chosen);
    if (!is_stopped)
        actions[chosen].perform();
}

void trace(const char *format, ...)
{
    if (is_stopped)
        return;
    int saved_errno = errno;
    va_list arguments;
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    putchar('\n');
    note_progress();
    errno = saved_errno;
}

void note_progress(void)
{
    steps++;
}

unsigned long progress(void)
{
    return steps;
}

void stop_at(const char *difference)
{
    trace("stop: %s", difference);
    is_stopped = true;
}

bool stopped(void)
{
    return is_stopped;
}

uint64_t hash(const void *bytes, size_t length)
{
    uint64_t sum = 0;
    for (size_t at = 0; at < length; at += sizeof sum) {
        uint64_t word = 0;
        memcpy(&word, (const char *)bytes + at, smaller(length - at, sizeof word));
        sum = (sum ^ sum >> 29 ^ word) * 0x9e3779b97f4a7c15;
    }
    return sum;
}

const char *shown(const void *bytes, size_t length)
{
    static char texts[8][4 * LONGEST_SHOWN + 3];
    static unsigned turn;
    char *text = texts[turn++ % COUNT(texts)], *end = text;
    if (length > LONGEST_SHOWN) {
        sprintf(text, "<%zu bytes, %016llx>", length, (unsigned long long)hash(bytes, length));
        return text;
    }
    *end++ = '"';
    for (const unsigned char *byte = bytes; length > 0; byte++, length--) {
        if (*byte == '\r' || *byte == '\n')
            end = stpcpy(end, *byte == '\r' ? "\\r" : "\\n");
        else if (*byte < ' ' || *byte > '~' || *byte == '\\')
            end += sprintf(end, "\\x%02x", *byte);
        else
            *end++ = (char)*byte;
    }
    strcpy(end, "\"");
    return text;
}

const char *shown_text(const char *text)
{
    return text ? shown(text, strlen(text)) : "NULL";
}

/* By peeking, which changes nothing and works on a frozen buffer. */
const char *shown_buffer(struct evbuffer *buffer)
{
    int count = evbuffer_peek(buffer, -1, NULL, NULL, 0);
    struct evbuffer_iovec extents[count + 1];
    count = evbuffer_peek(buffer, -1, NULL, extents, count);
    char *bytes = malloc(evbuffer_get_length(buffer) + 1), *end = bytes;
    for (int i = 0; i < count; i++)
        if (extents[i].iov_len > 0)
            end = mempcpy(end, extents[i].iov_base, extents[i].iov_len);
    *end = '\0';
    const char *text = shown(bytes, end - bytes);
    free(bytes);
    return text;
}

void require(bool condition, const char *what)
{
    if (!condition) {
        perror(what);
        exit(2);
    }
}

int place_fd(int fd, int index)
{
    int placed = dup2(fd, FIRST_DRIVER_FD + index);
    require(placed >= 0 && fcntl(placed, F_SETFL, O_NONBLOCK) == 0, "placing a descriptor");
    close(fd);
    return placed;
}

void open_socket_pair(int index, int ends[2])
{
    require(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0, "socketpair");
    for (int i = 0; i < 2; i++)
        ends[i] = place_fd(ends[i], index + i);
}

const char *forced_method(void)
{
    return getenv("DRIVER_METHOD");
}

struct event_base *new_base(struct event_config *config)
{
    config = config ? config : event_config_new();
    event_config_set_flag(config, EVENT_BASE_FLAG_IGNORE_ENV);
    static const char *const METHODS[] = {"evport", "kqueue", "epoll", "devpoll", "poll", "select"};
    const char *forced = forced_method();
    const char *method = forced ? forced : !one_in(3) ? "epoll" : one_in(2) ? "select" : "poll";
    for (size_t i = 0; i < COUNT(METHODS); i++)
        if (strcmp(METHODS[i], method) != 0)
            event_config_avoid_method(config, METHODS[i]);
    struct event_base *base = event_base_new_with_config(config);
    event_config_free(config);
    if (!forced)
        trace("base on %s", event_base_get_method(base));
    return base;
}

void settle(struct event_base *base)
{
    event_base_loop(base, EVLOOP_NONBLOCK);
}

static void ignore_log(UNUSED int severity, UNUSED const char *message) {}

/* The trace up to a crash or a hang is what explains it. */
static void flush_and_die(int signal_number)
{
    printf("died: %s\n", strsignal(signal_number));
    fflush(stdout);
    _exit(1);
}

static void play_seeds(void (*play)(void), uint64_t first, uint64_t count)
{
    static const int FATAL_SIGNALS[] = {SIGSEGV, SIGBUS, SIGABRT, SIGILL, SIGALRM};
    for (size_t i = 0; i < COUNT(FATAL_SIGNALS); i++)
        signal(FATAL_SIGNALS[i], flush_and_die);
    signal(SIGPIPE, SIG_IGN);
    event_set_log_callback(ignore_log);
    for (uint64_t seed = first; seed < first + count; seed++) {
        alarm(SECONDS_PER_SEED);
        random_state = seed;
        left_out = next_random() & next_random();
        is_stopped = false;
        steps = 0;
        reset_waiting();
        trace("seed %llu", (unsigned long long)seed);
        play();
    }
}

int main(int argc, char **argv)
{
    Dl_info library;
    if (argc == 2 && !strcmp(argv[1], "--library") && dladdr(event_get_version(), &library))
        return puts(library.dli_fname) == EOF;
    bool lists_areas = argc == 2 && !strcmp(argv[1], "--areas");
    for (size_t i = 0; i < COUNT(AREAS); i++) {
        if (lists_areas)
            puts(AREAS[i].name);
        if (argc == 4 && !strcmp(argv[1], AREAS[i].name)) {
            play_seeds(AREAS[i].play, strtoull(argv[2], NULL, 10), strtoull(argv[3], NULL, 10));
            return 0;
        }
    }
    if (!lists_areas)
        fputs("usage: driver AREA FIRST COUNT | --areas | --library\n", stderr);
    return lists_areas ? 0 : 2;
}
