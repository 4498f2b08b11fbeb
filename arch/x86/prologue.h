#pragma once

#include "arch/convention.h"

/* See struct arch_convention. */
struct value_place x86_64__follow_prologue(const uint8_t *code, size_t size, unsigned int number);
bool x86_64__reads_result(const uint8_t *code, size_t size);
