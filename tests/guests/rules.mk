# make test-guests [GUESTS='5.10 arm64'] [PYTEST_FLAGS=...]
#
# Runs tests/guests on other kernels and on arm64, under qemu. systems.py describes the guests, and
# conftest.py shows how to write a test.
GUESTS ?= 5.10 6.1 newest arm64 arm64-16k
GUEST_TESTS := $(GUESTS:%=guest-%)
ARM64_CC ?= aarch64-linux-gnu-gcc
ARM64_BUILD := $(BUILD)/arm64

.PHONY: test-guests guest-tests guest-files $(GUEST_TESTS) arm64

test-guests:
	@tools/packages install build guests
	$(call tallied,guest-tests)

guest-tests: $(GUEST_TESTS)

# The tests download what they lack. This does it ahead of time.
guest-files:
	@/usr/bin/python3 -B tests/guests/systems.py $(GUESTS)

$(filter guest-arm64%,$(GUEST_TESTS)): arm64
$(filter-out guest-arm64%,$(GUEST_TESTS)): all

$(GUEST_TESTS): guest-%:
	PROFILER=$(abspath $(PROGRAM)) ARM64_PROFILER=$(abspath $(ARM64_BUILD))/profiler \
		/usr/bin/python3 -B -m pytest -q tests/guests --guest=$* $(PYTEST_FLAGS)

# Little optimisation, because compiling takes longer than the tests do.
arm64:
	+@root=$$(/usr/bin/python3 -B tests/guests/systems.py) && PKG_CONFIG_SYSROOT_DIR=$$root \
		PKG_CONFIG_LIBDIR=$$root/usr/lib/aarch64-linux-gnu/pkgconfig:$$root/usr/share/pkgconfig \
		$(MAKE) BUILD=$(ARM64_BUILD) PROGRAM=$(ARM64_BUILD)/profiler CFLAGS='-Og -Werror' \
		CC="$(ARM64_CC) --sysroot=$$root" all
