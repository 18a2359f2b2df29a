# libFuzzer targets, one for each tests/fuzz/NAME.c: see docs/testing.md.

FUZZERS ?= $(basename $(notdir $(wildcard tests/fuzz/*.c)))
FUZZ_SECONDS ?= 300
FUZZ_CC ?= clang

# One archive of common/ and all plugins, so that a target links just what it uses.
FUZZED_SOURCES = $(filter-out %/main.c,$(SOURCES))

.PHONY: fuzz

$(BUILD)/fuzz/obj/%.o: %.c VERSION
	@mkdir -p $(@D)
	$(FUZZ_CC) $(LANGUAGE) $(SANITIZERS) -fsanitize=fuzzer-no-link -MMD -MP -c $< -o $@

$(BUILD)/fuzz/libcommon.a: $(call objects,$(BUILD)/fuzz,$(FUZZED_SOURCES))

$(BUILD)/fuzz/bin/%: $(BUILD)/fuzz/obj/tests/fuzz/%.o $(BUILD)/fuzz/libcommon.a
	@mkdir -p $(@D)
	$(FUZZ_CC) $(SANITIZERS) -fsanitize=fuzzer $^ $(LIBRARY_LIBS) -o $@

fuzz:
	@scripts/install-packages build fuzz
	@$(MAKE) -s -j$(JOBS) $(FUZZERS:%=$(BUILD)/fuzz/bin/%)
	@tests/fuzz/run $(BUILD)/fuzz $(FUZZ_SECONDS) $(FUZZERS)

-include $(LINTED_C:%.c=$(BUILD)/fuzz/obj/%.d)
