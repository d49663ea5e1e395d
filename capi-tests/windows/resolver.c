/* The resolver's settings on Windows. The test plays the system's part, and names only servers on loopback. */
#include "../dns/support.h"

#include <direct.h>
#include <iptypes.h>

#include <event2/dns_compat.h>
#include <event2/event_compat.h>

/* What the system says is in use, and what its registry holds. Either may be NULL. */
static const char *in_use, *in_registry;

static DWORD WINAPI get_network_params(FIXED_INFO *info, UNUSED ULONG *size)
{
    static IP_ADDR_STRING second = {.IpAddress = {"127.0.0.8"}};
    if (!in_use)
        return ERROR_NO_DATA;
    *info = (FIXED_INFO){.DnsServerList.Next = &second};
    strcpy(info->DnsServerList.IpAddress.String, in_use);
    return NO_ERROR;
}

static LSTATUS WINAPI get_registry_value(UNUSED HKEY root, UNUSED const char *key, const char *name,
                                         UNUSED DWORD flags, UNUSED DWORD *type, char *text, DWORD *size)
{
    if (!in_registry || strcmp(name, "DhcpNameServer") != 0)
        return ERROR_FILE_NOT_FOUND;
    *size = (DWORD)(stpcpy(text, in_registry) + 1 - text);
    return ERROR_SUCCESS;
}

static UINT WINAPI get_system_directory(char *path, UINT size)
{
    return GetCurrentDirectoryA(size, path);
}

__attribute__((constructor)) static void stand_in(void)
{
    replace_import("GetNetworkParams", get_network_params);
    replace_import("RegGetValueA", get_registry_value);
    replace_import("GetSystemDirectoryA", get_system_directory);
}

static bool has_server(const char *text)
{
    for (int i = 0; i < evdns_base_count_nameservers(dns); i++) {
        struct sockaddr_in address;
        CHECK_EQ(evdns_base_get_nameserver_addr(dns, i, (void *)&address, sizeof address), sizeof address);
        if (address.sin_addr.s_addr == inet_addr(text) && ntohs(address.sin_port) == 53)
            return true;
    }
    return false;
}

EXTENSION(the_servers_in_use_come_before_those_in_the_registry)
{
    in_use = "127.0.0.7";
    in_registry = "127.0.0.9";
    new_resolver(0);
    CHECK_EQ(evdns_base_config_windows_nameservers(dns), 0);
    CHECK_EQ(evdns_base_count_nameservers(dns), 2);
    CHECK(has_server("127.0.0.7") && has_server("127.0.0.8"));
}

EXTENSION(the_registry_lists_servers_with_spaces_or_commas)
{
    in_registry = "127.0.0.4 127.0.0.5,127.0.0.6";
    new_resolver(EVDNS_BASE_INITIALIZE_NAMESERVERS);
    CHECK_EQ(evdns_base_count_nameservers(dns), 3);
    CHECK(has_server("127.0.0.4") && has_server("127.0.0.5") && has_server("127.0.0.6"));
}

EXTENSION(a_system_with_no_servers_is_an_error)
{
    new_resolver(0);
    CHECK_EQ(evdns_base_config_windows_nameservers(dns), -1);
    CHECK_EQ(evdns_base_count_nameservers(dns), 0);
}

EXTENSION(the_hosts_file_is_in_the_system_folder)
{
    static const char hosts[] = "192.0.2.7 printer\r\n";
    CHECK(_mkdir("drivers") == 0 && _mkdir("drivers/etc") == 0);
    write_file("drivers/etc/hosts", hosts, strlen(hosts));
    in_use = "127.0.0.7";
    new_resolver(0);
    CHECK_EQ(evdns_base_config_windows_nameservers(dns), 0);
    /* With no server left, only the file can answer. */
    evdns_base_clear_nameservers_and_suspend(dns);
    CHECK_STR(addresses_of("printer"), "192.0.2.7:80/tcp ");
}

EXTENSION(the_global_resolver_is_made_if_need_be)
{
    in_use = "127.0.0.7";
    base = event_init();
    CHECK_EQ(evdns_config_windows_nameservers(), 0);
    CHECK(dns = evdns_get_global_base());
    CHECK(has_server("127.0.0.7"));
}
