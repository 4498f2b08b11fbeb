# The names of system calls and errors, from the kernel's headers.
MACROS_OF = printf '\043if __has_include(<$(1)>)\n\043include <$(1)>\n\043endif\n' | \
	$(CC) $(CPPFLAGS) -E -dM -

$(BUILD)/include/kernel-names.h: util/trace/rules.mk | build-packages
	@mkdir -p $(@D)
	@{ $(call MACROS_OF,asm/unistd.h) | grep -v -e _syscalls -e _arch_specific | \
		sed -n 's/^.define __NR_\([a-z0-9_]*\) .*/NATIVE_CALL(\1)/p'; \
	$(call MACROS_OF,asm/unistd_32.h) | \
		sed -n 's/^.define __NR_\([a-z0-9_]*\) \([0-9]*\)$$/COMPAT_CALL(\1, \2)/p'; \
	$(call MACROS_OF,asm/errno.h) | \
		sed -n 's/^.define \(E[A-Z0-9]*\) \([0-9]*\)$$/ERROR_NAME(\1, \2)/p'; } | sort >$@

$(BUILD)/util/trace/names.o tidy type-check musl-check: $(BUILD)/include/kernel-names.h
