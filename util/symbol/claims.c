#include "util/symbol/claims.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>

#include "util/base/file.h"
#include "util/base/text.h"
#include "util/symbol/cache.h"

#define CLAIM_PREFIX "needed-by-"

enum { FILES_OF_GRACE = 8, PRIVATE_FILE = 0600, PRIVATE_DIRECTORY = 0700 };

struct spent_claim {
	struct build_id id;
	uint64_t recording;
	uint64_t file; /* counts the removed ones */
};

/* Keeps other recorders from all claims until the result is closed. It is -1 if that fails. */
static int lock_cache(const char *root)
{
	AUTO_CLOSE int fd = open(root, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	return flock(fd, LOCK_EX) ? -1 : take_fd(&fd);
}

static char *claim_path(const char *root, const struct build_id *id, uint64_t recording)
{
	AUTO_FREE char *member = mem__printf(CLAIM_PREFIX "%" PRIx64, recording);

	return cache__member_path(root, id, member);
}

static bool has_claims(const char *root, const struct build_id *id)
{
	SCOPED(words) struct words members = { 0 };

	cache__list_members(root, id, &members);
	vec__for_each(member, &members)
		if (text__starts_with(*member, CLAIM_PREFIX))
			return true;
	return false;
}

void claims__add(const char *root, const struct recorded_file *file, uint64_t recording)
{
	const struct build_id *id = recorded_file__cache_id(file);
	AUTO_FREE char *entry = cache__entry_path(root, id);
	AUTO_FREE char *directory = NULL;

	error__free(file__make_directories(root, PRIVATE_DIRECTORY));

	AUTO_CLOSE int lock = lock_cache(root);

	if (lock < 0 || (!access(entry, F_OK) && !has_claims(root, id)) ||
	    !succeeded(cache__make_entry(root, id, file->path, &directory)))
		return;

	AUTO_FREE char *path = claim_path(root, id, recording);

	/* Another file's claim must not be the last while this one needs the entry. */
	if (mknod(path, S_IFREG | PRIVATE_FILE, 0)) {
		cleanup__close(&lock);
		claims__wipe(root, id);
	}
}

void claims__wipe(const char *root, const struct build_id *id)
{
	UNUSED AUTO_CLOSE int lock = lock_cache(root);
	SCOPED(words) struct words members = { 0 };

	cache__list_members(root, id, &members);
	vec__for_each(member, &members) {
		AUTO_FREE char *path = cache__member_path(root, id, *member);

		if (text__starts_with(*member, CLAIM_PREFIX))
			unlink(path);
	}
}

/* perf adds the member "probes" to each entry that it needs, even to one that was there. */
static bool holds_only_our_copies(const char *root, const struct build_id *id)
{
	SCOPED(words) struct words members = { 0 };

	cache__list_members(root, id, &members);
	vec__for_each(member, &members)
		if (!text__starts_with(*member, "elf") && strcmp(*member, "debug") != 0 &&
		    strcmp(*member, "alt") != 0)
			return false;
	return true;
}

static void give_up(const char *root, const struct spent_claim *claim)
{
	AUTO_FREE char *path = claim_path(root, &claim->id, claim->recording);
	AUTO_CLOSE int lock = lock_cache(root);

	if (lock >= 0 && !unlink(path) && holds_only_our_copies(root, &claim->id))
		error__free(cache__remove(root, &claim->id));
}

static void give_up_before(struct spent_claims *spent, uint64_t file)
{
	size_t kept = 0;

	vec__for_each(claim, &spent->claims) {
		if (claim->file < file)
			give_up(spent->root, claim);
		else
			spent->claims.items[kept++] = *claim;
	}
	spent->claims.len = kept;
}

void spent_claims__add(struct spent_claims *spent, const struct header *header)
{
	if (!spent->root)
		return;
	vec__for_each(file, &header->files)
		if (recorded_file__cache_id(file)->size)
			vec__push(&spent->claims,
				  (struct spent_claim){ *recorded_file__cache_id(file),
							header->wall_clock_ns, spent->files });
	if (++spent->files > FILES_OF_GRACE)
		give_up_before(spent, spent->files - FILES_OF_GRACE);
}

void spent_claims__deinit(struct spent_claims *spent)
{
	give_up_before(spent, UINT64_MAX);
	vec__free(&spent->claims);
}
