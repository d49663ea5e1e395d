#include "support.h"

struct hook {
    const char *name;
    int result;
    /* What it was last given. */
    void *call;
    struct evhttp_request *http;
    struct evbuffer *body;
};

static int run_hook(void *call, struct evhttp_request *request, struct evbuffer *body, void *argument)
{
    struct hook *hook = argument;
    *hook = (struct hook){hook->name, hook->result, call, request, body};
    note("%s", hook->name);
    return hook->result;
}

static void *add_hook(void *owner, enum EVRPC_HOOK_TYPE type, struct hook *hook)
{
    void *handle = evrpc_add_hook(owner, type, run_hook, hook);
    CHECK(handle);
    return handle;
}

#define HOOK(hook_name, hook_result) (&(struct hook){.name = hook_name, .result = hook_result})

/* The four places of a hook, in the order in which a call passes them. */
enum place { CLIENT_OUT, SERVER_IN, SERVER_OUT, CLIENT_IN, PLACES };

static void *owner_at(enum place place)
{
    return place == SERVER_IN || place == SERVER_OUT ? (void *)service : (void *)pool;
}

static enum EVRPC_HOOK_TYPE type_at(enum place place)
{
    return place == SERVER_IN || place == CLIENT_IN ? EVRPC_INPUT : EVRPC_OUTPUT;
}

static const char *const when_terminated_at[] = {"unstarted(-,)", "bad(503,)", "bad(503,)", "aborted(200,)"};

/* On Windows the header lacks these names from libevent 1.4. */
#ifdef _WIN32
#define INPUT EVRPC_INPUT
#define OUTPUT EVRPC_OUTPUT
#endif

TEST(hooks_run_in_the_order_added_until_removed)
{
    start_rpc();
    add_hook(pool, INPUT, HOOK("6", EVRPC_CONTINUE));
    add_hook(service, OUTPUT, HOOK("5", EVRPC_CONTINUE));
    add_hook(service, INPUT, HOOK("4", EVRPC_CONTINUE));
    add_hook(pool, OUTPUT, HOOK("1", EVRPC_CONTINUE));
    void *second = add_hook(pool, OUTPUT, HOOK("2", EVRPC_CONTINUE));
    add_hook(pool, OUTPUT, HOOK("3", EVRPC_CONTINUE));
    call_echo("a");
    AWAIT_TRACE("1 2 3 4 5 6 ok(200,a)");

    CHECK_EQ(evrpc_remove_hook(pool, INPUT, second), 0);
    CHECK_EQ(evrpc_remove_hook(service, OUTPUT, second), 0);
    CHECK_EQ(evrpc_remove_hook(pool, OUTPUT, second), 1);
    call_echo("b");
    AWAIT_TRACE("1 3 4 5 6 ok(200,b)");
    finish_rpc();
}

TEST(any_hook_can_terminate_a_call)
{
    for (enum place place = 0; place < PLACES; place++) {
        start_rpc();
        add_hook(owner_at(place), type_at(place), HOOK("stop", EVRPC_TERMINATE));
        add_hook(owner_at(place), type_at(place), HOOK("skipped", EVRPC_CONTINUE));
        call_echo("a");
        AWAIT(strchr(trace, '('));
        CHECK_MEM(trace, "stop ", 5);
        CHECK_STR(trace + 5, when_terminated_at[place]);
        finish_rpc();
    }
}

static void pause_and_resume(enum place place, enum EVRPC_HOOK_RESULT result, const char *outcome)
{
    struct hook *pausing = HOOK("pause", EVRPC_PAUSE);
    start_rpc();
    add_hook(owner_at(place), type_at(place), pausing);
    add_hook(owner_at(place), type_at(place), HOOK("skipped", EVRPC_CONTINUE));
    call_echo("a");
    AWAIT_TRACE("pause");
    settle();
    CHECK_TRACE("");
    CHECK_STR(text_of(pausing->body), "\1\1a");
    CHECK_STR(evhttp_request_get_uri(pausing->http), place == CLIENT_OUT ? NULL : "/.rpc.Echo");
    CHECK_EQ(texts_alive, place == SERVER_OUT ? 2 : 0);

    CHECK_EQ(evrpc_resume_request(owner_at(place), pausing->call, result), 0);
    CHECK_EQ(evrpc_resume_request(owner_at(place), pausing->call, result), -1);
    AWAIT_TRACE(outcome);
    finish_rpc();
}

TEST(any_hook_can_pause_a_call)
{
    for (enum place place = 0; place < PLACES; place++) {
        pause_and_resume(place, EVRPC_CONTINUE, "ok(200,a)");
        pause_and_resume(place, EVRPC_PAUSE, "ok(200,a)");
        pause_and_resume(place, EVRPC_TERMINATE, when_terminated_at[place]);
    }
}

static int resume_too_soon(void *call, struct evhttp_request *request UNUSED,
                           struct evbuffer *body UNUSED, void *unused UNUSED)
{
    note("%d", evrpc_resume_request(pool, call, EVRPC_CONTINUE));
    return EVRPC_CONTINUE;
}

TEST(a_call_is_not_paused_inside_its_hook)
{
    start_rpc();
    evrpc_add_hook(pool, EVRPC_OUTPUT, resume_too_soon, NULL);
    call_echo("a");
    AWAIT_TRACE("-1 ok(200,a)");
    finish_rpc();
}

TEST(the_timeout_does_not_run_during_a_pause)
{
    struct hook *output = HOOK("out", EVRPC_PAUSE), *input = HOOK("in", EVRPC_PAUSE);
    start_rpc();
    /* The first call is the slowest, so it goes without a limit. */
    call_echo("first");
    AWAIT_TRACE("ok(200,first)");
    evrpc_pool_set_timeout(pool, 1);
    add_hook(pool, EVRPC_INPUT, input);
    call_echo("a");
    AWAIT_TRACE("in");
    void *answered = input->call;
    add_hook(pool, EVRPC_OUTPUT, output);
    call_echo("b");
    run_for(1100);

    input->result = EVRPC_CONTINUE;
    CHECK_EQ(evrpc_resume_request(pool, answered, EVRPC_CONTINUE), 0);
    CHECK_EQ(evrpc_resume_request(pool, output->call, EVRPC_CONTINUE), 0);
    AWAIT_TRACE("out ok(200,a) in ok(200,b)");
    finish_rpc();
}

static int advance_letter(void *call UNUSED, struct evhttp_request *request, struct evbuffer *body,
                          void *is_output)
{
    char item[3];
    CHECK_EQ(evbuffer_remove(body, item, 3), 3);
    item[2]++;
    evbuffer_add(body, item, 3);
    if (is_output)
        add_header(request, "Letter", (char[]){item[2], 0});
    else
        note("%s", header_of(request, "Letter"));
    return EVRPC_CONTINUE;
}

TEST(hooks_rewrite_bodies_and_headers)
{
    start_rpc();
    for (enum place place = 0; place < PLACES; place++)
        evrpc_add_hook(owner_at(place), type_at(place), advance_letter,
                       type_at(place) == EVRPC_OUTPUT ? "yes" : NULL);
    call_echo("a");
    AWAIT_TRACE("b d ok(200,e)");
    finish_rpc();
}

static int leave_meta(void *call, struct evhttp_request *request UNUSED, struct evbuffer *body UNUSED,
                      void *name)
{
    void *data;
    size_t size;
    if (evrpc_hook_find_meta(call, "key", &data, &size) == 0)
        note("%.*s", (int)size, (char *)data);
    CHECK_EQ(evrpc_hook_find_meta(call, "KEY", &data, &size), -1);
    CHECK(evrpc_hook_get_connection(call));

    char key[] = "key", copy[16];
    evrpc_hook_add_meta(call, key, strcpy(copy, name), strlen(name));
    evrpc_hook_add_meta(call, key, "second", 6);
    key[0] = copy[0] = 'x';
    return EVRPC_CONTINUE;
}

TEST(meta_data_stays_with_one_call_on_one_side)
{
    start_rpc();
    for (enum place place = 0; place < PLACES; place++)
        evrpc_add_hook(owner_at(place), type_at(place), leave_meta,
                       owner_at(place) == pool ? "client" : "server");
    call_echo("a");
    call_echo("b");
    AWAIT_TRACE("server client ok(200,a) server client ok(200,b)");
    finish_rpc();
}

TEST(hooks_know_their_call_and_its_connection)
{
    struct hook *client = HOOK("client", EVRPC_CONTINUE), *server = HOOK("server", EVRPC_CONTINUE);
    struct evhttp_connection *earliest = start_rpc();
    add_connection();
    add_hook(pool, EVRPC_OUTPUT, client);
    add_hook(service, EVRPC_INPUT, server);
    call_echo("hold");
    AWAIT(held);
    CHECK_PTR(evrpc_hook_get_connection(client->call), earliest);
    CHECK_PTR(server->call, held);
    CHECK_PTR(evrpc_hook_get_connection(held), evhttp_request_get_connection(held->http_req));
    echo(held);
    AWAIT_TRACE("client server ok(200,hold)");
    finish_rpc();
}

TEST(input_hooks_see_every_response_but_no_failure)
{
    start_pool();
    add_connection();
    add_hook(pool, EVRPC_INPUT, HOOK("in", EVRPC_CONTINUE));
    call_echo("a");
    AWAIT_TRACE("in bad(0,)");
    start_listening();
    call_echo("b");
    accept_peer();
    close(peer);
    AWAIT_TRACE("timeout(-,)");
    finish_rpc();
}

static long unstarted;

static void count_unstarted(struct evrpc_status *status, struct text *request UNUSED,
                            struct text *reply UNUSED, void *unused UNUSED)
{
    unstarted += status->error == EVRPC_STATUS_ERR_UNSTARTED;
}

static int terminate_quietly(void *call UNUSED, struct evhttp_request *request UNUSED,
                             struct evbuffer *body UNUSED, void *unused UNUSED)
{
    return EVRPC_TERMINATE;
}

DIFFERENCE(an_unstarted_call_passes_its_turn_on)
{
    enum { MORE_THAN_THE_STACK_HOLDS = 30000 };
    struct text request = {"b"}, reply = {""};
    start_rpc();
    call_echo("a");
    evrpc_add_hook(pool, EVRPC_OUTPUT, terminate_quietly, NULL);
    for (int i = 0; i < MORE_THAN_THE_STACK_HOLDS; i++)
        CHECK_EQ(EVRPC_MAKE_REQUEST(Echo, pool, &request, &reply, count_unstarted, NULL), 0);
    AWAIT_TRACE("ok(200,a)");
    CHECK_EQ(unstarted, MORE_THAN_THE_STACK_HOLDS);
    finish_rpc();
}

static int remove_itself(void *call UNUSED, struct evhttp_request *request UNUSED,
                         struct evbuffer *body UNUSED, void *handle)
{
    note("%d", evrpc_remove_hook(pool, EVRPC_OUTPUT, *(void **)handle));
    return EVRPC_CONTINUE;
}

DIFFERENCE(a_hook_may_remove_itself)
{
    start_rpc();
    void *handle = evrpc_add_hook(pool, EVRPC_OUTPUT, remove_itself, &handle);
    add_hook(pool, EVRPC_OUTPUT, HOOK("next", EVRPC_CONTINUE));
    call_echo("a");
    call_echo("b");
    AWAIT_TRACE("1 next ok(200,a) next ok(200,b)");
    finish_rpc();
}

DIFFERENCE(paused_calls_end_with_their_pool_or_service)
{
    count_allocations();
    for (enum place place = 0; place < PLACES; place++) {
        start_rpc();
        add_hook(owner_at(place), type_at(place), HOOK("pause", EVRPC_PAUSE));
        call_echo("a");
        AWAIT_TRACE("pause");
        if (owner_at(place) == service) {
            evrpc_free(service);
            service = NULL;
            AWAIT_TRACE("bad(503,)");
        }
        free_pool(NULL);
        CHECK_TRACE("");
        finish_rpc();
    }
    libevent_global_shutdown();
    CHECK_EQ(live_allocations(), 0);
}

#ifdef EVENTIDE_ABI_2_2

EXTENSION(adding_meta_data_reports_lack_of_memory)
{
    count_allocations();
    start_rpc();
    call_echo("hold");
    AWAIT(held);
    CHECK_EQ(evrpc_hook_add_meta(held, "key", "data", 4), 0);
    fail_allocations_after(0);
    CHECK_EQ(evrpc_hook_add_meta(held, "key", "data", 4), -1);
    allow_allocations();
    echo(held);
    finish_rpc();
}

#endif
