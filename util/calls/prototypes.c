/* The signatures of common library functions, for which there is seldom any DWARF. */
#include <dlfcn.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <signal.h>
#include <sys/mman.h>

#include "util/calls/signature.h"
#include "util/dwarf/shape.h"

/* clang-format off */
#define NAMED(constant) { #constant, constant }
/* clang-format on */

static const struct enumerator load_flags[] = {
	NAMED(RTLD_LAZY),
	NAMED(RTLD_NOW),
	NAMED(RTLD_NOLOAD),
	NAMED(RTLD_DEEPBIND),
	NAMED(RTLD_GLOBAL),
	NAMED(RTLD_NODELETE),
	{ 0 },
};

static const struct enumerator open_flags[] = {
	NAMED(O_RDONLY),    NAMED(O_WRONLY),   NAMED(O_RDWR),	 NAMED(O_CREAT),    NAMED(O_EXCL),
	NAMED(O_NOCTTY),    NAMED(O_TRUNC),    NAMED(O_APPEND),	 NAMED(O_NONBLOCK), NAMED(O_DIRECT),
	NAMED(O_DIRECTORY), NAMED(O_NOFOLLOW), NAMED(O_CLOEXEC), NAMED(O_PATH),	    { 0 },
};

static const struct enumerator protections[] = {
	NAMED(PROT_NONE), NAMED(PROT_READ), NAMED(PROT_WRITE), NAMED(PROT_EXEC), { 0 },
};

static const struct enumerator map_flags[] = {
	NAMED(MAP_SHARED),    NAMED(MAP_PRIVATE),   NAMED(MAP_FIXED),
	NAMED(MAP_ANONYMOUS), NAMED(MAP_NORESERVE), NAMED(MAP_POPULATE),
	NAMED(MAP_STACK),     NAMED(MAP_DENYWRITE), { 0 },
};

static const struct enumerator origins[] = {
	NAMED(SEEK_SET),  NAMED(SEEK_CUR),  NAMED(SEEK_END),
	NAMED(SEEK_DATA), NAMED(SEEK_HOLE), { 0 },
};

static const struct enumerator signals[] = {
	NAMED(SIGHUP),	 NAMED(SIGINT),	 NAMED(SIGQUIT),   NAMED(SIGILL),
	NAMED(SIGTRAP),	 NAMED(SIGABRT), NAMED(SIGBUS),	   NAMED(SIGFPE),
	NAMED(SIGKILL),	 NAMED(SIGUSR1), NAMED(SIGSEGV),   NAMED(SIGUSR2),
	NAMED(SIGPIPE),	 NAMED(SIGALRM), NAMED(SIGTERM),   NAMED(SIGSTKFLT),
	NAMED(SIGCHLD),	 NAMED(SIGCONT), NAMED(SIGSTOP),   NAMED(SIGTSTP),
	NAMED(SIGTTIN),	 NAMED(SIGTTOU), NAMED(SIGURG),	   NAMED(SIGXCPU),
	NAMED(SIGXFSZ),	 NAMED(SIGPROF), NAMED(SIGVTALRM), NAMED(SIGIO),
	NAMED(SIGWINCH), NAMED(SIGPWR),	 NAMED(SIGSYS),	   { 0 },
};

static const struct enumerator directories[] = { NAMED(AT_FDCWD), { 0 } };

static const struct enumerator futex_operations[] = {
	NAMED(FUTEX_WAIT),
	NAMED(FUTEX_WAKE),
	NAMED(FUTEX_CMP_REQUEUE),
	NAMED(FUTEX_WAKE_OP),
	NAMED(FUTEX_LOCK_PI),
	NAMED(FUTEX_UNLOCK_PI),
	NAMED(FUTEX_WAIT_BITSET),
	NAMED(FUTEX_WAKE_BITSET),
	NAMED(FUTEX_WAIT_PRIVATE),
	NAMED(FUTEX_WAKE_PRIVATE),
	NAMED(FUTEX_CMP_REQUEUE_PRIVATE),
	NAMED(FUTEX_WAKE_OP_PRIVATE),
	NAMED(FUTEX_LOCK_PI_PRIVATE),
	NAMED(FUTEX_UNLOCK_PI_PRIVATE),
	NAMED(FUTEX_WAIT_BITSET_PRIVATE),
	NAMED(FUTEX_WAKE_BITSET_PRIVATE),
	NAMED(FUTEX_WAIT_BITSET | FUTEX_CLOCK_REALTIME),
	NAMED(FUTEX_WAIT_BITSET_PRIVATE | FUTEX_CLOCK_REALTIME),
	{ 0 },
};

static const struct letter {
	char letter;
	uint8_t size;
	enum value_kind kind;
	const struct enumerator *enumerators;
} letters[] = {
	{ 'i', 4, VALUE_SIGNED, NULL },
	{ 'l', 8, VALUE_SIGNED, NULL },
	{ 'u', 4, VALUE_UNSIGNED, NULL },
	{ 'z', 8, VALUE_UNSIGNED, NULL },
	{ 'o', 4, VALUE_OCTAL, NULL },
	{ 'c', 1, VALUE_CHAR, NULL },
	{ 'f', 4, VALUE_FLOAT, NULL },
	{ 'd', 8, VALUE_FLOAT, NULL },
	{ 'p', 8, VALUE_POINTER, NULL },
	{ 's', 0, VALUE_STRING, NULL },
	{ '&', FUNCTION_VALUE_SIZE, VALUE_FUNCTION, NULL },
	{ 'L', 4, VALUE_ENUM, load_flags },
	{ 'O', 4, VALUE_ENUM, open_flags },
	{ 'P', 4, VALUE_ENUM, protections },
	{ 'M', 4, VALUE_ENUM, map_flags },
	{ 'W', 4, VALUE_ENUM, origins },
	{ 'S', 4, VALUE_ENUM, signals },
	{ 'D', 4, VALUE_ENUM, directories },
	{ 'F', 4, VALUE_ENUM, futex_operations },
};

/* A letter for the result, or v for none; then one for each argument before any `...`. */
static const struct prototype {
	const char *letters;
	const char *names;
} prototypes[] = {
	/* The loader. */
	{ "psL", "dlopen" },
	{ "plsL", "dlmopen" },
	{ "pps", "dlsym" },
	{ "ppss", "dlvsym" },
	{ "s", "dlerror" },
	{ "i&p", "dl_iterate_phdr" },
	{ "ipp", "dladdr" },
	/* Memory. */
	{ "pz", "malloc _Znwm _Znam __cxa_allocate_exception" },
	{ "pzz", "calloc aligned_alloc memalign" },
	{ "ppz", "realloc" },
	{ "ppzz", "reallocarray" },
	{ "ipzz", "posix_memalign" },
	{ "vp", "free _ZdlPv _ZdaPv" },
	{ "vpz", "_ZdlPvm _ZdaPvm" },
	{ "ppzPMil", "mmap mmap64" },
	{ "ipz", "munmap" },
	{ "ipzP", "mprotect" },
	{ "pppz", "memcpy memmove mempcpy __memcpy_chk __memmove_chk" },
	{ "ppiz", "memset memchr memrchr __memset_chk" },
	{ "ippz", "memcmp bcmp" },
	/* Strings. */
	{ "zs", "strlen" },
	{ "zsz", "strnlen" },
	{ "zss", "strspn strcspn" },
	{ "iss", "strcmp strcasecmp strcoll rename link symlink sscanf __isoc99_sscanf" },
	{ "issz", "strncmp strncasecmp" },
	{ "sps", "strcpy __strcpy_chk" },
	{ "pps", "stpcpy" },
	{ "ppsz", "strncpy" },
	{ "sss", "strcat strstr strcasestr strpbrk strtok" },
	{ "sssz", "strncat" },
	{ "ssc", "strchr strrchr strchrnul" },
	{ "ss", "strdup getenv secure_getenv basename dirname" },
	{ "ssz", "strndup" },
	{ "si", "strerror" },
	{ "is", "atoi puts printf scanf __isoc99_scanf system unlink rmdir remove chdir unsetenv" },
	{ "ls", "atol atoll" },
	{ "ds", "atof" },
	{ "lspi", "strtol strtoll __isoc23_strtol __isoc23_strtoll" },
	{ "zspi", "strtoul strtoull __isoc23_strtoul __isoc23_strtoull" },
	{ "dsp", "strtod" },
	/* Streams. */
	{ "pss", "fopen fopen64 popen" },
	{ "pis", "fdopen" },
	{ "ip", "fclose pclose fflush fileno feof ferror fgetc getc closedir dlclose pipe" },
	{ "zpzzp", "fread fwrite" },
	{ "spip", "fgets" },
	{ "isp", "fputs stat stat64 lstat lstat64 execv execvp" },
	{ "ic", "putchar" },
	{ "icp", "fputc putc" },
	{ "lppp", "getline" },
	{ "iplW", "fseek fseeko" },
	{ "lp", "ftell ftello time" },
	{ "ips", "fprintf vfprintf sprintf vsprintf asprintf fscanf __isoc99_fscanf" },
	{ "ipzs", "snprintf vsnprintf" },
	{ "iis", "dprintf __printf_chk" },
	{ "ipis", "__fprintf_chk" },
	{ "ipizs", "__sprintf_chk" },
	{ "ipzizs", "__snprintf_chk" },
	{ "vs", "perror" },
	/* Files and sockets. */
	{ "isO", "open open64" },
	{ "iisO", "openat openat64" },
	{ "iso", "creat mkdir chmod" },
	{ "isi", "access" },
	{ "ii", "close dup fsync isatty abs toupper tolower" },
	{ "iii", "dup2 listen shutdown fcntl fcntl64" },
	{ "iiii", "socket" },
	{ "lipz", "read write" },
	{ "lipzl", "pread pwrite pread64 pwrite64" },
	{ "lipzi", "send recv" },
	{ "lilW", "lseek lseek64" },
	{ "iip", "fstat fstat64 clock_gettime" },
	{ "iipu", "bind connect" },
	{ "iipp", "accept" },
	{ "ipzi", "poll madvise" },
	{ "ps", "opendir" },
	{ "pp", "readdir readdir64 __cxa_begin_catch" },
	/* Processes, signals and threads. */
	{ "i", "fork vfork getpid getppid gettid getuid geteuid getchar rand pause sched_yield" },
	{ "ispp", "execve" },
	{ "iss", "execl execlp" },
	{ "issi", "setenv" },
	{ "iipi", "waitpid" },
	{ "ip", "wait setjmp _setjmp __sigsetjmp" },
	{ "vpi", "longjmp _longjmp siglongjmp __longjmp_chk" },
	{ "vi", "exit _exit _Exit" },
	{ "vssus", "__assert_fail" },
	{ "iiS", "kill" },
	{ "iS", "raise" },
	{ "&S&", "signal" },
	{ "iSpp", "sigaction" },
	{ "uu", "sleep alarm" },
	{ "iu", "usleep" },
	{ "ipp", "nanosleep gettimeofday pthread_join pthread_mutex_init pthread_cond_wait" },
	{ "ipp&p", "pthread_create" },
	{ "ip&", "pthread_once" },
	{ "ip", "pthread_mutex_lock pthread_mutex_trylock pthread_mutex_unlock pthread_detach" },
	{ "ip", "pthread_cond_signal pthread_cond_broadcast pthread_cancel sem_wait sem_post" },
	{ "vp", "pthread_exit" },
	{ "p", "pthread_self __errno_location" },
	/* Algorithms and arithmetic. */
	{ "vpzz&", "qsort" },
	{ "pppzz&", "bsearch" },
	{ "vu", "srand srandom" },
	{ "l", "random clock" },
	{ "ll", "labs llabs" },
	{ "dd", "sqrt cbrt exp log log2 log10 sin cos tan asin acos atan floor ceil round fabs" },
	{ "ddd", "pow fmod atan2 hypot fmin fmax" },
	{ "ff", "sqrtf expf logf sinf cosf tanf floorf ceilf roundf fabsf" },
	{ "fff", "powf fmodf atan2f" },
};

static bool lists(const char *names, const char *name)
{
	size_t length = strlen(name);

	for (const char *at = names; length && (at = strstr(at, name)); at += length)
		if ((at == names || at[-1] == ' ') && (!at[length] || at[length] == ' '))
			return true;
	return false;
}

struct value_type value_type__of_letter(char letter)
{
	struct value_type type = { .kind = VALUE_UNKNOWN };

	array__for_each(each, letters) {
		if (each->letter != letter)
			continue;
		type = (struct value_type){ .kind = each->kind, .size = each->size };
		for (const struct enumerator *name = each->enumerators; name && name->name; name++)
			vec__push(&type.enumerators, *name);
	}
	return type;
}

static struct shape describe(char letter, struct value_type *type)
{
	*type = value_type__of_letter(letter);
	if (type->kind == VALUE_UNKNOWN)
		return (struct shape){ 0 };
	return shape__of_scalar(type->kind == VALUE_FLOAT ? SCALAR_FLOAT : SCALAR_INTEGER,
				PLACE_PIECE_SIZE);
}

void signature__of_import(struct signature *signature, const struct arch_convention *convention,
			  const char *name)
{
	array__for_each(prototype, prototypes) {
		if (!lists(prototype->names, name))
			continue;

		struct argument_cursor cursor = { 0 };
		struct shape shape = describe(prototype->letters[0], &signature->result.type);

		signature->has_result = shape.size;
		signature->result.place = convention->place_result(&cursor, &shape);
		for (const char *letter = prototype->letters + 1; *letter; letter++) {
			struct parameter *argument = vec__extend(&signature->arguments, 1);

			shape = describe(*letter, &argument->type);
			argument->place = convention->place_argument(&cursor, &shape);
		}
		return;
	}
}
