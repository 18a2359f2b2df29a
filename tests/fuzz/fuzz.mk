# libFuzzer targets, one for each tests/fuzz/NAME.c: see docs/testing.md.

FUZZERS ?= $(basename $(notdir $(wildcard tests/fuzz/*.c)))
FUZZ_SECONDS ?= 300
FUZZ_CC ?= clang

# A target links the plugin whose headers it includes, if any.
fuzzed_plugin = $(firstword $(shell sed -n 's|^.include "cmd/\([a-z]*\)/.*|\1|p' tests/fuzz/$(1).c))
fuzzed_sources = tests/fuzz/$(1).c \
	$(filter-out %/main.c,$(foreach name,$(call fuzzed_plugin,$(1)),$(call plugin_sources,$(name))))

.PHONY: fuzzers fuzz

$(BUILD)/fuzz/obj/%.o: %.c VERSION
	@mkdir -p $(@D)
	$(FUZZ_CC) $(LANGUAGE) $(SANITIZERS) -fsanitize=fuzzer-no-link -MMD -MP -c $< -o $@

$(BUILD)/fuzz/libcommon.a: $(call objects,$(BUILD)/fuzz,$(COMMON_SOURCES))

$(BUILD)/fuzz/bin/%: $$(call objects,$(BUILD)/fuzz,$$(call fuzzed_sources,$$*)) \
		$(BUILD)/fuzz/libcommon.a
	@mkdir -p $(@D)
	$(FUZZ_CC) $(SANITIZERS) -fsanitize=fuzzer $^ $(LIBRARY_LIBS) -o $@

fuzzers:
	@scripts/install-packages build fuzz
	@$(MAKE) -s -j$(JOBS) $(FUZZERS:%=$(BUILD)/fuzz/bin/%)

fuzz: fuzzers
	@tests/fuzz/run $(BUILD)/fuzz $(FUZZ_SECONDS) $(FUZZERS)

-include $(ALL_C:%.c=$(BUILD)/fuzz/obj/%.d)
