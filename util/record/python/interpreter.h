/* A binary that holds CPython: its version, its layout, and what its functions are for. */
#pragma once

#include "util/python/protocol.h"
#include "util/symbol/binary.h"

enum python_role {
	PYTHON_FOREIGN, /* not the interpreter's */
	PYTHON_MACHINERY, /* Python's frames replace it */
	PYTHON_EVALUATOR, /* the same, and it runs a group of them */
	/* The interpreter's, but worth seeing: the collector, the wait for the GIL. */
	PYTHON_TELLING,
};

struct python_function {
	uint64_t start, end; /* offsets in the file */
	enum python_role role;
};

struct python_interpreter {
	struct python_process unmapped; /* its addresses are those in the file */
	uint64_t code_bias; /* an address in the file's code, less its offset */
	const char *unsupported; /* why its frames cannot be read; or NULL */
	VEC(struct python_function) functions; /* by offset */
	/* The role of all other code; a program that embeds Python has some of its own. */
	enum python_role usual_role;
};

/* Whether a file of this name is worth a look. */
bool python_interpreter__may_be_at(const char *path);

/* NULL if @binary, which was mapped from @path, is no CPython. */
struct python_interpreter *python_interpreter__new(const struct binary *binary, const char *path);
void python_interpreter__free(struct python_interpreter *interpreter);

/* As it is in a process where @mapping holds its code. */
struct python_process python_interpreter__map(const struct python_interpreter *interpreter,
					      const struct mapping *mapping);

/* Whether @offset is among the first instructions of the evaluator. */
bool python_interpreter__starts_evaluator(const struct python_interpreter *interpreter,
					  uint64_t offset);

enum python_role python_interpreter__role(const struct python_interpreter *interpreter,
					  uint64_t offset);
