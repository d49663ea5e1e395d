ABI ?= 2.1
PROFILE ?= release
HEADER_GENERATOR ?= cargo run --quiet --package eventide-headers --

STAGE = target/stage/$(ABI)-$(PROFILE)

.PHONY: stage check headers

stage:
	@packaging/stage $(STAGE) $(ABI) $(PROFILE)

check: PROFILE = dev
check: stage
	@cargo run --quiet --package capi-tests -- $(STAGE) $(T)

headers:
	@$(HEADER_GENERATOR)
