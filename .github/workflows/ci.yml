name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    name: make ${{ matrix.target }}
    runs-on: ubuntu-latest
    timeout-minutes: 30
    container:
      image: rust:1.95-bookworm
      # The real programs run in network and process namespaces of their own.
      options: --cap-add SYS_ADMIN --cap-add NET_ADMIN --security-opt apparmor=unconfined
    strategy:
      fail-fast: false
      matrix:
        target: [lint, run, test, valgrind]
    steps:
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$PWD"
      - run: rustup component add clippy rustfmt
      - run: ci/install-tools
      - run: make ${{ matrix.target }}

  other-platforms:
    name: ${{ matrix.triple }}
    runs-on: ubuntu-latest
    timeout-minutes: 60
    container:
      image: rust:1.95-bookworm
    strategy:
      fail-fast: false
      matrix:
        include:
          - { triple: aarch64-unknown-linux-gnu, debian: arm64 }
          - { triple: armv7-unknown-linux-gnueabihf, debian: armhf }
          - { triple: i686-unknown-linux-gnu, debian: i386 }
          - { triple: s390x-unknown-linux-gnu, debian: s390x }
          - { triple: x86_64-pc-windows-gnu, debian: windows }
          - { triple: x86_64-unknown-linux-musl }
          - { triple: x86_64-unknown-netbsd }
    steps:
      - uses: actions/checkout@v4
      - run: ci/install-tools ${{ matrix.debian }}
      - run: make check TARGET=${{ matrix.triple }} T=--eventide

  # The C suite is written for Linux. These two jobs build natively, and run the example on kqueue.
  macos:
    runs-on: macos-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - run: brew install bash pkgconf
      - run: rustup default 1.95
      - run: make install PREFIX="$RUNNER_TEMP/eventide"
      - run: ci/native-example "$RUNNER_TEMP/eventide" kqueue

  freebsd:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: vmactions/freebsd-vm@v1
        with:
          usesh: true
          prepare: pkg install -y bash curl gmake pkgconf
          run: |
            set -e
            curl --fail --silent https://sh.rustup.rs | sh -s -- -y --profile minimal --default-toolchain 1.95
            . "$HOME/.cargo/env"
            gmake stage PROFILE=dev
            ci/native-example target/stage/2.1-dev kqueue

  # No installation is laid out for Microsoft's compiler. This builds the DLL, and runs the example on both back ends.
  msvc:
    runs-on: windows-latest
    timeout-minutes: 30
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - uses: ilammy/msvc-dev-cmd@v1
      - run: rustup default 1.95
      - run: cargo rustc --lib --crate-type cdylib --features abi-2-2
      - shell: bash
        run: |
          cp -R include target
          TARGET=x86_64-pc-windows-msvc packaging/configure-header 2.2 >target/include/event2/event-config.h
      - run: cl /W3 /Itarget\include /Fetarget\debug\ examples\http_hello.c target\debug\eventide.dll.lib ws2_32.lib
      - shell: bash
        run: |
          target/debug/http_hello.exe | grep 'on win32'
          EVENT_NOWIN32=1 target/debug/http_hello.exe | grep 'on wepoll'
