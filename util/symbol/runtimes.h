/* The runtimes that make code as they run, known by their binaries, and how to get its names. */
#pragma once

struct runtime {
	const char *binaries[4]; /* patterns for their base names */
	const char *how_to_map; /* what makes it write /tmp/perf-PID.map */
	/* What to say of time in its binary if no code was generated; or NULL. */
	const char *interpreter;
};

/* NULL if @path is none's. */
const struct runtime *runtime__of_binary(const char *path);

/* @runtime is NULL if it is unknown. */
const char *runtime__how_to_map(const struct runtime *runtime);
