import pytest

from harness import profiler, refusal, run, stacks
from perfdata import CALLCHAIN, USUAL, Event
from scene import Scene, usual_scene

COUNT = "i=0; while [ $i -lt 50000 ]; do i=$((i + 1)); done"


def test_the_default_text():
    scene = usual_scene({"main;lex": 1})
    assert profiler("script").stdout == (
        "app     100 [000]     1.000003:       1000 cpu-clock: \n"
        f"\t    {scene.at['lex']:x} lex+0x4 ({scene.binary})\n"
        f"\t    {scene.at['main']:x} main+0x4 ({scene.binary})\n\n")


@pytest.mark.parametrize("flags", ["", "--ns", "-F comm,pid,tid,time,ip,sym", "-F -period,-dso",
                                   "-F sw:tid,event,ip,dso", "-F +pid", "-S emit", "--tid 101"])
def test_the_words_are_perfs(flags):
    scene = Scene([Event(fields=USUAL & ~CALLCHAIN)]).load()
    scene.stack("lex", 2).stack("emit", tid=101, cpu=1).write()
    assert profiler("script", *flags.split()).stdout.split() == \
        run("perf", "script", *flags.split()).stdout.split()


def test_max_stack_keeps_the_innermost_frames():
    usual_scene({"main;parse;lex": 1})
    assert stacks("--max-stack", 2) == [["lex", "parse"]]


def test_call_graphs_can_be_hidden():
    scene = usual_scene({"main;lex": 1})
    assert profiler("script", "-G", "-F", "ip,sym").stdout.split() == \
        [f"{scene.at['lex']:x}", "lex"]


def test_samples_beyond_one_batch_keep_their_order_and_names():
    scene = Scene().load()
    names = ["lex", "emit", "walk"] * 800
    for name in names:
        scene.stack("main;" * 100 + name)
    scene.write()
    assert [stack[0] for stack in stacks()] == names


@pytest.mark.parametrize("mode", ["--call-graph=fp", "--call-graph=dwarf", "-z"])
def test_perfs_own_recordings_give_its_samples(mode):
    run("perf", "record", "-e", "cpu-clock:u", "-F", 2000, mode, "-o", "perf.data",
        "sh", "-c", COUNT)
    fields = ["script", "-G", "-F", "comm,tid,time,period,event,ip,dso"]
    ours = profiler(*fields).stdout.split()
    assert ours == run("perf", *fields).stdout.split() and len(ours) > 100


@pytest.mark.parametrize("fields, message", [
    ("com", "did you mean 'comm'"), ("comm,+dso", "all fields with + or -"),
    ("xw:ip", "kind of event"),
])
def test_mistaken_fields(fields, message):
    usual_scene()
    assert message in refusal("script", "-F", fields)
