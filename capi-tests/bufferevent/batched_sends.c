/* Many bufferevents that write in one turn, with EVENTIDE_IO_URING set. The reference ignores it. */
/* Not on Windows: it has no io_uring. */
#include "harness.h"

#include "support.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

/* More than one submission holds. */
enum { CROWD = 200, MESSAGE = 100 };

static struct bufferevent *crowd[CROWD];
static int peers[CROWD];
static int written;

static void count_write(UNUSED struct bufferevent *on, UNUSED void *label)
{
    written++;
}

static void open_crowd(void (*make_pair)(int[2]))
{
    CHECK_EQ(setenv("EVENTIDE_IO_URING", "1", 1), 0);
    open_base();
    for (int i = 0; i < CROWD; i++) {
        int fds[2];
        make_pair(fds);
        peers[i] = fds[1];
        CHECK(crowd[i] = bufferevent_socket_new(base, fds[0], BEV_OPT_CLOSE_ON_FREE));
        bufferevent_setcb(crowd[i], NULL, count_write, note_event, NULL);
    }
}

static void close_crowd(void)
{
    for (int i = 0; i < CROWD; i++)
        if (crowd[i])
            bufferevent_free(crowd[i]);
    close_all();
}

static void write_to_all(void)
{
    written = 0;
    for (int i = 0; i < CROWD; i++)
        CHECK_EQ(bufferevent_write(crowd[i], pattern() + i, MESSAGE), 0);
}

static void check_messages_from(int first)
{
    for (int i = first; i < CROWD; i++) {
        char bytes[2 * MESSAGE];
        await_readable(peers[i]);
        CHECK_EQ(read(peers[i], bytes, sizeof bytes), MESSAGE);
        CHECK_MEM(bytes, pattern() + i, MESSAGE);
        CHECK_EQ(output_length(crowd[i]), 0);
    }
}

static void check_a_round(void)
{
    write_to_all();
    CHECK_EQ(event_base_dispatch(base), 1);
    CHECK_EQ(written, CROWD);
    check_messages_from(0);
    CHECK_RECORD("");
}

/* Makes one system call fail from now on, in this test's process. */
static void refuse(int call)
{
    if (under_valgrind() || under_qemu())
        skip_test("valgrind and qemu have no seccomp");
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ, call, 0, 1),
        BPF_STMT(BPF_RET, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {COUNT_OF(steps), steps};
    CHECK_EQ(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
    CHECK_EQ(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program), 0);
}

TEST(each_message_arrives_once_and_is_reported)
{
    open_crowd(tcp_pair);
    check_a_round();
    check_a_round();
    close_crowd();
}

TEST(sends_go_singly_if_the_kernel_refuses_a_ring)
{
    refuse(SYS_io_uring_setup);
    open_crowd(socket_pair);
    check_a_round();
    close_crowd();
}

TEST(sends_go_singly_once_the_kernel_refuses_to_submit)
{
    open_crowd(socket_pair);
    check_a_round();
    refuse(SYS_io_uring_enter);
    check_a_round();
    check_a_round();
    close_crowd();
}

TEST(a_full_socket_holds_up_no_other)
{
    open_crowd(socket_pair);
    fill_up(bufferevent_getfd(crowd[0]));
    write_to_all();
    RUN_UNTIL(written == CROWD - 1);
    check_messages_from(1);
    CHECK_EQ(output_length(crowd[0]), MESSAGE);

    for (char bytes[4096]; read(peers[0], bytes, sizeof bytes) > 0;)
        continue;
    CHECK_EQ(event_base_dispatch(base), 1);
    CHECK_EQ(written, CROWD);
    CHECK_EQ(output_length(crowd[0]), 0);
    close_crowd();
}

TEST(a_reset_is_reported_with_its_cause)
{
    open_crowd(tcp_pair);
    reset_connection(peers[0]);
    await_readable(bufferevent_getfd(crowd[0]));
    write_to_all();
    CHECK_EQ(event_base_dispatch(base), 1);
    CHECK_RECORD("writing|error");
    CHECK_EQ(recorded_errno, ECONNRESET);
    CHECK_EQ(output_length(crowd[0]), MESSAGE);
    check_messages_from(1);
    close_crowd();
}

static void pipe_pair(int fds[2])
{
    int ends[2];
    CHECK_EQ(pipe2(ends, O_NONBLOCK), 0);
    fds[0] = ends[1];
    fds[1] = ends[0];
}

TEST(pipes_are_written_too)
{
    open_crowd(pipe_pair);
    check_a_round();
    close_crowd();
}

static void free_everyone(UNUSED struct bufferevent *on, UNUSED void *label)
{
    written++;
    for (int i = 0; i < CROWD; i++) {
        bufferevent_free(crowd[i]);
        crowd[i] = NULL;
    }
}

TEST(a_write_callback_may_free_the_others)
{
    open_crowd(socket_pair);
    for (int i = 0; i < CROWD; i++)
        bufferevent_setcb(crowd[i], NULL, free_everyone, note_event, NULL);
    write_to_all();
    CHECK_EQ(event_base_dispatch(base), 1);
    CHECK_EQ(written, 1);
    close_crowd();
}

static void check_a_round_after_reinit(void)
{
    CHECK_EQ(event_reinit(base), 0);
    check_a_round();
}

TEST(parent_and_child_both_send_after_a_fork)
{
    open_crowd(socket_pair);
    check_a_round();
    CHECK_EXITS(check_a_round_after_reinit, 0);
    check_a_round();
    /* As a daemon does that leaves its parent behind. Other kernels insist on event_reinit. */
    if (!on_model(NULL))
        CHECK_EXITS(check_a_round, 0);
    check_a_round();
    close_crowd();
}

static void require_io_uring(void)
{
#if !defined(__x86_64__) && !defined(__aarch64__)
    skip_test("sends are not batched on this processor");
#endif
    /* A kernel that would take the call complains of the missing argument. */
    if (under_valgrind() || (syscall(SYS_io_uring_setup, 1, NULL) < 0 && errno != EFAULT))
        skip_test("no io_uring");
}

static void expect_others_drained(struct bufferevent *on, void *label)
{
    int drained = 0;
    for (int i = 0; i < CROWD; i++)
        drained += output_length(crowd[i]) == 0;
    CHECK(drained > 1);
    count_write(on, label);
}

DIFFERENCE(a_batch_is_drained_before_its_first_write_callback)
{
    require_io_uring();
    open_crowd(socket_pair);
    for (int i = 0; i < CROWD; i++)
        bufferevent_setcb(crowd[i], NULL, expect_others_drained, note_event, NULL);
    check_a_round();
    close_crowd();
}

#ifdef EVENTIDE_VERSION
static void check_a_round_without_sendto(void)
{
    refuse(SYS_sendto);
    check_a_round();
}

static void check_the_same_after_reinit(void)
{
    CHECK_EQ(event_reinit(base), 0);
    check_a_round_without_sendto();
}

EXTENSION(a_batch_needs_no_call_for_each_socket)
{
    require_io_uring();
    open_crowd(socket_pair);
    CHECK_EXITS(check_the_same_after_reinit, 0);
    check_a_round_without_sendto();
    close_crowd();
}
#endif
