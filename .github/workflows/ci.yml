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
