"""Probes are added, recorded and shown with the values that the program really had."""
import platform
import re
from pathlib import Path

import pytest

from binaries import libdw_reads_packages
from harness import PROFILER, build, needs_root, profiler, refusal, report_rows, run, written
from probing import (COMPILERS, GROUP, SPLIT, add, classes, hits, library, line,  # noqa: F401
                     listed, probe, program, remove_probes)
from recording import waiting

pytestmark = needs_root


@pytest.mark.parametrize("compiler", COMPILERS + SPLIT, ids=" ".join)
def test_values(compiler):
    binary, loaded = program(*compiler), library(*compiler)
    stderr = add(
        binary,
        entry="scale value factor:u text=label:string",
        line=f"scale:{line('product', 'scale')} product",
        file_line=f"probed.c:{line('product')} product:x",
        result="scale%return $retval",
        members="ship order->item:string order->code order->at.x order->next->at.y "
                "order->grid[1][2] order->notes[1]:string where.y",
        bits="ship order->urgent order->count",
        globals="ship total history[2]",
        params="mixed $params",
        stack="many seventh",
        inlined="inner depth",
        thread="in_thread number",
        own="helper@probed.c%return got=$retval",
        other="helper@probed-other.c%return got=$retval").stderr
    add(loaded, loaded="rate category:string band")
    found = hits(binary, loaded)

    [params] = found.pop("params")
    if "ratio" in stderr:
        assert "floating-point register" in stderr and params == "before=-5 flag=0x1 level=-1"
    else:
        assert params == "before=-5 ratio=0x3fe0000000000000 flag=0x1 level=-1"
    assert sorted(found.pop("thread")) == ["number=0x1", "number=0x2", "number=0x3"]
    inlined = found.pop("inlined")
    assert inlined == ["depth=41", "depth=40"] or \
        (inlined == ["", "depth=40"] and "depth is not stored" in stderr)
    assert found == {
        "entry": ['value=-21 factor_u=200 text="first"'],
        "line": ["product=-4200"],
        "file_line": ["product_x=0xffffef98"],
        "result": ["arg1=-4199"],
        "members": ['item="hammer" code="H-1" x=-3 y=6 grid=6 notes="fragile" y_1=-12'],
        "bits": ["urgent=1 count=1500"],
        "globals": ["total=1234 history=30"],
        "stack": ["seventh=77"],
        "own": ["got=101"],
        "other": ["got=200"],
        "loaded": ['category_string="food" band=2'],
    }


@pytest.mark.parametrize("compiler", [("gcc", "-O0"), ("clang", "-O0"), ("gcc", "-O1")],
                         ids=" ".join)
def test_cpp_names_and_members(compiler):
    binary = classes(*compiler)
    add(binary, method="ns::K::get extra this->stored this->inherited", plus="K::operator+ other",
        overload="ns::put(int) whole", reference="put(ns::K const&, long) object.stored more",
        templates="twice value", one="twice<short> value", anchored="::get plain")
    assert hits(binary) == {
        "method": ["extra=8 stored=42 inherited=31"], "plus": ["other=1"], "overload": ["whole=3"],
        "reference": ["stored=42 more=4"], "templates": ["value=21", "value=31"],
        "one": ["value=31"], "anchored": ["plain=1"]}


@pytest.mark.parametrize("flags", [["-no-pie"], ["-fuse-ld=lld"], ["-flto"], ["-gdwarf-4"]],
                         ids=" ".join)
def test_globals_whatever_the_layout(flags):
    binary = program("gcc", "-O1", *flags)
    add(binary, seen="helper@probed-other.c total", before="ship total history[1]")
    assert hits(binary) == {"before": ["total=1234 history=20"], "seen": ["total=1235"]}


@pytest.mark.parametrize("compiler", COMPILERS, ids=" ".join)
def test_the_list_maps_back_to_the_source(compiler):
    binary = program(*compiler)
    add(binary, entry="scale", line=f"probed.c:{line('product')} product", back="scale%return",
        first="inner", deep=f"probed.c:{line('inner_second')}")
    found = {name: text.replace(f" in {binary}", "") for name, text in listed().items()}
    second = f"inner:{line('inner_second', 'inner')}@probed.c"
    assert found == {
        "entry": "scale:0@probed.c",
        "line": f"scale:{line('product', 'scale')}@probed.c with product",
        "back__return": "scale%return@probed.c",
        "first": f"inner:0@probed.c inlined at middle:{line('inner_call', 'middle')}@probed.c",
        "first_1": f"inner:0@probed.c inlined at nested:{line('direct_call', 'nested')}@probed.c",
        "deep": second, "deep_1": second}


@pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an x86-64 kernel")
def test_without_debug_info_there_are_offsets_and_registers():
    binary = program("gcc", "-O0", "-g0")
    add(binary, raw="scale+1 first=%di:s32", result="scale%return $retval:s32")
    assert listed()["raw"] == f"scale+1 in {binary} with first"
    assert hits(binary) == {"raw": ["first=-21"], "result": ["arg1=-4199"]}


@pytest.mark.parametrize("bad, message", [("scale misspelt", "unknown variable"),
                                          ("scale %nonsense", "Invalid register name")])
def test_a_failed_add_leaves_nothing_behind(bad, message):
    assert message in refusal("probe", "-x", program(), "-a", f"{GROUP}:good=scale", "-a",
                              f"{GROUP}:bad={bad}")
    assert not listed()


def test_names_are_not_reused_and_dry_runs_change_nothing():
    assert "Would add" in probe(program(), "-n", f"{GROUP}:twin=scale", "value").stdout
    assert not listed()
    assert f"record -e {GROUP}:twin " in add(program(), twin="scale").stdout
    assert "exists" in refusal("probe", "-x", program(), f"{GROUP}:twin=ship")
    probe(program(), "-f", f"{GROUP}:twin=ship")
    profiler("probe", "-n", "-d", f"{GROUP}:*")
    assert set(listed()) == {"twin", "twin_1"}
    assert profiler("probe", "-d", f"{GROUP}:twin").stdout == f"Removed event: {GROUP}:twin\n"
    assert set(listed()) == {"twin_1"}
    assert "no probe matches" in refusal("probe", "-d", f"{GROUP}:twin")


def test_a_probe_in_use_stays():
    add(program(), busy="scale")
    with waiting(PROFILER, "stat", "-e", f"{GROUP}:busy", "sh", "-c", "echo ready; cat") as process:
        assert "in use" in refusal("probe", "-d", f"{GROUP}:busy")
        process.communicate()


def test_perf_reads_a_recording_of_our_probe():
    add(program(), entry="scale value label:string")
    hits(program())
    assert 'value=-21 label_string="first"' in run("perf", "script").stdout


def test_no_descriptor_is_leaked_or_closed_twice():
    run("strace", "-f", "-o", "trace", "-e", "trace=/^open,close",
        "-E", "ASAN_OPTIONS=detect_leaks=0",
        PROFILER, "probe", "-x", program(*SPLIT[0]), "-a", f"{GROUP}:a=scale value", "-a",
        f"{GROUP}:b=inner", "-V", "ship", "-L", "scale", "-l", f"{GROUP}:*")
    calls = open("trace").read()
    opened = re.findall(r"open.* = (\d+)\n", calls)
    assert "EBADF" not in calls and sorted(opened) == sorted(re.findall(r"close\((\d+)", calls))


@pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an x86-64 kernel")
@pytest.mark.parametrize("cc", ["gcc", "clang"])
def test_a_function_that_starts_with_a_loop_fires_once_for_each_call(cc):
    binary = program(cc, "-O0")
    add(binary, once="count_down rounds by.y label:string stacked")
    assert listed()["once"].startswith("count_down:0@probed.c ")
    assert hits(binary) == {"once": ['rounds=3 y=2 label_string="loop" stacked=55']}


@pytest.mark.parametrize("compiler", [("gcc", "-O0"), ("clang", "-O0"), SPLIT[0]], ids=" ".join)
def test_cpp_globals_are_looked_up_from_the_function_outwards(compiler):
    binary = classes(*compiler)
    add(binary, method="K::operator+ limit", free="ns::put(int) limit", outside="::get limit",
        named="main a=::limit b=left::limit c=K::limit:u8 right::width")
    assert hits(binary) == {"method": ["limit=4"], "free": ["limit=3"], "outside": ["limit=1"],
                            "named": ["a=1 b=2 c=4 right_width=6"]}
    message = refusal("probe", "-x", binary, "-D", "main width")
    assert "width could be left::width or right::width" in message


def test_a_static_variable_is_that_of_the_functions_own_file_under_lto():
    Path("one.c").write_text("static int mine = 1;\nint two(void);\n"
                             "int main(void) { return mine++ + two() - 3; }\n")
    Path("two.c").write_text("static int mine = 2;\nint two(void) { return mine++; }\n")
    binary = build(Path("one.c").absolute(), "two.c", "-O0", "-flto")
    add(binary, one="main mine", two="two mine")
    assert hits(binary) == {"one": ["mine=1"], "two": ["mine=2"]}


def compiled(name, text, *flags, cc=None):
    return build(written(name, text), *flags, cc=cc)


@pytest.mark.parametrize("cc", ["gcc", "clang"])
def test_parameters_in_a_realigned_frame(cc):
    binary = compiled("aligned.c", """int f(int a, long b) {
            _Alignas(64) volatile char line[64];
            return line[0] = a + b - 33;
        }
        int main(void) { return f(11, 22); }""", "-O0", cc=cc)
    add(binary, entry="f a b")
    assert hits(binary)["entry"] == ["a=11 b=22"]


def test_a_wanted_local_does_not_move_a_probe_past_a_return():
    binary = compiled("early.c", """#include <stdio.h>
        __attribute__((noipa)) int f(int a) {
            char text[64];
            if (a & 1)
                return 0;
            sprintf(text, "%d", a);
            return puts(text);
        }
        int main(void) { for (int i = 0; i < 4; i++) f(i); }""")
    assert "left out" in add(binary, entry="f $vars").stderr
    assert hits(binary)["entry"] == [f"a={a}" for a in range(4)]


def test_a_librarys_variable_that_the_program_has_taken_over():
    loaded = compiled("counter.c", "int counter = 5; int bump(void) { return ++counter; }",
                      "-shared", "-fPIC")
    binary = compiled("user.c", "extern int counter; int bump(void);"
                      "int main(void) { counter = 100; return bump() - 101; }", loaded)
    add(loaded, entry="bump counter")
    assert hits(binary)["entry"] == ["counter=100"]


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_lambdas_local_classes_references_and_members(level):
    binary = compiled("modern.cpp", """volatile int sink; int count = 999;
        struct Box { int count = 7; __attribute__((noipa)) int get() { return count; } };
        __attribute__((noipa)) void pass(const int &number, const char *&text) {
            struct Guard { ~Guard() { sink = 0; } } guard;
            auto add = [](int more) __attribute__((noipa)) {
                sink = more;
            };
            add(number);
            sink = *text;
        }
        int main() { const char *text = "hi"; pass(42, text); return Box().get() - 7; }""", level)
    add(binary, entry="pass number text:string", inner="modern.cpp:6 more", after="modern.cpp:9")
    assert hits(binary) == {"entry": ['number=42 text_string="hi"'], "inner": ["more=42"],
                            "after": [""]}
    assert "write this->count" in refusal("probe", "-x", binary, "-D", "Box::get count")
    assert "has only 32 bits" in refusal("probe", "-x", binary, "-D", "pass number:s64")


def test_a_probe_is_replaced_only_by_a_sound_one():
    binary = program("gcc", "-O2")
    add(binary, one="scale")
    replacing = ("-d", f"{GROUP}:one", "-a")
    probe(binary, *replacing, f"{GROUP}:one=many nosuch", status=1)
    probe(binary, "-n", *replacing, f"{GROUP}:one=many")
    assert listed()["one"].startswith("scale")
    probe(binary, *replacing, f"{GROUP}:one=many")
    assert listed()["one"].startswith("many")


def test_values_that_a_probe_cannot_read_are_not_made_up():
    binary = compiled("hard.c", """#include <sys/mman.h>
        struct bits { int negative : 4; };
        void use(int *number) {}
        int f(int n, struct bits *bits, char *text) { use(&n); return bits->negative + 3; }
        int main(void) {
            return f(42, &(struct bits){ -3 }, mmap(0, 1, 0, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
        }""", "-O0", "-fsanitize=address")
    assert "signed bitfield" in refusal("probe", "-x", binary, "-D", "f bits->negative")
    add(binary, entry="f n bits->negative:u text:string")
    assert hits(binary)["entry"] == ['n=42 negative=13 text_string="(fault)"']


def test_a_number_behind_a_bad_pointer_is_marked():
    binary = compiled("bad.c", """struct node { int count; struct node *next; char key[16]; };
        void f(struct node *node, int turn) {}
        int main(void) {
            struct node last = { 7, (void *)0xdead00, "xsecret" }, first = { 0, &last, "y" };
            f(&first, 1), f(&last, 2), f(0, 3);
        }""", "-O0")
    add(binary, entry="f node->count after=node->next->count turn node->key[0]:u")
    assert hits(binary)["entry"] == ["count=0 after=7 turn=1 key=121",
                                     "count=7 after=(fault) turn=2 key=120",
                                     "count=(fault) after=(fault) turn=3 key=(fault)"]
    assert {row.keys: row.samples for row in report_rows("after")} == {("(fault)",): 2, ("7",): 1}
    assert b"secret" not in Path("perf.data").read_bytes()
    assert "__read" not in profiler("probe", "-l").stdout


def test_a_value_as_a_key_keeps_its_short_name_and_its_sign():
    binary = compiled("large.c", "void f(unsigned long n) {}\nint main(void) { f(-1); }", "-O0")
    add(binary, entry="f a=n:u64")
    hits(binary)
    assert re.search(r" 18446744073709551615\b",
                     profiler("report", "--stdio", "-s", "a").stdout)


def test_a_line_fires_in_each_copy_that_the_optimiser_made_and_a_macro_once():
    binary = compiled("copies.c", """volatile int sink;
        #define BOTH(n) do { sink = n; if (sink > 1) sink = -n; sink++; } while (0)
        __attribute__((noipa)) void f(int n) {
            _Pragma("GCC unroll 4") for (int i = 0; i < 4; i++) {
                sink = i;
            }
            BOTH(n);
        }
        int main(void) { f(1); f(2); }""")
    add(binary, body="copies.c:5", macro="copies.c:7 n")
    assert len(listed()) == 5
    assert hits(binary) == {"body": [""] * 8, "macro": ["n=1", "n=2"]}


@pytest.mark.parametrize("flags", ["-gdwarf-4", "-gsplit-dwarf", "-flto"])
def test_a_line_has_its_own_values_though_it_shares_an_address(flags):
    binary = compiled("views.c", """volatile long sink = 10;
        __attribute__((noipa)) void use(long value) { sink = value; }
        static inline void copy(long to, long from) { to = from; use(to); }
        __attribute__((noipa)) void steps(long a, long b) {
            long state = 1;
            use(a);
            state = 2;
            state = 3;
            use(state);
            copy(5, b);
        }
        int main(void) { steps(sink, sink + 10); }""", flags)
    if flags == "-gsplit-dwarf" and libdw_reads_packages():
        other = written("other.c", "int other(int n) { for (;;) n = other(n * 3) + n; }")
        build(other, flags, Path("views.c").absolute(), output=binary)
        run("llvm-dwp", "views-other.dwo", "views-views.dwo", "-o", "views.dwp")
        for unit in Path().glob("*.dwo"):
            unit.unlink()
    add(binary, one="views.c:7 state", two="views.c:8 state", inlined="copy to from")
    assert hits(binary) == {"one": ["state=1"], "two": ["state=2"], "inlined": ["to=5 from=20"]}


@pytest.mark.parametrize("cc", ["gcc", "clang"])
def test_a_result_that_the_optimiser_dropped_is_left_out(cc):
    binary = compiled("dropped.c", """volatile int sink = 1;
        static __attribute__((noinline)) int ignored(int n) { sink = n; return n + 40; }
        static __attribute__((noinline)) int used(int n) { sink = n; return n + 50; }
        static __attribute__((noinline)) int quiet(int n) { sink = n; return 60; }
        int main(int argc, char **argv) {
            for (int i = 0; i < argc; i++)
                quiet(i); /* gcc counts in the register that would hold the result */
            ignored(sink);
            sink = used(argc);
        }""", cc=cc)
    assert "optimised out" in add(binary, ignored="ignored%return $retval",
                                  quiet="quiet%return $retval",
                                  used="used%return $retval").stderr
    assert hits(binary) == {"ignored": [""], "quiet": [""], "used": ["arg1=51"]}


def test_return_probes_in_plain_c_change_nothing_and_miss_nothing():
    compiled("thrower.cpp", """
        extern "C" int fail(int n) { throw n; }
        extern "C" int guard(int (*f)(int)) { try { return f(1); } catch (int n) { return n; } }""",
             "-shared", "-fPIC")
    binary = compiled("plain.c", """
        #define _GNU_SOURCE
        #include <dlfcn.h>
        #define SEPARATE __attribute__((noipa))
        int fail(int), guard(int (*)(int)), deep(int);
        volatile int sink;
        SEPARATE int callback(int n) { return fail(n + 1); }
        SEPARATE void *next(const char *name) { return dlsym(RTLD_NEXT, name); }
        SEPARATE void *caller(void) { return __builtin_return_address(0); }
        SEPARATE int hop(int n) { return sink = deep(n); }
        SEPARATE int deep(int n) { return n ? hop(n - 1) : 0; }
        SEPARATE int twice(int n) { return 2 * n; }
        SEPARATE int forward(int n) { return twice(n + 1); }
        SEPARATE int choose(int n, int (*f)(int)) {
            switch (n) { case 0: return sink += 3; case 1: return sink *= 5; case 2: return f(n);
                         case 3: return sink ^= 4; case 4: return sink |= 8; }
            return 0;
        }
        int main(void) {
            for (int n = 0; n < 5; n++) choose(n, twice);
            return guard(callback) != 2 || !next("puts") || !dladdr(caller(), &(Dl_info){}) ||
                   deep(100) || forward(20) != 42;
        }""", Path("thrower").absolute())
    names = ("callback", "next", "caller", "deep", "choose")
    add(binary, forward="forward%return $retval", **{name: f"{name}%return" for name in names})
    found = hits(binary)
    assert found.pop("forward") == ["arg1=42"]
    assert [len(found[name]) for name in names] == [1, 1, 1, 101, 5]


def test_the_turns_of_a_loop_are_not_passed_off_as_calls():
    binary = compiled("spin.c", """
        __attribute__((noipa)) void spin(volatile int *left) { while (--*left) {} }
        int main(void) { spin(&(int){ 5 }); }""")
    assert "would fire at each turn" in refusal("probe", "-x", binary, "-D", "spin")
    add(binary, turn="spin+0", call="spin%return")
    assert hits(binary) == {"turn": [""] * 5, "call": [""]}


@pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an x86-64 kernel")
def test_instructions_that_a_kernel_mishandles_are_skipped_or_refused():
    binary = compiled("unfit.c", """
        typedef long wide __attribute__((vector_size(32)));
        #define SEPARATE __attribute__((noipa))
        SEPARATE void count(long *n) { __atomic_add_fetch(n, 1, __ATOMIC_SEQ_CST); }
        SEPARATE __attribute__((target("avx2"))) wide join(wide a, wide b, int n) { return a | b; }
        SEPARATE void jump(void) { __asm__("notrack jmp *%rax"); }
        const char text[] = "no code";
        int main(void) { long n = 0; count(&n); count(&n); }""", "-fcf-protection=none")
    add(binary, entered="count", left="count%return")
    assert hits(binary) == {"entered": ["", ""], "left": ["", ""]}
    assert "values may differ" in refusal("probe", "-x", binary, "-D", "count n[0]")
    assert "cannot be trusted" in refusal("probe", "-x", binary, "-D", "jump")

    at = {name: int(address, 16) for address, name in
          re.findall(r"(?m)^(\w+) \w (\w+)$", run("nm", binary).stdout)}
    assert probe(binary, "-D", "join n").stdout.endswith(f":{at['join'] + 4:#x} n=%di:s32\n")
    run("objcopy", "--strip-all", "--remove-section=.note.gnu.build-id", binary, "bare")
    assert "inside an instruction" in refusal("probe", "-x", "bare", "-D", hex(at["count"] + 1))
    assert "no code" in refusal("probe", "-x", "bare", "-D", hex(at["text"]))


def test_a_local_is_not_read_before_it_has_a_value():
    binary = compiled("early.c", """int twice(int n) {
            int first = n + 1;
            int second = first * 2;
            return second;
        }
        int main(void) { return twice(1) + twice(2) - 10; }""", "-O0")
    assert "has no value yet" in add(binary, entry="twice $vars", line="twice:2 $vars").stderr
    assert hits(binary) == {"entry": ["n=1", "n=2"], "line": ["n=1 first=2", "n=2 first=3"]}


def test_an_opaque_struct_is_not_taken_for_another_of_its_name():
    written("other.c", "struct state { long pad, count; } other;")
    written("own.c", "struct state { long count; } own = { 5 }; void *get(void) { return &own; }")
    binary = compiled("user.c", """struct state *get(void);
        int use(struct state *state) { return !state; }
        int main(void) { return use(get()); }""", "other.c", "own.c", "-O0")
    assert "no one definition" in refusal("probe", "-x", binary, "-D", "use state->count")


@pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an x86-64 kernel")
def test_a_number_in_the_kernels_syntax_is_marked_if_it_cannot_be_read():
    binary = compiled("raw.c", """__attribute__((noipa)) void take(int *p) {}
        int main(void) { int pair[] = { 3, -4 }; take(pair + 1); take(0); }""")
    add(binary, raw="take at=+0(%di):s32 before=-4(%di):s32")
    assert hits(binary) == {"raw": ["at=-4 before=3", "at=(fault) before=(fault)"]}


def test_a_probe_on_folded_functions_names_both():
    binary = compiled("twins.c", """volatile int sink = 1;
        static __attribute__((noinline)) int parse(int n) { sink = n; return n * 3; }
        static __attribute__((noinline)) int scan(int n) { sink = n; return n * 3; }
        int main(void) { sink = parse(sink); sink = scan(sink); }""")
    warning = probe(binary, "-D", "scan").stderr
    assert re.search("(parse and scan|scan and parse) share their code", warning)
