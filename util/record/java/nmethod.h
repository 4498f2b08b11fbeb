/*
 * Which methods an instruction of compiled code belongs to. An nmethod has a *PcDesc* for each
 * place where the JVM may stop it: each call, and each loop's check for a safepoint. That leads to
 * a chain of *scopes*, one for each inlined method, with the bytecode that it is at.
 */
#pragma once

#include "util/record/java/blob.h"

/* The site of a frame that was @interrupted at @pc, or else is to return there. */
bool java_nmethod__site(const struct java_blob *blob, struct jvm *jvm, uint64_t pc,
			bool interrupted, struct java_site *site);

/*
 * To give up a compilation that is in use, the JVM makes its frames return to a handler. If @pc is
 * that, this gives where in the frame the true return address lies.
 */
bool java_nmethod__is_deoptimized(const struct java_blob *blob, struct jvm *jvm, uint64_t pc,
				  uint64_t *offset);

/*
 * A call of an interpreted method goes through a stub at the end of the caller's own blob. Whether
 * @pc is in that, given the word at the top of the stack.
 */
bool java_nmethod__is_in_call_stub(const struct java_blob *blob, struct jvm *jvm, uint64_t pc,
				   uint64_t top);
