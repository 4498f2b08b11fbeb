#include "util/record/python/scopes.h"

#include "util/base/file.h"
#include "util/base/text.h"

enum { LARGEST_SOURCE = 4 << 20 };

/* A def or a class whose body we are in. */
struct python_scope {
	size_t indent;
	const char *name;
	int name_length;
	bool is_function;
};

struct python_scopes VEC_MEMBERS(struct python_scope);

struct source_cursor {
	const char *at;
	uint32_t line;
};

static void advance(struct source_cursor *cursor)
{
	cursor->line += *cursor->at == '\n';
	cursor->at += !!*cursor->at;
}

static void skip_string(struct source_cursor *cursor)
{
	const char *quotes = cursor->at;
	size_t count = quotes[1] == quotes[0] && quotes[2] == quotes[0] ? 3 : 1;

	for (cursor->at += count; *cursor->at && strncmp(cursor->at, quotes, count);
	     advance(cursor))
		if (*cursor->at == '\\')
			advance(cursor);
	cursor->at += *cursor->at ? count : 0;
}

/* Brackets, strings and backslashes carry a statement over several lines. */
static void skip_statement(struct source_cursor *cursor)
{
	for (long depth = 0; *cursor->at && (*cursor->at != '\n' || depth > 0);) {
		char next = *cursor->at;

		if (next == '"' || next == '\'') {
			skip_string(cursor);
		} else if (next == '#') {
			cursor->at = strchrnul(cursor->at, '\n');
		} else {
			depth += !!strchr("([{", next) - !!strchr(")]}", next);
			if (next == '\\')
				cursor->at += 1 + (cursor->at[1] == '\r');
			advance(cursor);
		}
	}
	advance(cursor);
}

static bool take_keyword(const char **text, const char *keyword)
{
	size_t length = strlen(keyword);
	size_t blanks = text__starts_with(*text, keyword) ? strspn(*text + length, " \t") : 0;

	*text += blanks ? length + blanks : 0;
	return blanks;
}

static bool opens_scope(const char *statement, struct python_scope *scope)
{
	take_keyword(&statement, "async");
	scope->is_function = take_keyword(&statement, "def");
	if (!scope->is_function && !take_keyword(&statement, "class"))
		return false;
	scope->name = statement;
	scope->name_length = (int)strcspn(statement, "(: \t\\\r\n");
	return true;
}

/* Leaves in @scopes those around the code called @name. A decorator is a function's first line. */
static bool find_scopes(const char *source, const char *name, uint32_t line,
			struct python_scopes *scopes)
{
	for (struct source_cursor cursor = { source, 1 }; *cursor.at;) {
		struct python_scope scope = { .indent = strspn(cursor.at, " \t") };
		const char *statement = cursor.at + scope.indent;

		skip_statement(&cursor);
		if (strchr("#\r\n\f", *statement))
			continue;
		while (scopes->len && vec__last(scopes)->indent >= scope.indent)
			scopes->len--;

		bool opens = opens_scope(statement, &scope);
		bool reached = cursor.line > line || !*cursor.at;

		if (reached && name[0] == '<') /* a lambda or a comprehension */
			return true;
		if (reached && *statement != '@')
			return opens && strlen(name) == (size_t)scope.name_length &&
			       !strncmp(name, scope.name, scope.name_length);
		if (opens)
			vec__push(scopes, scope);
	}
	return false;
}

/* A process that has exited no longer shows its root or directory, which are most often ours. */
static bool read_source(uint32_t tid, const char *path, struct strbuf *source)
{
	AUTO_FREE char *base = mem__printf("/proc/%u/%s", tid, path[0] == '/' ? "root" : "cwd");
	AUTO_FREE char *theirs = mem__printf("%s/%s", base, path);

	return succeeded(file__read(access(base, F_OK) ? path : theirs, LARGEST_SOURCE, source));
}

void python_name__qualify(struct strbuf *name, uint32_t tid, const char *path, uint32_t line)
{
	SCOPED(strbuf) struct strbuf source = { 0 };
	AUTO_VEC struct python_scopes scopes = { 0 };
	AUTO_FREE char *own = mem__strdup(strbuf__text(name));

	if (path[0] == '<' || !strcmp(own, "<module>") || !read_source(tid, path, &source))
		return;

	const char *text = strbuf__text(&source);

	if (text__starts_with(text, "\xef\xbb\xbf")) /* a byte order mark */
		text += strlen("\xef\xbb\xbf");
	if (!find_scopes(text, own, line, &scopes))
		return;
	strbuf__clear(name);
	vec__for_each(scope, &scopes)
		strbuf__printf(name, "%.*s.%s", scope->name_length, scope->name,
			       scope->is_function ? "<locals>." : "");
	strbuf__puts(name, own);
}
