PROJECT_FILES = $(wildcard $(shell git ls-files --cached --others --exclude-standard))
C_FILES = $(filter %.c %.h %.cpp,$(PROJECT_FILES))
SCRIPTS = $(shell grep -lE '^\#!.*(/| )(ba)?sh$$' $(PROJECT_FILES)) $(filter %.bash,$(PROJECT_FILES))
PYTHON_FILES = $(filter %.py,$(PROJECT_FILES))
# Narrow this to lint a few files: make tidy TIDY='util/base/*.c'
TIDY = $(filter %.c,$(C_FILES))
TYPED = $(filter-out tests/%,$(filter %.c,$(C_FILES)))

.PHONY: lint format format-check tidy script-check type-check layer-check

lint:
	@tools/packages install build lint
	@$(MAKE) format-check
	@$(MAKE) tidy script-check
	@$(MAKE) type-check layer-check

format:
	@clang-format -i $(C_FILES)

format-check:
	@clang-format --dry-run --Werror $(C_FILES)

tidy:
	@printf '%s\n' $(TIDY) | xargs -P "$$(nproc)" -I{} \
		clang-tidy --quiet {} -- $(LANGUAGE) -fno-caret-diagnostics

script-check:
	@shellcheck $(SCRIPTS)
	@/usr/bin/python3 -m flake8 $(PYTHON_FILES)

type-check:
	@for compiler in gcc clang; do printf '%s\n' $(TYPED) | xargs -P "$$(nproc)" -n 16 \
		$$compiler $(LANGUAGE) $(WARNINGS) -Werror -fsyntax-only || exit; done
	@/usr/bin/python3 -m mypy --strict --cache-dir=$(BUILD)/mypy \
		$(filter-out tests/%,$(PYTHON_FILES))

layer-check:
	@/usr/bin/python3 tools/check_layers.py $(filter-out tests/% examples/%,$(C_FILES))
