#pragma once

#include "arch/disassembly.h"

enum probe_fitness x86_64__probe_fitness(const uint8_t *code, size_t size);
enum probe_fitness i386__probe_fitness(const uint8_t *code, size_t size);
