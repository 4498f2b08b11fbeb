# The BPF programs that read Python's frames and Go's stacks, which are built into the profiler.
# They need libbpf and clang. Without either, root reads those as an ordinary user does.
BPF_CC ?= clang
BPF_LOADERS := $(addprefix $(BUILD)/util/record/,bpf-stubs.o go/bpf.o python/bpf.o)
ifneq ($(and $(HAVE_BPF),$(shell command -v $(BPF_CC))),)
BPF_FLAGS = -target bpf -mcpu=v3 -O2 -g -ffreestanding -I. $(LIBRARY_CFLAGS) \
	-idirafter /usr/include/$(shell $(BPF_CC) -print-multiarch 2>/dev/null)

$(BUILD)/%.bpf.o: %.bpf.c | build-packages
	@mkdir -p $(@D)
	$(BPF_CC) $(BPF_FLAGS) -Wall -Werror -fdebug-prefix-map=$(CURDIR)=. -MMD -MP -c -o $@ $<

$(BUILD)/util/record/go/bpf.o: $(BUILD)/util/record/go/agent/other-stack.bpf.o
$(BUILD)/util/record/python/bpf.o: $(BUILD)/util/record/python/agent/walk.bpf.o
$(BPF_LOADERS): private LANGUAGE += -DBPF_PROGRAMS='"$(BUILD)/util/record"'
endif
$(BPF_LOADERS): $(BUILD)/config.mk
