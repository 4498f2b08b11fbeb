#include "util/symbol/archive.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/wait.h>

#include "util/base/file.h"
#include "util/base/subprocess.h"
#include "util/base/text.h"
#include "util/symbol/save.h"

enum { PRIVATE_FILE = 0600, MOST_CHATTER = 1 << 16 };

/* A process removes the directory once its pipe from us closes, and so even if we are killed. */
static struct error *start_remover(struct archive *archive)
{
	int ends[2];
	char nothing;

	if (pipe2(ends, O_CLOEXEC))
		return error__system(errno, "cannot create a pipe");
	archive->remover = fork();
	if (!archive->remover) {
		setsid();
		close(ends[1]);
		if (!TEMP_FAILURE_RETRY(read(ends[0], &nothing, 1)))
			execlp("rm", "rm", "-rf", archive->directory, NULL);
		_exit(EXIT_FAILURE);
	}
	close(ends[0]);
	archive->to_remover = ends[1];
	return archive->remover < 0 ? error__system(errno, "cannot start a process") : NULL;
}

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
	return start_remover(archive);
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

void archive__deinit(struct archive *archive)
{
	if (archive->remover)
		close(archive->to_remover);
	if (archive->remover > 0)
		waitpid(archive->remover, NULL, 0);
	else if (archive->directory)
		rmdir(archive->directory);
	free(TAKE(archive->directory));
	free(TAKE(archive->behind_link));
}
