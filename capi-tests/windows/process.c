/*
 * Runs each test in a new copy of the program, as Windows has no fork.
 *
 * The variable TEST_CHILD tells the copy what to do: "PID NAME", where PID is the first process.
 * For outcome_of() the copy runs the test again from its start, up to the call in question. There
 * follow a "+" and the outcomes of the earlier calls, which the copy returns in their place.
 */
#include "../process.h"

/* How Rust's abort ends a process. C's is made to do the same. */
#define ABORTED STATUS_STACK_BUFFER_OVERRUN

static char program[MAX_PATH];
static unsigned long first_process;
static const struct harness_test *running;
/* The variables as they were before the test changed any. */
static char *first_environment;
/* The outcomes that outcome_of() has returned; and in a copy that it started, those still to return. */
static char outcomes[256];
static char *replay;

const char *library_path(void)
{
    static char path[MAX_PATH];
    CHECK(GetModuleFileNameA(library_module(), path, sizeof path));
    /* Wine's drive Z: is the root of the system that it runs on. */
    for (char *slash; (slash = strchr(path, '\\'));)
        *slash = '/';
    return strncmp(path, "Z:", 2) == 0 ? path + 2 : path;
}

bool under_sanitizer(void)
{
    return false;
}

const char *strsignal(int number)
{
    return number == SIGABRT ? "Aborted" : "Crashed";
}

/* An environment is a list of strings that ends with an empty one. */
static char *environment_with(const char *variable)
{
    static char block[32768];
    char *end = stpcpy(block, variable) + 1;
    for (const char *old = first_environment; *old; old += strlen(old) + 1) {
        CHECK(end + strlen(old) + 2 < block + sizeof block);
        if (strncmp(old, "TEST_CHILD=", strlen("TEST_CHILD=")) != 0)
            end = stpcpy(end, old) + 1;
    }
    *end = '\0';
    return block;
}

static struct ending run_copy(const char *name, const char *rest, const char *directory)
{
    char variable[512];
    snprintf(variable, sizeof variable, "TEST_CHILD=%lu %s %s", first_process, name, rest);
    STARTUPINFOA startup = {.cb = sizeof startup,
                            .dwFlags = STARTF_USESTDHANDLES,
                            .hStdInput = GetStdHandle(STD_INPUT_HANDLE),
                            .hStdOutput = GetStdHandle(STD_OUTPUT_HANDLE),
                            .hStdError = GetStdHandle(STD_ERROR_HANDLE)};
    PROCESS_INFORMATION child;
    fflush(NULL);
    /* Now and then Wine fails to start a process. */
    for (int attempt = 1; !CreateProcessA(program, NULL, NULL, NULL, TRUE, 0, environment_with(variable),
                                          directory, &startup, &child); attempt++)
        if (attempt == 3)
            FAIL("cannot start a process: error %lu", GetLastError());
    bool timed_out = WaitForSingleObject(child.hProcess, time_limit() * 1000) == WAIT_TIMEOUT;
    if (timed_out) {
        TerminateProcess(child.hProcess, 1);
        WaitForSingleObject(child.hProcess, INFINITE);
    }
    DWORD status;
    CHECK(GetExitCodeProcess(child.hProcess, &status));
    CloseHandle(child.hProcess);
    CloseHandle(child.hThread);
    bool crashed = status >> 28 == 0xc;
    return (struct ending){timed_out, status == ABORTED ? -SIGABRT : crashed ? -SIGSEGV : (int)(status & 0xff)};
}

int outcome_of(void (*function)(void))
{
    if (replay && !*replay) {
        function();
        exit(0);
    }
    if (replay)
        return (int)strtol(replay, &replay, 10);
    if (!outcomes[0])
        strcpy(outcomes, "+");
    struct ending ending = run_copy(running->name, outcomes, NULL);
    CHECK(!ending.timed_out);
    snprintf(strchr(outcomes, '\0'), sizeof outcomes - strlen(outcomes), " %d", ending.outcome);
    return ending.outcome;
}

static void remove_directory(const char *directory)
{
    char path[2 * MAX_PATH + 64];
    WIN32_FIND_DATAA entry;
    snprintf(path, sizeof path, "%s\\*", directory);
    HANDLE search = FindFirstFileA(path, &entry);
    do {
        snprintf(path, sizeof path, "%s\\%s", directory, entry.cFileName);
        if (!(entry.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY))
            DeleteFileA(path);
        else if (entry.cFileName[0] != '.')
            remove_directory(path);
    } while (FindNextFileA(search, &entry));
    FindClose(search);
    RemoveDirectoryA(directory);
}

struct ending run_in_child(const struct harness_test *test)
{
    char directory[MAX_PATH + 32];
    CHECK(GetTempPathA(MAX_PATH, directory));
    sprintf(strchr(directory, '\0'), "capi-test-%lu", first_process);
    CHECK(CreateDirectoryA(directory, NULL) || GetLastError() == ERROR_ALREADY_EXISTS);
    struct ending ending = run_copy(test->name, "", directory);
    remove_directory(directory);
    return ending;
}

static void end_as_aborted(UNUSED int number)
{
    TerminateProcess(GetCurrentProcess(), ABORTED);
}

static LONG WINAPI end_as_crashed(EXCEPTION_POINTERS *crash)
{
    fprintf(stderr, "exception %#lx at %p\n", crash->ExceptionRecord->ExceptionCode,
            crash->ExceptionRecord->ExceptionAddress);
    return EXCEPTION_EXECUTE_HANDLER;
}

static _Noreturn void run_as_copy(const char *name)
{
    signal(SIGABRT, end_as_aborted);
    SetUnhandledExceptionFilter(end_as_crashed);
    CHECK_EQ(WSAStartup(MAKEWORD(2, 2), &(WSADATA){0}), 0);
    running = test_named(name);
    running->run();
    if (replay)
        FAIL("the test took another course when it was run again");
    if (*progress == RUNNING)
        *progress = FINISHED;
    exit(0);
}

void prepare_process(void)
{
    static char orders[512];
    char name[256], memory_name[64];
    _fmode = _O_BINARY;
    _setmode(STDOUT_FILENO, _O_BINARY);
    _setmode(STDERR_FILENO, _O_BINARY);
    /* The C runtime buffers it unless it is a console. */
    setvbuf(stderr, NULL, _IONBF, 0);
    GetModuleFileNameA(NULL, program, sizeof program);
    first_environment = GetEnvironmentStrings();
    first_process = GetCurrentProcessId();
    bool is_copy = GetEnvironmentVariableA("TEST_CHILD", orders, sizeof orders) &&
                   sscanf(orders, "%lu %255s", &first_process, name) == 2;
    if ((replay = strchr(orders, '+')))
        replay++;

    snprintf(memory_name, sizeof memory_name, "capi-test-%lu", first_process);
    HANDLE memory = CreateFileMappingA(INVALID_HANDLE_VALUE, NULL, PAGE_READWRITE, 0, sizeof *progress, memory_name);
    if (!(progress = MapViewOfFile(memory, FILE_MAP_WRITE, 0, 0, 0))) {
        fprintf(stderr, "no shared memory: error %lu\n", GetLastError());
        exit(2);
    }
    if (is_copy)
        run_as_copy(name);
}
