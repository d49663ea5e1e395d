/* Cancelling, suspending and freeing, from callbacks and threads, and without memory. */
#include "support.h"

#include <pthread.h>
#include <stdatomic.h>

#include <event2/thread.h>

static struct result first, second, third;
static struct evdns_request *request;

TEST(a_cancelled_request_is_called_back_later)
{
    start(is_silent);
    set("max-inflight", "1");
    struct evdns_request *sent = ask("a", 0, &first), *waiting = ask("b", 0, &second);
    ask("c", 0, &third);
    evdns_cancel_request(NULL, waiting);
    evdns_cancel_request(dns, sent);
    evdns_cancel_request(dns, sent);
    CHECK_EQ(results_so_far, 0);
    RUN_UNTIL(strlen(asked) == 4);
    CHECK_STR(asked, "a c ");
    CHECK(first.error == DNS_ERR_CANCEL && first.calls == 1 && first.order == 1);
    CHECK(second.error == DNS_ERR_CANCEL && second.calls == 1 && second.order == 0);
}

TEST(a_handle_lasts_through_the_search)
{
    struct mock *mock = start(denies);
    evdns_base_search_add(dns, "test");
    request = ask("h", 0, &first);
    RUN_UNTIL(mock->queries == 1);
    mock->script = is_silent;
    RUN_UNTIL(mock->queries == 2);
    evdns_cancel_request(dns, request);
    RUN_UNTIL(first.calls);
    CHECK_EQ(first.error, DNS_ERR_CANCEL);
}

static void cancel_ask_and_free(int error, char type, int count, int ttl, void *data, void *arg)
{
    evdns_cancel_request(dns, request);
    CHECK(ask("b", 0, &second));
    evdns_base_free(dns, 1);
    on_result(error, type, count, ttl, data, arg);
}

TEST(a_callback_may_cancel_ask_and_free)
{
    start(answers);
    request = evdns_base_resolve_ipv4(dns, "a", 0, cancel_ask_and_free, &first);
    RUN_UNTIL(second.calls);
    CHECK(first.calls == 1 && first.error == DNS_ERR_NONE);
    CHECK_EQ(second.error, DNS_ERR_SHUTDOWN);
}

TEST(freeing_can_fail_the_requests_waiting_ones_first)
{
    start(is_silent);
    set("max-inflight", "1");
    ask("a", 0, &first);
    ask("b", 0, &second);
    evdns_base_free(dns, 1);
    CHECK_EQ(results_so_far, 0);
    RUN_UNTIL(results_so_far == 2);
    CHECK(first.error == DNS_ERR_SHUTDOWN && second.error == DNS_ERR_SHUTDOWN);
    CHECK(second.order < first.order);
}

TEST(freeing_silently_still_delivers_what_was_decided)
{
    start(is_silent);
    ask("a", 0, &first);
    evdns_cancel_request(dns, ask("b", 0, &second));
    evdns_base_free(dns, 0);
    run_for(10);
    CHECK(first.calls == 0 && second.error == DNS_ERR_CANCEL);
}

TEST(results_come_in_the_order_decided_however_many)
{
    static struct result results[200];
    start(is_silent);
    for (int i = 0; i < 200; i++)
        evdns_cancel_request(dns, ask("h", 0, &results[i]));
    RUN_UNTIL(results_so_far == 200);
    for (int i = 0; i < 200; i++)
        CHECK_EQ(results[i].order, i);
}

TEST(suspended_requests_go_to_the_new_servers_on_resume)
{
    struct mock *old = start(is_silent);
    set("max-inflight", "1");
    ask("a", 0, &first);
    ask("b", 0, &second);
    request = ask("c", 0, &third);
    RUN_UNTIL(old->queries == 1);
    CHECK_EQ(evdns_base_clear_nameservers_and_suspend(dns), 0);
    CHECK_EQ(evdns_base_count_nameservers(dns), 0);
    CHECK_EQ(events_in_use(), 0);
    evdns_cancel_request(dns, request);
    add_mock(answers);
    CHECK_EQ(evdns_base_resume(dns), 0);
    RUN_UNTIL(results_so_far == 3);
    CHECK_STR(asked, "a a b ");
    CHECK(!first.error && !second.error && third.error == DNS_ERR_CANCEL);
}

static void answers_only_ipv4(struct packet *p)
{
    (!strcmp(p->name, "bad") ? refuses : p->type == A && p->name[0] == 'h' ? answers : is_silent)(p);
}

DIFFERENCE(a_resolver_can_be_freed_in_any_state)
{
    count_allocations();
    for (int variant = 0; variant < 4; variant++) {
        bool fail_requests = variant & 1, suspend = variant & 2;
        struct found half, cancelled, silent;
        struct mock *mock = start(answers_only_ipv4);
        begin_lookup("half", &half);
        begin_lookup("silent", &silent);
        set("initial-probe-timeout", "0.001");
        resolve("bad");
        RUN_UNTIL(!strcmp(mock->query.name, "google.com"));
        evdns_getaddrinfo_cancel(begin_lookup("cancelled", &cancelled));
        if (suspend)
            evdns_base_clear_nameservers_and_suspend(dns);
        evdns_base_free(dns, fail_requests);
        run_for(1);
        CHECK(half.calls == fail_requests && silent.calls == fail_requests);
        CHECK(cancelled.calls == 1 && cancelled.error == EVUTIL_EAI_CANCEL);
        CHECK_EQ(silent.error, fail_requests ? EVUTIL_EAI_FAIL : 0);
        free_loop();
        CHECK_EQ(live_allocations(), 0);
    }
}

static void knows_a_long_alias(struct packet *p)
{
    if (!strchr(p->name, '.')) {
        put_pointer(p, NULL, CNAME, 60, "real.test");
        answers(p);
    } else {
        denies(p);
    }
}

/* Says whether everything worked. */
static bool configure_and_resolve(void)
{
    struct found found;
    if (!(dns = evdns_base_new(base, 0)))
        return false;
    int flags = DNS_OPTION_SEARCH | DNS_OPTION_NAMESERVERS | DNS_OPTION_NAMESERVERS_NO_DEFAULT;
    bool worked = evdns_base_resolv_conf_parse(dns, flags, "resolv.conf") == 0 &&
                  evdns_base_count_nameservers(dns) == 1 &&
                  evdns_base_load_hosts(dns, "hosts") == 0 && ask("h", 0, &first);
    if (worked) {
        begin_lookup("h", &found);
        while (!first.calls || !found.calls)
            event_base_loop(base, EVLOOP_ONCE);
        worked = !first.error && !found.error;
    }
    evdns_base_free(dns, 0);
    return worked;
}

DIFFERENCE(the_resolver_survives_the_failure_of_any_allocation)
{
    count_allocations();
    capture_log();
    base = event_base_new();
    char text[100] = "";
    APPEND(text, "search test\nnameserver %s\n", new_mock(knows_a_long_alias)->address);
    write_file("resolv.conf", text, strlen(text));
    write_file("hosts", "192.0.2.1 a b\n", 14);
    long budget = 0;
    for (bool refused = true; refused; budget++) {
        fail_allocations_after(budget);
        bool worked = configure_and_resolve();
        refused = allow_allocations();
        CHECK(worked || refused);
    }
    CHECK(budget > 20);
    free_loop();
    CHECK_EQ(live_allocations(), 0);
}

enum { THREADS = 3, LOOKUPS = 100 };
static atomic_int callbacks;

static void count_callback(UNUSED int error, struct evutil_addrinfo *list, void *calls)
{
    if (list)
        evutil_freeaddrinfo(list);
    CHECK_EQ(++*(int *)calls, 1);
    callbacks++;
}

static void *look_up_many(void *calls)
{
    for (int i = 0; i < LOOKUPS; i++) {
        evdns_getaddrinfo(dns, i % 4 ? "h" : "192.0.2.1", NULL, NULL, count_callback, (int *)calls + i);
        evdns_base_search_clear(dns);
    }
    return NULL;
}

TEST(threads_may_share_a_resolver)
{
    static int calls[THREADS][LOOKUPS];
    pthread_t threads[THREADS];
    CHECK_EQ(evthread_use_pthreads(), 0);
    start(answers);
    for (int i = 0; i < THREADS; i++)
        CHECK_EQ(pthread_create(&threads[i], NULL, look_up_many, calls[i]), 0);
    RUN_UNTIL(callbacks == THREADS * LOOKUPS);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    evdns_base_free(dns, 0);
}
