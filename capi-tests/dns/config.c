/* Making a resolver, its options and its list of servers. No test here sends a query. */
#include "support.h"

/* The servers in the order of their turns, each as `address:port` and a space. */
static const char *servers(void)
{
    static char text[512];
    text[0] = 0;
    struct sockaddr_storage address;
    for (int i = 0; i < evdns_base_count_nameservers(dns); i++) {
        char host[64], port[8];
        int length = evdns_base_get_nameserver_addr(dns, i, (void *)&address, sizeof address);
        CHECK_EQ(getnameinfo((void *)&address, length, host, sizeof host, port, sizeof port,
                             NI_NUMERICHOST | NI_NUMERICSERV),
                 0);
        APPEND(text, "%s:%s ", host, port);
    }
    return text;
}

TEST(a_resolver_starts_with_no_servers_and_no_hosts)
{
    new_resolver(0);
    CHECK_EQ(evdns_base_count_nameservers(dns), 0);
    add_mock(denies);
    CHECK_EQ(look_up("localhost", NULL, NULL)->error, EVUTIL_EAI_NONAME);
}

TEST(an_unknown_flag_is_warned_of)
{
    new_resolver(0);
    struct evdns_base *other = evdns_base_new(base, 0x4000);
    CHECK_EQ(captured_severity(), EVENT_LOG_WARN);
    if (other) {
        CHECK(evdns_base_count_nameservers(other) > 0);
        evdns_base_free(other, 0);
    }
}

TEST(option_values_are_checked)
{
    static const struct {
        const char *option, *value;
        int result;
    } cases[] = {
        {"ndots", "2", 0}, {"ndots:", "2", 0}, {"ndots:x", "foo", -1}, {"NDOTS", "foo", 0},
        {"ndotsx", "foo", 0}, {"ndots", "3.14", -1}, {"ndots", "-1", -1}, {"ndots", "-2", 0},
        {"ndots", "", 0}, {"timeout", "0.25", 0}, {"timeout", "1e1", 0}, {"timeout", "0", -1},
        {"timeout", "0.0001", -1}, {"timeout", "-1", -1}, {"timeout", "1s", -1},
        {"timeout", "", -1}, {"attempts", "999", 0}, {"attempts", "x", -1},
        {"max-timeouts", "0", 0}, {"max-timeouts", "x", -1}, {"max-inflight", "99999", 0},
        {"max-inflight", "x", -1}, {"randomize-case", "x", -1}, {"so-rcvbuf", "x", -1},
        {"so-sndbuf", "x", -1}, {"initial-probe-timeout", "99999", 0},
        {"initial-probe-timeout", "0", -1}, {"getaddrinfo-allow-skew", "x", -1},
        {"bind-to", "192.0.2.1:99", 0}, {"bind-to", "::1", 0}, {"bind-to", "host", -1},
    };
    new_resolver(0);
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        if (evdns_base_set_option(dns, cases[i].option, cases[i].value) != cases[i].result)
            FAIL("%s = %s", cases[i].option, cases[i].value);
}

TEST(a_new_server_goes_after_the_one_whose_turn_is_next)
{
    new_resolver(0);
    CHECK_EQ(evdns_base_nameserver_ip_add(dns, "127.0.0.1"), 0);
    CHECK_EQ(evdns_base_nameserver_ip_add(dns, "127.0.0.2:54"), 0);
    CHECK_EQ(evdns_base_nameserver_add(dns, inet_addr("127.0.0.3")), 0);
    struct sockaddr_in portless = loopback_address(0);
    CHECK_EQ(evdns_base_nameserver_sockaddr_add(dns, (void *)&portless, sizeof portless, 7), 0);
    CHECK_STR(servers(), "127.0.0.1:53 127.0.0.1:0 127.0.0.3:53 127.0.0.2:54 ");
}

TEST(adding_a_bad_server_gives_a_positive_code)
{
    new_resolver(0);
    CHECK_EQ(evdns_base_nameserver_ip_add(dns, "127.0.0.1"), 0);
    CHECK_EQ(evdns_base_nameserver_ip_add(dns, "127.0.0.1:53"), 3);
    CHECK_EQ(evdns_base_nameserver_ip_add(dns, "127.0.0.1:0"), 4);
    CHECK_EQ(evdns_base_nameserver_ip_add(dns, "ns.test"), 4);
    struct sockaddr_in oversized[16] = {loopback_address(54)};
    CHECK_EQ(evdns_base_nameserver_sockaddr_add(dns, (void *)oversized, sizeof oversized, 0), 2);
    CHECK_EQ(evdns_base_count_nameservers(dns), 1);
}

TEST(a_servers_address_is_copied_only_if_it_fits)
{
    start(answers);
    struct sockaddr_in address = {0};
    CHECK_EQ(evdns_base_get_nameserver_addr(dns, 0, NULL, 0), sizeof address);
    CHECK_EQ(evdns_base_get_nameserver_addr(dns, 0, (void *)&address, 8), sizeof address);
    CHECK_EQ(address.sin_family, 0);
    CHECK_EQ(evdns_base_get_nameserver_addr(dns, 1, (void *)&address, sizeof address), -1);
}

TEST(each_server_has_one_socket_with_the_buffers_set_before)
{
    new_resolver(0);
    set("so-rcvbuf", "20000");
    set("so-sndbuf", "30000");
    int fd = next_socket(), size;
    CHECK_EQ(evdns_base_nameserver_ip_add(dns, "127.0.0.1:54"), 0);
    CHECK(fcntl(fd, F_GETFL) & O_NONBLOCK);
    CHECK_EQ(fcntl(fd, F_GETFD), FD_CLOEXEC);
    getsockopt(fd, SOL_SOCKET, SO_RCVBUF, &size, &(socklen_t){sizeof size});
    /* Linux doubles what it is given. */
    CHECK_EQ(size, (ON_WINDOWS ? 1 : 2) * 20000);
    getsockopt(fd, SOL_SOCKET, SO_SNDBUF, &size, &(socklen_t){sizeof size});
    CHECK_EQ(size, (ON_WINDOWS ? 1 : 2) * 30000);
    evdns_base_free(dns, 0);
    CHECK_EQ(next_socket(), fd);
}

TEST(bind_to_applies_to_servers_beyond_loopback)
{
    new_resolver(0);
    int taken = bound_socket(SOCK_DGRAM, 0);
    char source[32] = "";
    APPEND(source, "127.0.0.1:%d", local_port(taken));
    set("bind-to", source);
    CHECK_EQ(evdns_base_nameserver_ip_add(dns, "127.0.0.1:54"), 0);
    CHECK_EQ(evdns_base_nameserver_ip_add(dns, "192.0.2.1"), 2);
    close(taken);
    CHECK_EQ(evdns_base_nameserver_ip_add(dns, "192.0.2.1"), 0);
}

TEST(resolv_conf_adds_any_number_of_servers_and_skips_bad_ones)
{
    const char *text = "nameserver 127.0.0.2\n"
                       "\tnameserver\t127.0.0.3:54 ignored\n"
                       "nameserver 127.0.0.2\nnameserver bad\nnameserver\n"
                       "NAMESERVER 127.0.0.9\n# nameserver 127.0.0.9\n\n"
                       "nameserver 127.0.0.4\nnameserver 127.0.0.5";
    new_resolver(0);
    CHECK_EQ(parse_resolv_conf(DNS_OPTION_SEARCH | DNS_OPTION_MISC, text), 0);
    CHECK_STR(servers(), "");
    CHECK_EQ(parse_resolv_conf(DNS_OPTION_NAMESERVERS, text), 0);
    CHECK_STR(servers(), "127.0.0.2:53 127.0.0.5:53 127.0.0.4:53 127.0.0.3:54 ");
}

TEST(resolv_conf_falls_back_on_the_local_server)
{
    new_resolver(0);
    CHECK_EQ(parse_resolv_conf(DNS_OPTION_NAMESERVERS, ""), 0);
    /* Windows cannot open a folder, so there it counts as a missing file. */
    if (!ON_WINDOWS)
        CHECK_EQ(evdns_base_resolv_conf_parse(dns, DNS_OPTION_NAMESERVERS, "."), 2);
    CHECK_EQ(evdns_base_resolv_conf_parse(dns, DNS_OPTION_MISC, NULL), 1);
    CHECK_STR(servers(), "");
    CHECK_EQ(evdns_base_resolv_conf_parse(dns, DNS_OPTION_NAMESERVERS, "resolv.conf"), 6);
    CHECK_STR(servers(), "127.0.0.1:53 ");
    CHECK_EQ(evdns_base_resolv_conf_parse(dns, DNS_OPTION_NAMESERVERS, "resolv.conf"), 0);
    evdns_base_clear_nameservers_and_suspend(dns);
    CHECK_EQ(evdns_base_resolv_conf_parse(dns, DNS_OPTION_NAMESERVERS, "missing"), 1);
    CHECK_STR(servers(), "127.0.0.1:53 ");
}

#ifndef _WIN32 /* its resolver takes nothing from /etc; windows/resolver.c tests what it does */
/* The test's directory stands in for /etc. */
int open(const char *path, int flags, ...)
{
    return openat(AT_FDCWD, strncmp(path, "/etc/", 5) ? path : path + 5, flags, 0600);
}

int open64(const char *path, int flags, ...) { return open(path, flags); }

TEST(a_resolver_can_be_made_from_the_systems_files)
{
    base = event_base_new();
    write_file("resolv.conf", "nameserver 127.0.0.7\n", 21);
    write_file("hosts", "192.0.2.7 printer\n", 18);
    new_resolver(EVDNS_BASE_INITIALIZE_NAMESERVERS);
    CHECK_STR(servers(), "127.0.0.7:53 ");
    evdns_base_clear_nameservers_and_suspend(dns);
    CHECK_STR(addresses_of("printer"), "192.0.2.7:80/tcp ");
    CHECK_EQ(evdns_base_resolv_conf_parse(dns, DNS_OPTION_HOSTSFILE, "missing"), 1);
    CHECK_STR(addresses_of("printer"), "192.0.2.7:80/tcp 192.0.2.7:80/tcp ");
}

DIFFERENCE(a_system_with_no_name_server_gets_the_local_one)
{
    write_file("resolv.conf", "", 0);
    new_resolver(EVDNS_BASE_INITIALIZE_NAMESERVERS);
    CHECK_STR(servers(), "127.0.0.1:53 ");
    evdns_base_free(dns, 0);
    new_resolver(EVDNS_BASE_INITIALIZE_NAMESERVERS | EVDNS_BASE_NAMESERVERS_NO_DEFAULT);
    CHECK_STR(servers(), "");
}

DIFFERENCE(a_system_with_no_resolv_conf_gets_the_local_server)
{
    new_resolver(EVDNS_BASE_INITIALIZE_NAMESERVERS);
    CHECK_STR(servers(), "127.0.0.1:53 ");
    evdns_base_clear_nameservers_and_suspend(dns);
    CHECK_STR(addresses_of("localhost"), "127.0.0.1:80/tcp ::1:80/tcp ");
}

DIFFERENCE(the_systems_servers_do_not_hold_an_idle_loop)
{
    write_file("resolv.conf", "nameserver 127.0.0.7\n", 21);
    new_resolver(EVDNS_BASE_INITIALIZE_NAMESERVERS | EVDNS_BASE_DISABLE_WHEN_INACTIVE);
    CHECK_EQ(event_base_dispatch(base), 1);
}
#endif

TEST(errors_have_descriptions)
{
    char all[512] = "";
    for (int code = 0; code <= 71; code = code == 5 ? 65 : code + 1)
        APPEND(all, "%s|", evdns_err_to_string(code));
    CHECK_STR(all, "no error|misformatted query|server failed|name does not exist|"
                   "query not implemented|refused|reply truncated or ill-formed|unknown|"
                   "request timed out|dns subsystem shut down|dns request canceled|"
                   "no records in the reply|[Unknown error code]|");
}

#ifdef EVENTIDE_VERSION
EXTENSION(a_servers_socket_can_be_asked_for)
{
    new_resolver(0);
    int fd = next_socket();
    CHECK_EQ(evdns_base_nameserver_ip_add(dns, "127.0.0.1:54"), 0);
    CHECK_EQ(evdns_base_get_nameserver_fd(dns, 0), fd);
    CHECK_EQ(evdns_base_get_nameserver_fd(dns, 1), -1);
    CHECK_EQ(evdns_base_get_nameserver_fd(dns, -1), -1);
}

EXTENSION(the_newer_options_are_checked)
{
    new_resolver(0);
    set("use-vc", NULL);
    set("ignore-tc", "");
    CHECK_EQ(evdns_base_set_option(dns, "use-vc", "1"), -1);
    CHECK_EQ(evdns_base_set_option(dns, "ignore-tc", "1"), -1);
    const char *numeric[] = {"tcp-idle-timeout", "edns-udp-size", "max-probe-timeout",
                             "probe-backoff-factor"};
    for (size_t i = 0; i < COUNT_OF(numeric); i++) {
        set(numeric[i], "99999");
        CHECK_EQ(evdns_base_set_option(dns, numeric[i], "x"), -1);
    }
}
#endif
