#include "util/probe/describer.h"

#include "util/base/parse.h"
#include "util/base/text.h"
#include "util/event/trace-format.h"
#include "util/probe/describe.h"
#include "util/probe/stamp.h"

/* @owner is a path, a module, or empty for the kernel. */
static struct image *open_owner(struct describer *describer, const char *owner, bool in_kernel)
{
	if (describer->opened && !strcmp(describer->opened, owner))
		return describer->image;
	describer__deinit(describer);
	describer->opened = mem__strdup(owner);
	error__free(image__open(!in_kernel ? IMAGE_USER :
				*owner	   ? IMAGE_MODULE :
					     IMAGE_KERNEL,
				*owner ? owner : describer->vmlinux, NULL, &describer->image));
	return describer->image;
}

static uint64_t address_of(const struct image *image, const char *name)
{
	const struct image_symbol *symbol = image__symbol_named(image, name);

	if (symbol)
		return symbol->start;
	if (!strcmp(name, "_stext"))
		return image->kernel_stext;
	return strcmp(name, "_text") ? 0 : image->kernel_text;
}

static bool find_address(struct image *image, const char *place, uint64_t *address)
{
	if (image->kind == IMAGE_USER) {
		*address = dso__address(image->dso, strtoull(place, NULL, 0));
		return true;
	}

	AUTO_FREE char *name = mem__strndup(place, strcspn(place, "+"));
	uint64_t base = address_of(image, name);

	*address = base + strtoull(place + strlen(name), NULL, 0);
	return base;
}

static void describe_address(struct image *image, uint64_t address, const struct probe *probe,
			     struct strbuf *out)
{
	const struct image_symbol *function = image__symbol_at(image, address);

	/* The exits of a function stand for its return. */
	if (function && text__ends_with(probe->event, RETURN_SUFFIX))
		image__describe(image, function->start, true, out);
	else
		image__describe(image, address, probe->is_return, out);
}

void describer__describe(struct describer *describer, const struct probe *probe, struct strbuf *out)
{
	const char *colon = strrchr(probe->place, ':'), *place = colon ? colon + 1 : probe->place;
	AUTO_FREE char *owner = mem__strndup(probe->place, colon ? colon - probe->place : 0);
	struct image *image = describer->given ?: open_owner(describer, owner, probe->in_kernel);
	SCOPED(words) struct words arguments = { 0 };
	uint64_t address;

	strbuf__puts(out, "on ");
	if (!describer->given && probe__is_stale(probe))
		strbuf__puts(out, "code that has since changed");
	else if (image && find_address(image, place, &address))
		describe_address(image, address, probe, out);
	else
		strbuf__printf(out, "%s%s", place, probe->is_return ? "%return" : "");
	if (*owner)
		strbuf__printf(out, " in %s", owner);
	words__split(&arguments, probe->arguments, " ");
	vec__for_each(argument, &arguments)
		if (!strstr(*argument, READ_CHECK_SUFFIX "="))
			strbuf__printf(out, "%s %.*s", argument == arguments.items ? " with" : "",
				       (int)strcspn(*argument, "="), *argument);
}

void describer__deinit(struct describer *describer)
{
	image__free(TAKE(describer->image));
	free(TAKE(describer->opened));
}
