# `make` builds ./profiler; everything else that is built goes under $(BUILD).
#
#   make demo     install what is missing, build, and profile the bundled example
#   make test     install what is missing, build, and run the tests
#                 (test-extended has the slow ones; see tests/rules.mk)
#   make test-guests  the same on other kernels and on arm64; see tests/guests/rules.mk
#   make lint     check format, style, types and the direction of includes
#   make format   apply the format
#   make install  under $(prefix); also uninstall, dist, deb and portable
#   make bench    race perf; see tests/bench/rules.mk
#   make fuzz     see tests/fuzz/rules.mk
#
# SANITIZE=address,undefined or SANITIZE=thread builds and tests in a folder of its own.
# NO_TUI=1 and the like leave a part out; see tools/libraries.txt.
# A folder with needs of its own has a rules.mk.

VERSION := 0.1.0
comma := ,

ifdef SANITIZE
BUILD ?= build/$(subst $(comma),-,$(SANITIZE))
PROGRAM ?= $(BUILD)/profiler
SANITIZER_FLAGS := -fsanitize=$(SANITIZE) -fno-sanitize-recover=all -fno-omit-frame-pointer
endif
BUILD ?= build
PROGRAM ?= profiler

PKG_CONFIG ?= pkg-config
REFUSED_EXTRAS := $(foreach name,$(filter NO_%,$(.VARIABLES)),$(if $($(name)),$(name)))
$(shell CC='$(CC)' CPPFLAGS='$(CPPFLAGS)' PKG_CONFIG='$(PKG_CONFIG)' \
	tools/configure $(BUILD) $(REFUSED_EXTRAS))
include $(BUILD)/config.mk

CFLAGS ?= -O2 -g
# Loading two fields as one vector stalls when they were just stored one by one, as a sample's are.
TUNING := -fno-tree-slp-vectorize
WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes -Wvla
LANGUAGE := -std=gnu17 -D_GNU_SOURCE -DPROFILER_VERSION='"$(VERSION)"' -I. \
	-I$(BUILD)/include $(LIBRARY_CFLAGS)
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(TUNING) $(CPPFLAGS) $(CFLAGS) $(SANITIZER_FLAGS) \
	-pthread -MMD -MP
LINK = $(CC) $(CFLAGS) $(SANITIZER_FLAGS) $(LDFLAGS) -pthread -Wl,--as-needed
LIBS := $(LIBRARY_LIBS) -lm

# Code in a folder named agent is loaded into other programs, and is no part of ours.
SOURCES := $(sort $(shell find builtin ui util $(wildcard arch) -name '*.c' -not -path '*/agent/*'))
ifndef HAVE_TUI
# The functions that call into it are never reached, and the linker must drop them.
SOURCES := $(filter-out ui/tui/%,$(SOURCES))
COMPILE += -ffunction-sections
LINK += -Wl,--gc-sections
endif
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)
LIBRARY := $(BUILD)/libprofiler.a

.PHONY: all clean build-packages
.DELETE_ON_ERROR:
MAKEFLAGS += --no-print-directory $(if $(filter 0,$(MAKELEVEL)),--jobs=$(shell nproc))

all: $(PROGRAM)

$(PROGRAM): $(BUILD)/perf.o $(OBJECTS)
	$(LINK) -o $@ $^ $(LIBS)
	@for extra in $(MISSING_EXTRAS); do \
		echo "Built with NO_$${extra%:*}=1: $$(tools/packages name $${extra#*:}) is missing." >&2; \
	done

$(LIBRARY): $(OBJECTS)
	@$(RM) $@
	$(AR) rcsT $@ $^

$(BUILD)/%.o: %.c | build-packages
	@mkdir -p $(@D)
	$(COMPILE) -c -o $@ $<

build-packages:
	@for tool in $(firstword $(CC)) $(firstword $(PKG_CONFIG)); do command -v $$tool >/dev/null || \
		{ echo "Missing program: $$tool. See Documentation/install.md." >&2; exit 1; }; done
ifneq ($(MISSING_LIBRARIES),)
	@echo "Missing packages: $$(tools/packages name $(MISSING_LIBRARIES))" >&2
	@echo "See Documentation/install.md. On Debian: tools/packages install build" >&2
	@exit 1
endif

clean:
	$(RM) -r build profiler

include $(sort $(shell find . -name rules.mk -not -path './build/*'))
-include $(shell find $(BUILD) -name '*.d' 2>/dev/null)
