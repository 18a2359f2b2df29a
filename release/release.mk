# Released binaries and their krew manifests: see docs/releasing.md.

SYSTEMS ?= linux darwin
ARCHITECTURES ?= amd64 arm64
PLATFORMS ?= $(foreach system,$(SYSTEMS),$(ARCHITECTURES:%=$(system)/%))

# $(call platform_build,PLATFORM): build/static/amd64 for Linux, and build/darwin/amd64 for macOS.
platform_build = $(BUILD)/$(1:linux/%=static/%)

.PHONY: dist test-dist

# RELEASE_URL travels in the environment, where no shell can reinterpret it.
dist:
	@scripts/install-packages dist
	@release/package --check $(PLUGINS)
	@$(foreach platform,$(PLATFORMS), \
		JOBS=$(JOBS) release/build $(platform) $(call platform_build,$(platform)) $(PLUGINS) &&) true
	@release/package --output $(BUILD)/dist $(PLUGINS) \
		$(foreach platform,$(PLATFORMS),--from $(call platform_build,$(platform)))
	@release/image $(BUILD)/dist

# E2E_TAG=smoke runs only the end-to-end cases with that tag.
RELEASE_CASES = $(if $(E2E_TAG),$(call tagged_files,$(E2E_TAG)) -- --filter-tags $(E2E_TAG),$(SUITES))

test-dist: dist
	@scripts/install-packages build cluster test nodes disttest
	@PLATFORM_NAMES='$(PLATFORMS)' E2E_SUITES='$(RELEASE_CASES)' tests/release/run $(BUILD) $(PLUGINS)
