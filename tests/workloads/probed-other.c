/* The second file of probed.c's program, which is also built as the library that it loads. */
static __attribute__((noinline)) int helper(int amount)
{
	__asm__ volatile("" : "+r"(amount));
	return amount + 200;
}

int other_helper(int value)
{
	return helper(value) * 2;
}

int rate(const char *category, int band)
{
	return category[0] == 'f' ? band + 5 : band;
}
