#include "util/record/kept.h"

/* A pointer in a record, and the size of what it points to. */
struct pointer_field {
	void *address;
	size_t size;
};

static void copy_fields(struct u64_vec *storage, const struct pointer_field *fields, size_t count)
{
	size_t words = 0;

	for (size_t i = 0; i < count; i++)
		words += howmany(fields[i].size, sizeof(uint64_t));
	vec__reserve(storage, words);
	storage->len = 0;
	for (const struct pointer_field *field = fields; field < fields + count; field++) {
		void *original, *copy = NULL;

		memcpy(&original, field->address, sizeof(original));
		if (original && field->size)
			copy = memcpy(storage->items + storage->len, original, field->size);
		memcpy(field->address, &copy, sizeof(copy));
		storage->len += howmany(field->size, sizeof(uint64_t));
	}
}

static void copy_sample(struct u64_vec *storage, struct sample *sample)
{
	const size_t word = sizeof(uint64_t);
	const struct pointer_field fields[] = {
		{ &sample->callchain, sample->callchain_length * word },
		{ &sample->user_regs, __builtin_popcountll(sample->user_regs_mask) * word },
		{ &sample->user_stack, sample->user_stack_size },
		{ &sample->raw, sample->raw_size },
		{ &sample->branches, sample->branch_count * sizeof(*sample->branches) },
		{ &sample->branch_counters, sample->branch_count * word },
		{ &sample->extras, sample->extra_words * word },
	};

	copy_fields(storage, fields, ARRAY_SIZE(fields));
	sample->counts = sample->interrupt_regs = NULL;
}

static void copy_string(struct u64_vec *storage, const char **text)
{
	copy_fields(storage, &(struct pointer_field){ text, strlen(*text) + 1 }, 1);
}

void kept_record__set(struct kept_record *kept, const struct record *record)
{
	struct record *copy = &kept->record;

	*copy = *record;
	copy->bytes = NULL;
	if (copy->kind == RECORD_SAMPLE)
		copy_sample(&kept->storage, &copy->sample);
	else if (copy->kind == RECORD_MAPPING)
		copy_string(&kept->storage, &copy->mapping.path);
	else if (copy->kind == RECORD_COMM)
		copy_string(&kept->storage, &copy->comm.name);
	else if (copy->kind == RECORD_KSYMBOL)
		copy_string(&kept->storage, &copy->ksymbol.name);
	else if (copy->kind == RECORD_CGROUP)
		copy_string(&kept->storage, &copy->cgroup.path);
}

void kept_record__deinit(struct kept_record *kept)
{
	vec__free(&kept->storage);
}
