/* The native method of Known.java: it works for a while, and then calls Java. */
#define _GNU_SOURCE 1
#include <dlfcn.h>
#include <jni.h>
#include <stdint.h>
#include <stdlib.h>

static __attribute__((noinline)) void work_in_c(void)
{
	for (int i = 0; i < 50000; i++)
		__asm__ volatile("");
}

JNIEXPORT void JNICALL Java_known_Known_throughC(JNIEnv *env, jclass class)
{
	work_in_c();
	(*env)->CallStaticVoidMethod(env, class,
				     (*env)->GetStaticMethodID(env, class, "calledBack", "()V"));
}

/* As an agent, it damages the tables that only debuggers read. The option is the seed. */
JNIEXPORT jint JNICALL Agent_OnLoad(__attribute__((unused)) JavaVM *vm, char *option,
				    __attribute__((unused)) void *reserved)
{
	uint64_t *table = *(uint64_t **)dlsym(RTLD_DEFAULT, "gHotSpotVMStructs");
	uint64_t stride = *(uint64_t *)dlsym(RTLD_DEFAULT, "gHotSpotVMStructEntryArrayStride") / 8;
	uint64_t column = *(uint64_t *)dlsym(RTLD_DEFAULT, "gHotSpotVMStructEntryOffsetOffset") / 8;
	unsigned seed = atoi(option);

	for (uint64_t *row = table; *row; row += stride)
		if (!seed)
			*row = (uintptr_t) "Unheard";
		else if (rand_r(&seed) % 16 == 0)
			row[column] += 1000 + rand_r(&seed) % 1000;
	return JNI_OK;
}
