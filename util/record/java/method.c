#include "util/record/java/method.h"

enum {
	LONGEST_SYMBOL = 1024,
	HAS_LINE_TABLE = 1, /* among the flags of a method's constant part */
	MOST_LINE_ENTRIES = 1 << 16,
};

static uint64_t pool_entry(struct jvm *jvm, uint64_t pool, uint64_t index)
{
	return index ? jvm__word(jvm, pool + jvm->layout.sizes[JVM_CONSTANT_POOL] +
					      index * sizeof(uint64_t)) :
		       0;
}

bool java_method__read(struct java_method *method, struct jvm *jvm, uint64_t address)
{
	uint64_t constant_part = address % sizeof(uint64_t) ?
					 0 :
					 jvm__get(jvm, address, JVM_METHOD_CONST);
	uint64_t pool = jvm__get(jvm, constant_part, JVM_CONST_POOL);
	uint64_t class = jvm__get(jvm, pool, JVM_POOL_CLASS);

	*method = (struct java_method){
		.constant_part = constant_part,
		.pool = pool,
		.class = class,
		.name = pool_entry(jvm, pool, jvm__get(jvm, constant_part, JVM_CONST_NAME_INDEX)),
		.class_name = jvm__get(jvm, class, JVM_CLASS_NAME),
		.bytecodes = constant_part + jvm->layout.sizes[JVM_CONST_METHOD],
		.bytecode_count = jvm__get(jvm, constant_part, JVM_CONST_CODE_SIZE),
	};
	return method->name && method->class_name;
}

bool java_method__is_trusted(const struct java_method *method, struct jvm *jvm, uint64_t address)
{
	return sightings__trust_method(jvm, address, hash__bytes(method, sizeof(*method)));
}

/* HotSpot's UTF-8 has no zero byte, and no name that a compiler writes has a control character. */
static bool add_symbol(struct strbuf *text, struct jvm *jvm, uint64_t symbol)
{
	size_t length = MIN(jvm__get(jvm, symbol, JVM_SYMBOL_LENGTH), LONGEST_SYMBOL);
	char bytes[LONGEST_SYMBOL];

	if (!length ||
	    !kept_memory__read(&jvm->memory, symbol + jvm->layout.fields[JVM_SYMBOL_TEXT].offset,
			       bytes, length))
		return false;
	for (size_t i = 0; i < length; i++)
		if ((unsigned char)bytes[i] < ' ')
			return false;
	strbuf__add(text, bytes, length);
	return true;
}

/* A class that the JVM makes up has a number and an address that differ from run to run. */
static void drop_serial_numbers(struct strbuf *name)
{
	const char *text = strbuf__text(name);
	const char *lambda = strstr(text, "$$Lambda"), *address = strstr(text, "+0x");

	if (lambda)
		name->len = lambda - text + strlen("$$Lambda");
	else if (address)
		name->len = address - text;
}

/* "java/util/HashMap.java" for the class "java/util/HashMap$Node"; or nothing. */
static void add_file(struct strbuf *file, const struct java_method *method, struct jvm *jvm,
		     const char *class_name)
{
	uint64_t index = jvm__has(jvm, JVM_POOL_FILE_INDEX) ?
				 jvm__get(jvm, method->pool, JVM_POOL_FILE_INDEX) :
				 jvm__get(jvm, method->class, JVM_CLASS_FILE_INDEX);
	const char *last_slash = strrchr(class_name, '/');

	if (last_slash)
		strbuf__add(file, class_name, last_slash + 1 - class_name);
	if (!add_symbol(file, jvm, pool_entry(jvm, method->pool, index)))
		strbuf__clear(file);
}

struct lines {
	uint32_t first, wanted;
};

/* Each entry steps the index and the line: both in one byte, or after an escape in two numbers. */
static struct lines find_lines(const struct java_method *method, struct jvm *jvm, uint32_t wanted)
{
	enum { END = 0, ESCAPE = 0xff, LINE_BITS = 3 };
	struct jvm_stream table = { jvm, method->bytecodes + method->bytecode_count, false };
	uint32_t index = 0, line = 0, best_index = 0;
	struct lines lines = { 0 };

	if (!(jvm__get(jvm, method->constant_part, JVM_CONST_FLAGS) & HAS_LINE_TABLE))
		return lines;
	for (int i = 0, byte; i < MOST_LINE_ENTRIES && (byte = jvm_stream__byte(&table)) != END;
	     i++) {
		index += byte == ESCAPE ? jvm_stream__signed(&table) : byte >> LINE_BITS;
		line += byte == ESCAPE ? jvm_stream__signed(&table) : byte % (1 << LINE_BITS);
		if (!i)
			lines.first = line;
		if (wanted < method->bytecode_count && index <= wanted && index >= best_index) {
			best_index = index;
			lines.wanted = line;
		}
	}
	return table.failed ? (struct lines){ 0 } : lines;
}

static bool describe(const struct java_method *method, struct jvm *jvm, uint32_t index,
		     struct java_frame *frame)
{
	SCOPED(strbuf) struct strbuf name = { 0 };
	SCOPED(strbuf) struct strbuf file = { 0 };
	struct lines lines = find_lines(method, jvm, index);

	if (!add_symbol(&name, jvm, method->class_name))
		return false;
	add_file(&file, method, jvm, strbuf__text(&name));
	drop_serial_numbers(&name);
	vec__for_each(letter, &name)
		if (*letter == '/')
			*letter = '.';
	strbuf__putc(&name, '.');
	if (!add_symbol(&name, jvm, method->name))
		return false;

	struct language_function function = { "Java", strbuf__text(&name), strbuf__text(&file),
					      lines.first, "" };

	*frame = (struct java_frame){ language_table__add(jvm->functions, &function),
				      lines.wanted };
	return true;
}

bool java_method__site(const struct java_method *method, struct jvm *jvm, uint32_t index,
		       struct java_site *site)
{
	/* The space of a class that was unloaded can go to another, with symbols of its own. */
	uint64_t key = hash__mix(hash__bytes(method, sizeof(*method)), index);
	struct java_frame frame;

	if (jvm__recall_site(jvm, key, site))
		return true;
	if (!describe(method, jvm, index, &frame))
		return false;
	*site = (struct java_site){ .first = jvm->frames.len, .count = 1 };
	vec__push(&jvm->frames, frame);
	jvm__keep_site(jvm, key, *site);
	return true;
}
