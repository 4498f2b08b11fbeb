# make test [STRICT=1] [PYTEST_FLAGS=...]	unit tests and end-to-end tests
# make test-extended				the end-to-end tests that are marked extended, and the
#						fuzzers' seeds, which need a build of their own
# make test AGAIN=1				without the tests that are marked once
#
# They end in one line of totals; tests/tally says how, and what STRICT does.
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*.c))
UNIT_SUPPORT := $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/unit/support/*.c))
TEST_PARTS ?= unit-tests e2e-tests
MARKS := not extended$(if $(AGAIN), and not once)

# $(call tallied,TARGETS) makes each target, goes on after a failure, and prints the totals.
# A caller that sets TEST_RESULTS gets the lines that were counted.
define tallied
+@export TEST_RESULTS="$${TEST_RESULTS:-$(abspath $(BUILD))/$@.results}"; : >"$$TEST_RESULTS"; \
	for part in $(1); do tests/tally many $$part $(MAKE) --silent --keep-going $$part; done; \
	tests/tally sum
endef

.PHONY: test test-extended test-packages test-programs
.PHONY: unit-tests e2e-tests extended-tests $(UNIT_TESTS:%=%.run)

test-packages:
	@tools/packages install build test $(if $(AGAIN),,once)

# A make of its own, which finds the libraries that were just installed.
test-programs: test-packages
	@$(MAKE) all $(UNIT_TESTS)

test: test-packages
	$(call tallied,$(TEST_PARTS))

test-extended:
	@tools/packages install build manual test once extended
	$(call tallied,extended-tests fuzz-replay)

$(UNIT_TESTS): %: %.o $(UNIT_SUPPORT) $(LIBRARY)
	$(LINK) -o $@ $^ $(LIBS) -lcmocka

unit-tests: $(UNIT_TESTS:%=%.run)

$(UNIT_TESTS:%=%.run): %.run: %
	@tests/tally cmocka $<

# Debian's pytest belongs to Debian's Python, which may not be the first in PATH.
# Tests often wait, for a terminal or a sleeping workload, so there are more workers than two CPUs.
extended-tests: MARKS := extended
e2e-tests extended-tests: all
	PROFILER=$(abspath $(PROGRAM)) SANITIZE=$(SANITIZE) \
		/usr/bin/python3 -B -m pytest -n 3 -m '$(MARKS)' $(PYTEST_FLAGS)
