#include "util/symbol/jit-names.h"

#include "util/base/text.h"

#define RUBY_TAG "[JIT] "

/* What follows V8's "JS:~", "LazyCompile:*" and so on; NULL for any other name. */
static const char *after_v8_tier(const char *name)
{
	static const char *const tags[] = { "JS:",     "LazyCompile:", "Function:",
					    "Script:", "Eval:",	       "InterpretedFunction:" };

	array__for_each(tag, tags)
		if (text__starts_with(name, *tag))
			return name + strlen(*tag) + strspn(name + strlen(*tag), "~^+*'");
	return NULL;
}

bool jit_name__is_v8(const char *name)
{
	return after_v8_tier(name);
}

/* The space before V8's "FILE:LINE:COLUMN", or NULL. Names and files may hold spaces too. */
static const char *before_v8_place(const char *name)
{
	static const char *const starts[] = { " /", " file:", " node:" };

	for (const char *at = name + strlen(name); at-- > name;)
		array__for_each(start, starts)
			if (*at == ' ' && text__starts_with(at, *start))
				return at;
	return strrchr(name, ' ');
}

/* Cuts ":NUMBER" off @text, and returns the number; or 0. */
static uint32_t take_number(char *text)
{
	char *colon = strrchr(text, ':'), *end;
	uint32_t number = colon ? strtoul(colon + 1, &end, 10) : 0;

	if (!number || *end)
		return 0;
	*colon = '\0';
	return number;
}

static void identify_v8(const char *name, struct arena *arena, struct function_identity *identity)
{
	const char *space = before_v8_place(name);
	char *file = space ? arena__strdup(arena, space + 1) : NULL;
	uint32_t last = file ? take_number(file) : 0;

	if (!last)
		return;

	uint32_t line = take_number(file);

	identity->stem = space == name ? "(anonymous)" : arena__strndup(arena, name, space - name);
	identity->declaration = (struct declaration){
		.file = *file ? file + (text__starts_with(file, "file:///") ? strlen("file://") :
									      0) :
				"[eval]",
		.line = line ?: last,
		.column = line ? last : 0,
	};
	identity->shows_place = true;
}

/* YJIT's "[JIT] total@/srv/cart.rb:12", with the line on which the method starts. */
static void identify_ruby(const char *name, struct arena *arena, struct function_identity *identity)
{
	const char *at = strchr(name + 1, '@');
	char *file = at ? arena__strdup(arena, at + 1) : NULL;
	uint32_t line = file ? take_number(file) : 0;

	if (!line)
		return;
	identity->stem = arena__strndup(arena, name, at - name);
	identity->declaration = (struct declaration){ .file = file, .line = line };
	identity->shows_place = true;
}

/* WebAssembly's "sum-3-liftoff", and .NET's "int32 [app] Cart::Sum()[OptimizedTier1]". */
static size_t length_without_tier(const char *name)
{
	static const char *const tiers[] = { "-liftoff", "-turbofan" };
	const char *bracket = strrchr(name, '[');

	array__for_each(tier, tiers)
		if (text__ends_with(name, *tier))
			return strlen(name) - strlen(*tier);
	if (bracket && bracket > name && bracket[-1] == ')' && strstr(name, "::"))
		return bracket - name;
	return strlen(name);
}

void jit_name__identify(const char *name, struct arena *arena, struct function_identity *identity)
{
	const char *v8 = after_v8_tier(name);

	name = v8 && *v8 ? v8 : name;
	identity->whole = identity->stem = arena__strndup(arena, name, length_without_tier(name));
	if (v8)
		identify_v8(identity->whole, arena, identity);
	else if (text__starts_with(name, RUBY_TAG) && name[strlen(RUBY_TAG)])
		identify_ruby(name + strlen(RUBY_TAG), arena, identity);
}
