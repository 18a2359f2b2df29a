# `make lint`, in three parts from the cheapest to the dearest: see docs/testing.md.

C_FILES = $(shell find cmd common tests release -name '*.[ch]')
STRICT = $(BUILD)/strict

# With SINCE=COMMIT, clang-tidy reads only the .c files that have changed since then.
CHANGED = $(shell git diff --name-only '$(SINCE)' && git ls-files --others --exclude-standard)
TIDIED = $(if $(SINCE),$(filter $(CHANGED),$(ALL_C)),$(ALL_C))

.PHONY: lint lint-text lint-build lint-tidy lint-binaries format

lint:
	@$(MAKE) -s lint-text
	@$(MAKE) -s lint-build
	@$(MAKE) -s lint-tidy

lint-text:
	@scripts/install-packages build cluster test lint
	@clang-format --dry-run --Werror $(C_FILES)
	@scripts/lint-includes
	@scripts/lint-decisions $(ALL_C) -- $(LANGUAGE)
	@scripts/lint-scripts
	@scripts/lint-workflows

# The compiler is the type checker.
lint-build:
	@scripts/install-packages build
	@$(MAKE) -s -k -j$(JOBS) BUILD=$(STRICT) CFLAGS='-O2 -Werror' lint-binaries

lint-binaries: $(BINARIES) $(BUILD)/findings.md
	@$(foreach plugin,$(PLUGINS), \
		scripts/lint-calls $(call objects,$(BUILD),$(call plugin_sources,$(plugin))) &&) true
	@diff -u docs/findings.md $(BUILD)/findings.md || \
		{ echo 'docs/findings.md is stale: run make docs' >&2; exit 1; }

lint-tidy:
	@scripts/install-packages build test lint
	@$(MAKE) -s -k -j$(JOBS) $(BUILD)/tidy $(TIDIED:%.c=$(BUILD)/tidy/%.passed)

$(BUILD)/tidy:
	@mkdir -p $@

# A file is checked again when it or one of its headers changes.
$(BUILD)/tidy/%.passed: %.c .clang-tidy
	@mkdir -p $(@D)
	clang-tidy --quiet $< -- $(LANGUAGE) -fno-caret-diagnostics
	$(CC) $(LANGUAGE) -MM -MP -MT $@ -MF $(@:.passed=.d) $<
	touch $@

format:
	clang-format -i $(C_FILES)

-include $(ALL_C:%.c=$(BUILD)/tidy/%.d)
