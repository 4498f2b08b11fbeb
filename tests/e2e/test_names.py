"""What makes a function one function, and what it is called."""
import re
from pathlib import Path

import pytest

from binaries import address_of, names_at
from harness import build, profiler, refusal, report_rows, run, shares, stacks, written
from perfdata import Recording
from scene import BASE, Scene, usual_scene

SYMFS = ("--symfs", "root")
CODE = 0x7f0000000000


def counts(*flags, sort="symbol"):
    """Samples of self time by name. No two rows may look alike."""
    rows = report_rows(sort, *flags)
    found = {row.keys[-1].removeprefix("[.] "): row.samples for row in rows}
    assert len(found) == len(rows)
    return found


def compared(*flags):
    lines = profiler("diff", "-q", "-t", "\t", "-s", "symbol", *flags).stdout.splitlines()
    return {re.search(r"\[.\] ([^\t]*)", line)[1] for line in lines if line}


def marked(sources, *flags, cc=None, path="perf.data"):
    """Builds sources in which MARK(N) is code, and makes up N samples in each copy of that."""
    macro = '#define MARK(n) __asm__ volatile("nop; .byte 0x0f, 0x1f, 0x80, " #n ", 77, 88, 99")\n'
    files = []
    for name, text in sources.items():
        Path(name).parent.mkdir(exist_ok=True)
        files.append(written(name, macro + text))
    scene = Scene().load(binary=build(*files, "-pie", "-fPIE", *flags, cc=cc, output="app"))
    for mark in re.finditer(rb"(?s)\x90\x0f\x1f\x80(.)MXc", scene.binary.read_bytes()):
        for _ in range(mark[1][0]):
            scene.sample(BASE + mark.start())
    scene.write(path)
    return scene


SCOPES = """
#define INLINE __attribute__((always_inline))
namespace {
struct Lexer { INLINE void run() { MARK(1); } };
struct Parser { INLINE inline void run(); };
void Parser::run() { MARK(2); }
}
int main(int count, char **) {
    auto first = [&]() INLINE { MARK(3); };
    if (count) {
        auto second = [&](int) INLINE { MARK(4); };
        second(1);
    }
    struct Local { INLINE void run() { MARK(5); } };
    first(), Lexer().run(), Parser().run(), Local().run();
}"""


@pytest.mark.parametrize("flags", [(), ("-flto",), ("-gsplit-dwarf",)])
def test_functions_without_linkage_names_get_their_scopes(flags):
    marked({"app.cpp": SCOPES}, *flags)
    assert counts() == {f"{name} (inlined)": samples for samples, name in enumerate([
        "(anonymous namespace)::Lexer::run", "(anonymous namespace)::Parser::run",
        "main::{lambda#1}::operator()", "main::{lambda#2}::operator()", "main::Local::run"], 1)}


def test_one_lambda_of_two_is_filtered_annotated_and_compared():
    name = "main::{lambda#2}::operator()"
    marked({"app.cpp": SCOPES}, path="old")
    profiler("buildid-cache", "--add", "app")
    marked({"app.cpp": "\n\n" + SCOPES})
    assert counts("-S", name) == {f"{name} (inlined)": 4}
    assert "(4 samples" in profiler("annotate", "--stdio", name).stdout
    assert len(compared("old", "perf.data")) == 5


OVERLOADS = """#define INLINE inline __attribute__((always_inline))
static void host(int) { []() __attribute__((always_inline)) { MARK(1); }(); }
static void host(char *) { []() __attribute__((always_inline)) { MARK(2); }(); }
namespace { struct Box { INLINE void go() { MARK(3); } INLINE void go() const { MARK(4); } }; }
int main() { host(1), host(nullptr), Box().go(), static_cast<const Box &&>(Box()).go(); }"""


def test_overloads_without_linkage_names_get_their_parameters():
    marked({"app.cpp": OVERLOADS}, path="old")
    profiler("buildid-cache", "--add", "app")
    marked({"app.cpp": "\n\n" + OVERLOADS})
    names = ["host(int)::{lambda#1}::operator()() const",
             "host(char*)::{lambda#1}::operator()() const",
             "(anonymous namespace)::Box::go()", "(anonymous namespace)::Box::go() const"]
    assert counts() == {f"{name} (inlined)": samples for samples, name in enumerate(names, 1)}
    assert compared("old", "perf.data") == set(names)


def static_helper(samples, caller):
    return f"""__attribute__((noinline)) static void helper(void) {{ MARK({samples}); }}
               void {caller}(void) {{ helper(); }}"""


@pytest.mark.parametrize("flags", [(), ("--no-inline",)])
def test_static_functions_of_one_name_get_their_files(flags):
    marked({"a.c": static_helper(1, "main"), "b.c": static_helper(2, "other")}, "-w")
    assert counts(*flags) == {"helper (a.c)": 1, "helper (b.c)": 2}
    assert counts("-S", "helper", *flags) == counts(*flags)
    assert counts("-S", "helper (b.c)", *flags) == {"helper (b.c)": 2}
    assert compared("perf.data", "perf.data", *flags) == {"helper (a.c)", "helper (b.c)"}


def test_files_of_one_name_get_their_folders():
    marked({"x/util.c": static_helper(1, "main"), "y/util.c": static_helper(2, "other")}, "-w")
    assert counts() == {"helper (x/util.c)": 1, "helper (y/util.c)": 2}
    assert counts(sort="srcline") == {"x/util.c:2": 1, "y/util.c:2": 2}
    assert counts(sort="srcfile") == {"x/util.c": 1, "y/util.c": 2}
    assert len(counts("--no-inline")) == 2
    assert "(2 samples" in profiler("annotate", "--stdio", "helper (y/util.c)").stdout


def test_a_header_that_is_reached_by_two_paths_is_one_file():
    Path("both.h").write_text("static inline void shared(void) { MARK(3); }")
    marked({"x/a.c": '#include "../both.h"\nint main(void) { shared(); }',
            "y/b.c": '#include "../both.h"\nvoid other(void) { shared(); }'})
    assert counts() == {"shared (inlined)": 6}
    assert counts(sort="srcline") == {"both.h:1": 6}


@pytest.mark.parametrize("flags", [(), ("--no-inline",)])
def test_the_parts_of_a_function_are_one_row(flags):
    scene = marked({"app.c": """__attribute__((cold, noinline)) void rare(void) { __asm__(""); }
        int main(int count) { MARK(2); if (count > 5) { rare(); MARK(3); } return 0; }"""})
    assert "main.cold" in scene.at
    assert counts(*flags) == counts("-S", "main.cold", *flags) == {"main": 5}
    assert "(5 samples" in profiler("annotate", "--stdio", "main").stdout
    assert "main.cold+0x" in profiler("script", *flags).stdout
    assert counts("--no-demangle", "--no-inline") == {"main": 2, "main.cold": 3}


def test_a_nested_function_has_no_number():
    scene = marked({"app.c": """int main(int count) {
        __attribute__((noinline)) void inner(void) { MARK(2); count++; }
        inner(); return count; }"""}, "-O0")
    assert "inner.0" in scene.at
    assert counts() == counts("-S", "inner.0") == {"inner": 2}


def test_local_labels_belong_to_their_function():
    binary = build(written("sum.s", ".globl main\nmain: nop\nmain.loop: ret"))
    assert names_at(binary, [address_of(binary, "main.loop")]) == ["main"]


def test_a_function_without_a_symbol_is_one_row():
    scene = Scene().load()
    start = scene.at["parse"] - 4
    for offset in range(20):
        scene.sample(start + offset)
    scene.stack("lex", 3).write()
    run("objcopy", "--strip-symbol", "parse", scene.binary)
    name = f"named+{start - BASE:#x}"
    assert counts("--no-inline") == {name: 20, "lex": 3}
    assert name in compared("perf.data", "perf.data")
    assert f"{name} 20" in profiler("export", "--format", "folded", "-o", "-").stdout
    assert "(20 samples" in profiler("annotate", "--stdio", name).stdout
    assert "have no name in named" in profiler("report", "--stdio").stderr


NAMELESS = """
#define APART __attribute__((noinline))
volatile int sink;
APART void leave(void) { __builtin_trap(); }
APART int cases(int n) {
    switch (n) {
    case 0: MARK(1); return sink;
    case 1: MARK(2); return sink + 1;
    case 2: MARK(3); return sink * 3;
    case 3: MARK(4); return sink - n;
    case 4: MARK(5); return 9;
    }
    __builtin_unreachable();
}
APART int in_table(int n) { MARK(20); if (sink) return 1; while (sink != n) MARK(1); return 0; }
APART int ends_in_call(int n) { MARK(30); leave(); __builtin_unreachable(); }
APART int passed(int n) { MARK(40); return sink; }
APART int jumped_to(int n) { sink++; MARK(50); return sink * n; }
APART int jumps(int n) { MARK(60); return jumped_to(n + sink); }
int (*volatile table)(int) = in_table;
int main(int count) { MARK(70); table = passed; return cases(count) + jumps(1) + ends_in_call(2); }
"""


@pytest.mark.parametrize("cc, level", [("gcc", "-O0"), ("gcc", "-O2"), ("clang", "-O2")])
def test_functions_without_symbols_or_fdes_are_found_in_the_code(cc, level):
    scene = marked({"app.c": NAMELESS}, level, "-w", "-fno-asynchronous-unwind-tables", cc=cc)
    named = counts("--no-inline")
    assert len(named) == 7
    run("strip", scene.binary)
    expected = {f"app+{scene.at[name] - 4 - BASE:#x}": count for name, count in named.items()}
    assert counts() == expected
    assert "(15 samples" in profiler("annotate", "--stdio", min(expected, key=expected.get)).stdout


def test_folded_twins_are_both_named():
    marked({"app.c": """__attribute__((noinline)) void never(void) { MARK(7); }
                        __attribute__((noinline)) void really(void) { MARK(7); }
                        void __really(void) __attribute__((alias("really")));
                        void never64(void) __attribute__((alias("never")));
                        int main(int count) { count > 5 ? never() : really(); }"""},
           "-ffunction-sections", "-fuse-ld=lld", "-Wl,--icf=all", "-Wl,--no-rosegment", "-w",
           cc="clang")
    assert counts() == counts("-S", "really") == counts("-S", "never") == {"never or really": 7}


@pytest.mark.parametrize("name, kind", [("really", ""), ("really", "weak"), ("__really", "")])
def test_a_folded_twin_shows_no_inlines_of_the_other(name, kind):
    marked({"app.c": f"""static inline void in_never(void) {{ MARK(7); }}
                        static inline void in_really(void) {{ MARK(7); }}
                        __attribute__((noinline)) void never(void) {{ in_never(); }}
                        __attribute__((noinline, {kind})) void {name}(void) {{ in_really(); }}
                        int main(int count) {{ count > 5 ? never() : {name}(); }}"""},
           "-ffunction-sections", "-fuse-ld=lld", "-Wl,--icf=all", "-Wl,--no-rosegment", "-w",
           cc="clang")
    assert counts() == {" or ".join(sorted(["never", name])): 7}


def test_thousands_of_names_for_one_function():
    aliases = "".join(f'void _n{i}_(void) __attribute__((alias("_n_")));' for i in range(5000))
    marked({"app.c": "__attribute__((noinline)) void _n_(void) { MARK(7); }"
                     f"{aliases} int main() {{ _n_(); }}"})
    assert counts() == {"_n0_ or _n1000_ or _n1001_ or 4998 more": 7}


def test_the_c_library_goes_by_the_names_that_programs_call():
    names = ["pow", "exp", "strtod", "fopen", "signal", "malloc", "free", "lseek", "puts"]
    source = "".join(f"void {name}(); void *use_{name} = {name};" for name in names)
    binary = build(written("app.c", source + "int main() {}"), "-static", "-fno-builtin", "-lm")
    scene = Scene()
    scene.mmap(binary, 0x400000, 0x400000)
    for name in names:
        scene.sample(address_of(binary, name))
    scene.write()
    assert set(counts()) == set(names)


@pytest.mark.parametrize("mangled, shown", [
    ("_D4shop4cart__T6BasketTlZQk5totalMFNbNilZv", "shop.cart.Basket!(long).Basket.total"),
    ("camlShop__$2b$2b_271", "Shop.++_271"),
    ("Lshop/Cart;total([ILjava/lang/String;)J", "shop.Cart.total"),
    ("_GLOBAL__sub_I__ZN4shop5totalEv", "_GLOBAL__sub_I_shop::total"),
    ("_ZGVdN4v__ZN4shop5totalEd", "_ZGVdN4v_shop::total"),
    ("__shop_MOD_total", "shop::total"), ("__SHOP_MOD_total", "__SHOP_MOD_total"),
    ("camlCase", "camlCase"), ("shop__total", "shop__total"), ("Load(x)", "Load(x)")])
def test_each_scheme_is_demangled(mangled, shown):
    binary = build("named.c", "-g0")
    address = address_of(binary, "lex")
    run("objcopy", "--redefine-sym", f"lex={mangled}", binary)
    assert names_at(binary, [address], "-C") == [shown]


def test_ada_is_demangled_in_a_program_that_has_ada():
    binary = build(written("shop.s", '.file "shop.adb"\n.globl main\nmain: ret\nshop__total: ret'))
    assert names_at(binary, [address_of(binary, "main") + 1], "-C") == ["shop.total"]


def test_self_time_stays_in_the_users_function():
    marked({"app.cpp": """
        #line 1 "/usr/include/c++/12/made-up"
        template <class F> __attribute__((always_inline)) inline void each(F f) { MARK(5); f(); }
        #line 9 "app.cpp"
        int main() { MARK(1); each([]() __attribute__((always_inline)) { MARK(2); }); }"""})
    mine = "main::{lambda#1}::operator() (inlined)"
    assert counts() == {"main": 6, mine: 2}
    assert counts("-S", "main") == {"main": 6}
    assert counts(sort="srcline") == {"app.cpp:9": 8}
    assert sorted(counts("--library-inlines").values()) == [1, 2, 5]
    assert "main;each<" in profiler("export", "--format", "folded", "-o", "-").stdout


@pytest.mark.parametrize("cc", ["g++", "clang++"])
def test_line_tables_alone_say_whose_an_inline_is(cc):
    marked({"app.cpp": """
        #line 1 "/usr/include/c++/12/made-up"
        template <class F> __attribute__((always_inline)) inline void each(F f) { MARK(5); f(); }
        #line 9 "app.cpp"
        int main() {
            auto twice = []() __attribute__((always_inline)) { MARK(1); };
            each(twice), twice();
            each([]() __attribute__((always_inline)) { MARK(3); });
        }"""}, "-g1", cc=cc)
    assert counts() == {"main": 10, "operator() (app.cpp:10) (inlined)": 2,
                        "operator() (app.cpp:12) (inlined)": 3}


def test_a_header_is_the_same_to_c_and_to_cplusplus():
    Path("both.h").write_text("static inline void shared(int n) { MARK(3); }")
    marked({"a.c": '#include "both.h"\nint main(void) { shared(1); }',
            "b.cpp": '#include "both.h"\nvoid other(void) { shared(2); }'}, cc="gcc")
    assert counts() == {"shared (inlined)": 6}


COROUTINE = """#include <coroutine>
void *volatile kept;
struct Task { struct promise_type {
    Task get_return_object() { MARK(1); kept = this; return {}; }
    std::suspend_always initial_suspend() { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() {}
}; };
__attribute__((noinline)) Task serve(int) { MARK(4); co_return; }
int main() { serve(1); }"""


@pytest.mark.parametrize("cc", ["g++", "clang++"])
def test_a_coroutine_is_one_row(cc):
    marked({"app.cpp": COROUTINE}, "-std=c++20", "-g0", cc=cc)
    assert [name for name in counts() if "serve" in name] == ["serve"] and counts()["serve"] > 4


def test_a_digit_in_the_name_of_a_coroutine_is_no_length():
    marked({"app.cpp": COROUTINE.replace("serve", "step7")}, "-std=c++20", "-g0", cc="g++")
    assert counts()["step7"] > 4


def jit_recording(processes, path="perf.data"):
    """Each process has a map of the names in its list, and a sample in each."""
    Path("root/tmp").mkdir(parents=True, exist_ok=True)
    recording = Recording()
    for pid, names in processes.items():
        start = CODE + pid * 0x1000
        Path(f"root/tmp/perf-{pid}.map").write_text(
            "".join(f"{start + 16 * i:x} 10 {name}\n" for i, name in enumerate(names)))
        recording.mmap("//anon", start, 0x1000, pid=pid)
        for i in range(len(names)):
            recording.sample(start + 16 * i, pid=pid)
    recording.write(path)


def test_a_jits_function_is_one_across_processes_tiers_and_runs():
    jit_recording({100: ["JS:~hot /my app/a.js:3:14", "JS:*hot /my app/a.js:3:14"],
                   101: ["LazyCompile:*hot /my app/a.js:3:14", "JS:sum-3-liftoff"],
                   102: ["JS:sum-3-turbofan", "int32 [a] C::M()[QuickJitted]",
                         "int32 [a] C::M()[OptimizedTier1]"]})
    assert counts(*SYMFS, sort="dso,symbol") == \
        {"hot (a.js:3)": 3, "sum-3": 2, "int32 [a] C::M()": 2}
    assert counts("-S", "hot", *SYMFS) == {"hot (a.js:3)": 3}
    jit_recording({100: ["JS:*hot /v1/a.js:3:14"]}, "old")
    jit_recording({200: ["JS:^hot /v2/a.js:8:14"]}, "new")
    assert len(profiler("diff", "-q", *SYMFS, "old", "new").stdout.strip().splitlines()) == 1


def test_a_jits_functions_of_one_name_stay_apart():
    jit_recording({100: ["JS:* /a.js:1:5", "JS:* /a.js:1:90", "JS:~get /a.js:2:1",
                         "JS:~get /b.js:2:1", "[JIT] get@/c.rb:7"]})
    assert set(counts(*SYMFS)) == \
        {"(anonymous) (a.js:1:5)", "(anonymous) (a.js:1:90)", "get (a.js:2)", "get (b.js:2)",
         "get (c.rb:7)"}


def test_functions_that_are_known_by_their_lines_match_after_an_edit():
    jit_recording({100: ["JS:*top /a.js:1:1", "JS:* /a.js:2:1", "JS:* /a.js:10:1",
                         "JS:* /a.js:13:1", "JS:* /a.js:13:1", "JS:*GET /end /a.js:20:1"]}, "old")
    jit_recording({200: ["JS:*top /a.js:1:1", "JS:* /a.js:2:1", "JS:* /a.js:15:1",
                         "JS:* /a.js:18:1", "JS:* /a.js:18:1", "JS:*GET /end /a.js:25:1",
                         "JS:* /a.js:7:1"]}, "new")
    assert compared(*SYMFS, "old", "new") == \
        {"top", "GET /end", *(f"(anonymous) (a.js:{line})" for line in (2, 7, 10, 13))}


def test_a_jits_functions_of_one_address_each_have_their_place():
    jit_recording({100: ["JS:* /a.js:1:5"]})
    with open("root/tmp/perf-100.map", "a") as names:
        print(f"{CODE + 100 * 0x1000:x} 10 JS:* /b.js:7:1", file=names)
    assert counts(*SYMFS) == {"(anonymous) (a.js:1) or (anonymous) (b.js:7)": 1}


def test_a_list_of_names_may_be_a_file():
    usual_scene()
    Path("list").write_bytes(b"\xef\xbb\xbflex\r\n\r\n  parse \r\n")
    assert counts("-S", "file://list,walk") == {"lex": 40, "parse": 10, "walk": 5}
    assert "absent: No such file" in refusal("report", "-S", "file://absent")


OWN = """#include <algorithm>
#include <ctime>
#include <vector>
#include <unistd.h>
std::vector<int> numbers(50000);
__attribute__((noinline)) void sorting() {
    for (int &number : numbers) number = rand();
    std::sort(numbers.begin(), numbers.end());
}
__attribute__((noinline)) void calling() {
    for (int i = 0; i < 10000; i++) getppid();
}
int main() { while (clock() < 300000) sorting(), calling(); }"""


@pytest.mark.parametrize("flags", [(), ("-static",)])
def test_own_code_takes_the_time_of_what_it_calls(flags):
    profiler("record", "-g", build(written("own.cpp", OWN), *flags))
    split = shares("symbol", "--own-code")
    assert split["sorting"] + split["calling"] + split.get("main", 0) > 90
    assert shares("srcline", "--own-code")["own.cpp:8"] > 10
    mine = [stack for stack in stacks("--own-code") if "main" in stack]
    assert {name for stack in mine for name in stack} == {"main", "sorting", "calling"}
    folded = profiler("export", "--own-code", "--format", "folded", "-o", "-").stdout
    assert "own;main;sorting " in folded and "sorting;" not in folded
    assert "sorting" in compared("--own-code", "perf.data", "perf.data")


def test_own_code_needs_stacks():
    profiler("record", "true")
    assert "record with -g" in refusal("report", "--own-code")
