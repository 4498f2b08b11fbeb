#include "util/calls/value.h"

#include <float.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>

#include "util/base/text.h"

#define SIZE(bytes) (1u << (bytes))
#define WORD_SIZES (SIZE(1) | SIZE(2) | SIZE(4) | SIZE(8))

enum { EXTENDED_SIZE = 10 };

static __uint128_t unsigned_value(const uint8_t *bytes, size_t size)
{
	__uint128_t value = 0;

	memcpy(&value, bytes, size);
	return value;
}

static __int128_t signed_value(const uint8_t *bytes, size_t size)
{
	unsigned int spare = (sizeof(__int128_t) - size) * CHAR_BIT;

	return (__int128_t)(unsigned_value(bytes, size) << spare) >> spare;
}

static void put_decimal(__uint128_t number, struct strbuf *out)
{
	char digits[40], *first = digits + sizeof(digits);

	do
		*--first = '0' + number % 10;
	while (number /= 10);
	strbuf__add(out, first, digits + sizeof(digits) - first);
}

static void format_unknown(UNUSED const struct value_type *type, UNUSED const uint8_t *bytes,
			   struct strbuf *out)
{
	strbuf__puts(out, "<optimized out>");
}

static void format_opaque(const struct value_type *type, UNUSED const uint8_t *bytes,
			  struct strbuf *out)
{
	strbuf__puts(out, type->name);
	strbuf__puts(out, "{...}");
}

static void format_unsigned(const struct value_type *type, const uint8_t *bytes, struct strbuf *out)
{
	put_decimal(unsigned_value(bytes, type->size), out);
}

static void format_signed(const struct value_type *type, const uint8_t *bytes, struct strbuf *out)
{
	__int128_t value = signed_value(bytes, type->size);

	if (value < 0)
		strbuf__putc(out, '-');
	put_decimal(value < 0 ? -(__uint128_t)value : (__uint128_t)value, out);
}

static void format_octal(const struct value_type *type, const uint8_t *bytes, struct strbuf *out)
{
	strbuf__printf(out, "%#" PRIo64, (uint64_t)unsigned_value(bytes, type->size));
}

static void format_bool(UNUSED const struct value_type *type, const uint8_t *bytes,
			struct strbuf *out)
{
	strbuf__puts(out, *bytes ? "true" : "false");
}

static void format_pointer(UNUSED const struct value_type *type, const uint8_t *bytes,
			   struct strbuf *out)
{
	strbuf__printf(out, "%#" PRIx64, (uint64_t)unsigned_value(bytes, sizeof(uint64_t)));
}

/* As C would spell it, between @quotes. */
static void put_quoted(const uint8_t *text, size_t length, uint8_t quote, struct strbuf *out)
{
	static const char specials[] = "\n\t\r\\", letters[] = "ntr\\";
	char spelled[2 * STRING_CUT], *end = spelled;

	for (const uint8_t *each = text; each < text + length; each++) {
		const char *special = strchr(specials, *each);

		if (special || *each == quote)
			*end++ = '\\';
		*end++ = !*each ? '0' : special ? letters[special - specials] : *each;
	}
	*end = '\0';
	strbuf__putc(out, quote);
	text__escape(out, spelled);
	strbuf__putc(out, quote);
}

static void format_char(UNUSED const struct value_type *type, const uint8_t *bytes,
			struct strbuf *out)
{
	put_quoted(bytes, 1, '\'', out);
}

static void format_string(const struct value_type *type, const uint8_t *bytes, struct strbuf *out)
{
	if (*bytes != STRING_UNREADABLE) {
		put_quoted(bytes + 1, *bytes % STRING_CUT, '"', out);
		strbuf__puts(out, *bytes & STRING_CUT ? "..." : "");
	} else if (unsigned_value(bytes + 1, sizeof(uint64_t))) {
		format_pointer(type, bytes + 1, out);
	} else {
		strbuf__puts(out, "NULL");
	}
}

/* The x87's format, whatever a long double is on the machine that reads it. */
static long double extended_value(const uint8_t *bytes)
{
	enum { SIGN = 0x8000, BIAS = 16383 + 63 };
	uint64_t significand = unsigned_value(bytes, sizeof(significand));
	int top = unsigned_value(bytes + sizeof(significand), 2), exponent = top % SIGN;
	long double magnitude = ldexpl(significand, MAX(exponent, 1) - BIAS);

	if (exponent == SIGN - 1)
		magnitude = significand << 1 ? NAN : INFINITY;
	return top & SIGN ? -magnitude : magnitude;
}

static long double float_value(const uint8_t *bytes, size_t size)
{
	union {
		float single;
		double twice;
	} value;

	if (size == EXTENDED_SIZE)
		return extended_value(bytes);
	memcpy(&value, bytes, size);
	return size == sizeof(float) ? value.single : value.twice;
}

static long double parse_float(const char *text, size_t size)
{
	if (size == EXTENDED_SIZE)
		return strtold(text, NULL);
	return size == sizeof(float) ? strtof(text, NULL) : strtod(text, NULL);
}

/* Six decimals, as uftrace gives, if they tell the value exactly; else as many digits as do. */
static void format_float(const struct value_type *type, const uint8_t *bytes, struct strbuf *out)
{
	long double value = float_value(bytes, type->size);
	int digits = type->size == sizeof(float) ? FLT_DIG : DBL_DIG;
	char text[48] = "";

	if (fabsl(value) < 1e15)
		snprintf(text, sizeof(text), "%Lf", value);
	while (digits <= DECIMAL_DIG && (!*text || parse_float(text, type->size) != value))
		snprintf(text, sizeof(text), "%.*Lg", digits++, value);
	strbuf__puts(out, text);
}

/* Whether @flag is a single bit among @bits. */
static bool is_set(uint64_t flag, uint64_t bits)
{
	return powerof2(flag) && (flag & bits);
}

/* A value without a name of its own may be a set of flags. */
static void format_enum(const struct value_type *type, const uint8_t *bytes, struct strbuf *out)
{
	uint64_t mask = UINT64_MAX >> (sizeof(mask) - type->size) * CHAR_BIT;
	uint64_t value = unsigned_value(bytes, type->size), left = value;
	size_t start = out->len;

	vec__for_each(each, &type->enumerators) {
		if ((each->value & mask) == value) {
			strbuf__puts(out, each->name);
			return;
		}
	}
	vec__for_each(each, &type->enumerators) {
		if (!is_set(each->value & mask, left))
			continue;
		strbuf__printf(out, "%s%s", left == value ? "" : "|", each->name);
		left &= ~each->value;
	}
	if (value && !left)
		return;
	out->len = start;
	(type->kind == VALUE_ENUM ? format_signed : format_unsigned)(type, bytes, out);
}

static const struct {
	uint32_t sizes;
	void (*format)(const struct value_type *type, const uint8_t *bytes, struct strbuf *out);
} kinds[VALUE_KINDS] = {
	[VALUE_UNKNOWN] = { SIZE(0), format_unknown },
	[VALUE_OPAQUE] = { SIZE(0), format_opaque },
	[VALUE_SIGNED] = { WORD_SIZES | SIZE(16), format_signed },
	[VALUE_UNSIGNED] = { WORD_SIZES | SIZE(16), format_unsigned },
	[VALUE_BOOL] = { SIZE(1), format_bool },
	[VALUE_CHAR] = { SIZE(1), format_char },
	[VALUE_FLOAT] = { SIZE(4) | SIZE(8) | SIZE(EXTENDED_SIZE), format_float },
	[VALUE_POINTER] = { SIZE(8), format_pointer },
	[VALUE_ENUM] = { WORD_SIZES, format_enum },
	[VALUE_UNSIGNED_ENUM] = { WORD_SIZES, format_enum },
	[VALUE_OCTAL] = { WORD_SIZES, format_octal },
	[VALUE_STRING] = { SIZE(0), format_string },
	[VALUE_FUNCTION] = { SIZE(FUNCTION_VALUE_SIZE), format_pointer },
};

bool value_kind__allows(unsigned int kind, unsigned int size)
{
	return kind < VALUE_KINDS && size <= sizeof(__int128_t) && (kinds[kind].sizes & SIZE(size));
}

uint32_t value__function(const uint8_t *bytes)
{
	return unsigned_value(bytes + sizeof(uint64_t), sizeof(uint32_t));
}

void value__format(const struct value_type *type, const uint8_t *bytes, struct strbuf *out)
{
	kinds[type->kind].format(type, bytes, out);
}
