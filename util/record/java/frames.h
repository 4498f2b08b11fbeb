/*
 * The step from a frame of HotSpot's generated code to its caller, on x86-64. Java's frames lie on
 * the thread's native stack, so the sample's copy has them, and they are of four kinds:
 *
 *	compiled	of a size that its nmethod gives; rbp is an ordinary register, saved at the
 *top interpreted	rbp leads to the method, the bytecode and the caller's stack pointer the
 *call stub	where native code calls Java; an ordinary frame record
 *	other stubs	of a size that the blob gives, with a frame record, or with no frame at all
 */
#pragma once

#include "util/record/java/jvm.h"
#include "util/unwind/walk.h"

struct java_step {
	bool is_known; /* the frame could be told: it is a stub's, or stands for the site */
	struct java_site site; /* with no frames for a stub */
	bool moved; /* the walk is now at the caller */
	bool is_return_barrier; /* the frames of a virtual thread go on in the heap */
};

/* @walk is in the code cache of @jvm. */
struct java_step java__step(struct jvm *jvm, struct walk *walk);
