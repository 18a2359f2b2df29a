# The program through which the `common` suite drives the client library.

PROBE_SOURCE = tests/e2e/common/probe.c

sanitized: $(BUILD)/sanitized/bin/probe

$(BUILD)/sanitized/bin/probe: $(call objects,$(BUILD)/sanitized,$(PROBE_SOURCE)) \
		$(BUILD)/sanitized/libcommon.a
	@mkdir -p $(@D)
	$(CC) $(SANITIZERS) $^ $(LIBRARY_LIBS) -o $@
