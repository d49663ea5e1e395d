/* Runs each test in a child of fork. windows/process.c takes this file's place on Windows. */
#include "process.h"

#include <dlfcn.h>
#include <ftw.h>
#include <limits.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <event2/event.h>

void prepare_process(void)
{
    int shared_memory = MAP_SHARED | MAP_ANONYMOUS;
    progress = mmap(NULL, sizeof *progress, PROT_READ | PROT_WRITE, shared_memory, -1, 0);
    if (progress == MAP_FAILED) {
        perror("mmap");
        exit(2);
    }
}

const char *library_path(void)
{
    Dl_info library;
    static char path[PATH_MAX];
    CHECK(dladdr(event_get_version(), &library) && realpath(library.dli_fname, path));
    return path;
}

bool under_sanitizer(void)
{
    return dlsym(RTLD_DEFAULT, "__sanitizer_print_stack_trace") != NULL;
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

/* The test gets a process group of its own, of which nothing outlives it. */
struct ending run_in_child(const struct harness_test *test)
{
    char directory[] = "/tmp/capi-test-XXXXXX";
    CHECK(mkdtemp(directory));
    sigset_t awaited, usual;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGCHLD);
    sigaddset(&awaited, SIGINT);
    sigaddset(&awaited, SIGTERM);
    sigprocmask(SIG_BLOCK, &awaited, &usual);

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
    return (struct ending){.timed_out = received < 0, .outcome = outcome(status)};
}
