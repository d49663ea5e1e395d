/* The part of core/simulated_time.h that stands in for the clocks and waits of Windows. */

static BOOL WINAPI get_frequency(LARGE_INTEGER *per_second)
{
    per_second->QuadPart = 1000000;
    return TRUE;
}

static BOOL WINAPI get_counter(LARGE_INTEGER *now)
{
    now->QuadPart = MONOTONIC_START + elapsed;
    return !lacks_monotonic_clock;
}

static ULONGLONG WINAPI get_tick_count(void)
{
    return (MONOTONIC_START + elapsed) / 1000;
}

static void WINAPI get_system_time(FILETIME *now)
{
    *now = file_time_of(wall_start + elapsed);
}

static int64_t timeout_of(DWORD milliseconds)
{
    return milliseconds == INFINITE ? -1 : milliseconds * INT64_C(1000);
}

static void WINAPI simulated_sleep(DWORD milliseconds)
{
    finish_wait(0, timeout_of(milliseconds));
}

static int WSAAPI simulated_select(int count, fd_set *reads, fd_set *writes, fd_set *errors,
                                   const struct timeval *timeout)
{
    return finish_wait(select(count, reads, writes, errors, MS(0)), timeout ? microseconds(timeout) : -1);
}

static BOOL WINAPI simulated_dequeue(HANDLE port, OVERLAPPED_ENTRY *entries, ULONG capacity, ULONG *count,
                                     DWORD milliseconds, BOOL alertable)
{
    bool is_ready = GetQueuedCompletionStatusEx(port, entries, capacity, count, 0, alertable);
    SetLastError(WAIT_TIMEOUT);
    return finish_wait(is_ready, timeout_of(milliseconds)) > 0;
}

__attribute__((constructor)) static void stand_in(void)
{
    replace_import("QueryPerformanceFrequency", get_frequency);
    replace_import("QueryPerformanceCounter", get_counter);
    replace_import("GetTickCount64", get_tick_count);
    replace_import("GetSystemTimePreciseAsFileTime", get_system_time);
    replace_import("Sleep", simulated_sleep);
    replace_import("select", simulated_select);
    if (LIBEVENT_VERSION_NUMBER >= 0x02020000)
        replace_import("GetQueuedCompletionStatusEx", simulated_dequeue);
}
