#include "util/calls/agent/exec.h"

#include <fcntl.h>
#include <unistd.h>

enum { FROM_ENVIRON = -1, AFTER_ARGUMENTS = -2 };

static const struct exec_import {
	const char *name;
	int environment; /* which argument it is */
} imports[] = {
	{ "execve", 2 },
	{ "execvpe", 2 },
	{ "fexecve", 2 },
	{ "execveat", 3 },
	{ "posix_spawn", 5 },
	{ "posix_spawnp", 5 },
	{ "pidfd_spawn", 5 },
	{ "pidfd_spawnp", 5 },
	{ "execle", AFTER_ARGUMENTS },
	{ "execl", FROM_ENVIRON },
	{ "execlp", FROM_ENVIRON },
	{ "execv", FROM_ENVIRON },
	{ "execvp", FROM_ENVIRON },
	{ "popen", FROM_ENVIRON },
	{ "system", FROM_ENVIRON },
};

static uintptr_t *program_environ;

void exec__note_module(const struct module *module)
{
	if (module && !program_environ && module->facts.environ_address)
		program_environ = (uintptr_t *)(module->bias + module->facts.environ_address);
}

static const struct exec_import *find_import(const char *name)
{
	array__for_each(import, imports)
		if (string__equal(name, import->name))
			return import;
	return NULL;
}

bool exec__is_import(const char *name)
{
	return find_import(name);
}

static uintptr_t *find_environment(const struct exec_import *import, struct registers *registers)
{
	unsigned int number = 1;

	if (import->environment == FROM_ENVIRON)
		return program_environ;
	if (import->environment != AFTER_ARGUMENTS)
		return registers__argument(registers, import->environment);
	while (*registers__argument(registers, number))
		number++;
	return registers__argument(registers, number + 1);
}

/* An argument is needed only during its call, so each thread keeps one at a time. */
static void *room_for_argument(size_t size)
{
	static PER_THREAD void *room;
	static PER_THREAD size_t room_size;

	if (room)
		SYSCALL(munmap, room, room_size);
	room_size = size;
	return room = system__map(size);
}

void exec__prepare(const char *name, struct registers *registers)
{
	UNINTERRUPTED();
	uintptr_t *environment = find_environment(find_import(name), registers);
	bool present = link__recorder_is_present();
	bool reachable = present && !SYSCALL(faccessat, AT_FDCWD, settings.agent_path, R_OK);

	board->out_of_reach += present && !reachable;
	if (!environment)
		return;

	struct environment_change change = { settings.variables, (char **)*environment, reachable };
	size_t size = environment_change__size(&change);

	if (!size)
		return;

	void *room = environment == program_environ ? system__map(size) : room_for_argument(size);

	if (room)
		*environment = (uintptr_t)environment_change__apply(&change, room);
}
