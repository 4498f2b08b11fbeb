"""report's rows, call graphs and filters, on samples whose right answer is known."""
import random
from collections import Counter

import pytest

from harness import build, profiler, refusal, report_rows, run, shares
from perfdata import CPU, USUAL, Event
from scene import BASE, STACKS, Scene, usual_scene

SELF = {"hash": 45, "lex": 40, "parse": 10, "walk": 5}


def report(*flags):
    return profiler("report", "--stdio", *flags).stdout


def totals(*flags):
    """Each symbol's percentages with children, and by itself."""
    lines = report("-q", "-g", "none", "-t", "\t", "-s", "symbol", *flags).split("\n")
    return {cells[2][4:]: (float(cells[0].strip(" %")), float(cells[1].strip(" %")))
            for cells in (line.split("\t") for line in lines if line)}


def test_self_time():
    usual_scene()
    assert shares("symbol") == SELF
    assert [row.keys for row in report_rows("comm,dso,sym")][0] == ("app", "named", "[.] hash")


def test_children_count_recursion_once():
    usual_scene()
    assert totals() == {"main": (100, 0), "parse": (50, 10), "hash": (45, 45), "lex": (40, 40),
                        "walk": (25, 5), "emit": (25, 0)}


@pytest.mark.parametrize("seed", range(8))
def test_children_of_random_stacks_are_the_share_of_stacks_that_hold_them(seed):
    chance, scene = random.Random(seed), Scene().load()
    holding, ending, whole = Counter(), Counter(), 0
    for _ in range(300):
        stack = chance.choices([*SELF, "main", "emit"], k=chance.randint(1, 12))
        period = chance.randint(1, 10**6)
        scene.stack(";".join(stack), period=period, tid=chance.randint(100, 103))
        holding.update(dict.fromkeys(stack, period))
        ending[stack[-1]] += period
        whole += period
    scene.write()
    assert totals() == {
        name: pytest.approx((100 * holding[name] / whole, 100 * ending[name] / whole), abs=0.006)
        for name in holding}


def body(text):
    return [line.rstrip() for line in text.splitlines() if line.strip() and line[0] != "#"]


def words(text):
    return [line.replace(",", " , ").split() for line in body(text)]


@pytest.mark.parametrize("flags", [
    "-g none", "-g none -n --show-total-period --no-children", "--no-children",
    "--no-children -g graph,0,caller", "--no-children -g flat", "--no-children -g folded,0,count",
    "--no-children -g fractal", "-g none --no-children -t ,", "-g none --hierarchy",
    "--no-children -g none --percent-limit 20", "--no-children -g none -s pid,cpu",
    "--no-children -g none -S lex,walk --percentage relative",
    "--no-children -g none -p ^walk -s sym",
    "--no-children -g none -d named", "-g graph,0,callee -s dso", "-g graph,0,callee",
    "-g none --no-group --no-branch-stack",
])
def test_the_text_is_perfs(flags):
    usual_scene({**STACKS, "main;emit;hash": 26, "main;parse": 12})
    theirs = run("perf", "report", "--stdio", "--no-inline", *flags.split()).stdout
    assert words(report(*flags.split())) == words(theirs)


def test_the_default_text_is_perfs_where_nothing_recurses():
    usual_scene({"main;parse;lex": 40, "main;parse": 11, "main;walk;hash": 20,
                 "main;emit;hash": 29})
    assert words(report()) == words(run("perf", "report", "--stdio", "--no-inline").stdout)


def test_a_call_graph():
    usual_scene({**STACKS, "main;walk;walk": 6, "main;emit;hash": 24})
    assert body(report("-s", "sym", "-S", "main")) == [
        "   100.00%     0.00%  [.] main",
        "            |",
        "            ---main",
        "               |",
        "               |--50.00%--parse",
        "               |          |",
        "               |           --40.00%--lex",
        "               |",
        "               |--26.00%--walk",
        "               |          walk",
        "               |          |",
        "               |           --20.00%--walk",
        "               |                     hash",
        "               |",
        "                --24.00%--emit",
        "                          hash"]


@pytest.fixture
def two_processes():
    scene = Scene().load()
    scene.load(binary=scene.binary, comm="other", pid=200)
    scene.stack("main;lex", 6, cpu=0, time=2 * 10**9)
    scene.stack("main;walk;hash", 3, pid=200, cpu=1, time=3 * 10**9)
    scene.stack("main;emit", 1, pid=200, tid=201, cpu=1, time=4 * 10**9)
    scene.features[21] = scene.words([2 * 10**9, 4 * 10**9])
    scene.write()


@pytest.mark.parametrize("flags, right", [
    ("--comms other", {"hash": 3}), ("--pid 200", {"hash": 3, "emit": 1}),
    ("--tid 100,201", {"lex": 6, "emit": 1}), ("--cpu 1", {"hash": 3, "emit": 1}),
    ("--symbols lex,emit", {"lex": 6, "emit": 1}), ("--symbol-filter as", {"hash": 3}),
    ("--dsos other", {}), ("--time 2.5,3.5", {"hash": 3}), ("--time ,2.5", {"lex": 6}),
    ("--time 60%-100%", {"emit": 1}), ("--time 25%/1", {"lex": 6}),
    ("--parent ^walk -x", {"hash": 3}),
])
def test_filters(two_processes, flags, right):
    assert {row.keys[0][4:]: row.samples for row in report_rows("symbol", *flags.split())} == right


def test_percentages_are_of_all_samples_unless_relative(two_processes):
    assert shares("symbol", "--pid", "200") == {"hash": 30, "emit": 10}
    assert shares("symbol", "--pid", "200", "--percentage", "relative") == {"hash": 75, "emit": 25}


def test_threads_processes_and_cpus(two_processes):
    assert shares("tid") == {"100:app": 60, "200:other": 30, "201::201": 10}
    assert shares("tgid") == {"100:app": 60, "200:other": 40}
    assert shares("cpu") == {"000": 60, "001": 40}


def test_samples_without_a_symbol_or_a_mapping_still_count():
    scene = Scene().load().stack("lex", 2)
    scene.sample(BASE + 0x10)
    scene.sample(0x1234)
    scene.write()
    assert shares("dso") == {"named": 75, "[unknown]": 25}
    assert shares("symbol") == {"lex": 50, "0x0000000000000010": 25, "0x0000000000001234": 25}
    assert "25.0% of samples have no name in named" in profiler("report", "--stdio").stderr


@pytest.mark.parametrize("names, samples", [
    ("shapes::area", 3), ("shapes::area(int)", 3), ("shapes::area(double)", 0),
    ("operator<,shapes::area", 3), ("f<main, int>,g(main, int)", 0)])
def test_cxx_names_as_filters(names, samples):
    scene = Scene().load(binary=build("templates.cpp", "-pie", "-fPIE"))
    scene.stack("_ZN6shapes4areaEi", 3).stack("main").write()
    assert sum(row.samples for row in report_rows("symbol", "--no-inline", "-S", names)) == samples


def test_a_name_with_commas_is_one_filter():
    scene = Scene().load(binary=build("templates.cpp", "-pie", "-fPIE"))
    scene.stack(next(name for name in scene.at if "tally" in name and "." not in name))
    scene.stack("main", 2).write()
    name = report_rows("symbol", "--no-inline")[1].keys[0][4:]
    assert "," in name
    assert [row.samples for row in report_rows("symbol", "--no-inline", "-S", name)] == [1]


def test_only_losses_within_the_chosen_times_count():
    scene = Scene().load().stack("lex", time=2 * 10**9)
    scene.kernel_record(2, scene.words([10, 100]), time=5 * 10**9)
    scene.write()
    assert "(100) were lost" in profiler("report", "--stdio").stderr
    assert profiler("report", "--stdio", "--time", "1,3").stderr == ""


def test_nothing_is_said_when_all_is_well():
    usual_scene()
    assert profiler("report", "--stdio").stderr == ""


def test_each_event_has_its_table():
    Scene([Event("a"), Event("b")]).load().stack("lex", 2).stack("emit", 3, event=1).write()
    assert [(row.keys[0], row.percent) for row in report_rows("sym")] == \
        [("[.] lex", 100), ("[.] emit", 100)]
    stats = report("--stats")
    assert "SAMPLE events:          5" in stats
    assert "b stats:\n" + "SAMPLE events:".rjust(28) in stats


def test_recordings_are_merged_by_build_id():
    first = usual_scene({"main;lex": 1}, "first")
    elsewhere = first.binary.with_name("elsewhere")
    elsewhere.write_bytes(first.binary.read_bytes())
    second = Scene().load(binary=elsewhere, pid=7).stack("main;lex", 2, pid=7).stack("emit", pid=7)
    second.write("second")
    elsewhere.unlink()
    assert shares("symbol", "-i", "first", "-i", "second") == {"lex": 75, "emit": 25}


def test_the_header():
    usual_scene()
    header = report("--header-only")
    assert "# hostname : host\n" in header and "# event : name = cpu-clock" in header
    assert "lex" not in header and "lex" in report("--header")


def test_an_empty_recording_says_so():
    Scene().load().write()
    assert "no samples" in profiler("report", "--stdio").stderr


@pytest.mark.parametrize("flags, message", [
    ("--sort symbl", "did you mean 'symbol'"), ("--sort zzzzzz", "the keys are comm,"),
    ("--chidren", "did you mean '--children'"), ("--branch-stack", "record with -b"),
    ("-g sideways", "sideways"), ("--percent-limit much", "'much'"), ("--time 9,1", "--time"),
    ("--latency", "profiler record --latency"), ("-p (", "--parent"),
])
def test_mistakes_are_named(flags, message):
    usual_scene()
    assert message in refusal("report", *flags.split())


def test_samples_without_cpus_are_explained():
    usual_scene(events=[Event(fields=USUAL & ~CPU)])
    assert "record with --sample-cpu" in refusal("report", "--cpu", "0")
    assert "record with --sample-cpu" in profiler("report", "--sort", "cpu").stderr


def test_filters_that_pass_nothing_say_so():
    usual_scene()
    assert "no samples pass the filters" in profiler("report", "-S", "absent").stderr


def test_call_graphs_of_more_stacks_than_are_sorted_together():
    chance, names = random.Random(1), ["parse", "lex", "walk", "hash", "emit"]
    stacks = Counter(("main", *chance.choices(names, k=chance.randint(1, 9))) for _ in range(36000))
    assert len(stacks) > 1 << 14
    usual_scene({";".join(stack): count for stack, count in stacks.items()})

    def folded(*flags):
        found, row = Counter(), None
        for words in map(str.split, report("-q", "-s", "symbol", *flags).splitlines()):
            if "[.]" in words:
                row = words[-1]
            elif words:
                found[row, words[1]] += int(words[0])
        return found

    callees, callers = Counter(), Counter()
    for stack, count in stacks.items():
        callers[stack[-1], ";".join(reversed(stack))] += count
        for name in set(stack):
            from_name = stack[stack.index(name):]
            callees[name, ";".join(from_name if len(from_name) > 1 else stack)] += count
    assert folded("-g", "folded,0,caller,count") == callees
    assert folded("-g", "folded,0,callee,count", "--no-children") == callers
