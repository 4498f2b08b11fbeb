/* Types whose passing depends on the compiler, on its flags, or on what DWARF leaves out. */
#define SEPARATE __attribute__((noinline))

typedef short small __attribute__((vector_size(4)));
typedef float wide __attribute__((vector_size(32)));

struct padded {
	float first;
	int : 32;
	float second;
};

struct copied {
	long first;
	copied(long value) : first(value)
	{
	}
	copied(const copied &other, int more = 0) : first(other.first + more)
	{
	}
};

volatile long sink, one = 1;

SEPARATE void after_small_vector(int before, small odd, int whole, double real)
{
	sink = before + odd[0] + whole + real;
}

SEPARATE void after_wide_vector(int before, wide odd, int whole, double real)
{
	sink = before + odd[0] + whole + real;
}

SEPARATE void after_unnamed_bits(int before, padded odd, int whole, double real)
{
	sink = before + odd.first + odd.second + whole + real;
}

SEPARATE void after_copier_with_default(int before, copied odd, int whole, double real)
{
	sink = before + odd.first + whole + real;
}

SEPARATE void after_split_integer(long a, long b, long c, long d, long e, __int128 odd, long f,
				  long g)
{
	sink = a + b + c + d + e + (odd >> 70) + odd + f + g;
}

int main()
{
	after_small_vector(one, small{ 5, 6 }, one + 1, one + 2.5);
	after_wide_vector(one, wide{ 5, 6 }, one + 1, one + 2.5);
	after_unnamed_bits(one, padded{ 5, 6 }, one + 1, one + 2.5);
	after_copier_with_default(one, copied(5), one + 1, one + 2.5);
	after_split_integer(one, one + 1, one + 2, one + 3, one + 4, one - 7, one + 6, one + 7);
}
