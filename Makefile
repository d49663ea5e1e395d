# make                  build into target/stage/
# make run              build and run an example; CMD='PROGRAM ARGS' runs any program on Eventide
# make test             run every test, fetching what they need into target/
# make install          copy to PREFIX; make uninstall undoes it. ABI=2.2 gives libevent 2.2's ABI
#                       TARGET=TRIPLE builds, installs, packs or checks for another platform: docs/platforms.md
# make dist, deb, wheel a relocatable tarball, a Debian package, a manylinux wheel; all in target/dist/
# make check T=LAYER    a debug build and a few tests, quickly: see capi-tests/README.md
# make bench            compare with libevent, libev and libuv; T selects workloads
# make differential     compare with libevent on SEEDS (1000) random runs from FIRST (1), in each area or those in T
# make ports            build and test for every other platform, or those in T: docs/platforms.md
# make models           test kqueue, evport and devpoll, or those in MODELS, on models of their kernels
# make fuzz             fuzz each parser, or those in T, for SECONDS (300)
# make lint, make coverage, make valgrind, make sanitize, make headers, make clean

PREFIX ?= /opt/eventide
DESTDIR ?=
ABI ?= 2.1
PROFILE ?= release
TARGET =
PACKAGES ?= target/dist
HEADER_GENERATOR ?= cargo run --quiet --package eventide-headers --

STAGE = target/stage/$(ABI)-$(PROFILE)$(if $(TARGET),-$(TARGET))
CROSS = $(if $(TARGET),ci/cross)
export TARGET PREFIX DESTDIR HEADER_GENERATOR

.PHONY: stage run test install uninstall dist deb wheel check differential bench fuzz coverage lint valgrind headers clean

stage:
	@$(CROSS) packaging/stage $(STAGE) $(ABI) $(PROFILE)

run: stage
ifdef CMD
	@$(STAGE)/bin/eventide $(value CMD)
else
	@ci/example $(STAGE)
endif

test:
	@ci/test

install: stage
	@packaging/install $(STAGE)

uninstall:
	@packaging/install --remove

# Packages are for other machines, so they are built for an old glibc. TARGET= builds for this machine's.
ifeq ($(shell uname -sm)$(if $(shell command -v micromamba),, without micromamba),Linux x86_64)
dist deb wheel: TARGET = x86_64-unknown-linux-gnu.2.28
endif

dist: stage
	@packaging/package tar $(STAGE) $(ABI) '$(PACKAGES)'

deb: stage
	@packaging/package deb $(STAGE) $(ABI) '$(PACKAGES)'

wheel: stage
	@ci/wheel $(STAGE) '$(PACKAGES)'

check: PROFILE = dev
check: stage
	@ci/check $(STAGE) $(T)

bench: stage
	@ci/bench $(STAGE) $(T)

differential: stage
	@ci/differential $(STAGE) --seeds $(or $(SEEDS),1000) --first $(or $(FIRST),1) $(T)

.PHONY: ports models
ports:
	@ci/ports $(T)

models: PROFILE = dev
models: stage
	@ci/models $(STAGE) $(MODELS)

fuzz:
	@ci/fuzz $(or $(SECONDS),300) $(T)

coverage: PROFILE = dev
coverage: stage
	@ci/coverage $(STAGE)

lint:
	@ci/lint

valgrind: stage
	@ci/check $(STAGE) --valgrind $(T)

.PHONY: sanitize
sanitize: PROFILE = dev
sanitize: stage
	@ci/sanitize $(STAGE) $(T)

headers:
	@$(HEADER_GENERATOR)
	@ci/python --generate
	@python3 tools/notices.py >THIRD-PARTY-NOTICES

clean:
	rm -rf target
