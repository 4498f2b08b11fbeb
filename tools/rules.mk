PROJECT_FILES = $(wildcard $(shell git ls-files --cached --others --exclude-standard))
C_FILES = $(filter %.c %.h %.cpp,$(PROJECT_FILES))
SCRIPTS = $(shell grep -lE '^\#!.*(/| )(ba)?sh$$' $(PROJECT_FILES)) $(filter %.bash,$(PROJECT_FILES))
PYTHON_FILES = $(filter %.py,$(PROJECT_FILES))
ESLINT := eslint@9.39.1 @eslint/js@9.39.1 globals@16.5.0
# Narrow this to lint a few files: make tidy TIDY='util/base/*.c'
TIDY = $(filter-out %.bpf.c,$(filter %.c,$(C_FILES)))
TYPED = $(filter-out tests/% examples/% %.bpf.c,$(filter %.c,$(C_FILES)))
JNI_FLAGS := $(addprefix -isystem /usr/lib/jvm/default-java/include,/ /linux)
MUSL_LANGUAGE = $(subst -isystem,-idirafter,$(LANGUAGE)) -idirafter /usr/include

.PHONY: lint format format-check tidy script-check type-check layer-check musl-check

lint:
	@tools/packages install build lint
	@$(MAKE) format-check
	@$(MAKE) tidy script-check
	@$(MAKE) type-check musl-check layer-check

format:
	@clang-format -i $(C_FILES)

format-check:
	@clang-format --dry-run --Werror $(C_FILES)

tidy:
	@printf '%s\n' $(TIDY) | xargs -P "$$(nproc)" -I{} \
		clang-tidy --quiet {} -- $(LANGUAGE) $(JNI_FLAGS) -fno-caret-diagnostics

script-check:
	@shellcheck $(SCRIPTS)
	@/usr/bin/python3 -m flake8 $(PYTHON_FILES)
	@modules=$$(tools/fetch npm $(ESLINT))/node_modules && NODE_PATH=$$modules \
		$$modules/.bin/eslint --config tools/eslint.config.js $(filter %.js,$(PROJECT_FILES))

type-check:
	@for compiler in gcc clang; do printf '%s\n' $(TYPED) | xargs -P "$$(nproc)" -n 16 \
		$$compiler $(LANGUAGE) $(WARNINGS) -Werror -fsyntax-only || exit; done
	@/usr/bin/python3 -m mypy --strict --cache-dir=$(BUILD)/mypy \
		$(filter-out tests/%,$(PYTHON_FILES))

# With musl's headers for glibc's; the other libraries' headers lie among glibc's, and come last.
musl-check:
	@printf '%s\n' $(SOURCES) perf.c | xargs -P "$$(nproc)" -n 16 musl-gcc $(MUSL_LANGUAGE) \
		$(WARNINGS) -Wno-sign-compare -Werror -fsyntax-only

layer-check:
	@/usr/bin/python3 tools/check_layers.py $(filter-out tests/% examples/% packaging/%,$(C_FILES))
