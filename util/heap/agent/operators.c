/*
 * C++'s operators new and delete. Those of the standard libraries call malloc and free, and so need
 * nothing from us, and a program's own must be left to do as they please: both are passed on. But
 * an allocator such as jemalloc brings operators that go around its malloc, and these we replace.
 *
 * Whatever follows an operator's first argument is an integer or a reference, and at most two, so
 * one signature serves to pass all on.
 */
#include <dlfcn.h>
#include <stdlib.h>
#include <sys/auxv.h>

#include "util/heap/agent/agent.h"
#include "util/heap/agent/libc.h"

typedef void *new_function(size_t size, size_t second, size_t third);
typedef void delete_function(void *block, size_t second, size_t third);

struct cxx_operator {
	const char *name;
	void *original; /* NULL if it came with a dlopen() that kept it local */
	_Atomic enum { UNKNOWN, PASSED_ON, REPLACED } treatment;
};

static atomic_bool any_was_called;

static NOINLINE void examine(struct cxx_operator *op)
{
	any_was_called = true;
	next__find();
	op->original = dlsym(RTLD_NEXT, op->name);
	if (!op->original)
		dlerror(); /* or the program would take the failure for one of its own */
	op->treatment = op->original && !same_binary(op->original, next.malloc) ? PASSED_ON :
										  REPLACED;
}

static inline bool is_passed_on(struct cxx_operator *op)
{
	if (unlikely(op->treatment == UNKNOWN))
		examine(op);
	return op->treatment == PASSED_ON && op->original;
}

/* Without memory, it is for the real one to call the new-handler and to throw. */
static NOINLINE new_function *original_for(const struct cxx_operator *op, const void *caller)
{
	Dl_info info;

	if (op->original)
		return op->original;

	void *library = dladdr(caller, &info) ? dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD) :
						NULL;
	void *found = library ? dlsym(library, op->name) : NULL;

	if (!found || same_binary(found, op))
		abort();
	return found;
}

static inline void *allocate(size_t size, size_t alignment)
{
	void *block = NULL;

	if (alignment <= sizeof(void *))
		return malloc(size ?: 1);
	return posix_memalign(&block, alignment, size ?: 1) ? NULL : block;
}

#define NEW_OPERATOR(symbol, is_aligned)                                                    \
	EXPORTED new_function symbol;                                                       \
	void *symbol(size_t size, size_t second, size_t third)                              \
	{                                                                                   \
		static struct cxx_operator op = { .name = #symbol };                        \
                                                                                            \
		if (is_passed_on(&op))                                                      \
			return ((new_function *)op.original)(size, second, third);          \
		return allocate(size, (is_aligned) ? second : 0) ?:                         \
			       original_for(&op, __builtin_return_address(0))(size, second, \
									      third);       \
	}

#define DELETE_OPERATOR(symbol)                                                 \
	EXPORTED delete_function symbol;                                        \
	void symbol(void *block, size_t second, size_t third)                   \
	{                                                                       \
		static struct cxx_operator op = { .name = #symbol };            \
                                                                                \
		if (is_passed_on(&op))                                          \
			((delete_function *)op.original)(block, second, third); \
		else                                                            \
			free(block);                                            \
	}

/* Each for one object, and for an array. In these names, m is size_t and Pv is void *. */
#define NEW_OPERATORS(rest, is_aligned) \
	NEW_OPERATOR(_Znwm##rest, is_aligned) NEW_OPERATOR(_Znam##rest, is_aligned)
#define DELETE_OPERATORS(rest) DELETE_OPERATOR(_ZdlPv##rest) DELETE_OPERATOR(_ZdaPv##rest)

#define ALL_OPERATORS                                      \
	NEW_OPERATORS(, false)                             \
	NEW_OPERATORS(RKSt9nothrow_t, false)               \
	NEW_OPERATORS(St11align_val_t, true)               \
	NEW_OPERATORS(St11align_val_tRKSt9nothrow_t, true) \
	DELETE_OPERATORS()                                 \
	DELETE_OPERATORS(m)                                \
	DELETE_OPERATORS(RKSt9nothrow_t)                   \
	DELETE_OPERATORS(St11align_val_t)                  \
	DELETE_OPERATORS(mSt11align_val_t)                 \
	DELETE_OPERATORS(St11align_val_tRKSt9nothrow_t)

ALL_OPERATORS

#undef NEW_OPERATOR
#undef DELETE_OPERATOR
#define NEW_OPERATOR(symbol, is_aligned) (const void *)(symbol),
#define DELETE_OPERATOR(symbol) (const void *)(symbol),

/*
 * Ours would come before those of a plugin, to which we could not pass a call on: each plugin may
 * have its own. The loader passes over a symbol whose value is 0. No lookup may fail here, as that
 * calls malloc, and the program's own may not be ready.
 */
void operators__withdraw(void)
{
	const void *const functions[] = { ALL_OPERATORS };
	char *start = NULL, *end = NULL;
	ElfW(Sym) * symbols[ARRAY_SIZE(functions)];
	size_t count = 0;

	if (any_was_called || !same_binary(next.malloc, getauxval))
		return;
	array__for_each(function, functions) {
		ElfW(Sym) *symbol = libc__symbol(*function);

		if (!symbol || !same_binary(symbol, &any_was_called))
			continue;
		symbols[count++] = symbol;
		start = start ? MIN(start, (char *)symbol) : (char *)symbol;
		end = MAX(end, (char *)(symbol + 1));
	}
	if (!count)
		return;
	start -= (uintptr_t)start % getauxval(AT_PAGESZ);
	if (mprotect(start, end - start, PROT_READ | PROT_WRITE))
		return;
	while (count--)
		symbols[count]->st_value = 0;
	mprotect(start, end - start, PROT_READ);
}
