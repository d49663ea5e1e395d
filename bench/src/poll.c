/* The poll back end, which tmux and Open MPI choose: one byte travels among many quiet sockets. */
#include "bench.h"
#include API

enum { STRIDE = 7 };
static struct link {
    io watcher;
    int fd[2];
} *links, *holder;
static long link_count, turns_left;

static void pass_to(struct link *next)
{
    holder = next;
    CHECK(send(next->fd[1], "x", 1, 0) == 1);
}

IO_CALLBACK(on_byte)
{
    CHECK(ARG == holder && recv(holder->fd[0], &(char){0}, 1, 0) == 1);
    if (--turns_left == 0)
        loop_break();
    else
        pass_to(&links[(holder - links + 1 + below(STRIDE)) % link_count]);
}

static void turns(long descriptors)
{
    CHECK(setenv("EVENT_NOEPOLL", "1", 1) == 0);
    loop_init(false);
    CHECK(strcmp(event_base_get_method(base), "poll") == 0);
    links = zalloc(link_count = descriptors, sizeof *links);
    for (struct link *l = links; l < links + link_count; l++) {
        CHECK(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, l->fd) == 0);
        io_start(&l->watcher, l->fd[0], READABLE, on_byte, l);
    }
    long total = turns_left = vary(descriptors > 100 ? 300 : 20000);
    pass_to(&links[below(link_count)]);
    int64_t start = cpu_ns();
    loop_run();
    report(cpu_ns() - start, total);
    CHECK(turns_left == 0);
}

const struct workload poll_workloads[] = {
    {"poll-10", "ns/turn", turns, 10},
    {"poll-5000", "ns/turn", turns, 5000},
    {0},
};
