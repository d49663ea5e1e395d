/* The secure random number generator. */
#include "harness.h"

#include <event2/util.h>

TEST(every_byte_asked_for_is_random_and_no_other_is_written)
{
    static unsigned char bytes[256 * 1024 + 1];
    int counts[256] = {0};
    evutil_secure_rng_get_bytes(NULL, 0);
    evutil_secure_rng_get_bytes(bytes, sizeof bytes - 1);
    CHECK_EQ(bytes[sizeof bytes - 1], 0);
    for (size_t i = 0; i < sizeof bytes - 1; i++)
        counts[bytes[i]]++;
    /* Eight standard deviations each way. */
    for (int value = 0; value < 256; value++)
        CHECK(counts[value] > 768 && counts[value] < 1280);
}

TEST(the_generator_cannot_be_seeded)
{
    CHECK_EQ(evutil_secure_rng_set_urandom_device_file("/dev/zero"), -1);
    CHECK_EQ(evutil_secure_rng_init(), 0);
    char draws[2][16];
    for (int i = 0; i < 2; i++) {
        evutil_secure_rng_add_bytes("seed", 4);
        evutil_secure_rng_get_bytes(draws[i], sizeof draws[i]);
    }
    CHECK(memcmp(draws[0], draws[1], sizeof draws[0]) != 0);
}

static int channel[2];

static void send_a_draw(void)
{
    char draw[16];
    evutil_secure_rng_get_bytes(draw, sizeof draw);
    CHECK_EQ(write(channel[1], draw, sizeof draw), sizeof draw);
}

TEST(a_child_draws_other_bytes_than_its_parent)
{
    SKIP_ON_WINDOWS("it has no fork");
    char draws[3][16];
    socket_pair(channel);
    send_a_draw();
    CHECK_EXITS(send_a_draw, 0);
    send_a_draw();
    CHECK_EQ(read(channel[0], draws, sizeof draws), sizeof draws);
    CHECK(memcmp(draws[1], draws[2], sizeof draws[1]) != 0);
}

#ifndef _WIN32 /* it has no getrandom */
#include <sys/syscall.h>

/* What the replacement below does in place of the system call's usual work. */
static enum { WORKING, INTERRUPTED, MISSING } kernel;

ssize_t getrandom(void *bytes, size_t length, unsigned flags)
{
    static unsigned calls;
    if (kernel == MISSING || (kernel == INTERRUPTED && ++calls % 2)) {
        errno = kernel == MISSING ? ENOSYS : EINTR;
        return -1;
    }
    return syscall(SYS_getrandom, bytes, kernel == INTERRUPTED ? 1 : length, flags);
}

TEST(a_short_interrupted_or_missing_system_call_still_fills_the_buffer)
{
    for (kernel = INTERRUPTED; kernel <= MISSING; kernel++) {
        uint64_t words[4] = {0};
        evutil_secure_rng_get_bytes(words, sizeof words);
        CHECK(words[0] && words[3] && words[0] != words[3]);
    }
}
#endif
