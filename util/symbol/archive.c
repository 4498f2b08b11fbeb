#include "util/symbol/archive.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>

#include "util/base/file.h"
#include "util/base/subprocess.h"
#include "util/base/text.h"
#include "util/symbol/save.h"

enum { PRIVATE_FILE = 0600, OPEN_DIRECTORIES = 8, MOST_CHATTER = 1 << 16 };

struct error *archive__begin(struct archive *archive, const char *path)
{
	TRY(file__check_replaceable(path));
	TRY(file__follow_link(&path, &archive->behind_link));

	/* With a directory in front, tar takes no name for an option or for HOST:FILE. */
	AUTO_FREE char *directory = mem__printf("%s%s.tmp-XXXXXX", path[0] == '/' ? "" : "./",
						path);

	if (!mkdtemp(directory))
		return error__system(errno, "cannot create %s", path);
	archive->path = path;
	archive->directory = TAKE(directory);
	return NULL;
}

struct error *archive__add(struct archive *archive, const struct dso *dso,
			   const struct header *header)
{
	AUTO_FREE char *root = mem__printf("%s/root", archive->directory);

	TRY(dso__save(dso, root, header));
	archive->count++;
	return NULL;
}

struct error *archive__finish(struct archive *archive)
{
	AUTO_FREE char *root = mem__printf("%s/root", archive->directory);
	AUTO_FREE char *staged = mem__printf("%s/new-%s", archive->directory,
					     text__basename(archive->path));
	const char *argv[] = { "tar",	 "--create", "--auto-compress",
			       "--file", staged,     "--directory",
			       root,	 ".",	     NULL };
	SCOPED(strbuf) struct strbuf chatter = { 0 };

	TRY(error__advise(error__wrap(subprocess__capture(argv, MOST_CHATTER, &chatter),
				      "cannot write %s", archive->path),
			  "check that the disk has room and that the compressor is installed"));
	if (chmod(staged, PRIVATE_FILE) || rename(staged, archive->path))
		return error__system(errno, "cannot write %s", archive->path);
	return NULL;
}

static int remove_one(const char *path, UNUSED const struct stat *status, UNUSED int type,
		      UNUSED struct FTW *position)
{
	remove(path);
	return 0;
}

void archive__deinit(struct archive *archive)
{
	if (archive->directory)
		nftw(archive->directory, remove_one, OPEN_DIRECTORIES, FTW_DEPTH | FTW_PHYS);
	free(TAKE(archive->directory));
	free(TAKE(archive->behind_link));
}
