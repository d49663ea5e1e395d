/* Counting, listing and activating a base's events from outside. */
#include "simulated_time.h"

#include <event2/thread.h>

static void check_running(struct probe *probe)
{
    CHECK_PTR(event_base_get_running_event(base), &probe->event);
}

TEST(the_running_event_is_the_one_in_its_callback)
{
    start();
    then(timer('a', MS(1)), check_running, NULL);
    then(watch('b', ready_socket(), EV_READ), check_running, NULL);
    run();
    CHECK_STR(trace, "ba");
}

DIFFERENCE(no_event_is_running_outside_a_callback)
{
    start();
    CHECK_PTR(event_base_get_running_event(base), NULL);
    activate(idle('a'));
    run();
    CHECK_PTR(event_base_get_running_event(base), NULL);
}

TEST(the_added_count_counts_states)
{
    CHECK_EQ(evthread_use_pthreads(), 0);
    start();
    CHECK_EQ(count_added(), 0);
    struct probe *probe = add(new_probe('a', quiet_socket(), EV_READ), AN_HOUR);
    CHECK_EQ(count_added(), 2);
    activate(probe);
    CHECK_EQ(count_added(), 3);
    CHECK_EQ(event_base_get_num_events(base, EVENT_BASE_COUNT_ACTIVE), 1);
    CHECK_EQ(event_base_get_num_events(base, EVENT_BASE_COUNT_VIRTUAL), 0);
    CHECK_EQ(event_base_get_num_events(base, EVENT_BASE_COUNT_ACTIVE | EVENT_BASE_COUNT_ADDED), 4);
    watch('s', SIGUSR1, EV_SIGNAL);
    timer('c', event_base_init_common_timeout(base, AN_HOUR));
    CHECK_EQ(count_added(), 5);
    turn();
    CHECK_EQ(count_added(), 2);
}

TEST(peaks_last_until_they_are_cleared)
{
    start();
    timer('t', AN_HOUR);
    activate(idle('a'));
    activate(idle('b'));
    turn();
    CHECK_EQ(event_base_get_max_events(base, EVENT_BASE_COUNT_VIRTUAL, 0), 0);
    CHECK_EQ(event_base_get_max_events(base, EVENT_BASE_COUNT_ACTIVE | EVENT_BASE_COUNT_ADDED, 0),
             5);
    CHECK_EQ(event_base_get_max_events(base, EVENT_BASE_COUNT_ADDED, 1), 3);
    CHECK_EQ(event_base_get_max_events(base, EVENT_BASE_COUNT_ADDED, 0), 0);
    CHECK_EQ(event_base_get_max_events(base, EVENT_BASE_COUNT_ACTIVE, 1), 2);
    CHECK_EQ(event_base_get_max_events(base, EVENT_BASE_COUNT_ACTIVE, 0), 0);
    timer('u', AN_HOUR);
    CHECK_EQ(event_base_get_max_events(base, EVENT_BASE_COUNT_ADDED, 0), 2);
}

static int note_event(const struct event_base *visited, const struct event *event, void *last)
{
    CHECK_PTR(visited, base);
    if (event_get_callback(event) != record)
        return 0;
    struct probe *probe = event_get_callback_arg(event);
    note(probe->name);
    return probe == last ? 42 : 0;
}

TEST(foreach_visits_descriptors_then_signals_then_timers_then_the_rest)
{
    CHECK_EQ(evthread_use_pthreads(), 0);
    start();
    int low = quiet_socket(), high = quiet_socket();
    activate(idle('f'));
    timer('e', event_base_init_common_timeout(base, AN_HOUR));
    activate(timer('e', AN_HOUR));
    watch('d', SIGUSR2, EV_SIGNAL);
    struct probe *third = watch('c', SIGUSR1, EV_SIGNAL);
    activate(add(new_probe('b', high, EV_READ), AN_HOUR));
    watch('a', low, EV_READ);
    idle('x');
    CHECK_EQ(event_base_foreach_event(base, note_event, NULL), 0);
    CHECK_EQ(event_base_foreach_event(base, note_event, third), 42);
    CHECK_STR(trace, "abcdeefabc");
    CHECK_EQ(event_base_foreach_event(base, NULL, NULL), -1);
    CHECK_EQ(event_base_foreach_event(NULL, note_event, NULL), -1);
}

static int count_event(UNUSED const struct event_base *visited, UNUSED const struct event *event,
                       void *count)
{
    ++*(int *)count;
    return 0;
}

DIFFERENCE(the_library_has_no_events_of_its_own_to_visit)
{
    start();
    watch('s', SIGUSR1, EV_SIGNAL);
    timer('c', event_base_init_common_timeout(base, MS(1)));
    int count = 0;
    event_base_foreach_event(base, count_event, &count);
    CHECK_EQ(count, 2);
}

TEST(a_dump_lists_inserted_and_then_active_events)
{
    start();
    int fd = quiet_socket();
    struct probe *io = activate(watch('a', fd, EV_READ | EV_WRITE | EV_PERSIST | EV_ET));
    struct probe *signal = watch('s', SIGINT, EV_SIGNAL | EV_PERSIST);
    struct probe *timed = timer('t', MS(1500));

    char dump[2048] = "", line[128];
    FILE *stream = fopen("dump", "w+");
    event_base_dump_events(base, stream);
    rewind(stream);
    CHECK(fread(dump, 1, sizeof dump - 1, stream) > 0);
    fclose(stream);

    CHECK_MEM(dump, "Inserted events:\n", 17);
    sprintf(line, "\n  %#jx [fd  %d] Read Write Persist ET\n", (uintmax_t)(uintptr_t)io, fd);
    CHECK_CONTAINS(dump, line);
    sprintf(line, "\n  %#jx [sig 2] Signal Persist\n", (uintmax_t)(uintptr_t)signal);
    CHECK_CONTAINS(dump, line);
    sprintf(line, "\n  %#jx [fd  -1] Timeout=1700000001.500000\n", (uintmax_t)(uintptr_t)timed);
    CHECK_CONTAINS(dump, line);
    sprintf(line, "Active events:\n  %#jx [fd  %d, priority=0] Read active\n", (uintmax_t)(uintptr_t)io, fd);
    CHECK_STR(strstr(dump, "Active"), line);
}

TEST(activating_by_descriptor_reaches_the_events_whose_bits_overlap)
{
    start();
    int fd = quiet_socket();
    struct probe *reader = watch('r', fd, EV_READ | EV_CLOSED), *closer = watch('c', fd, EV_CLOSED);
    watch('x', quiet_socket(), EV_READ);
    new_probe('y', fd, EV_READ);
    event_base_active_by_fd(base, fd, EV_READ | EV_WRITE);
    event_base_active_by_fd(base, 10000, EV_READ);
    event_base_active_by_fd(base, -1, EV_READ);
    turn();
    CHECK_STR(trace, "r");
    CHECK_EQ(reader->what, EV_READ);
    CHECK_EQ(pending(closer), EV_CLOSED);
}

TEST(activating_by_descriptor_with_a_timeout_reaches_only_running_timeouts)
{
    start();
    int fd = quiet_socket();
    watch('x', fd, EV_READ);
    struct probe *timed = add(new_probe('a', fd, EV_READ), AN_HOUR);
    timer('b', AN_HOUR);
    timer('c', event_base_init_common_timeout(base, AN_HOUR));
    event_base_active_by_fd(base, fd, EV_TIMEOUT | EV_READ);
    event_base_active_by_fd(base, -1, EV_TIMEOUT);
    turn();
    CHECK_STR(trace, "abc");
    CHECK_EQ(timed->what, EV_TIMEOUT);
}

TEST(activating_by_signal_calls_each_event_once)
{
    start();
    struct probe *probe = watch('a', SIGUSR1, EV_SIGNAL | EV_PERSIST);
    watch('x', SIGUSR2, EV_SIGNAL);
    const int signals[] = {SIGUSR1, SIGINT, -1, 10000};
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        event_base_active_by_signal(base, signals[i]);
    turn();
    CHECK_STR(trace, "a");
    CHECK(probe->fd == SIGUSR1 && probe->what == EV_SIGNAL);
}

static int count_visit(UNUSED const struct event_base *of, UNUSED const struct event *event,
                       void *visits)
{
    ++*(int *)visits;
    return 0;
}

DIFFERENCE(an_event_without_a_descriptor_is_visited_too)
{
    int visits = 0;
    start();
    watch('a', -1, EV_READ);
    CHECK_EQ(event_base_foreach_event(base, count_visit, &visits), 0);
    CHECK_EQ(visits, 1);
}
