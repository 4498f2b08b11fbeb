/* A function's source is all of it, and never a line of its neighbours. */
#include "util/annotate/extent.h"

#include "tests/unit/support/test.h"

/* A line that starts with '>' has the sample, and those with '|' are the rest of what is wanted. */
static const struct {
	const char *function, *text;
} cases[] = {
	{ "parse", " int secret;\n"
		   "|int parse(int a,\n"
		   "|\t  int b)\n"
		   "|{\n"
		   "|#ifdef FAST\n"
		   "|\tif (a)\n"
		   ">\t\tgoto out;\n"
		   "|#endif\n"
		   "|\n"
		   "|out:\n"
		   "|\treturn parse(a, b);\n"
		   "|}\n"
		   " int secret(void)\n" },
	{ "parse", "|int parse(void)\r\n"
		   "|{\r\n"
		   "|  work();\r\n"
		   ">}\r\n"
		   " int secret;\r\n" },
	{ "ns::Box<std::pair<int, long> >::get<int>", " class Box {\n"
						      "   int secret = 1;\n"
						      "|  T get() const {\n"
						      ">    return value;\n"
						      "|  }\n"
						      "   int secret() { return 2; }\n"
						      " };\n" },
	{ "get", ">  int get() { return value; }\n"
		 " private:\n"
		 "     int secret;\n" },
	{ "get", "|int get()\n"
		 ">{ return value; }\n"
		 " int secrets[] = {\n"
		 "   1,\n"
		 " };\n" },
	{ "Parser.feed", " class Parser:\n"
			 "     SECRET = 1\n"
			 "|    def feed(\n"
			 "|        self, text\n"
			 "|    ):\n"
			 "|        # A remark.\n"
			 ">        return self.feed(text[1:])\n"
			 " \n"
			 "     # The secret.\n"
			 "     def other(self):\n" },
	{ "main.(*Server).Serve", "|func (s *Server) Serve(l Listener) error {\n"
				  ">\treturn nil\n"
				  "|}\n"
				  " var secret = 1\n" },
	{ "<module>", " SECRET = 1\n"
		      " for line in lines:\n"
		      ">    work(line)\n"
		      "     secret()\n" },
	{ "run::{lambda()#1}::operator()", " void run() {\n"
					   "   int secret;\n"
					   "   each([] {\n"
					   ">    work();\n"
					   "   });\n"
					   " }\n" },
	/* Debug info can give a function a line of one that was inlined in it. */
	{ "parse", " static int helper(void) {\n"
		   ">\treturn 1;\n"
		   " }\n"
		   " int secret;\n"
		   " int parse(void) {\n" },
};

TEST(a_function_is_found_by_its_name_and_indentation)
{
	array__for_each(each, cases) {
		AUTO_FREE char *text = mem__strdup(each->text);
		struct source_file file = { 0 };
		struct line_range wanted = { 0 };
		uint32_t sampled = 0;

		for (char *rest = text, *line; *(line = strsep(&rest, "\n"));) {
			vec__push(&file.lines, line + 1);
			sampled = *line == '>' ? file.lines.len : sampled;
			if (*line != ' ')
				wanted = (struct line_range){ wanted.first ?: file.lines.len,
							      file.lines.len };
		}

		struct line_range found = source_file__extent(&file, sampled, each->function);

		if (found.first != wanted.first || found.last != wanted.last)
			fail_msg("lines %u to %u of:\n%s", found.first, found.last, each->text);
		assert_int_equal(source_file__extent(&file, 99, each->function).first, 99);
		vec__free(&file.lines);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_function_is_found_by_its_name_and_indentation),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
