/* Declares a map in a BPF program. */
#pragma once

#define MAP(name, kind, key_type, value_type, count) \
	struct {                                     \
		__uint(type, kind);                  \
		__type(key, key_type);               \
		__type(value, value_type);           \
		__uint(max_entries, count);          \
	} name SEC(".maps")
