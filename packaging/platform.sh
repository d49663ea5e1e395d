# shellcheck shell=bash disable=SC2034
# Sourced by the scripts beside it: the tools and file names for the platform that TARGET names, or without
# it for this machine. TARGET is a Rust triple, and perhaps a version of glibc: x86_64-unknown-linux-gnu.2.28.
# CC is one program, with no arguments; ci/cross sets it.

if [ -n "${TARGET:-}" ]; then
    triple=${TARGET%%.*}
elif command -v rustc >/dev/null; then
    triple=$(rustc --print host-tuple)
else
    triple=$(uname -m)-unknown-$(uname -s | tr '[:upper:]' '[:lower:]')
fi
cc=${CC:-cc}

case $triple in
*-darwin) system=macos dynamic=dylib ;;
*-windows-*) system=windows dynamic=dll ;;
*-linux-musl*) system=musl dynamic=so ;;
*-linux*) system=glibc dynamic=so ;;
*) system=unix dynamic=so ;;
esac

# Runs nm, ld, ar or the like for the target. $NM and the like override the compiler's choice.
binutil() {
    local variable
    variable=$(tr '[:lower:]' '[:upper:]' <<<"$1")
    "${!variable:-$("$cc" -print-prog-name="$1")}" "${@:2}"
}

# What follows "libevent" or "libevent_core" in the name under which programs load it. usage: suffix_for ABI
suffix_for() {
    local major=7
    [ "$1" = 2.1 ] || major=1
    case $system in
    macos) echo "-$1.$major.dylib" ;;
    windows) echo "-${1/./-}-$major.dll" ;;
    *) echo "-$1.so.$major" ;;
    esac
}

# Of the lines "NAME TYPE" on standard input, prints those that libevent has in its library libevent_$1,
# or for "main" in libevent itself.
symbols_of() {
    local extra='^(evdns|evhttp|evrpc|evtag|evws)_' pthreads='^evthread_use_pthreads'
    local openssl='^bufferevent_(openssl_|get_openssl_|ssl_)' mbedtls='^bufferevent_(mbedtls_|get_mbedtls_|ssl_)'
    case $1 in
    main) grep -Ev "$pthreads|$openssl|$mbedtls" ;;
    core) grep -Ev "$pthreads|$openssl|$mbedtls|$extra" ;;
    *) grep -E "${!1}" ;;
    esac
}

# The functions of a TLS library that Eventide calls. usage: tls_functions openssl|mbedtls
tls_functions() {
    sed -n '/^functions! {/,/^}/s/^ *fn \([A-Za-z0-9_]*\)(.*/\1/p' "src/sys/tls/$1/functions.rs"
}
