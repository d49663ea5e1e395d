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
*-linux-musl*) system=musl dynamic=so ;;
*-linux*) system=glibc dynamic=so ;;
*) system=unix dynamic=so ;;
esac

# Runs nm, ld, objcopy or ar for the target. $NM and the like override the compiler's choice.
binutil() {
    local variable
    variable=$(tr '[:lower:]' '[:upper:]' <<<"$1")
    "${!variable:-$("$cc" -print-prog-name="$1")}" "${@:2}"
}

# What follows "libevent" or "libevent_core" in the name under which programs load it. usage: suffix_for ABI
suffix_for() {
    local major=7
    [ "$1" = 2.1 ] || major=1
    if [ "$system" = macos ]; then
        echo "-$1.$major.dylib"
    else
        echo "-$1.so.$major"
    fi
}

# The functions of a TLS library that Eventide calls. usage: tls_functions openssl|mbedtls
tls_functions() {
    sed -n '/^functions! {/,/^}/s/^ *fn \([A-Za-z0-9_]*\)(.*/\1/p' "src/sys/tls/$1/functions.rs"
}
