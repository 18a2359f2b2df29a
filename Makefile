# `make` only builds, and uses no network. `make check`, `test`, `demo`, `cluster` and `lint` first
# install what they lack.

PREFIX ?= /usr/local
BUILD ?= build
ALL_PLUGINS := $(notdir $(wildcard cmd/*))
PLUGINS ?= $(ALL_PLUGINS)
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
PKG_CONFIG ?= pkg-config
CFLAGS ?= -O2 -g

LIBRARIES = libcurl libcrypto yaml-0.1 zlib
WARNINGS = -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wformat=2 -Wstrict-prototypes \
	-Wmissing-prototypes -Wwrite-strings -Wundef -Wvla -Wno-missing-field-initializers
SANITIZERS = -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer

# Homebrew keeps curl and zlib out of pkg-config's sight, and macOS hides part of POSIX 2008.
ifeq ($(shell uname -s),Darwin)
BREW := $(shell brew --prefix 2>/dev/null)
BREW_PATH = :$(BREW)/opt/curl/lib/pkgconfig:$(BREW)/opt/zlib/lib/pkgconfig:$(BREW)/lib/pkgconfig
PKG_CONFIG := env PKG_CONFIG_PATH='$(PKG_CONFIG_PATH)$(if $(BREW),$(BREW_PATH))' $(PKG_CONFIG)
override CPPFLAGS += -D_DARWIN_C_SOURCE $(BREW:%=-I%/include)
endif

# Expanded on first use, so that a target can install pkg-config before it is asked.
LIBRARY_CFLAGS = $(eval LIBRARY_CFLAGS := $$(shell $(PKG_CONFIG) --cflags $(LIBRARIES)))$(LIBRARY_CFLAGS)
LIBRARY_LIBS = $(shell $(PKG_CONFIG) --libs $(LIBRARIES))
LANGUAGE = -std=c11 -D_XOPEN_SOURCE=700 -I. -DSUITE_VERSION='"$(VERSION)"' $(LIBRARY_CFLAGS) $(CPPFLAGS)

VERSION := $(shell cat VERSION)
sources_under = $(wildcard $(1)/*.c $(1)/*/*.c $(1)/*/*/*.c)
plugin_sources = $(call sources_under,cmd/$(1))
unit_sources = $(call sources_under,tests/unit/$(1)) \
	$(filter-out %/main.c,$(call plugin_sources,$(1)))

COMMON_SOURCES := $(call sources_under,common)
SOURCES := $(COMMON_SOURCES) $(foreach plugin,$(PLUGINS),$(call plugin_sources,$(plugin)))
# The suite named "suite" compares the plugins, so it needs them all.
SUITES ?= common $(PLUGINS) $(if $(filter-out $(PLUGINS),$(ALL_PLUGINS)),,suite)
TEST_SOURCES := $(foreach suite,$(SUITES),$(call sources_under,tests/unit/$(suite)))

ALL_C := $(SOURCES) $(TEST_SOURCES) $(wildcard tests/e2e/*/*.c tests/fuzz/*.c tests/bench/*.c release/*.c)

BINARIES := $(PLUGINS:%=$(BUILD)/bin/kubectl-%)
SANITIZED_BINARIES := $(PLUGINS:%=$(BUILD)/sanitized/bin/kubectl-%)
UNIT_TESTS := $(patsubst tests/unit/%,$(BUILD)/sanitized/unit/%,$(wildcard $(SUITES:%=tests/unit/%)))

# $(call objects,DIRECTORY,SOURCES)
objects = $(patsubst %.c,$(1)/obj/%.o,$(2))

.PHONY: all sanitized install uninstall clean check test test-nodes test-versions unit demo cluster docs picture
.SECONDEXPANSION:
.SECONDARY:
.DELETE_ON_ERROR:

all: $(BINARIES)
sanitized: $(SANITIZED_BINARIES)

$(BUILD)/obj/%.o: %.c VERSION
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(WARNINGS) $(CFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/sanitized/obj/%.o: %.c VERSION
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(if $(filter tests/%,$<),,$(WARNINGS)) $(SANITIZERS) -MMD -MP -c $< -o $@

$(BUILD)/libcommon.a: $(call objects,$(BUILD),$(COMMON_SOURCES))
$(BUILD)/sanitized/libcommon.a: $(call objects,$(BUILD)/sanitized,$(COMMON_SOURCES))
%/libcommon.a:
	rm -f $@ && $(AR) rcs $@ $^

$(BUILD)/bin/kubectl-%: $$(call objects,$(BUILD),$$(call plugin_sources,$$*)) $(BUILD)/libcommon.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBRARY_LIBS) $(LDLIBS) -o $@

$(BUILD)/sanitized/bin/kubectl-%: $$(call objects,$(BUILD)/sanitized,$$(call plugin_sources,$$*)) \
		$(BUILD)/sanitized/libcommon.a
	@mkdir -p $(@D)
	$(CC) $(SANITIZERS) $^ $(LIBRARY_LIBS) -o $@

$(BUILD)/sanitized/unit/%: $$(call objects,$(BUILD)/sanitized,$$(call unit_sources,$$*)) \
		$(BUILD)/sanitized/libcommon.a
	@mkdir -p $(@D)
	$(CC) $(SANITIZERS) $^ $(LIBRARY_LIBS) $$($(PKG_CONFIG) --libs criterion) -o $@

$(BUILD)/man/kubectl-%.1: $(BUILD)/bin/kubectl-%
	@mkdir -p $(@D)
	$< __manual >$@

# $(call installed_files,ACTION): calls ACTION with the mode, source and destination of each.
installed_files = $(foreach name,$(PLUGINS), \
	$(call $(1),755,$(BUILD)/bin/kubectl-$(name),bin/kubectl-$(name)) \
	$(call $(1),755,completions/kubectl_complete-$(name),bin/kubectl_complete-$(name)) \
	$(call $(1),644,$(BUILD)/man/kubectl-$(name).1,share/man/man1/kubectl-$(name).1) \
	$(call $(1),644,completions/plugins.bash,share/bash-completion/completions/kubectl-$(name)) \
	$(call $(1),644,completions/plugins.zsh,share/zsh/site-functions/_kubectl-$(name)) \
	$(call $(1),644,completions/plugins.fish,share/fish/vendor_completions.d/kubectl-$(name).fish))
install_file = (umask 022 && mkdir -p '$(DESTDIR)$(PREFIX)/$(dir $(3))') && \
	install -m $(1) $(2) '$(DESTDIR)$(PREFIX)/$(3)' &&
remove_file = rm -f '$(DESTDIR)$(PREFIX)/$(3)' &&

install: all $(PLUGINS:%=$(BUILD)/man/kubectl-%.1)
	@$(call installed_files,install_file) echo 'Installed in $(DESTDIR)$(PREFIX): $(PLUGINS)'

uninstall:
	@$(call installed_files,remove_file) echo 'Removed from $(DESTDIR)$(PREFIX): $(PLUGINS)'

clean:
	rm -rf $(BUILD)

test:
	@scripts/install-packages build cluster test
	@$(MAKE) -s -j$(JOBS) sanitized unit
	@tests/e2e/run $(BUILD)/sanitized/bin $(SUITES)

# $(call test_tagged,TAG): runs the end-to-end cases with that bats tag.
test_tagged = $(if $(call tagged_files,$(1)), \
	tests/e2e/run $(BUILD)/sanitized/bin $(call tagged_files,$(1)) -- --filter-tags $(1))
tagged_files = $(shell grep -lE 'bats (test|file)_tags=.*$(1)' /dev/null \
	$(wildcard $(SUITES:%=tests/e2e/%/*.bats)))

check:
	@scripts/install-packages build cluster test
	@$(MAKE) -s -j$(JOBS) sanitized unit
	@$(call test_tagged,smoke)

test-versions:
	@scripts/install-packages build cluster test
	@$(MAKE) -s -j$(JOBS) sanitized
	@KUBE_VERSION=1.25 $(call test_tagged,smoke)
	@HELM_VERSION=4 $(call test_tagged,helm)

test-nodes:
	@scripts/install-packages build cluster test nodes
	@$(MAKE) -s -j$(JOBS) $(BUILD)/sanitized/bin/kubectl-safedrain
	@tests/cluster/real-nodes tests/e2e/run $(BUILD)/sanitized/bin tests/nodes

unit: $(UNIT_TESTS)
	@for suite in $^; do $$suite || exit; done

demo:
	@scripts/install-packages build cluster
	@$(MAKE) -s -j$(JOBS) all
	@demo/run $(BUILD)/bin $(PLUGINS)

cluster:
	@scripts/install-packages build cluster
	@$(MAKE) -s -j$(JOBS) all
	@tests/cluster/playground $(BUILD)/bin

$(BUILD)/findings.md: scripts/list-findings $(ALL_PLUGINS:%=$(BUILD)/bin/kubectl-%)
	$^ >$@

docs: $(BUILD)/findings.md
	cp $< docs/findings.md

picture: all
	@scripts/install-packages cluster test
	scripts/draw-drain $(BUILD)/bin >$(BUILD)/drain.svg
	cp $(BUILD)/drain.svg docs/drain.svg

include tests/e2e/common/probe.mk tests/fuzz/fuzz.mk tests/bench/bench.mk release/release.mk
include scripts/lint.mk

-include $(foreach tree,obj sanitized/obj,$(ALL_C:%.c=$(BUILD)/$(tree)/%.d))
