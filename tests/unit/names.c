/* Shortening names, and reading code from a core file as /proc/kcore gives it. */
#include <elf.h>

#include "tests/unit/support/test.h"
#include "util/base/file.h"
#include "util/base/shorten.h"
#include "util/base/text.h"
#include "util/symbol/kcore.h"

typedef void shortener(struct strbuf *, const char *, size_t, const char *);

static void expect(shortener *run, const char *name, size_t columns, const char *wanted)
{
	SCOPED(strbuf) struct strbuf out = { 0 };

	run(&out, name, columns, "…");
	assert_string_equal(strbuf__text(&out), wanted);
}

TEST(the_deepest_arguments_go_first)
{
	const char *name = "std::sort<pair<int, long>, less>(iterator<int>)";

	expect(shorten, name, 47, name);
	expect(shorten, name, 46, "std::sort<pair<…>, less>(iterator<…>)");
	expect(shorten, name, 20, "std::sort<…>(…)");
	expect(shorten, name, 10, "std…<…>(…)");
	expect(shorten_to_label, name, 6, "sort<…");
}

TEST(operators_open_no_brackets)
{
	expect(shorten, "stream<wide>::operator<<(long)", 26, "stream<…>::operator<<(…)");
	expect(shorten, "call<something>::operator()()", 24, "call<…>::operator()()");
}

TEST(wide_characters_are_never_split)
{
	expect(shorten, "日本語の長い名前", 8, "日…名前");
	expect(shorten, "日本語", 1, "");
}

TEST(code_is_read_from_the_segment_that_holds_it)
{
	const uint64_t text = UINT64_C(0xffffffff81000000);
	struct core {
		Elf64_Ehdr header;
		Elf64_Phdr segment;
		char code[8];
	} core = {
		{ { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT },
		  ET_CORE,
		  .e_phoff = sizeof(Elf64_Ehdr),
		  .e_phentsize = sizeof(Elf64_Phdr),
		  .e_phnum = 1 },
		{ PT_LOAD, .p_offset = offsetof(struct core, code), .p_vaddr = text,
		  .p_filesz = 8 },
		"0123456",
	};
	AUTO_FCLOSE FILE *file = tmpfile();
	AUTO_FREE char *path = mem__printf("/proc/self/fd/%d", fileno(file));
	SCOPED(arena) struct arena arena = { 0 };
	size_t size = 100;

	assert_ok(file__write_all(fileno(file), path, &core, sizeof(core)));
	assert_string_equal((const char *)kcore__read(path, text + 3, &size, &arena), "3456");
	assert_int_equal(size, 5);
	assert_null(kcore__read(path, text + 8, &size, &arena));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_deepest_arguments_go_first),
		cmocka_unit_test(operators_open_no_brackets),
		cmocka_unit_test(wide_characters_are_never_split),
		cmocka_unit_test(code_is_read_from_the_segment_that_holds_it),
	};

	text__init();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
