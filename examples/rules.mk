EXAMPLES := $(BUILD)/examples

.PHONY: demo examples

# The recording goes to ./perf.data, where the other commands look for it.
demo:
	@tools/packages install build demo
	@$(MAKE) --silent all examples
	@examples/record ./$(PROGRAM) -g $(EXAMPLES)/demo $(EXAMPLES)/libwords.so
	PERF_PAGER=cat ./$(PROGRAM) report --stdio --no-children --sort dso,symbol --percent-limit 5

examples: $(EXAMPLES)/demo $(EXAMPLES)/libwords.so

$(EXAMPLES)/demo: examples/demo.c
	@mkdir -p $(@D)
	$(CC) -O2 -g -o $@ $<

$(EXAMPLES)/libwords.so: examples/words.c
	@mkdir -p $(@D)
	$(CC) -O2 -g -shared -fPIC -o $@ $<
