# shellcheck shell=bash
# Sourced after setup.sh: compilers, emulators and Debian's libraries for the platform that TARGET names.
# That is a Rust triple, to which one of glibc's may add an old version: x86_64-unknown-linux-gnu.2.28.

# shellcheck source=ci/toolchains.sh
. ci/toolchains.sh

: "${TARGET:?}"
triple=${TARGET%%.*}
processor=${triple%%-*}
glibc=${TARGET#"$triple"} glibc=${glibc#.}
# What is made or fetched for this platform.
folder=$packages/cross/$TARGET

# The names that GCC, Debian and qemu have for it, and the name of its loader.
case $triple in
x86_64-unknown-linux-gnu) gnu=x86_64-linux-gnu debian=amd64 qemu=x86_64 loader=ld-linux-x86-64.so.2 ;;
i686-unknown-linux-gnu) gnu=i686-linux-gnu debian=i386 qemu=i386 loader=ld-linux.so.2 ;;
aarch64-unknown-linux-gnu) gnu=aarch64-linux-gnu debian=arm64 qemu=aarch64 loader=ld-linux-aarch64.so.1 ;;
armv7-unknown-linux-gnueabihf) gnu=arm-linux-gnueabihf debian=armhf qemu=arm loader=ld-linux-armhf.so.3 ;;
s390x-unknown-linux-gnu) gnu=s390x-linux-gnu debian=s390x qemu=s390x loader=ld64.so.1 ;;
x86_64-pc-windows-gnu) gnu=x86_64-w64-mingw32 debian='' qemu='' loader='' ;;
*) gnu=${triple/-unknown/} debian='' qemu=$processor loader='' ;;
esac

# usage: need_program PROGRAM PACKAGE...
need_program() {
    command -v "$1" >/dev/null && return
    echo "$TARGET needs $1: apt-get install ${*:2}" >&2
    exit 1
}

# Makes one program of a command and its first arguments, and prints its path. usage: wrap NAME COMMAND...
wrap() {
    local file=$folder/$1
    mkdir -p "$folder"
    printf '#!/bin/bash\nexec %s"$@"\n' "$(printf '%q ' "${@:2}")" >"$file.$$"
    chmod +x "$file.$$"
    mv "$file.$$" "$file"
    echo "$file"
}

# Zig brings the headers and libraries of musl, the BSDs and macOS.
use_zig() {
    local name=${triple/-unknown/} zig
    need_python_packages ziglang==0.17.1 cargo-zigbuild==0.24.1
    # env would take the = in the folder's name for an assignment.
    mkdir -p "$folder"
    ln -sf "$packages/python/cargo-zigbuild==0.24.1/bin/cargo-zigbuild" "$folder"
    zig=(env "PYTHONPATH=$packages/python/ziglang==0.17.1" "$folder/cargo-zigbuild" zig)
    CC=$(wrap cc "${zig[@]}" cc -- -fno-sanitize=all -target "${name/apple-darwin/macos}")
    AR=$(wrap ar "${zig[@]}" ar --)
    export AR NM=nm LD=ld OBJCOPY=objcopy
}

old_glibc() {
    conda_package "sysroot_linux-${processor/x86_64/64}=$glibc" libgcc
}

use_old_glibc() {
    local root sysroot
    root=$(old_glibc)
    sysroot=$root/$processor-conda-linux-gnu/sysroot
    CC=$(wrap cc "$CC" "--sysroot=$sysroot" {-B,-L}"$sysroot/usr/lib64" "-L$root/lib")
}

# Sets what packaging/stage needs. A compiler that CC names is kept.
use_compiler() {
    # These lead to this machine's packages.
    unset CPATH LIBRARY_PATH
    need_std "$triple"
    if [ -n "${CC:-}" ]; then
        return
    elif [[ $triple == *-linux-gnu* ]]; then
        need_program "$gnu-gcc" "gcc-${gnu/_/-}" "libc6-dev-$debian-cross"
        export CC=$gnu-gcc
        [ -z "$glibc" ] || use_old_glibc
    elif [[ $triple == *-windows-gnu ]]; then
        need_program "$gnu-gcc" gcc-mingw-w64-x86-64-win32
        export CC=$gnu-gcc
    else
        # Debian's musl-gcc would not do: it has no unwinder.
        export CC
        use_zig
    fi
}

# Unpacks Debian's packages for the processor, without their dependencies, into $folder/root.
need_debian_packages() {
    local package missing=()
    for package; do
        [ -e "$folder/unpacked/$package" ] || missing+=("$package")
    done
    [ ${#missing[@]} != 0 ] || return 0
    echo "Fetching into target/packages, for $debian: ${missing[*]}"
    mkdir -p "$folder"/{apt/lists/partial,unpacked,root}
    local options=(-o "APT::Architecture=$debian" -o "APT::Architectures=$debian" -o Dir::State::status=/dev/null)
    packages=$folder private_apt "${options[@]}" update
    (cd "$folder/apt" && packages=$folder private_apt "${options[@]}" download "${missing[@]}")
    for package in "${missing[@]}"; do
        dpkg-deb --extract "$folder/apt/${package}_"*.deb "$folder/root"
        dpkg-deb --field "$folder/apt/${package}_"*.deb Version >"$folder/unpacked/$package"
        rm "$folder/apt/${package}_"*.deb
    done
}

# Sets TEST_EMULATOR, the words that go before a program's name. It ends with the platform's own loader.
emulate() {
    export TEST_EMULATOR="$*" TEST_TIME_LIMIT=120
    if [ "$processor" != "$(uname -m)" ] && [ "$processor-$(uname -m)" != i686-x86_64 ]; then
        need_program "qemu-$qemu" qemu-user
        TEST_EMULATOR="qemu-$qemu $TEST_EMULATOR"
    fi
}

# musl and MinGW have no sys/queue.h.
borrow_queue_header() {
    need_packages libc6-dev
    mkdir -p "$folder/include/sys"
    cp -p "/usr/include/$(cc -print-multiarch)/sys/queue.h" "$folder/include/sys"
    export TEST_CFLAGS="-idirafter $folder/include"
}

# Sets what the test runner needs, and puts the options for it in `runner_options`
# and the words that go before its name in `runner_wrapper`. usage: use_test_environment STAGE
# shellcheck disable=SC2034
use_test_environment() {
    local root=$folder/root multiarch=${gnu/i686/i386} libraries
    use_compiler
    runner_options=(--eventide --without-tls)
    if [ -n "$glibc" ]; then
        root=$(old_glibc)
        libraries=$root/$processor-conda-linux-gnu/sysroot/lib64
        emulate "$libraries/$loader" --library-path "$libraries:$root/lib"
    elif [ -n "$debian" ]; then
        need_debian_packages libc6 libgcc-s1 libssl3 libssl-dev libsasl2-2 memcached \
            libevent-dev libevent-{,core-,extra-,openssl-,pthreads-}2.1-7
        libraries=$root/usr/lib/$multiarch
        export TEST_ROOT=$root
        export TEST_CFLAGS="-isystem $root/usr/include -isystem $root/usr/include/$multiarch -L$libraries -Wl,-rpath-link,$libraries"
        emulate "$root/lib/$multiarch/$loader" --library-path "$root/lib/$multiarch:$libraries"
        runner_options=(--other-reference)
    elif [[ $triple == *-linux-musl ]]; then
        need_packages musl
        borrow_queue_header
        # Zig's stub of libc has stdout and stderr at one address, so a copy relocation would join them.
        TEST_CFLAGS+=' -fPIC -Wno-for-loop-analysis'
        libraries=$(find {,"$UNPACKED_ROOT"}{,/usr}"/lib/$gnu/libc.so" -print -quit 2>/dev/null || true)
        emulate "$libraries"
    elif [[ $triple == *-windows-gnu ]]; then
        need_program wine wine wine64
        command -v cmake >/dev/null || need_packages cmake
        need_packages libevent-dev curl iproute2
        borrow_queue_header
        export TEST_EMULATOR=wine TEST_TIME_LIMIT=120
        libraries=$(realpath "$1/bin")
        if command -v micromamba >/dev/null; then
            root=$(conda_package openssl=3.6 --platform win-64 --no-deps)/Library
            TEST_CFLAGS+=" -isystem $root/include -L$root/lib"
            libraries+=";$root/bin"
            runner_options=(--eventide)
        fi
        runner_wrapper=(ci/wine "$folder" "$libraries")
    else
        # No such kernel runs here, which leaves the tests that only compile and link.
        runner_options+=(platform)
    fi
}
