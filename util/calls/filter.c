#include "util/calls/filter.h"

#include "util/base/text.h"

struct call_pattern {
	enum pattern_role role;
	const char *typed;
	char *text;
	const char *module; /* the start of its name; empty for any */
	bool hides; /* a location with @hide */
	bool is_regex;
	regex_t regex;
	bool matched;
};

static const char letters[PATTERN_ROLES] = { 'F', 'N', 'L', 'A', 'R' };

void call_filter_options__deinit(struct call_filter_options *options)
{
	array__for_each(patterns, options->patterns)
		vec__free(patterns);
}

/*
 * uftrace describes values and actions after the @. Taking those for a module would match nothing.
 */
static struct error *parse_suffix(struct call_pattern *pattern, const char *suffix)
{
	static const char *const foreign[] = { "arg", "fparg", "retval", "depth=", "time=" };

	if (pattern->role == PATTERN_LOCATION) {
		pattern->hides = true;
		return strcmp(suffix, "hide") ? error__new("only @hide may follow a file") : NULL;
	}
	array__for_each(start, foreign)
		if (text__starts_with(suffix, *start) &&
		    strchr("123456789/,", suffix[strlen(*start)]))
			return error__new("only a module may follow the @; types come from DWARF");
	pattern->module = suffix;
	return NULL;
}

static struct error *call_pattern__parse(struct call_pattern *pattern)
{
	const char *at = strchrnul(pattern->typed, '@');
	/* A dot in a file's name is just a dot, and so are the pluses in c++. */
	const char *operators = pattern->role == PATTERN_LOCATION ? "^$*?|[(\\" : "^$*?|[(\\.+";
	char reason[128];

	pattern->text = mem__strndup(pattern->typed, at - pattern->typed);
	if (!*pattern->text)
		return error__new("the pattern is empty; '.' matches any function");
	if (*at)
		TRY(parse_suffix(pattern, at + 1));
	if (!strpbrk(pattern->text, operators) ||
	    (strstr(pattern->text, "operator") && !strpbrk(pattern->text, "$.\\") &&
	     *pattern->text != '^'))
		return NULL;

	int code = regcomp(&pattern->regex, pattern->text, REG_EXTENDED | REG_NOSUB);

	pattern->is_regex = !code;
	if (!code)
		return NULL;
	regerror(code, &pattern->regex, reason, sizeof(reason));
	return error__new("not a regular expression: %s", reason);
}

struct error *call_filter__init(struct call_filter *filter,
				const struct call_filter_options *options)
{
	filter->depth = options->depth ? MIN(options->depth, SCOPE_UNLIMITED) : SCOPE_UNLIMITED;
	filter->outermost = options->patterns[PATTERN_SELECT].len ? SCOPE_UNSELECTED :
								    filter->depth;
	filter->threshold = options->threshold;
	filter->all_values = options->all_values;
	filter->no_libcalls = options->no_libcalls;
	for (enum pattern_role role = 0; role < PATTERN_ROLES; role++) {
		vec__for_each(typed, &options->patterns[role]) {
			struct call_pattern *pattern = NEW(struct call_pattern);

			*pattern = (struct call_pattern){ role, *typed, .module = "" };
			vec__push(&filter->patterns, pattern);
			TRY(error__wrap(call_pattern__parse(pattern), "-%c '%s'", letters[role],
					*typed));
		}
	}
	return NULL;
}

void call_filter__deinit(struct call_filter *filter)
{
	vec__for_each(pattern, &filter->patterns) {
		if ((*pattern)->is_regex)
			regfree(&(*pattern)->regex);
		free((*pattern)->text);
		free(*pattern);
	}
	vec__free(&filter->patterns);
}

/* Whether @part is one or more whole components of @path: the file, or a folder above it. */
static bool is_part_of_path(const char *part, const char *path)
{
	while (text__starts_with(part, "./"))
		part += strlen("./");

	size_t length = strlen(part);

	for (const char *at = path; length && (at = strstr(at, part)); at++)
		if ((at == path || at[-1] == '/') &&
		    (!at[length] || at[length] == '/' || part[length - 1] == '/'))
			return true;
	return false;
}

/* Whether @names, such as "parse" or "parse or scan", has @name. */
static bool includes_name(const char *names, const char *name)
{
	for (const char *at = names;; at += strlen(TWIN_SEPARATOR)) {
		const char *rest = text__starts_with(at, name) ? at + strlen(name) : NULL;

		if (rest && (!*rest || text__starts_with(rest, TWIN_SEPARATOR)))
			return true;
		at = strstr(at, TWIN_SEPARATOR);
		if (!at)
			return false;
	}
}

static bool call_pattern__matches(struct call_pattern *pattern,
				  const struct function_name *function)
{
	bool by_file = pattern->role == PATTERN_LOCATION;
	const char *subject = by_file ? function->file : function->name;
	bool matches = by_file ? is_part_of_path(pattern->text, subject) :
				 includes_name(subject, pattern->text);

	if (!matches && pattern->is_regex && *subject)
		matches = !regexec(&pattern->regex, subject, 0, NULL, 0);
	matches = matches && text__starts_with(function->module, pattern->module);
	pattern->matched |= matches;
	return matches;
}

enum call_marks call_filter__marks(struct call_filter *filter, const struct function_name *function)
{
	bool some_file_is_wanted = false, file_is_wanted = false;
	enum call_marks marks = filter->no_libcalls && function->is_import ? MARK_HIDDEN : 0;

	vec__for_each(each, &filter->patterns) {
		struct call_pattern *pattern = *each;

		if (pattern->role > PATTERN_LOCATION)
			continue;

		bool matches = call_pattern__matches(pattern, function);

		if (pattern->role == PATTERN_LOCATION && !pattern->hides) {
			some_file_is_wanted = true;
			file_is_wanted |= matches;
		} else if (matches) {
			marks |= pattern->hides			 ? MARK_HIDDEN :
				 pattern->role == PATTERN_SELECT ? MARK_SELECTED :
								   MARK_EXCLUDED;
		}
	}
	return marks | (some_file_is_wanted && !file_is_wanted ? MARK_HIDDEN : 0);
}

bool call_filter__wants(struct call_filter *filter, enum pattern_role values,
			const struct function_name *function)
{
	bool limited = false, matches = false;

	vec__for_each(pattern, &filter->patterns) {
		if ((*pattern)->role == values) {
			limited = true;
			matches |= call_pattern__matches(*pattern, function);
		}
	}
	return limited ? matches : filter->all_values;
}

void call_filter__warn_of_unmatched(const struct call_filter *filter, struct feedback *feedback)
{
	vec__for_each(pattern, &filter->patterns)
		if (!(*pattern)->matched)
			feedback__warn(feedback,
				       "-%c '%s' never matched a function that was called",
				       letters[(*pattern)->role], (*pattern)->typed);
}
