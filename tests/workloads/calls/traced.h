#pragma once

#include <stdio.h>
#include <stdlib.h>

/* Keeps a function whole and called, and keeps its callers from assuming what it returns. */
#ifdef __clang__
#define TRACED __attribute__((noinline, noduplicate, weak))
#else
#define TRACED __attribute__((noipa))
#endif

/* After a call, keeps that from becoming a jump. */
#define NO_TAIL_CALL() __asm__ volatile("" ::: "memory")

#define CHECK(condition) ((condition) ? (void)0 : (puts("failed: " #condition), exit(99)))
