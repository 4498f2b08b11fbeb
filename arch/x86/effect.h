#pragma once

#include "arch/effect.h"

bool x86_64__effect(const uint8_t *code, size_t size, uint64_t address, struct effect *effect);
bool i386__effect(const uint8_t *code, size_t size, uint64_t address, struct effect *effect);
