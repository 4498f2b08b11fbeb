$(BUILD)/util/export/html.o $(BUILD)/util/export/svg.o: $(wildcard util/export/page/*)
