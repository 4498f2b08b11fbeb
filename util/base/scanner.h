/*
 * Reads fields of any alignment and byte order from untrusted bytes. A read past the end yields
 * zeros and sets @overrun, so a run of reads needs one check at its end.
 */
#pragma once

#include <byteswap.h>
#include <string.h>

#include "util/base/compiler.h"

struct scanner {
	const uint8_t *next;
	size_t left;
	bool swapped;
	bool overrun;
};

/* The next @size bytes, or NULL. */
static inline const void *scanner__take(struct scanner *scanner, uint64_t size)
{
	const uint8_t *taken = scanner->next;

	if (unlikely(size > scanner->left)) {
		scanner->overrun = true;
		scanner->left = 0;
		return NULL;
	}
	scanner->next += size;
	scanner->left -= size;
	return taken;
}

static inline const void *scanner__take_array(struct scanner *scanner, uint64_t count, size_t size)
{
	uint64_t total;

	return scanner__take(scanner,
			     __builtin_mul_overflow(count, size, &total) ? UINT64_MAX : total);
}

/* Fails, leaving @out alone, if there is too little. */
static inline bool scanner__copy(struct scanner *scanner, void *out, size_t size)
{
	const void *bytes = scanner__take(scanner, size);

	if (likely(bytes))
		memcpy(out, bytes, size);
	return bytes;
}

#define DEFINE_SCANNER_READ(bits)                                                \
	static inline uint##bits##_t scanner__u##bits(struct scanner *scanner)   \
	{                                                                        \
		uint##bits##_t value = 0;                                        \
                                                                                 \
		scanner__copy(scanner, &value, sizeof(value));                   \
		return unlikely(scanner->swapped) ? bswap_##bits(value) : value; \
	}

static inline uint8_t scanner__u8(struct scanner *scanner)
{
	const uint8_t *byte = scanner__take(scanner, 1);

	return byte ? *byte : 0;
}

DEFINE_SCANNER_READ(16)
DEFINE_SCANNER_READ(32)
DEFINE_SCANNER_READ(64)

/* Seven bits in each byte, the lowest first: LEB128, or Go's varint. */
static inline uint64_t scanner__leb(struct scanner *scanner)
{
	enum { BITS = 7, MORE = 1 << BITS };
	uint64_t number = 0;
	uint8_t byte = MORE;

	for (unsigned int shift = 0; byte & MORE && scanner__copy(scanner, &byte, 1); shift += BITS)
		number |= shift < 64 ? (uint64_t)(byte % MORE) << shift : 0;
	return number;
}

/* The same, where the highest of those bits is the sign. */
static inline int64_t scanner__signed_leb(struct scanner *scanner)
{
	const uint8_t *start = scanner->next;
	uint64_t number = scanner__leb(scanner), bits = 7 * (uint64_t)(scanner->next - start);
	uint64_t sign = bits && bits < 64 ? UINT64_C(1) << (bits - 1) : 0;

	return (int64_t)((number ^ sign) - sign);
}

/* A string with its terminator; "" if it has none. */
static inline const char *scanner__string(struct scanner *scanner)
{
	size_t length = scanner->left ? strnlen((const char *)scanner->next, scanner->left) : 0;

	return scanner__take(scanner, length + 1) ?: "";
}

/* Takes the next @size bytes as a scanner of their own. */
static inline struct scanner scanner__part(struct scanner *scanner, uint64_t size)
{
	const uint8_t *bytes = scanner__take(scanner, size);

	return (struct scanner){ bytes ?: scanner->next, bytes ? size : 0, scanner->swapped,
				 !bytes };
}

/* The @size bytes that lie @offset ahead, without moving. */
static inline struct scanner scanner__at(struct scanner scanner, uint64_t offset, uint64_t size)
{
	struct scanner part;

	scanner__take(&scanner, offset);
	part = scanner__part(&scanner, size);
	part.overrun |= scanner.overrun;
	return part;
}
