/* profiler probe: tracepoints at functions, source lines and markers. */
#include "builtin/command.h"
#include "ui/stdio/console.h"
#include "ui/stdio/probes.h"
#include "util/probe/define.h"
#include "util/probe/filter.h"
#include "util/probe/stamp.h"
#include "util/probe/target-search.h"

enum { USUAL_MOST_PROBES = 128 };

struct probe_args {
	const char *executable, *vmlinux, *module, *source_directory;
	struct string_vec add, define, remove, list, functions, lines, variables;
	const char *filter;
	unsigned int most_probes;
	bool dry_run, force, externs, mangled, quiet;
};

static void probe_args__deinit(struct probe_args *args)
{
	vec__free(&args->add);
	vec__free(&args->define);
	vec__free(&args->remove);
	vec__free(&args->list);
	vec__free(&args->functions);
	vec__free(&args->lines);
	vec__free(&args->variables);
}

static struct error *parse_filter(void *field, const char *value)
{
	return name_filter__check(value) ?: option__string(field, value);
}

static struct error *collect_filter(void *field, const char *value)
{
	return name_filter__check(value ?: "*") ?: option__repeated(field, value ?: "*");
}

#define ARG(...) OPTION_FIELD(struct probe_args, __VA_ARGS__)

static const struct option_spec options[] = {
	{ 'x', "exec", "FILE", "the program or library to probe", ARG(executable) },
	{ 'k', "vmlinux", "FILE", "the kernel's ELF image", ARG(vmlinux) },
	{ 'm', "module", "MODULE", "the kernel module to probe, by name or path", ARG(module) },
	{ 'a', "add", "PROBE", "add [[GROUP:]EVENT=]POINT [[NAME=]VALUE[:TYPE]]...", ARG(add) },
	{ 'D', "definition", "PROBE", "only print what the kernel would be given", ARG(define) },
	{ 'd', "del", "FILTER", "remove the probes [GROUP:]EVENT", ARG(remove, collect_filter) },
	{ 'l', "list", "[FILTER]", "show the probes that are set", ARG(list, collect_filter) },
	{ 'F', "funcs", "[FILTER]", "show the functions", ARG(functions, collect_filter) },
	{ 'L', "line", "RANGE", "show FUNCTION[@FILE] or FILE, then [:FIRST[-LAST|+COUNT]]",
	  ARG(lines) },
	{ 'V', "vars", "POINT", "show the variables there", ARG(variables) },
	{ 0, "externs", NULL, "with -V, also the globals", ARG(externs) },
	{ 0, "filter", "FILTER", "narrow -V or -F, as in 'str* & !*cpy'",
	  ARG(filter, parse_filter) },
	{ 0, "no-demangle", NULL, "with -F, names as the linker has them", ARG(mangled) },
	{ 's', "source", "DIR", "with -L, where the sources are", ARG(source_directory) },
	{ 'n', "dry-run", NULL, "with -a or -d, change nothing", ARG(dry_run) },
	{ 'f', "force", NULL, "number a new event whose name is taken", ARG(force) },
	{ 0, "max-probes", "N", "the most places for one probe (default: 128)", ARG(most_probes) },
	{ 'q', "quiet", NULL, "with -a or -d, print nothing but errors", ARG(quiet) },
	{ 0 },
};

static struct feedback *feedback_for(const struct probe_args *args)
{
	return args->quiet ? NULL : console__feedback();
}

/* As in perf, a marker needs no -x: it may be followed by its file, or that may be in the cache. */
static struct error *find_marker_file(const struct probe_args *args, char **path)
{
	const struct string_vec *specs = args->add.len ? &args->add : &args->define;
	SCOPED(target_search) struct target_search search = { 0 };
	SCOPED(probe_spec) struct probe_spec spec = { 0 };
	AUTO_VEC struct image_vec found = { 0 };

	if (!specs->len || !succeeded(probe_spec__parse(&spec, specs->items[0])) ||
	    spec.point.kind != POINT_MARKER)
		return NULL;
	TRY(target_search__find(&search, &spec.point, &found));
	vec__for_each(image, &found)
		*path = *path ?: mem__strdup((*image)->name);
	return NULL;
}

static struct error *open_image(const struct probe_args *args, struct image **image)
{
	AUTO_FREE char *marker_file = NULL;

	if (!args->executable && !args->module && !args->vmlinux)
		TRY(find_marker_file(args, &marker_file));
	if (marker_file)
		return image__open(IMAGE_USER, marker_file, feedback_for(args), image);
	if (args->executable && (args->module || args->vmlinux))
		return error__new("-x probes user space, so it cannot go with -k or -m");
	if (args->executable)
		return image__open(IMAGE_USER, args->executable, feedback_for(args), image);
	if (args->module)
		return image__open(IMAGE_MODULE, args->module, feedback_for(args), image);
	return image__open(IMAGE_KERNEL, args->vmlinux, feedback_for(args), image);
}

static bool is_chosen(const struct string_vec *filters, const struct probe *probe)
{
	vec__for_each(filter, filters)
		if (name_filter__accepts_event(*filter, probe->group, probe->event))
			return true;
	return false;
}

static struct error *list_probes(const struct probe_args *args)
{
	SCOPED(describer) struct describer describer = { .vmlinux = args->vmlinux };
	SCOPED(probes) struct probes probes = { 0 };

	TRY(probes__read(&probes));
	vec__for_each(probe, &probes.list)
		if (is_chosen(&args->list, probe) && probes__is_first(&probes, probe))
			probe__print(probe, &describer);
	return NULL;
}

static struct error *remove_probes(const struct probe_args *args)
{
	SCOPED(probes) struct probes probes = { 0 };
	struct error *first = NULL;
	bool found = false;

	TRY(probes__read(&probes));
	vec__for_each(probe, &probes.list) {
		/* An event that is set in several places goes as a whole. */
		if (!is_chosen(&args->remove, probe) || !probes__is_first(&probes, probe))
			continue;

		struct error *error = args->dry_run ? NULL : probe__remove(probe);

		if (!error && !args->dry_run)
			probe__remove_stamp(probe);
		if (!error && !args->quiet)
			probes__print_line("%s event: %s:%s",
					   args->dry_run ? "Would remove" : "Removed", probe->group,
					   probe->event);
		first = error__first(first, error);
		found = true;
	}
	if (!found && !args->add.len)
		return error__new("no probe matches '%s'; -l lists them", args->remove.items[0]);
	return first;
}

static struct error *define_all(const struct probe_args *args, struct image *image,
				const struct string_vec *specs, const struct probes *existing,
				struct probes *probes)
{
	struct definer definer = { image, existing, args->force, args->most_probes,
				   .feedback = feedback_for(args) };

	vec__for_each(spec, specs)
		TRY(definer__define(&definer, *spec, probes));
	return NULL;
}

static struct error *add_probes(const struct probe_args *args, struct image *image)
{
	SCOPED(probes) struct probes existing = { 0 }, probes = { 0 };
	struct describer describer = { .given = image };

	/* A dry run is of use to those who may not read the list, too. */
	if (args->dry_run)
		error__free(probes__read(&existing));
	else
		TRY(probes__read(&existing));
	/* What is replaced is removed only once its replacement is known to be sound. */
	for (size_t i = existing.list.len; args->remove.len && i--;)
		if (is_chosen(&args->remove, &existing.list.items[i]))
			existing.list.items[i] = existing.list.items[--existing.list.len];
	TRY(define_all(args, image, &args->add, &existing, &probes));
	if (args->remove.len)
		TRY(remove_probes(args));
	if (!args->dry_run) {
		TRY(probes__install(&probes));
		feedback__warn_of(console__feedback(),
				  error__wrap(probes__stamp(&probes),
					      "a rebuild of the file will not be noticed"));
	}
	if (!args->quiet)
		probes__print_added(&probes, &describer, args->dry_run);
	return NULL;
}

static struct error *print_definitions(const struct probe_args *args, struct image *image)
{
	SCOPED(probes) struct probes none = { 0 }, probes = { 0 };

	TRY(define_all(args, image, &args->define, &none, &probes));
	vec__for_each(probe, &probes.list) {
		SCOPED(strbuf) struct strbuf line = { 0 };

		probe__format(probe, &line);
		probes__print_line("%s", strbuf__text(&line));
	}
	return NULL;
}

static struct error *print_functions(const struct probe_args *args, struct image *image)
{
	console__start_pager();
	vec__for_each(filter, &args->functions) {
		AUTO_FREE char *both = mem__printf("(%s) & (%s)", *filter, args->filter ?: "*");
		SCOPED(words) struct words names = { 0 };

		image__list_functions(image, both, args->mangled, &names);
		vec__for_each(name, &names)
			probes__print_line("%s", *name);
	}
	return NULL;
}

static struct error *print_lines(const struct probe_args *args, struct image *image)
{
	vec__for_each(range, &args->lines) {
		SCOPED(excerpts) struct excerpts excerpts = { 0 };

		TRY(excerpts__find(&excerpts, image, *range));
		console__start_pager();
		vec__for_each(excerpt, &excerpts)
			TRY(excerpt__print(excerpt, args->source_directory));
	}
	return NULL;
}

static struct error *print_variables(const struct probe_args *args, struct image *image)
{
	struct error *first = NULL;

	vec__for_each(point, &args->variables) {
		SCOPED(site_listings) struct site_listings site_listings = { 0 };
		struct error *error = site_listings__find(&site_listings, image, *point,
							  args->filter, args->externs);

		if (!error)
			site_listings__print(&site_listings, *point);
		first = error__first(first, error);
	}
	return first;
}

static struct error *act(const struct probe_args *args)
{
	const struct {
		const struct string_vec *requests;
		struct error *(*run)(const struct probe_args *args, struct image *image);
	} actions[] = {
		{ &args->functions, print_functions },
		{ &args->lines, print_lines },
		{ &args->variables, print_variables },
		{ &args->define, print_definitions },
		{ &args->add, add_probes },
	};
	AUTO(image) struct image *image = NULL;

	if (args->remove.len && !args->add.len)
		TRY(remove_probes(args));
	array__for_each(action, actions) {
		if (action->requests->len && !image)
			TRY(open_image(args, &image));
		if (action->requests->len)
			TRY(action->run(args, image));
	}
	if (args->list.len)
		return list_probes(args);
	if (!image && !args->remove.len)
		return error__new("nothing to do; see 'profiler probe -h'");
	return NULL;
}

static struct error *run(struct invocation *call)
{
	SCOPED(probe_args) struct probe_args args = { .most_probes = USUAL_MOST_PROBES };
	SCOPED(strbuf) struct strbuf operands = { 0 };

	TRY(invocation__parse(call, &args));
	for (char **word = call->argv; *word; word++)
		strbuf__printf(&operands, "%s%s", operands.len ? " " : "", *word);
	if (operands.len && (args.add.len || args.define.len || args.variables.len))
		return error__new("unexpected '%s'; put a probe and its arguments in one pair of "
				  "quotes",
				  call->argv[0]);
	if (operands.len)
		vec__push(&args.add, strbuf__text(&operands));
	return act(&args);
}

const struct command probe_command = {
	.name = "probe",
	.usage = "[-x FILE] [OPTIONS] [PROBE]",
	.summary = "Turn a function, a source line or a marker into a tracepoint",
	.options = options,
	.operands = OPERANDS_ANYWHERE,
	.run = run,
};
