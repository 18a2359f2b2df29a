# Each plugin beside kubectl: see docs/performance.md.

FLOORS = $(patsubst tests/bench/%.c,$(BUILD)/bench/%,$(wildcard tests/bench/*.c))

.PHONY: bench

bench:
	@scripts/install-packages build cluster bench
	@$(MAKE) -s -j$(JOBS) all $(FLOORS)
	@tests/bench/run $(BUILD) $(BENCH)

$(BUILD)/bench/%: $(BUILD)/obj/tests/bench/%.o $(BUILD)/libcommon.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBRARY_LIBS) $(LDLIBS) -o $@
