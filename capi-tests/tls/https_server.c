/* For test_https.py: writes its certificate to the file named, prints its port, and serves until killed. */
#include "https_support.h"

#include <openssl/pem.h>

/* The harness has a main of its own, which the build renames. */
#undef main

int main(int argc, char **argv)
{
    CHECK_EQ(argc, 3);
    FILE *file = fopen(argv[1], "w");
    CHECK(file && PEM_write_X509(file, SSL_CTX_get0_certificate(identity())) && fclose(file) == 0);
    struct link link = {.kind = strcmp(argv[2], "filter") == 0 ? AS_FILTER : ON_SOCKET};
    printf("%d\n", start_https(&link));
    fflush(stdout);
    return event_base_dispatch(link.base);
}
