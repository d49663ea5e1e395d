"""Builds the example programs of Debian's libevent-dev where they lie, against Debian's headers."""

from pathlib import Path

from harness import Context, Skip, packaged

SOURCES = packaged("/usr/share/doc/libevent-dev/examples")

# The examples include private headers that the package does not ship. These stand in for them.
STAND_INS = {
    "util-internal.h": "#include <errno.h>\n#include <signal.h>\n#include <sys/un.h>\n#include <event2/util.h>\n",
    "include/util-internal.h": '#include "../util-internal.h"\n',
    "ipv6-internal.h": "",
    "include/openssl-compat.h": "",
    "include/hostcheck.h": "enum { CURL_HOST_NOMATCH, CURL_HOST_MATCH };\n"
    "int Curl_cert_hostcheck(const char *, const char *);\n",
    "include/openssl_hostname_validation.h": "#include <openssl/x509.h>\n"
    "typedef enum { MatchFound, MatchNotFound, NoSANPresent, MalformedCertificate, Error }\n"
    "    HostnameValidationResult;\n"
    "HostnameValidationResult validate_hostname(const char *, const X509 *);\n",
}


def build(ctx: Context, name: str, *more_sources: str, tls: bool = False) -> Path:
    if not SOURCES.is_dir():
        raise Skip(f"libevent-dev was installed without {SOURCES}")
    for header, text in STAND_INS.items():
        ctx.write(header, text)
    sources = [SOURCES / f"{source}.c" for source in (name, *more_sources)]
    libraries = ["-levent_openssl", "-levent", "-lssl", "-lcrypto"] if tls else ["-levent"]
    ctx.run("gcc", "-w", "-I", ctx.dir / "include", "-o", ctx.dir / name, *sources, *libraries)
    return ctx.dir / name
