HEADER_GENERATOR ?= cargo run --quiet --package eventide-headers --

.PHONY: headers
headers:
	@$(HEADER_GENERATOR)
