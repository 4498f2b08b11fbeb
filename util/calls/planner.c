#include "util/calls/planner.h"

#include <inttypes.h>

#include "util/base/words.h"
#include "util/calls/signature.h"
#include "util/symbol/demangle.h"

/* A function that the agent asked about, and what we find out. */
struct subject {
	enum hook hook;
	struct function_body body;
	bool has_dwarf;
	struct strbuf name, path;
	struct function_name known_as;
	struct calls_function description;
};

static void subject__deinit(struct subject *subject)
{
	strbuf__deinit(&subject->name);
	strbuf__deinit(&subject->path);
}

/* Nobody would think of typing the [abi:cxx11] of a function that returns a string. */
static void remove_abi_tags(struct strbuf *name)
{
	for (char *tag; (tag = strstr(strbuf__text(name), "[abi:")) && strchr(tag, ']');) {
		const char *rest = strchr(tag, ']') + 1;

		name->len -= rest - tag;
		memmove(tag, rest, strlen(rest) + 1);
	}
}

/* Spelled out, each mention of this type takes most of a line. */
static void abbreviate_strings(struct strbuf *name)
{
	static const char full[] =
		"std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> >";
	static const char brief[] = "std::string";

	for (char *at; (at = strstr(strbuf__text(name), full));) {
		const char *rest = at + strlen(full);

		rest += !strncmp(rest, " >", 2);
		at = mempcpy(at, brief, strlen(brief));
		name->len -= rest - at;
		memmove(at, rest, strlen(rest) + 1);
	}
}

/* A copy that the optimiser made is still the function. A part that it split off is not. */
static const char *spell_name(const char *symbol, struct strbuf *out)
{
	static const char *const suffixes[] = { ".isra.",	 ".constprop.",
						".lto_priv.",	 ".llvm.",
						".specialized.", ".part.",
						".__uniq.",	 "@" };
	size_t length = strlen(symbol);

	array__for_each(suffix, suffixes)
		if (strstr(symbol, *suffix))
			length = MIN(length, (size_t)(strstr(symbol, *suffix) - symbol));

	AUTO_FREE char *bare = mem__strndup(symbol, length);

	if (!demangle(bare, false, out))
		strbuf__puts(out, bare);
	remove_abi_tags(out);
	abbreviate_strings(out);
	strbuf__puts(out, strstr(symbol, ".part.") ? ".part" : "");
	return strbuf__text(out);
}

/* Functions whose code came out the same may be kept once, so a call can be of any of them. */
static const char *spell_names(struct dso *dso, const struct symbol *symbol, struct strbuf *out)
{
	size_t count;
	const struct symbol *twins = dso__twins(dso, symbol, &count);
	SCOPED(words) struct words names = { 0 };

	for (size_t i = 0; i <= count; i++) {
		struct strbuf name = { 0 };

		spell_name(i < count ? twins[i].name : symbol->name, &name);
		vec__push(&names, strbuf__take(&name));
	}
	words__sort(&names);
	vec__for_each(name, &names)
		if (name == names.items || strcmp(*name, name[-1]) != 0)
			strbuf__printf(out, "%s%s", out->len ? TWIN_SEPARATOR : "", *name);
	return strbuf__text(out);
}

static void name_by_address(struct planner *planner, struct traced_image *image,
			    struct subject *subject, uint64_t address)
{
	const char *why;

	strbuf__printf(&subject->name, "<%" PRIx64 ">", address);
	subject->known_as.name = strbuf__text(&subject->name);
	/* Otherwise it is a helper to which the compiler gave none, as clang's for coroutines. */
	if (!image->warned_of_names && dso__trouble(image->dso, &why) == DSO_STRIPPED)
		feedback__warn(
			planner->feedback,
			"%s: some functions have no symbol; trace a build that is not stripped",
			image->name);
	image->warned_of_names = true;
}

static void find_dwarf(struct planner *planner, struct traced_image *image, struct subject *subject,
		       uint64_t address)
{
	AUTO_VEC struct die_vec scopes = { 0 };

	traced_image__open_debuginfo(image, planner->feedback);
	subject->body.callee.entry.cfi = cfi__table_for(&image->cfi, address);
	if (image->debuginfo)
		debuginfo__scopes_at(image->debuginfo, address, &scopes);
	subject->has_dwarf = scopes.len;
	if (!scopes.len)
		return;

	Dwarf_Die *function = scopes.items;
	const char *file = die__decl_file(function);

	subject->body.callee.entry.function = *function;
	subject->body.callee.is_global = u64_map__find(&image->globals,
						       subject->description.address);
	subject->known_as.file = file ? die__full_path(function, file, &subject->path) : "";
	subject->description.line = die__decl_line(function);
}

/* Fails for a pointer that is not to the start of a function. */
static bool identify(struct planner *planner, struct traced_image *image,
		     const struct question *question, struct subject *subject)
{
	uint64_t address = question->function.address;

	subject->known_as = (struct function_name){ .module = image->name, .file = "" };
	if (subject->hook == HOOK_IMPORT) {
		subject->known_as.is_import = true;
		subject->known_as.name = spell_name(question->name, &subject->name);
		return true;
	}

	bool is_return_address = subject->hook == HOOK_ENTRY || subject->hook == HOOK_MCOUNT;
	const struct symbol *symbol = dso__find_symbol(image->dso, address - is_return_address);

	if (subject->hook == HOOK_POINTER && (!symbol || symbol->start != address))
		return false;
	subject->description.address = symbol ? symbol->start : address;
	subject->body = (struct function_body){
		.callee.entry = { .address = subject->description.address,
				  .at_entry = true,
				  .wants_arguments = true },
		.callee.symbol = symbol ? symbol->name : "",
		.hook_site = address,
	};
	if (subject->hook == HOOK_MCOUNT) {
		struct function_body *body = &subject->body;

		body->prologue_size = address - body->callee.entry.address;
		body->prologue = dso__code(image->dso, body->callee.entry.address,
					   &body->prologue_size);
	}
	if (symbol)
		subject->known_as.name = spell_names(image->dso, symbol, &subject->name);
	else
		name_by_address(planner, image, subject, address);
	if (subject->hook != HOOK_POINTER)
		find_dwarf(planner, image, subject, address - is_return_address);
	return true;
}

static struct frame_rule frame_rule_at(const struct planner *planner,
				       const struct function_body *body)
{
	struct code_point call = { .address = body->hook_site - 1, .cfi = body->callee.entry.cfi };
	struct location address = location__frame_address(&call);
	bool is_usual = !address.load_count && address.base == planner->convention->frame_pointer &&
			address.addend == 2 * sizeof(uint64_t);

	if (is_usual || address.kind != LOCATION_REGISTER || address.load_count > 1 ||
	    (address.load_count && address.addend))
		return (struct frame_rule){ .applies = false };
	return (struct frame_rule){ true, address.load_count, address.base,
				    address.load_count ? address.loads[0] : address.addend };
}

static void warn_of_missing_values(struct planner *planner, struct traced_image *image,
				   enum hook hook)
{
	if (image->warned_of_dwarf)
		return;
	image->warned_of_dwarf = true;
	if (hook == HOOK_ENTER)
		feedback__warn(
			planner->feedback,
			"%s: -finstrument-functions shows no arguments; build with -pg instead",
			image->name);
	else if (!image->debuginfo)
		feedback__warn(planner->feedback, "%s: no DWARF, so no arguments; build with -g",
			       image->name);
}

static void find_signature(struct planner *planner, struct traced_image *image,
			   const struct question *question, const struct subject *subject,
			   struct signature *signature)
{
	if (subject->hook == HOOK_IMPORT)
		signature__of_import(signature, planner->convention, question->name);
	else if (subject->hook == HOOK_ENTER || !subject->has_dwarf)
		warn_of_missing_values(planner, image, subject->hook);
	else
		signature__from_dwarf(signature, planner->convention, &subject->body);
}

static struct fetch fetch_piece(const struct parameter *parameter, int piece)
{
	const struct value_place *place = &parameter->place;
	struct fetch fetch = {
		.size = MIN(parameter->type.size - piece * PLACE_PIECE_SIZE, PLACE_PIECE_SIZE),
	};

	if (parameter->type.kind == VALUE_STRING)
		fetch.treatment = FETCH_STRING;
	if (parameter->type.kind == VALUE_FUNCTION)
		fetch.treatment = FETCH_FUNCTION;
	if (parameter->is_constant) {
		fetch.source = parameter->is_address ? FETCH_ADDRESS : FETCH_CONSTANT;
		fetch.operand = parameter->constant;
	} else if (place->kind == PLACE_STACK) {
		fetch.source = FETCH_STACK;
		fetch.operand = place->stack_offset + piece * PLACE_PIECE_SIZE;
	} else {
		fetch.source = FETCH_REGISTER;
		fetch.reg = place->pieces[piece].reg;
		fetch.operand = place->pieces[piece].offset;
	}
	return fetch;
}

/* Appends the fetches for @parameter, up to @limit in all. Returns the number of its type. */
static uint32_t plan_value(struct planner *planner, const struct parameter *parameter,
			   struct call_plan *plan, uint8_t *count, size_t limit)
{
	static const struct value_type unknown = { .kind = VALUE_UNKNOWN },
				       excess = { .kind = VALUE_OPAQUE };
	const struct value_type *type = &parameter->type;
	size_t used = plan->argument_fetches + plan->result_fetches;
	size_t pieces = value_type__pieces(type);

	if (type->kind == VALUE_OPAQUE)
		return call_writer__add_type(planner->writer, type);
	if (parameter->place.kind == PLACE_NOWHERE && !parameter->is_constant)
		return call_writer__add_type(planner->writer, &unknown);
	if (used + pieces > limit)
		return call_writer__add_type(planner->writer, &excess);
	for (size_t i = 0; i < pieces; i++)
		plan->fetches[used + i] = fetch_piece(parameter, i);
	*count += pieces;
	return call_writer__add_type(planner->writer, type);
}

static void plan_values(struct planner *planner, struct traced_image *image,
			const struct question *question, struct subject *subject,
			struct call_plan *plan, struct u32_vec *argument_types)
{
	SCOPED(signature) struct signature signature = { 0 };
	bool arguments = call_filter__wants(planner->filter, PATTERN_ARGUMENTS, &subject->known_as);
	bool result = call_filter__wants(planner->filter, PATTERN_RESULT, &subject->known_as);

	if (arguments || result)
		find_signature(planner, image, question, subject, &signature);
	for (size_t i = 0; arguments && i < MIN(signature.arguments.len, UINT8_MAX); i++)
		vec__push(argument_types,
			  plan_value(planner, &signature.arguments.items[i], plan,
				     &plan->argument_fetches, MOST_FETCHES - PLACE_PIECES));
	subject->description.argument_count = argument_types->len;
	if (result && signature.has_result)
		subject->description.result = plan_value(planner, &signature.result, plan,
							 &plan->result_fetches, MOST_FETCHES);
}

/*
 * A function that is instrumented twice over calls the agent twice. The first hook to ask counts.
 */
static bool is_second_hook(struct traced_image *image, const struct subject *subject)
{
	return subject->hook != HOOK_IMPORT && subject->hook != HOOK_POINTER &&
	       (*u64_map__at(&image->hooked, subject->description.address))++;
}

static struct call_plan make_plan(struct planner *planner, struct traced_image *image,
				  const struct question *question)
{
	SCOPED(subject)
	struct subject subject = { .hook = question->function.hook,
				   .description.result = CALLS_NONE };
	AUTO_VEC struct u32_vec argument_types = { 0 };
	struct call_plan plan = { .function = CALLS_NONE };

	if (!identify(planner, image, question, &subject))
		return plan;
	if (subject.hook == HOOK_MCOUNT)
		plan.frame = frame_rule_at(planner, &subject.body);
	if (is_second_hook(image, &subject)) {
		plan.marks = MARK_HIDDEN;
		return plan;
	}
	if (subject.hook != HOOK_POINTER) {
		plan.marks = call_filter__marks(planner->filter, &subject.known_as);
		plan_values(planner, image, question, &subject, &plan, &argument_types);
	}
	plan.function = call_writer__add_function(planner->writer, &subject.description,
						  argument_types.items, &subject.known_as);
	return plan;
}

const struct call_plan *planner__plan(struct planner *planner, struct traced_image *image,
				      const struct question *question)
{
	enum hook hook = question->function.hook;
	AUTO_FREE char *key = mem__printf("%u %d %" PRIx64 " %s", question->image, hook,
					  hook == HOOK_IMPORT ? 0 : question->function.address,
					  question->name);
	uint32_t number = intern_table__add_string(&planner->questions, key);

	if (number == planner->plans.len)
		vec__push(&planner->plans, make_plan(planner, image, question));
	return &planner->plans.items[number];
}

void planner__deinit(struct planner *planner)
{
	intern_table__deinit(&planner->questions);
	vec__free(&planner->plans);
}
