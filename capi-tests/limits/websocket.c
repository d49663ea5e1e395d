/* Messages of very many fragments. */
#include "support.h"

#ifdef EVENTIDE_VERSION
#include "../ws/support.h"

/* Sends a masked frame of `length` bytes, which is under 126, `count` times. */
static void send_fragments(struct site *site, int first_byte, int length, int count)
{
    size_t size = 6 + length;
    unsigned char *frames = calloc(count, size);
    for (int i = 0; i < count; i++)
        memcpy(frames + i * size, (unsigned char[]){first_byte, 0x80 | length}, 2);
    client_writes(site, frames, count * size);
    free(frames);
}

static void join_fragments(int count)
{
    struct site site = {0};
    open_site(&site);
    send_fragments(&site, BINARY, 0, 1);
    send_fragments(&site, CONTINUATION, 100, count);
    send_fragments(&site, FINAL | CONTINUATION, 0, 1);
    RUN_UNTIL(&site, site.messages == 1);
    CHECK_EQ(evbuffer_get_length(site.message), 100 * count);
    close_site(&site);
}

EXTENSION(the_cost_of_fragments_is_linear)
{
    check_linear(join_fragments, 3000);
}

EXTENSION(empty_fragments_take_no_memory)
{
    count_allocations();
    cap_processor_time();
    struct site site = {0};
    open_site(&site);
    send_fragments(&site, BINARY, 0, 1);
    for (int round = 0; round < 100; round++) {
        send_fragments(&site, CONTINUATION, 0, 1000);
        turn(&site);
        CHECK(live_bytes() < 512 * KIB);
    }
    send_fragments(&site, FINAL | CONTINUATION, 0, 1);
    RUN_UNTIL(&site, site.messages == 1);
    close_site(&site);
}
#endif
