"""What `probe` finds without privileges: definitions, lines, variables and functions."""
import re
import shutil
from pathlib import Path

import pytest

from harness import WORKLOADS, build, needs_root, profiler, refusal, run
from probing import COMPILERS, SPLIT, classes, line, probe, program
from recording import ordinary_user

every_compiler = pytest.mark.parametrize("compiler", COMPILERS + SPLIT, ids=" ".join)


def definitions(binary, spec):
    return probe(binary, "-D", spec).stdout.splitlines()


def marked_lines(listing):
    return {int(number): text for number, text in re.findall(r"(?m)^ {0,6}(\d+)  (.*)", listing)}


@needs_root
@pytest.mark.parametrize("level, spec", [
    ("-O2", "scale"), ("-O2", "scale value factor label"), ("-O2", "scale label:string"),
    ("-O2", "scale%return"), ("-O2", "g:e=scale v=value:u32"), ("-O2", "many $params"),
    ("-O2", "ship order->next->at.y order->item:string"), ("-O2", "inner"),
    ("-O0", "scale+4"), ("-O0", f"scale:{line('product', 'scale')}"),
])
def test_definitions_agree_with_perf(level, spec):
    binary = program("gcc", level)
    by_perf = run("perf", "probe", "-x", binary, "-D", spec).stdout
    ours = [re.sub(r" _\d+__read=\S+", "", text) for text in definitions(binary, spec)]
    assert sorted(text.split()[1:] for text in ours) == \
        sorted(text.split()[1:] for text in by_perf.splitlines())
    assert definitions(binary, spec)[0].split()[0] == by_perf.split()[0]


@every_compiler
def test_a_file_picks_one_of_two_static_functions(compiler):
    binary = program(*compiler)
    both = {text.split()[1] for text in definitions(binary, "helper%return")}
    [own], [other] = (definitions(binary, f"helper@{file}%return")
                      for file in ("probed.c", "workloads/probed-other.c"))
    assert {own.split()[1], other.split()[1]} == both and len(both) == 2
    listing = probe(binary, "-L", "helper@probed-other.c").stdout
    assert "amount + 200" in listing and "int value" not in listing
    variables = probe(binary, "-V", "helper@probed-other.c").stdout
    assert "amount" in variables and "value" not in variables


@every_compiler
def test_every_marked_line_can_be_probed_and_no_other(compiler):
    binary = program(*compiler)
    listing = probe(binary, "-L", "nested").stdout
    marked = marked_lines(listing)
    assert listing.startswith(f"<nested@{WORKLOADS}/probed.c:0>\n") and listing.endswith(" }\n")
    assert {0, 2, 3, 4, 5, 6} <= set(marked) <= set(range(8)) and "middle(depth)" in marked[3]
    for number in range(10):
        probe(binary, "-D", f"nested:{number}", status=0 if number in marked else 1)


def test_ranges_of_lines():
    at = line("product")
    assert list(marked_lines(probe(program(), "-L", f"probed.c:{at}-{at + 1}").stdout)) == \
        [at, at + 1]
    assert probe(program(), "-L", "inner:2+1").stdout.splitlines()[1:] == \
        ["      2          sink = depth; /* at inner_first */"]
    assert "nested ends at line 7" in refusal("probe", "-x", program(), "-L", "nested:50")
    assert "probed.c ends at line" in refusal("probe", "-x", program(), "-L", "probed.c:5000")


def test_sources_that_have_moved():
    Path("one.c").write_text("int main(void)\n{\n\treturn 0; /* \x1b[2J */\n}\n")
    binary = build(Path("one.c").absolute())
    Path("moved").mkdir()
    shutil.move("one.c", "moved")
    assert "-s" in refusal("probe", "-x", binary, "-L", "main")
    assert r"return 0; /* \x1b[2J */" in probe(binary, "-L", "main", "-s", "moved").stdout


@every_compiler
def test_variables_with_their_types(compiler):
    text = probe(program(*compiler), "-V", "scale", "-V", "ship", "-V", "inner").stdout
    scale, ship, inner = text.split("Available variables at ")[1:]
    assert "\tint\tvalue\n\t\tunsigned char\tfactor\n\t\tconst char*\tlabel\n" in scale
    assert "\tstruct order*\torder\n" in ship and "total" not in ship
    assert inner.count("@<nested+") == inner.count("\tdepth") == 2
    text = probe(program(*compiler), "-V", "ship", "--externs", "--filter", "total | h*").stdout
    assert sorted(re.findall(r"(?m)\t(\w+)$", text)) == ["history", "total"]


def test_functions():
    assert probe(program(), "-F", "*helper").stdout == "helper\nother_helper\n"
    assert probe(program(), "-F", "--filter", "*helper & !o*").stdout == "helper\n"
    assert probe(classes("gcc", "-O0"), "-F", "*::get").stdout == "ns::K::get\n"


def test_an_ordinary_user_can_look_but_not_add():
    with ordinary_user() as as_user:
        shutil.copy(WORKLOADS / "probed.c", ".")
        for action in (["-L", "scale", "-s", "."], ["-V", "scale"], ["-D", "scale value"]):
            assert "value" in as_user("probe", "-x", program(), *action).stdout
        assert "run as root" in as_user("probe", "-x", program(), "scale", status=1).stderr


def test_a_stripped_library_with_a_separate_debug_file_and_aliases():
    libc = run("gcc", "-print-file-name=libc.so.6").stdout.strip()
    assert definitions(libc, "write")[0].startswith("p:probe_libc/write /")
    binary = shutil.copy(program(), "probed")
    run("objcopy", "--only-keep-debug", binary, "probed.debug")
    run("objcopy", "--strip-all", "--add-gnu-debuglink=probed.debug", binary)
    assert definitions(binary, "scale value")[0].endswith(":s32")


@pytest.mark.parametrize("spec, message", [
    ("scal", "did you mean 'scale'"),
    ("scale valeu", "unknown variable 'valeu'; did you mean 'value'"),
    (f"probed.c:{line('forgotten')} gone", "gone is optimised out"),
    ("scale@probed-other.c", "not declared in probed-other.c"),
    ("absent.c:3", "no code from a file called absent.c"),
    ("scale:3", "the next that has is 4"),
    ("scale+9999", "outside the function"),
    ("scale+1", "inside an instruction"),
    ("inner%return", "inlined everywhere"),
    ("scale $retval", "%return"),
    ("ship%return $retval", "returns nothing"),
    ("scale%return value", "gone when the function has returned"),
    ("ship order.item", "use '->'"),
    ("ship where->x", "use '.'"),
    ("ship order->itme", "did you mean 'item'"),
    ("ship history[4]", "no element"),
    ("ship where", "name a member"),
    ("scale value:string", "no pointer to characters"),
    ("scale value:float", "cannot be shown as 'float'"),
    ("scale a=value a=factor", "two arguments"),
    ("mixed ratio", "floating-point register"),
    ("scale:", "expected a line number"),
    ("9bad=scale", "cannot name an event"),
])
def test_refusals(spec, message):
    assert message in refusal("probe", "-x", program(), "-D", spec)


def test_what_is_missing_is_named():
    assert "build it with -g" in refusal("probe", "-x", program("gcc", "-g0"), "-D", "scale value")
    binary = build("probed-other.c", "-shared", "-gsplit-dwarf", output="split.so")
    for dwo in Path().glob("*.dwo"):
        dwo.unlink()
    assert ".dwo, which is missing" in refusal("probe", "-x", binary, "-V", "rate")
    assert "ELF" in refusal("probe", "-x", WORKLOADS / "probed.c", "-F")
    assert "blank" in refusal("probe", "-x", shutil.copy(program(), "a b"), "-D", "scale")


def test_the_kernels_return_probe_is_used_only_where_it_cannot_kill_the_program():
    assert definitions(classes("gcc", "-O0"), "::get%return")[0].startswith("p:")
    assert definitions(program(), "scale%return")[0].startswith("r:")
    Path("main.go").write_text("package main\n\nfunc main() {\n\tprintln(1)\n}\n")
    run("go", "build", "-o", "main", "main.go")
    assert definitions("main", "main.main%return")[0].startswith("p:")
    assert definitions("main", "main.go:4")[0].startswith("p:probe_main/main_main_L4 ")


KERNEL = """
struct file { long flags; };
long opened;
__asm__(".text; .globl _text; _text: .skip 64");
long do_open(int dfd, struct file *file)
{
    return opened += dfd + file->flags;
}
"""


def test_the_kernel_and_modules_use_the_same_finder():
    source = Path("open.c").absolute()
    source.write_text(KERNEL)
    flags = ["-fno-pie", "-fno-asynchronous-unwind-tables", "-fno-toplevel-reorder"]
    vmlinux = build(source, *flags, "-nostdlib", "-static", "-e", "do_open", output="vmlinux")
    module = build(source, *flags, "-c", "-O0", output="my-fs.ko")
    spec = "do_open dfd file->flags opened"
    assert re.fullmatch(r"p:probe/do_open _text\+64 dfd=%\w+:s32 flags=\+0\(%\w+\):s64 "
                        r"opened=@opened\+0:s64 _2__read=\+7\(%\w+\):string\n",
                        profiler("probe", "-k", vmlinux, "-D", spec).stdout)
    assert re.fullmatch(r"p:probe/do_open my_fs:do_open\+\d+ dfd=[-+]\d+\(%\w+\):s32 "
                        r"flags=\+0\([-+]\d+\(%\w+\)\):s64 opened=@opened\+0:s64 \S+\n",
                        profiler("probe", "-m", module, "-D", spec).stdout)
    assert "return opened" in profiler("probe", "-m", module, "-L", "do_open").stdout


@needs_root
def test_the_running_kernel():
    assert profiler("probe", "-D", "vfs_read%return").stdout.startswith("r:probe/vfs_read__return ")
    profiler("list", "tracepoint")
    if not Path("/sys/kernel/tracing/kprobe_events").exists():
        assert "no kprobes" in refusal("probe", "vfs_read")
