/* Random calls on a few buffers, each of which is checked against a plain array of bytes. */
#include "support.h"

enum { BUFFERS = 3, CAPACITY = 1 << 16, LARGEST = 6000, STEPS = 1500 };

struct model {
    struct evbuffer *buffer;
    char bytes[CAPACITY];
    size_t length;
    /* The length as the change callback has followed it. */
    size_t reported;
};

static struct model models[BUFFERS];
static char text[LARGEST + 1000];
static long references;
static uint64_t state;

static size_t below(size_t limit)
{
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (state >> 33) % limit;
}

/* Mostly tiny, so that the edges of extents are everywhere. */
static size_t some_size(void)
{
    static const size_t limits[] = {4, 4, 20, 300, 1200, LARGEST};
    return below(limits[below(COUNT_OF(limits))]);
}

static const char *some_text(void)
{
    return text + below(sizeof text - LARGEST);
}

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

static void insert(struct model *model, size_t at, const void *bytes, size_t length)
{
    memmove(model->bytes + at + length, model->bytes + at, model->length - at);
    memcpy(model->bytes + at, bytes, length);
    model->length += length;
}

static void append(struct model *model, const void *bytes, size_t length)
{
    insert(model, model->length, bytes, length);
}

static void drop(struct model *model, size_t length)
{
    model->length -= length;
    memmove(model->bytes, model->bytes + length, model->length);
}

/* ---- The steps. Each changes or examines `a`, and may involve `b`. ---- */

static void add(struct model *a, struct model *b UNUSED, size_t size)
{
    const char *bytes = some_text();
    CHECK_EQ(evbuffer_add(a->buffer, bytes, size), 0);
    append(a, bytes, size);
}

static void prepend(struct model *a, struct model *b UNUSED, size_t size)
{
    const char *bytes = some_text();
    CHECK_EQ(evbuffer_prepend(a->buffer, bytes, size), 0);
    insert(a, 0, bytes, size);
}

static void print(struct model *a, struct model *b UNUSED, size_t size)
{
    const char *bytes = some_text();
    CHECK_EQ(evbuffer_add_printf(a->buffer, "%.*s", (int)size, bytes), size);
    append(a, bytes, size);
}

static void release(const void *data, size_t length, void *arg UNUSED)
{
    memset((void *)data, '!', length);
    free((void *)data);
    references--;
}

static void add_reference(struct model *a, struct model *b UNUSED, size_t size)
{
    char *bytes = memcpy(malloc(size + 1), some_text(), size + 1);
    append(a, bytes, size + 1);
    references++;
    CHECK_EQ(evbuffer_add_reference(a->buffer, bytes, size + 1, release, NULL), 0);
}

static void reserve_and_commit(struct model *a, struct model *b UNUSED, size_t size)
{
    struct evbuffer_iovec vectors[3];
    int count = evbuffer_reserve_space(a->buffer, size + 1, vectors, 1 + below(3));
    int used = below(count + 1);
    size_t room = 0;
    for (int i = 0; i < count; i++) {
        room += vectors[i].iov_len;
        memset(vectors[i].iov_base, '?', vectors[i].iov_len);
    }
    CHECK(room > size);
    for (int i = 0; i < used; i++) {
        vectors[i].iov_len = smaller(vectors[i].iov_len, 1 + some_size());
        append(a, memcpy(vectors[i].iov_base, some_text(), vectors[i].iov_len), vectors[i].iov_len);
    }
    CHECK_EQ(evbuffer_commit_space(a->buffer, vectors, used), 0);
}

static void expand(struct model *a, struct model *b UNUSED, size_t size)
{
    CHECK_EQ(evbuffer_expand(a->buffer, size), 0);
}

static void drain(struct model *a, struct model *b UNUSED, size_t size)
{
    CHECK_EQ(evbuffer_drain(a->buffer, size), 0);
    drop(a, smaller(size, a->length));
}

static void remove_bytes(struct model *a, struct model *b UNUSED, size_t size)
{
    char out[LARGEST];
    size_t expected = smaller(size, a->length);
    CHECK_EQ(evbuffer_remove(a->buffer, out, size), expected);
    CHECK_MEM(out, a->bytes, expected);
    drop(a, expected);
}

static void pull_up(struct model *a, struct model *b UNUSED, size_t size)
{
    const unsigned char *bytes = evbuffer_pullup(a->buffer, size);
    CHECK_EQ(bytes != NULL, size > 0 && size <= a->length);
    if (bytes)
        CHECK_MEM(bytes, a->bytes, size);
}

static void move_part(struct model *a, struct model *b, size_t size)
{
    size_t expected = smaller(size, b->length);
    CHECK_EQ(evbuffer_remove_buffer(b->buffer, a->buffer, size), expected);
    append(a, b->bytes, expected);
    drop(b, expected);
}

static void move_all(struct model *a, struct model *b, size_t size)
{
    bool to_front = size % 2;
    CHECK_EQ((to_front ? evbuffer_prepend_buffer : evbuffer_add_buffer)(a->buffer, b->buffer), 0);
    insert(a, to_front ? 0 : a->length, b->bytes, b->length);
    b->length = 0;
}

static void search(struct model *a, struct model *b UNUSED, size_t size)
{
    size_t from = below(a->length + 1), to = from + below(a->length - from + 1);
    size_t length = 1 + size % 12;
    const char *needle = some_text();
    const char *found = memmem(a->bytes + from, to - from, needle, length);
    struct evbuffer_ptr start = position(a->buffer, from), end = position(a->buffer, to);
    CHECK_EQ(evbuffer_search_range(a->buffer, needle, length, &start, &end).pos,
             found ? found - a->bytes : -1);
}

/* The length of the terminator that starts at `at`, or 0. */
static size_t terminator(struct model *model, size_t at, enum evbuffer_eol_style style)
{
    model->bytes[model->length] = '\0';
    const char *here = model->bytes + at;
    if (style == EVBUFFER_EOL_ANY)
        return strspn(here, "\r\n");
    if (style != EVBUFFER_EOL_LF && strncmp(here, "\r\n", 2) == 0)
        return 2;
    return style != EVBUFFER_EOL_CRLF_STRICT && *here == '\n';
}

static void read_line(struct model *a, struct model *b UNUSED, size_t size)
{
    enum evbuffer_eol_style style = size % EVBUFFER_EOL_NUL;
    size_t at = 0, length;
    while (at < a->length && !terminator(a, at, style))
        at++;
    char *line = evbuffer_readln(a->buffer, &length, style);
    CHECK_EQ(line != NULL, at < a->length);
    if (line) {
        CHECK_EQ(length, at);
        CHECK_MEM(line, a->bytes, length);
        drop(a, at + terminator(a, at, style));
    }
    free(line);
}

static void share(struct model *a, struct model *b, size_t size)
{
    /* Bytes that came by sharing cannot be shared again, so start afresh now and then. */
    if (evbuffer_add_buffer_reference(a->buffer, b->buffer) == 0)
        append(a, b->bytes, b->length);
    else if (size % 2)
        drain(b, a, b->length);
}

/* Sharing comes last, so that a run can leave it out. */
static void (*const steps[])(struct model *, struct model *, size_t) = {
    add,     add,       prepend,   print,    add_reference, reserve_and_commit, expand, drain,
    pull_up, move_part, move_part, move_all, remove_bytes,  read_line,          search, share,
};

static void follow(struct evbuffer *buffer UNUSED, const struct evbuffer_cb_info *info, void *model)
{
    ((struct model *)model)->reported += info->n_added - info->n_deleted;
}

static void check(struct model *model, bool has_callback)
{
    static char copy[CAPACITY];
    CHECK_EQ(evbuffer_get_length(model->buffer), model->length);
    CHECK_EQ(model->reported, has_callback ? model->length : 0);
    CHECK_EQ(evbuffer_copyout(model->buffer, copy, sizeof copy), model->length);
    CHECK_MEM(copy, model->bytes, model->length);
}

static void run(uint64_t seed, size_t kinds_of_step)
{
    bool has_callbacks = seed % 2;
    state = seed;
    for (size_t i = 0; i < sizeof text; i++)
        text[i] = "aaaaaaabbbbbbb\r\n"[below(16)];
    for (struct model *model = models; model < models + BUFFERS; model++) {
        model->buffer = evbuffer_new();
        model->length = model->reported = 0;
        if (has_callbacks)
            evbuffer_add_cb(model->buffer, follow, model);
    }
    for (int step = 0; step < STEPS; step++) {
        size_t first = below(BUFFERS), second = (first + 1 + below(BUFFERS - 1)) % BUFFERS;
        struct model *a = &models[first], *b = &models[second];
        size_t kind = below(kinds_of_step);
        steps[kind](a, b, some_size());
        if (a->length > CAPACITY / 4)
            drain(a, b, a->length - below(CAPACITY / 4));
        check(a, has_callbacks);
        check(b, has_callbacks);
    }
    for (int i = 0; i < BUFFERS; i++)
        evbuffer_free(models[i].buffer);
    CHECK_EQ(references, 0);
}

static void run_seeds(size_t kinds_of_step)
{
    for (uint64_t seed = 1; seed <= (under_valgrind() ? 2 : 30); seed++) {
        /* This is shown only if the test fails. */
        fprintf(stderr, "seed %d\n", (int)seed);
        run(seed, kinds_of_step);
    }
}

TEST(buffers_behave_like_arrays_of_bytes)
{
    run_seeds(COUNT_OF(steps) - 1);
}

DIFFERENCE(buffers_that_share_bytes_behave_like_arrays_of_bytes)
{
    run_seeds(COUNT_OF(steps));
}
