# make fuzz [FUZZERS='perf-data ...'] [SECONDS=600]	search for faults; findings go to build/fuzz
# make fuzz-replay					grow a small corpus from the seeds, and run it
FUZZERS ?= $(basename $(notdir $(wildcard tests/fuzz/*.c)))
SECONDS ?= 600
FUZZ_BUILD := build/fuzz
FUZZ_FLAGS := CC=clang BUILD=$(FUZZ_BUILD) SANITIZE=fuzzer-no-link,address,undefined CFLAGS='-O1 -g'

.PHONY: fuzz fuzz-replay run-fuzzers $(FUZZERS:%=run-fuzzer-%)

fuzz:
	@$(MAKE) $(FUZZ_FLAGS) run-fuzzers FUZZ_LIMIT=-max_total_time=$(SECONDS)

fuzz-replay:
	@$(MAKE) $(FUZZ_FLAGS) run-fuzzers FUZZ_LIMIT='-seed=1 -runs=3000' TALLY=1

run-fuzzers: $(FUZZERS:%=run-fuzzer-%)

$(FUZZERS:%=$(BUILD)/tests/fuzz/%): %: %.o $(LIBRARY)
	$(LINK) -fsanitize=fuzzer -o $@ $^ $(LIBS)

$(BUILD)/corpus/perf-data: tests/fuzz/make_seeds.py
	@mkdir -p $@
	/usr/bin/python3 -B $< $@

$(BUILD)/corpus/%:
	@mkdir -p $@

$(FUZZERS:%=run-fuzzer-%): run-fuzzer-%: $(BUILD)/tests/fuzz/% $(BUILD)/corpus/%
	PERF_BUILDID_DIR=/nonexistent $(if $(TALLY),tests/tally one $<) \
		$< $(FUZZ_LIMIT) -max_len=8192 -timeout=20 \
		-artifact_prefix=$(BUILD)/$*- $(BUILD)/corpus/$* $(wildcard tests/fuzz/seeds/$*)
