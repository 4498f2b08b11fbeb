# The agent of `profiler calls`, which is built into the profiler. It runs inside other programs
# without libc, so it takes neither sanitizers nor the flags that a packager chose for programs.
# It is loaded through LD_AUDIT, which musl lacks.
ifneq ($(filter-out %-musl,$(filter x86_64-%,$(shell $(CC) -dumpmachine))),)
AGENT := $(BUILD)/calls-agent.so
AGENT_SOURCES := $(sort $(wildcard util/calls/agent/*.c arch/x86/agent/*.[cS])) \
	util/calls/environment.c
AGENT_OBJECTS := $(AGENT_SOURCES:%=$(BUILD)/%.o)
AGENT_FLAGS := -O2 -flto -fPIC -fvisibility=hidden -ffreestanding -mgeneral-regs-only -mprfchw \
	-fno-stack-protector -fcf-protection=none -U_FORTIFY_SOURCE

$(AGENT_OBJECTS): $(BUILD)/%.o: % | build-packages
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(WARNINGS) $(AGENT_FLAGS) -MMD -MP -c -o $@ $<

$(AGENT): $(AGENT_OBJECTS)
	$(CC) $(AGENT_FLAGS) -shared -nostdlib -Wl,-z,defs,-z,now,--eh-frame-hdr -o $@ $^

$(BUILD)/util/calls/agent-file.o: $(AGENT)
$(BUILD)/util/calls/agent-file.o: private LANGUAGE += -DAGENT_FILE='"$(AGENT)"'
endif
