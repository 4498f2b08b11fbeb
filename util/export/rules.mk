# A page is one file, so its modules are joined into one script. That takes no more than dropping
# their imports, each of which is one line, as no two modules define the same name.
PAGE := util/export/page
PAGE_MODULES := $(filter-out %/main.js %/svg.js,$(sort $(wildcard $(PAGE)/*.js)))

$(BUILD)/page.js: $(PAGE_MODULES) $(PAGE)/main.js
$(BUILD)/svg.js: $(PAGE)/pattern.js $(PAGE)/text.js $(PAGE)/svg.js
$(BUILD)/page.js $(BUILD)/svg.js:
	@mkdir -p $(@D)
	sed -e '/^import /d' -e 's/^export //' $^ >$@

$(BUILD)/util/export/html.o: $(BUILD)/page.js $(PAGE)/page.css $(PAGE)/body.html
$(BUILD)/util/export/svg.o: $(BUILD)/svg.js $(PAGE)/svg.css
LANGUAGE += -DSCRIPTS='"$(BUILD)"'
