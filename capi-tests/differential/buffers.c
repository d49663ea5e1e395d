/* The whole evbuffer interface. Extent sizes are free, so only bytes, results and callbacks are
 * traced. */
#include "driver.h"

#include <sys/mman.h>

#include <event2/buffer_compat.h>

enum { BUFFERS = 3, WATCHERS = 2, SOURCE_SIZE = 1 << 17, FILE_SIZE = 20000 };

static struct subject {
    struct evbuffer *buffer;
    struct evbuffer_cb_entry *watchers[WATCHERS];
} subjects[BUFFERS];

/* Read-only, so that a write into referenced memory crashes. */
static const char *source;
static char scratch[2 * SOURCE_SIZE];
static struct event_base *base;
static int file, ends[2], largest_size, references, depth;
/* When a reference is released depends on extents, once pullup may have copied it. */
static bool pulls_up;
static int cleanups;

static int number_of(const struct subject *subject)
{
    return (int)(subject - subjects);
}

static void prepare_source(void)
{
    char *bytes =
        mmap(NULL, SOURCE_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    require(bytes != MAP_FAILED, "mmap");
    unsigned state = 1;
    for (size_t i = 0; i < SOURCE_SIZE; i++)
        bytes[i] = "aaabbbcdefgh\r\r\n\n"[rand_r(&state) % 17];
    mprotect(bytes, SOURCE_SIZE, PROT_READ);
    source = bytes;
    file = memfd_create("source", 0);
    require(write(file, source, FILE_SIZE) == FILE_SIZE, "writing the file");
}

static size_t any_size(void)
{
    if (largest_size > 100 && one_in(4))
        return ONE_OF(464, 976, 1024, 2000, 4048, 4096) + below(3) - 1;
    return below(one_in(2) ? 12 : largest_size);
}

static const char *any_bytes(void)
{
    return source + below(SOURCE_SIZE / 2);
}

/* Mostly within the buffer, at times its very end or beyond. */
static size_t any_offset(const struct subject *subject)
{
    size_t length = evbuffer_get_length(subject->buffer);
    return one_in(4) ? length + below(2) : one_in(2) ? below(length + 1) : any_size();
}

static void add(void)
{
    struct subject *to = &PICK(subjects);
    size_t size = any_size();
    trace("add %zu to b%d: %d", size, number_of(to), evbuffer_add(to->buffer, any_bytes(), size));
}

static void prepend(void)
{
    struct subject *to = &PICK(subjects);
    size_t size = any_size();
    trace("prepend %zu to b%d: %d", size, number_of(to),
          evbuffer_prepend(to->buffer, any_bytes(), size));
}

static void add_formatted(void)
{
    struct subject *to = &PICK(subjects);
    int width = (int)any_size();
    int result = evbuffer_add_printf(to->buffer, "%*s%.*s", width, "", (int)below(9), any_bytes());
    trace("printf to b%d: %d", number_of(to), result);
}

static void add_vectors(void)
{
    struct subject *to = &PICK(subjects);
    struct evbuffer_iovec vectors[3];
    int count = below(COUNT(vectors) + 1);
    for (int i = 0; i < count; i++)
        vectors[i] = (struct evbuffer_iovec){(void *)any_bytes(), any_size()};
    trace("add %d vectors to b%d: %zu", count, number_of(to),
          evbuffer_add_iovec(to->buffer, vectors, count));
}

static void expand(void)
{
    struct subject *to = &PICK(subjects);
    size_t size = any_size();
    trace("expand b%d by %zu: %d", number_of(to), size, evbuffer_expand(to->buffer, size));
}

static void reserve_and_commit(void)
{
    struct subject *to = &PICK(subjects);
    struct evbuffer_iovec vectors[4];
    size_t size = 1 + any_size(), left = one_in(2) ? size : below(size);
    int offered = 1 + below(COUNT(vectors)), used = 0;
    int count = evbuffer_reserve_space(to->buffer, size, vectors, offered);
    trace("reserve %zu in %d vectors of b%d: %s", size, offered, number_of(to),
          count > 0 ? "yes" : "no");
    if (count <= 0 || one_in(5))
        return;
    for (const char *bytes = any_bytes(); used < count && left > 0; used++) {
        size_t length = vectors[used].iov_len < left ? vectors[used].iov_len : left;
        memcpy(vectors[used].iov_base, bytes, vectors[used].iov_len = length);
        bytes += length;
        left -= length;
    }
    trace("commit, short by %zu: %d", left, evbuffer_commit_space(to->buffer, vectors, used));
}

static void note_cleanup(const char *what, void *number)
{
    cleanups++;
    if (!pulls_up)
        trace("  %s %d is released", what, (int)(intptr_t)number);
}

static void on_reference_released(UNUSED const void *bytes, UNUSED size_t length, void *number)
{
    note_cleanup("reference", number);
}

static void on_segment_released(UNUSED const struct evbuffer_file_segment *segment,
                                UNUSED int flags, void *number)
{
    note_cleanup("segment", number);
}

static void add_reference(void)
{
    struct subject *to = &PICK(subjects);
    size_t size = 1 + any_size();
    void *number = (void *)(intptr_t)++references;
    int result =
        evbuffer_add_reference(to->buffer, any_bytes(), size, on_reference_released, number);
    trace("reference %d of %zu to b%d: %d", references, size, number_of(to), result);
}

static void add_file(void)
{
    struct subject *to = &PICK(subjects);
    int offset = below(FILE_SIZE / 2), length = 1 + any_size() % (FILE_SIZE / 2);
    if (one_in(3)) {
        int result = evbuffer_add_file(to->buffer, dup(file), offset, length);
        trace("%d bytes of file to b%d: %d", length, number_of(to), result);
        return;
    }
    unsigned flags = ONE_OF(0, EVBUF_FS_DISABLE_MMAP, EVBUF_FS_DISABLE_SENDFILE);
    struct evbuffer_file_segment *segment = evbuffer_file_segment_new(file, offset, length, flags);
    evbuffer_file_segment_add_cleanup_cb(segment, on_segment_released,
                                         (void *)(intptr_t)++references);
    int start = below(length), taken = one_in(2) ? -1 : 1 + (int)below(length);
    int number = references, result = evbuffer_add_file_segment(to->buffer, segment, start, taken);
    trace("segment %d of %d, %d from %d, to b%d: %d", number, length, taken, start, number_of(to),
          result);
    if (result == 0)
        evbuffer_file_segment_free(segment);
}

static void move(void)
{
    struct subject *from = &PICK(subjects), *to = &PICK(subjects);
    size_t size = any_offset(from);
    trace("from b%d to b%d", number_of(from), number_of(to));
    if (one_in(2)) {
        /* libevent corrupts the source if a callback changes it during a partial move. */
        bool is_partial = size < evbuffer_get_length(from->buffer);
        depth += is_partial;
        trace("move %zu: %d", size, evbuffer_remove_buffer(from->buffer, to->buffer, size));
        depth -= is_partial;
    } else if (one_in(2)) {
        trace("append all: %d", evbuffer_add_buffer(to->buffer, from->buffer));
    } else {
        trace("prepend all: %d", evbuffer_prepend_buffer(to->buffer, from->buffer));
    }
}

/* Whether bytes can be shared depends on where they came from, so the lender is a new buffer. */
static void share(void)
{
    struct subject *to = &PICK(subjects);
    struct evbuffer *lender = evbuffer_new();
    for (unsigned i = below(3); i > 0; i--)
        evbuffer_add(lender, any_bytes(), any_size());
    trace("share with b%d: %d", number_of(to), evbuffer_add_buffer_reference(to->buffer, lender));
    evbuffer_drain(lender, any_size());
    evbuffer_add(lender, any_bytes(), any_size());
    trace("the lender has %s", shown_buffer(lender));
    evbuffer_free(lender);
}

static void drain(void)
{
    struct subject *from = &PICK(subjects);
    size_t size = any_offset(from);
    trace("drain %zu of b%d: %d", size, number_of(from), evbuffer_drain(from->buffer, size));
}

static void remove_or_copy(void)
{
    struct subject *from = &PICK(subjects);
    size_t size = any_size();
    char *bytes = malloc(size + 1);
    bool removes = one_in(2);
    ev_ssize_t result = removes ? evbuffer_remove(from->buffer, bytes, size)
                                : evbuffer_copyout(from->buffer, bytes, size);
    trace("%s %zu of b%d: %zd %s", removes ? "remove" : "copy", size, number_of(from), result,
          result > 0 ? shown(bytes, result) : "");
    free(bytes);
}

static void read_line(void)
{
    struct subject *from = &PICK(subjects);
    size_t length = 99;
    int style = below(EVBUFFER_EOL_NUL + 1);
    char *line = evbuffer_readln(from->buffer, &length, style);
    trace("line of b%d in style %d: %zu %s", number_of(from), style, length,
          line ? shown(line, length + 1) : "NULL");
    free(line);
}

static void pull_up(void)
{
    struct subject *subject = &PICK(subjects);
    if (!pulls_up)
        return;
    if (one_in(4)) {
        size_t length = 1 + below(3);
        unsigned char *found =
            evbuffer_find(subject->buffer, (const unsigned char *)any_bytes(), length);
        trace("find in b%d: %s", number_of(subject), found ? shown(found, length) : "NULL");
        return;
    }
    ev_ssize_t size = one_in(3) ? -1 : (ev_ssize_t)any_offset(subject);
    unsigned char *bytes = evbuffer_pullup(subject->buffer, size);
    size_t length = size < 0 ? evbuffer_get_length(subject->buffer) : (size_t)size;
    trace("pull up %zd of b%d: %s", size, number_of(subject),
          bytes ? shown(bytes, length) : "NULL");
    trace("contiguous: %d", !bytes || evbuffer_get_contiguous_space(subject->buffer) >= length);
}

static bool point_into(struct subject *subject, struct evbuffer_ptr *pointer)
{
    size_t offset = any_offset(subject), step = below(6);
    int result = evbuffer_ptr_set(subject->buffer, pointer, offset, EVBUFFER_PTR_SET);
    if (one_in(3))
        result = evbuffer_ptr_set(subject->buffer, pointer, step, EVBUFFER_PTR_ADD);
    trace("point at %zu of b%d: %d, at %zd", offset, number_of(subject), result, pointer->pos);
    return result == 0;
}

static void search(void)
{
    struct subject *subject = &PICK(subjects);
    struct evbuffer_ptr start, end;
    const struct evbuffer_ptr *from = point_into(subject, &start) && !one_in(4) ? &start : NULL;
    const struct evbuffer_ptr *to = point_into(subject, &end) && one_in(2) ? &end : NULL;
    const char *pattern = any_bytes();
    size_t length = below(5), terminator = 99;
    int style = below(EVBUFFER_EOL_NUL + 1);
    trace("search for %s, from %d, to %d: %zd, %zd", shown(pattern, length), !!from, !!to,
          evbuffer_search(subject->buffer, pattern, length, from).pos,
          evbuffer_search_range(subject->buffer, pattern, length, from, to).pos);
    ev_ssize_t found =
        evbuffer_search_eol(subject->buffer, (struct evbuffer_ptr *)from, &terminator, style).pos;
    trace("end of line in style %d: %zd, %zu long", style, found, terminator);
}

static void look_from_pointer(void)
{
    struct subject *subject = &PICK(subjects);
    struct evbuffer_ptr start;
    struct evbuffer_iovec extents[256];
    size_t size = any_size(), seen = 0;
    if (!point_into(subject, &start))
        return;
    ev_ssize_t copied = evbuffer_copyout_from(subject->buffer, &start, scratch, size);
    trace("copy %zu: %zd %s", size, copied, copied > 0 ? shown(scratch, copied) : "");
    int count = evbuffer_peek(subject->buffer, size, &start, extents, COUNT(extents));
    for (int i = 0; i < count && seen < size; i++) {
        size_t length = extents[i].iov_len < size - seen ? extents[i].iov_len : size - seen;
        memcpy(scratch + seen, extents[i].iov_base, length);
        seen += length;
    }
    trace("peek: %s", shown(scratch, seen));
}

static void freeze_or_thaw(void)
{
    struct subject *subject = &PICK(subjects);
    int at_front = below(2), freezes = one_in(3);
    int result = (freezes ? evbuffer_freeze : evbuffer_unfreeze)(subject->buffer, at_front);
    trace("b%d frozen %d at front %d: %d", number_of(subject), freezes, at_front, result);
}

static void read_socket(void)
{
    struct subject *to = &PICK(subjects);
    int limit = one_in(2) ? -1 : 1 + (int)any_size();
    trace("the peer sends %zd", write(ends[1], any_bytes(), any_size() % 6000));
    trace("read %d into b%d: %d", limit, number_of(to), evbuffer_read(to->buffer, ends[0], limit));
}

static void write_socket(void)
{
    struct subject *from = &PICK(subjects);
    ev_ssize_t limit = evbuffer_get_length(from->buffer) < 30000 && one_in(2)
                           ? -1
                           : (ev_ssize_t)any_size() % 30000;
    trace("write %zd of b%d: %d", limit, number_of(from),
          evbuffer_write_atmost(from->buffer, ends[0], limit));
    ssize_t received = read(ends[1], scratch, sizeof scratch);
    trace("the peer receives %s", shown(scratch, received > 0 ? received : 0));
}

static void on_change(struct evbuffer *buffer, const struct evbuffer_cb_info *change, void *watcher)
{
    trace("  watcher %d: %zu + %zu - %zu = %zu", (int)(intptr_t)watcher, change->orig_size,
          change->n_added, change->n_deleted, evbuffer_get_length(buffer));
    if (depth == 0 && one_in(6)) {
        depth++;
        void (*const changes[])(void) = {add, drain, prepend};
        PICK(changes)();
        depth--;
    }
}

static void change_watcher(void)
{
    struct subject *subject = &PICK(subjects);
    int index = below(WATCHERS);
    struct evbuffer_cb_entry **entry = &subject->watchers[index];
    intptr_t watcher = 10 * number_of(subject) + index;
    if (!*entry) {
        *entry = evbuffer_add_cb(subject->buffer, on_change, (void *)watcher);
        trace("add watcher %d", (int)watcher);
    } else if (one_in(2)) {
        int enables = below(2);
        int result = (enables ? evbuffer_cb_set_flags : evbuffer_cb_clear_flags)(
            subject->buffer, *entry, EVBUFFER_CB_ENABLED);
        trace("watcher %d enabled %d: %d", (int)watcher, enables, result);
    } else {
        int result = one_in(2) ? evbuffer_remove_cb_entry(subject->buffer, *entry)
                               : evbuffer_remove_cb(subject->buffer, on_change, (void *)watcher);
        trace("remove watcher %d: %d", (int)watcher, result);
        *entry = NULL;
    }
}

static void run_deferred(void)
{
    trace("loop gives %d", event_base_loop(base, EVLOOP_NONBLOCK));
}

static void create(struct subject *subject)
{
    *subject = (struct subject){.buffer = evbuffer_new()};
    /* Only one, as the order between buffers is free. */
    if (subject == subjects && one_in(3))
        trace("b%d defers: %d", number_of(subject),
              evbuffer_defer_callbacks(subject->buffer, base));
}

static void replace(void)
{
    struct subject *subject = &PICK(subjects);
    trace("replace b%d", number_of(subject));
    evbuffer_free(subject->buffer);
    create(subject);
}

static void act(void)
{
    static const struct action ACTIONS[] = {
        {8, add},
        {4, prepend},
        {3, add_formatted},
        {2, add_vectors},
        {2, expand},
        {4, add_reference},
        {4, reserve_and_commit},
        {2, add_file},
        {8, move},
        {2, share},
        {5, drain},
        {4, remove_or_copy},
        {4, read_line},
        {4, pull_up},
        {4, search},
        {3, look_from_pointer},
        {2, read_socket},
        {2, write_socket},
        {2, freeze_or_thaw},
        {4, change_watcher},
        {2, run_deferred},
        {1, replace},
    };
    perform_one(ACTIONS, COUNT(ACTIONS));
}

void play_buffers(void)
{
    if (!source)
        prepare_source();
    base = event_base_new();
    open_socket_pair(0, ends);
    largest_size = ONE_OF(20, 20, 1500, 6000, 40000);
    pulls_up = one_in(2);
    references = cleanups = 0;
    for (int i = 0; i < BUFFERS; i++)
        create(&subjects[i]);
    for (int step = 0; step < 80; step++) {
        act();
        trace("    lengths %zu %zu %zu", evbuffer_get_length(subjects[0].buffer),
              evbuffer_get_length(subjects[1].buffer), evbuffer_get_length(subjects[2].buffer));
        if (one_in(4))
            trace("    holds %s", shown_buffer(PICK(subjects).buffer));
    }
    depth++;
    run_deferred();
    for (int i = 0; i < BUFFERS; i++) {
        trace("b%d ends as %s", i, shown_buffer(subjects[i].buffer));
        evbuffer_free(subjects[i].buffer);
    }
    depth--;
    trace("%d of %d released", cleanups, references);
    event_base_free(base);
    close(ends[0]);
    close(ends[1]);
}
