"""Arguments and return values."""
import re

import pytest

from harness import profiler
from tracing import WITH_ARGUMENTS, call_counts, instrumented, needs_x86, snippet, traced, tree

pytestmark = needs_x86

VALUES = tree(r'''
    integers(-1, 65535, -3, 4000000000, -5000000000, 18446744073709551615) = -999934468;
    small(true, false, 'x', '\n') = true;
    strings("a \"b\"\n\x1b[1m\xff", NULL, 0x1234, "local") = "local";
    text("X120"...);
    text("xxx"...);
    text("xx");
    reals(1.500000, -0.250000, 1e-30) = 1.250000;
    extended(2, 1.250000, 3) = 5.500000;
    wide(1, 1267650600228229401496703205376) = -1267650600228229401496703205376;
    enums(GREEN, 77, READ|WRITE) = BLUE;
    pointers(0xabc0, 0, &text, 0x10) = &text;
    on_stack(1, 2, 3, 4, 5, 6, 'g', "h", -9) = 12;
    nine(1.000000, 2.000000, 3.000000, 4.000000, 5.000000, 6.000000, 7.000000, 8.000000, \
9.000000, 10) = 55.000000;
    structs(mixed{...}, 2, floats{...}, 4.000000, big{...}, 6, packed{...}, either{...}, 9, \
complex{...}, 11.000000) = 61;
    spilled(1, 2, 3, 4, 5, pair{...}, 7, 8) = 36;
    returns_big(42) = big{...};
    realigned(10, 2, 3, 4, 5, 6, 7) = 27;
'''.replace("\\\n", "").replace("X120", "x" * 120))


@pytest.mark.parametrize("how", [*WITH_ARGUMENTS, "gcc -pg -O0 -no-pie", "clang -pg -O0",
                                 "gcc -pg -flto", "gcc -pg -gsplit-dwarf"])
def test_every_kind_of_value(how):
    [lines] = traced("-a", "--no-libcall", instrumented("values.c", how=how))
    shown = [line.strip().replace("complex double", "complex") for line in lines
             if not line.endswith("{") and not line.strip().startswith("}")]
    if "clang" in how:  # Some versions give an __int128 no location.
        shown = [line.replace("wide(1, <optimized out>", f"wide(1, {2 ** 100}") for line in shown]
    assert shown == VALUES


def strings_passed(scenario, *flags):
    threads = traced("-a", "-F", "text", instrumented("strings.c", *flags), scenario)
    return [line.removeprefix("text(").removesuffix(");") for lines in threads for line in lines]


def test_usual_strings_are_not_copied_by_the_kernel():
    assert strings_passed("places") == ['"literal"', '"global"', '"places"',
                                        '"heap, and longer than a word"', '"mapped"', '"stack"',
                                        '"stack"']


def test_strings_that_were_unmapped():
    assert strings_passed("dangling") == ['"mapped"', "PTR", '"top of the heap"', "PTR"]


def test_strings_that_another_thread_is_unmapping():
    profiler("calls", "record", "-a", "-F", "text", instrumented("strings.c"), "racing")
    assert call_counts() == {"text": 50000}


@pytest.mark.parametrize("plt", ["-fplt", "-fno-plt"])
def test_strings_that_were_made_unreadable(plt):
    assert strings_passed("protected", "-DPROTECTS", plt) == ['"open"', "PTR"] * 3


@pytest.mark.parametrize("how", WITH_ARGUMENTS)
def test_parameters_that_the_optimiser_removed_shift_no_others(how):
    [lines] = traced("-A", "^(drops|has)_", instrumented("optimised.c", how=how))
    constant = "<optimized out>" if "clang" in how else 7
    assert lines == tree(f"""
        main() {{
          drops_first(<optimized out>, 11);
          has_constant({constant}, 2);
          has_constant({constant}, 3);
        }}
    """)


@pytest.mark.parametrize("how", ["gcc -pg", "clang -fpatchable-function-entry=5"])
def test_methods_and_classes(how):
    [lines] = traced("-a", instrumented("objects.cpp", how=how), "values")
    assert lines == tree("""
        main(2, PTR) {
          shop::Cart::add(PTR, 3) = 3;
          make_guard(20) = Guard{...};
          by_value(Cart{...}, 1, Guard{...}, 2, Empty{...}, 3) = 29;
          shop::Guard::~Guard(PTR);
        } = 0;
    """)


@pytest.mark.parametrize("how", ["g++", "clang++"])
def test_unused_class_parameter_never_shifts_the_next(how):
    program = instrumented("objects.cpp", "-O0", "-pg", how=how)
    [[line]] = traced("-a", "-F", "ignores_first", "-D", "1", program, "unused", "class")
    assert re.match(r"ignores_first\((basic_string.*\{...\}, 5|<optimized out>)\)", line)
    assert how == "clang++" or ", 5)" in line


def test_values_of_chosen_functions_only():
    program = instrumented("tree.c")
    assert traced("-A", "leaf", "-R", "^q", "-F", "quick", "-N", "slow", program) == [tree("""
        quick() {
          leaf(1);
        } = 4;
    """)]


@pytest.mark.parametrize("flags, advice", [(["-pg", "-g0"], "build with -g"),
                                           (["-finstrument-functions"], "build with -pg"),
                                           (["-pg", "-s"], "not stripped")])
def test_what_is_missing_is_explained(flags, advice):
    result = profiler("calls", "-a", instrumented("tree.c", *flags, how="gcc"))
    assert result.stderr.count(advice) == 1
    assert "usleep(0) = 0;" in result.stdout


def test_the_string_class_has_its_usual_name():
    program = instrumented("objects.cpp", "-O0", "-pg", how="g++")
    profiler("calls", "record", program, "unused", "class")
    assert "std::string::~basic_string" in call_counts()


def test_what_clang_does_not_pass_is_not_shown():
    program = snippet("unused.c", """
        volatile int sink;
        __attribute__((noinline)) void handle(int id, const char *why, int n) { sink = n; }
        int main(void) { handle(42, "timeout", 1); handle(43, "retry", 2); }""", how="clang -pg")
    assert traced("-a", "-F", "handle", program)[0][0] == \
        "handle(<optimized out>, <optimized out>, 1);"


def test_a_realigned_frame_that_only_debug_frame_describes():
    [lines] = traced("-a", "-F", "realigned", "-D", 1,
                     instrumented("values.c", "-fno-asynchronous-unwind-tables"))
    assert lines == [VALUES[-1]]


@pytest.mark.parametrize("how, level", [("gcc -pg", "-O0"), ("gcc -pg", "-O2"),
                                        ("clang -pg", "-O2")])
def test_arguments_outside_the_usual_convention_are_right_or_absent(how, level):
    program = snippet("odd.c", """
        __attribute__((noinline)) int old(a, f) int a; float f; { return a + f; }
        __attribute__((noinline, ms_abi)) long ms(long a, long b, long c) { return a + b + c; }
        volatile int one = 1;
        int main(void) { return old(one, one + 1.5) + ms(one + 10, one + 21, one + 32) - 69; }""",
                      "-w", level, how=how)
    [[_, old, ms, _]] = traced("-A", "^(old|ms)$", program)
    assert old == f"  old(1, {'<optimized out>' if 'clang' in how else '2.500000'});"
    shown = ms.strip()[len("ms("):-len(");")].split(", ")
    assert all(text in (true, "<optimized out>") for text, true in zip(shown, ["11", "22", "33"]))
    assert shown == ["11", "22", "33"] or (how, level) != ("gcc -pg", "-O2")


def assert_right_or_absent(line, truth):
    """In `truth`, a ? marks the values that may be absent."""
    pattern = re.sub(r"[(){}]", r"\\\g<0>", truth)
    pattern = re.sub(r"(-?[\d.]+)\?", r"(\1|<optimized out>)", pattern)
    assert re.fullmatch(pattern, line.strip())


@pytest.mark.parametrize("how", ["gcc -pg", "clang -pg"])
@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_arguments_after_a_type_that_compilers_pass_differently(how, level):
    lines = traced("-A", "^after_", "-F", "^after_", "-D", 1,
                   instrumented("disputed.cpp", level, "-w", "-Wno-psabi", how=how))[0]
    for line, truth in zip(lines, ["after_small_vector(1, small{...}, 2?, 3.500000?);",
                                   "after_wide_vector(1, wide{...}, 2?, 3.500000?);",
                                   "after_unnamed_bits(1, padded{...}, 2?, 3.500000?);",
                                   "after_copier_with_default(1, copied{...}, 2?, 3.500000?);",
                                   "after_split_integer(1, 2, 3, 4, 5, -6?, 7?, 8?);"],
                           strict=True):
        assert_right_or_absent(line, truth)


@pytest.mark.parametrize("how", ["gcc -fpatchable-function-entry=5", "clang -pg"])
@pytest.mark.parametrize("link", ["-fno-lto", "-flto"])
def test_values_that_the_body_replaces_or_no_caller_uses(how, link):
    program = snippet("replaced.c", """
        volatile long sink, one = 1;
        #define SEPARATE __attribute__((noinline))
        static SEPARATE void constant(long a, long b) { a = 9; sink = a; sink = b; }
        static SEPARATE void copy(long a, long b) { a = b; sink = a; }
        SEPARATE void extended(long double a, long double b) { sink = a; }
        SEPARATE long ignored(long a, long b) { sink = b; return b + 40; }
        int main(void) { constant(one, one + 1); copy(one, one + 1); extended(one, one + 1);
                         ignored(one, one + 1); }""", link, how=how)
    [[_, *lines, _]] = traced("-a", program)
    truths = ["constant(1?, 2);", "copy(1?, 2?);", "extended(1.000000?, 2.000000?);",
              "ignored(1?, 2) = 42?;" if "=" in lines[3] else "ignored(1?, 2);"]
    for line, truth in zip(lines, truths, strict=True):
        assert_right_or_absent(line, truth)


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_a_resumed_coroutine_is_not_given_the_arguments_of_its_start(level):
    program = snippet("resumed.cpp", """
        #include <coroutine>
        volatile long sink = 5;
        struct task : std::coroutine_handle<> { struct promise_type {
            task get_return_object() {
                return { std::coroutine_handle<promise_type>::from_promise(*this) }; }
            std::suspend_always initial_suspend() { return {}; }
            std::suspend_never final_suspend() noexcept { return {}; }
            void return_void() {}
            void unhandled_exception() {} }; };
        __attribute__((noinline)) task later(long n) { sink = n; co_return; }
        int main() { later(sink).resume(); }""", "-std=c++20", level,
                      how="clang -fpatchable-function-entry=5")
    started, resumed = traced("-A", "later", "-F", "later", "-D", 1, program)[0]
    assert started == "later(5);"
    assert_right_or_absent(resumed, "later(5?);")


def test_a_call_of_folded_functions_has_both_names():
    program = snippet("twins.c", """volatile int sink = 1;
        static __attribute__((noinline)) int parse(int n) { sink = n; return n * 3; }
        static __attribute__((noinline)) int scan(int n) { sink = n; return n * 3; }
        int main(void) { sink = parse(sink); sink = scan(sink); }""")
    for name in "parse", "scan":
        assert traced("-a", "-F", name, program) == [["parse or scan(1) = 3;",
                                                      "parse or scan(3) = 9;"]]
