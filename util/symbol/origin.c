#include "util/symbol/origin.h"

#include "util/base/file.h"

const struct build_id *origin__cache_id(const struct origin *origin)
{
	return recorded_file__cache_id(&origin->recorded);
}

struct build_id_text origin__id_text(const struct origin *origin, const struct binary *binary)
{
	return binary ? binary->uncut_id : build_id__text(&origin->recorded.identity.build_id);
}

struct error *origin__check_build_id(const struct build_id *wanted, const struct binary *file)
{
	if (build_id__equal(wanted, &file->build_id))
		return NULL;
	return error__new("build id %.8s, wanted %.8s",
			  file->build_id.size ? build_id__text(&file->build_id).hex : "none",
			  build_id__text(wanted).hex);
}

static struct error *check_layout(const struct recorded_file *recorded, const struct binary *file)
{
	uint64_t layout = recorded->layout ? binary__layout(file) : 0;

	if (layout && layout != recorded->layout)
		return error__new("the same build id, but its code has been moved or changed");
	return NULL;
}

bool origin__fits_mapping(const struct origin *origin, const struct binary *file)
{
	enum { SMALLEST_PAGE = 4096, LARGEST_PAGE = 65536 };

	if (origin->kind != DSO_FILE || !origin->code_offset || origin->recorded.layout ||
	    !origin->recorded.identity.build_id.size)
		return true;
	vec__for_each(segment, &file->segments)
		for (uint64_t page = SMALLEST_PAGE; page <= LARGEST_PAGE; page *= 4)
			if (segment->executable &&
			    segment->offset / page * page == origin->code_offset)
				return true;
	return false;
}

static struct error *check_contents(const struct recorded_file *recorded, const struct binary *file)
{
	if (file->size != recorded->size)
		return error__new("no build id, and its size has changed");

	struct build_id hash = binary__content_hash(file);

	if (!build_id__equal(&hash, &recorded->cached_as))
		return error__new("no build id, and its contents have changed");
	return NULL;
}

/* Device numbers are left out: overlayfs and btrfs give stat() others than are recorded. */
static struct error *check_inode(const struct origin *origin, const struct binary *file)
{
	const struct file_identity *identity = &origin->recorded.identity;

	if (identity->inode && (identity->inode != file->status.st_ino ||
				(identity->generation && file->generation &&
				 (uint32_t)identity->generation != file->generation)))
		return error__new("no recorded build id, and another file has taken its place");
	if (origin->written_ns && file->file.mtime_ns > origin->written_ns)
		return error__new("no recorded build id, and it is newer than the recording");
	return NULL;
}

struct error *origin__check(const struct origin *origin, const struct binary *file, bool in_place,
			    bool *proven)
{
	const struct recorded_file *recorded = &origin->recorded;

	*proven = true;
	if (recorded->identity.build_id.size)
		return origin__check_build_id(&recorded->identity.build_id, file) ?:
			       check_layout(recorded, file);
	if (recorded->cached_as.size)
		return check_contents(recorded, file);
	in_place &= origin->local;
	/* A later change may be a chmod, or a `cp -p` that kept the inode and an old time. */
	*proven = in_place && recorded->identity.inode &&
		  (!origin->written_ns || file__ctime_ns(&file->status) <= origin->written_ns);
	return in_place ? check_inode(origin, file) : NULL;
}

uint64_t origin__time_limit(uint64_t wall_clock_ns, uint64_t sample_clock_ns, uint64_t time)
{
	const uint64_t slack = 2 *
			       NSEC_PER_MSEC; /* the clocks were not read at quite one instant */

	if (!wall_clock_ns || !sample_clock_ns || !time)
		return 0;
	return wall_clock_ns + (time - sample_clock_ns) + slack;
}
