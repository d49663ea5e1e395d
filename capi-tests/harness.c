/* The main function of every test program, and the checks. */
#include "harness.h"

#include <dlfcn.h>
#include <ftw.h>
#include <limits.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <event2/event.h>

#ifdef EVENTIDE_VERSION
static const bool built_for_eventide = true;
#else
static const bool built_for_eventide = false;
#endif

enum { DEFAULT_TIME_LIMIT_SECONDS = 30, FAILED_CHECK_STATUS = 101 };

/* Shared with the test's process, so that leaving early with status 0 does not count as a pass. */
static volatile enum progress { RUNNING, FINISHED, SKIPPED, CHECK_FAILED } *progress;

static struct harness_test *tests, **tests_end = &tests;

void harness_register(struct harness_test *test)
{
    *tests_end = test;
    tests_end = &test->next;
}

void harness_fail(const char *file, int line, const char *format, ...)
{
    va_list arguments;
    fflush(stdout);
    fprintf(stderr, "%s:%d: check failed: ", file, line);
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    *progress = CHECK_FAILED;
    _exit(FAILED_CHECK_STATUS);
}

#define FAIL_AT(site, format, ...)                                                                 \
    harness_fail(site.file, site.line, "%s: " format, site.operands, __VA_ARGS__)

void harness_check_eq(struct harness_site site, intmax_t a, intmax_t b)
{
    if (a != b)
        FAIL_AT(site, "%jd is not %jd", a, b);
}

void harness_check_ptr(struct harness_site site, uintptr_t a, uintptr_t b)
{
    if (a != b)
        FAIL_AT(site, "%#jx is not %#jx", (uintmax_t)a, (uintmax_t)b);
}

void harness_check_str(struct harness_site site, const char *a, const char *b)
{
    if (a && b ? strcmp(a, b) != 0 : a != b)
        FAIL_AT(site, "\"%s\" is not \"%s\"", a ? a : "(NULL)", b ? b : "(NULL)");
}

void harness_check_mem(struct harness_site site, const void *a, const void *b, size_t length)
{
    const unsigned char *left = a, *right = b;
    if (length > 0 && !(left && right))
        FAIL_AT(site, "%s is NULL", left ? "the second" : "the first");
    for (size_t i = 0; i < length; i++)
        if (left[i] != right[i])
            FAIL_AT(site, "at byte %zu, 0x%02x is not 0x%02x", i, left[i], right[i]);
}

void harness_check_contains(struct harness_site site, const char *text, const char *part)
{
    if (!text || !strstr(text, part))
        FAIL_AT(site, "\"%s\" lacks \"%s\"", text ? text : "(NULL)", part);
}

void skip_test(const char *reason)
{
    fprintf(stderr, "skipping: %s\n", reason);
    *progress = SKIPPED;
    _exit(0);
}

bool under_valgrind(void)
{
    return getenv("TEST_UNDER_VALGRIND") != NULL;
}

bool under_sanitizer(void)
{
    return dlsym(RTLD_DEFAULT, "__sanitizer_print_stack_trace") != NULL;
}

bool on_model(const char *method)
{
    const char *model = getenv("TEST_MODEL");
    return model && (!method || strcmp(model, method) == 0);
}

static pid_t fork_cleanly(void)
{
    fflush(NULL);
    pid_t child = fork();
    CHECK(child >= 0);
    return child;
}

static int outcome(int wait_status)
{
    return WIFSIGNALED(wait_status) ? -WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

int outcome_of(void (*function)(void))
{
    pid_t child = fork_cleanly();
    if (child == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        function();
        exit(0);
    }
    int status;
    while (waitpid(child, &status, 0) < 0)
        CHECK_EQ(errno, EINTR);
    return outcome(status);
}

static int remove_entry(const char *path, UNUSED const struct stat *status, UNUSED int type,
                        UNUSED struct FTW *walk)
{
    return remove(path);
}

static int time_limit(void)
{
    const char *seconds = getenv("TEST_TIME_LIMIT");
    return seconds ? atoi(seconds) : DEFAULT_TIME_LIMIT_SECONDS;
}

/* Returns the signal among `awaited` that ended the wait, or -1 if time ran out. */
static int await_signal(const sigset_t *awaited)
{
    int received;
    do
        received = sigtimedwait(awaited, NULL, &(struct timespec){time_limit(), 0});
    while (received < 0 && errno == EINTR);
    return received;
}

static void run(const struct harness_test *test)
{
    /* With hooks installed no extent is recycled, so AddressSanitizer sees each one freed. */
    if (dlsym(RTLD_DEFAULT, "__asan_init"))
        event_set_mem_functions(malloc, realloc, free);
    struct rlimit descriptors;
    CHECK_EQ(getrlimit(RLIMIT_NOFILE, &descriptors), 0);
    test->run();
    /* The leak check at exit opens files, and the test may have used up its allowance. */
    setrlimit(RLIMIT_NOFILE, &descriptors);
}

/* Runs a test in a process group of its own, of which nothing outlives it. Prints the verdict. */
static bool passes(const struct harness_test *test)
{
    char directory[] = "/tmp/capi-test-XXXXXX";
    CHECK(mkdtemp(directory));
    sigset_t awaited, usual;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGCHLD);
    sigaddset(&awaited, SIGINT);
    sigaddset(&awaited, SIGTERM);
    sigprocmask(SIG_BLOCK, &awaited, &usual);

    *progress = RUNNING;
    pid_t child = fork_cleanly();
    if (child == 0) {
        setpgid(0, 0);
        sigprocmask(SIG_SETMASK, &usual, NULL);
        signal(SIGPIPE, SIG_IGN);
        CHECK_EQ(chdir(directory), 0);
        run(test);
        if (*progress == RUNNING)
            *progress = FINISHED;
        exit(0);
    }
    setpgid(child, child);
    int received = await_signal(&awaited), status;
    kill(-child, SIGKILL);
    waitpid(child, &status, 0);
    nftw(directory, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    sigprocmask(SIG_SETMASK, &usual, NULL);
    if (received == SIGINT || received == SIGTERM)
        exit(128 + received);

    bool passed = *progress == FINISHED && outcome(status) == 0;
    if (passed)
        printf("ok %s\n", test->name);
    else if (*progress == SKIPPED)
        printf("skip %s\n", test->name);
    else if (received < 0)
        printf("FAIL %s (still running after %d s)\n", test->name, time_limit());
    else if (*progress == CHECK_FAILED)
        printf("FAIL %s\n", test->name);
    else if (outcome(status) < 0)
        printf("FAIL %s (%s)\n", test->name, strsignal(-outcome(status)));
    else
        printf("FAIL %s (exit status %d)\n", test->name, outcome(status));
    return passed || *progress == SKIPPED;
}

/* Says whose headers this program was built with, and which file provides its library. */
static int identify(void)
{
    Dl_info library;
    char path[PATH_MAX];
    CHECK(dladdr(event_get_version(), &library) && realpath(library.dli_fname, path));
    printf("%s %s\n", built_for_eventide ? "eventide" : "reference", path);
    return 0;
}

static int list(void)
{
    static const char *const kinds[] = {"test", "difference", "extension"};
    for (const struct harness_test *test = tests; test; test = test->next)
        printf("%s %s\n", kinds[test->kind], test->name);
    return 0;
}

static const struct harness_test *named(const char *name)
{
    for (const struct harness_test *test = tests; test; test = test->next)
        if (strcmp(test->name, name) == 0)
            return test;
    fprintf(stderr, "no test is named %s; --list shows them\n", name);
    exit(2);
}

int main(int argc, char **argv)
{
    int shared_memory = MAP_SHARED | MAP_ANONYMOUS;
    progress = mmap(NULL, sizeof *progress, PROT_READ | PROT_WRITE, shared_memory, -1, 0);
    if (progress == MAP_FAILED) {
        perror("mmap");
        return 2;
    }
    if (argc == 2 && strcmp(argv[1], "--list") == 0)
        return list();
    if (argc == 2 && strcmp(argv[1], "--identify") == 0)
        return identify();

    int failures = 0;
    for (int i = 1; i < argc; i++)
        failures += !passes(named(argv[i]));
    if (argc == 1)
        for (const struct harness_test *test = tests; test; test = test->next)
            if (built_for_eventide || test->kind == HARNESS_TEST)
                failures += !passes(test);
    return failures > 0;
}
