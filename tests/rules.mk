UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*.c))
UNIT_SUPPORT := $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/unit/support/*.c))

.PHONY: test unit-tests e2e-tests

test:
	@tools/packages install build test
	@$(MAKE) unit-tests
	@$(MAKE) e2e-tests
	$(if $(SANITIZE),,@$(MAKE) fuzz-replay)

$(UNIT_TESTS): %: %.o $(UNIT_SUPPORT) $(LIBRARY)
	$(LINK) -o $@ $^ $(LIBS) -lcmocka

unit-tests: $(UNIT_TESTS)
	@set -e; for test in $^; do $$test; done

# Debian's pytest belongs to Debian's Python, which may not be the first in PATH.
e2e-tests: all
	PROFILER=$(abspath $(PROGRAM)) SANITIZE=$(SANITIZE) \
		/usr/bin/python3 -B -m pytest -n 2 $(PYTEST_FLAGS)
