# The BPF program that reads Python's frames, which is built into the profiler. It needs libbpf and
# clang. Without either, root reads them as an ordinary user does.
BPF_CC ?= clang
ifneq ($(and $(HAVE_BPF),$(shell command -v $(BPF_CC))),)
PYTHON_BPF := $(BUILD)/util/record/python/walk.bpf.o
BPF_FLAGS = -target bpf -mcpu=v3 -O2 -g -ffreestanding -I. $(LIBRARY_CFLAGS) \
	-idirafter /usr/include/$(shell $(BPF_CC) -print-multiarch 2>/dev/null)

$(PYTHON_BPF): util/record/python/agent/walk.bpf.c | build-packages
	@mkdir -p $(@D)
	$(BPF_CC) $(BPF_FLAGS) -Wall -Werror -fdebug-prefix-map=$(CURDIR)=. -MMD -MP -c -o $@ $<

$(BUILD)/util/record/python/bpf.o: $(PYTHON_BPF)
$(BUILD)/util/record/python/bpf.o: private LANGUAGE += -DPYTHON_BPF_FILE='"$(PYTHON_BPF)"'
endif
$(BUILD)/util/record/python/bpf.o: $(BUILD)/config.mk
