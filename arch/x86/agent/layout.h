/* Sizes that the assembly and the C code must agree on. */
#pragma once

/* Of struct registers, without the return address. */
#define SAVED_REGISTERS_SIZE 128

/* A thunk's last bytes are the primer of the next: see trampolines.S. */
#define THUNK_SIZE 32
#define PRIMER_SIZE 2
#define RETURN_THUNKS (1 << 19)
#define IMPORT_THUNKS (1 << 17)

/* From a thunk's code to its data. */
#define THUNK_DATA_DISTANCE ((RETURN_THUNKS + IMPORT_THUNKS) * THUNK_SIZE)

/* Within the data. */
#define THUNK_TARGET_OFFSET 0
#define THUNK_HOOK_OFFSET 16
