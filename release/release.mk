# Static binaries and their krew manifests: see docs/releasing.md.

ARCHITECTURES ?= amd64 arm64

.PHONY: dist test-dist

# RELEASE_URL travels in the environment, where no shell can reinterpret it.
dist:
	@scripts/install-packages dist
	@release/package --check $(PLUGINS)
	@for arch in $(ARCHITECTURES); do \
		JOBS=$(JOBS) release/build $$arch $(BUILD)/static/$$arch $(PLUGINS) || exit; \
	done
	@release/package --output $(BUILD)/dist $(ARCHITECTURES:%=--from $(BUILD)/static/%) $(PLUGINS)
	@release/image $(BUILD)/dist

# E2E_TAG=smoke runs only the end-to-end cases with that tag.
RELEASE_CASES = $(if $(E2E_TAG),$(call tagged_files,$(E2E_TAG)) -- --filter-tags $(E2E_TAG),$(SUITES))

test-dist: dist
	@scripts/install-packages build cluster test nodes disttest
	@E2E_SUITES='$(RELEASE_CASES)' tests/release/run $(BUILD) $(PLUGINS)
