# The program, with a recording in place of the kernel's rings; see drain.c.
REPLAYER := $(BUILD)/tests/replay/profiler

$(REPLAYER): $(BUILD)/perf.o $(BUILD)/tests/replay/drain.o $(filter-out %/drain.o,$(OBJECTS))
	$(LINK) -Wl,--wrap=pool__run -o $@ $^ $(LIBS)

e2e-tests: export REPLAYER := $(abspath $(REPLAYER))
e2e-tests: $(REPLAYER)
