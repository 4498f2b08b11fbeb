# The agent of `record --heap`, which is built into the profiler. It runs inside other programs, so
# it takes neither sanitizers nor the flags that a packager chose. Exceptions pass through it.
HEAP_AGENT := $(BUILD)/heap-agent.so
HEAP_AGENT_OBJECTS := $(patsubst %,$(BUILD)/%.o,$(sort $(wildcard util/heap/agent/*.c)) \
	util/python/layout.c util/python/pages.c)
HEAP_AGENT_FLAGS := -O2 -fPIC -fvisibility=hidden -fno-builtin-malloc -fno-builtin-free \
	-fno-builtin-calloc -fno-builtin-realloc -fasynchronous-unwind-tables -fno-plt \
	-fsemantic-interposition -U_FORTIFY_SOURCE
# Not libc, whose symbols would bring versions (see agent/libc.h). These two are empty from glibc
# 2.34 on, and hold some of our symbols before.
HEAP_AGENT_LIBS := $(if $(filter %-musl,$(shell $(CC) -dumpmachine)),, \
	-nodefaultlibs -lgcc -Wl,--no-as-needed -l:libdl.so.2 -l:libpthread.so.0)

$(HEAP_AGENT_OBJECTS): $(BUILD)/%.o: % | build-packages
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(WARNINGS) $(HEAP_AGENT_FLAGS) -MMD -MP -c -o $@ $<

$(HEAP_AGENT): $(HEAP_AGENT_OBJECTS)
	$(CC) $(HEAP_AGENT_FLAGS) -shared -Wl,-z,now,--build-id -o $@ $^ \
		$(HEAP_AGENT_LIBS)

$(BUILD)/util/heap/channel.o: $(HEAP_AGENT)
$(BUILD)/util/heap/channel.o: private LANGUAGE += -DHEAP_AGENT_FILE='"$(HEAP_AGENT)"'
