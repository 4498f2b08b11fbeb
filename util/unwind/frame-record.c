#include "util/unwind/frame-record.h"

bool frame_record__step(struct walk *walk)
{
	const struct arch_registers *registers = walk->arch->registers;
	struct rule rule = rule__by_frame_pointer(walk->arch);
	bool record_is_at_top = registers->link == ARCH_NO_REGISTER &&
				spot__is_generated(&walk->spot);

	if (walk__fp(walk) % walk->arch->word_size || walk__fp(walk) < walk__sp(walk) ||
	    !walk__try_rule(walk, &rule))
		return false;
	/*
	 * Nothing says where other registers were saved. Nor where in the frame the record is,
	 * unless calls push and the stack was not realigned: the stack pointer is then only a lower
	 * bound.
	 */
	walk->frame.known &= ~registers->callee_saved | register_bit(registers->fp);
	if (!record_is_at_top)
		walk->frame.known &= ~register_bit(registers->sp);
	return true;
}

bool frame_record__is_in_doubt(const struct walk *walk)
{
	uint64_t slot = walk__sp(walk), fp = walk__fp(walk);
	struct spot caller;

	if (fp < slot || !walk__find_caller_at(walk, fp + walk->arch->word_size, &caller))
		return true;
	for (; slot < fp; slot += walk->arch->word_size)
		if (walk__find_caller_at(walk, slot, &caller))
			return true;
	return false;
}
