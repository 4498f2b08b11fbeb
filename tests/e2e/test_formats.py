"""The forms that perf.data takes, and what becomes of one that is damaged."""
import resource
import struct
from collections import Counter
from pathlib import Path

import pytest

import perfdata as pd
from harness import SANITIZED, profiler, refusal, report_rows, run, stacks
from perfdata import Event, Recording
from scene import BASE, STACKS, Scene, usual_scene

RIGHT = Counter(STACKS)


def counted(*flags, **options):
    return Counter(";".join(reversed(stack)) for stack in stacks(*flags, **options))


def script(fields, *flags):
    return [line.split() for line in profiler("script", "-F", fields, *flags).stdout.splitlines()]


def zstd(data):
    return run("zstd", "-c", input=data, text=False).stdout


def compress(recording, kind):
    """Pieces of one stream, cut anywhere, as perf writes them."""
    packed = zstd(b"".join(recording.records))
    recording.records = []
    for start in range(0, len(packed), 97):
        piece = packed[start:start + 97]
        padded = recording.words([len(piece)]) + piece + bytes(-len(piece) % 8)
        recording.add(kind, piece if kind == 81 else padded)


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("layout", [{}, {"magic": b"PERFFILE"}, {"long_size": 4}], ids=str)
def test_byte_orders_magics_and_word_sizes(order, layout):
    usual_scene(order=order, events=[Event("first"), Event("second")]).write(**layout)
    assert counted() == RIGHT
    assert profiler("evlist").stdout.split() == ["first", "second"]
    assert script("comm,pid,cpu,period")[0] == ["app", "100", "[000]", "1000"]


@pytest.mark.parametrize("size", [64, 72, 96, 112, 136, 144, 512])
def test_any_size_of_attr(size):
    usual_scene(attr_size=size)
    assert counted() == RIGHT


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("weight", [pd.WEIGHT, pd.WEIGHT_STRUCT])
def test_every_field_of_a_sample(order, weight):
    every = (1 << 24) - 1 & ~pd.WEIGHT | weight
    scene = Scene([Event(fields=every, branch_type=pd.BRANCH_HW_INDEX)], order).load()
    scene.stack("main;lex", counts=[5], branches=[(1, 2), (3, 4)], cpu=3, period=42, tid=101)
    scene.write()
    assert script("tid,cpu,period,addr,weight") == [["101", "[003]", "42", "add4", "77"]]
    assert counted() == {"main;lex": 1}


def test_samples_without_periods_have_their_events():
    scene = Scene([Event(fields=pd.IP | pd.TID, period=5000)]).load().stack("lex", 3)
    scene.write()
    assert script("period,ip,sym") == [["5000", f"{scene.at['lex']:x}", "lex"]] * 3


def test_events_are_told_apart_by_a_plain_id():
    fields = pd.IP | pd.TID | pd.TIME | pd.ID | pd.CPU | pd.PERIOD
    Scene([Event("a", fields), Event("b", fields)]).load().stack("lex", event=1).write()
    assert script("event,comm") == [["app", "b:"]]


@pytest.mark.parametrize("order", "<>")
def test_pipe_mode_with_unaligned_records_and_stray_text(order):
    scene = usual_scene(order=order)
    scene.records.insert(3, scene.framed(77, b"odd"))
    Path("piped").write_bytes(scene.pipe_bytes() + b"[ perf record: Captured and wrote 0 MB - ]\n")
    assert counted("-i", "piped") == RIGHT
    result = profiler("script", "-F", "comm", input=Path("piped").read_bytes(), text=False)
    assert result.stdout.split() == [b"app"] * 100
    assert result.stderr.count(b"\n") == 1 and b"no record" in result.stderr


def test_file_mode_through_a_pipe():
    contents = usual_scene().file_bytes()
    result = profiler("script", "-i", "-", "-F", "comm", input=contents, text=False)
    assert result.stdout.split() == [b"app"] * 100


@pytest.mark.parametrize("kind", [81, 83])
def test_compressed_records(kind):
    scene = usual_scene()
    compress(scene, kind)
    scene.write()
    assert counted() == RIGHT


def test_aux_data_and_the_unknown_are_skipped():
    scene = usual_scene(features={200: b"future"})
    aux = scene.framed(9, bytes(64)) * 3
    scene.records[5:5] = [scene.framed(71, scene.words([len(aux)]) + bytes(32)) + aux,
                          scene.framed(50, bytes(40)), scene.framed(200, bytes(16))]
    scene.write()
    assert counted() == RIGHT
    assert profiler("report", "--stdio").stderr == ""


def test_a_group_read_gives_each_member_its_own_periods():
    shape = {"fields": pd.USUAL | pd.READ, "read_format": pd.READ_GROUP | pd.READ_ID | pd.READ_LOST}
    scene = Scene([Event("leader", **shape), Event("member", **shape)]).load()
    for leader, member in (100, 7), (250, 7), (300, 20):
        scene.stack("lex", counts=[2, leader, 10, 0, member, 11, 0])
    scene.write()
    assert script("period,event") == [["100", "leader:"], ["7", "member:"], ["150", "leader:"],
                                      ["50", "leader:"], ["13", "member:"]]


def test_an_inherited_group_counts_for_each_thread_apart():
    shape = {"fields": pd.USUAL | pd.READ, "read_format": pd.READ_GROUP | pd.READ_ID}
    scene = Scene([Event(name, inherit=True, **shape) for name in ("leader", "member")]).load()
    for tid, leader, member in (100, 1000, 5), (101, 1000, 5), (100, 1500, 7), (101, 300, 2):
        scene.stack("lex", tid=tid, counts=[2, leader, 10, member, 11])
    scene.write()
    assert [int(period) for period, in script("period")] == [1000, 5, 1000, 5, 500, 2, 300, 2]


def test_deferred_user_chains_are_joined():
    scene = Scene().load()

    def in_kernel(cookie):
        scene.sample(0xffff0001, mode=pd.KERNEL,
                     chain=[pd.CONTEXT_KERNEL, 0xffff0001, pd.CONTEXT_DEFERRED, cookie])

    in_kernel(7)
    in_kernel(7)
    scene.kernel_record(22, scene.words([7, 2, scene.at["lex"], scene.at["main"]]))
    in_kernel(8)
    scene.exit()
    scene.write()
    assert counted() == {"main;lex;[unknown]": 2, "[truncated];[unknown]": 1}


def test_lbr_call_stacks_become_call_chains():
    event = Event(fields=pd.USUAL | pd.BRANCH_STACK, branch_type=pd.BRANCH_CALL_STACK)
    scene = Scene([event]).load()
    at = scene.at
    scene.stack("lex", branches=[(at["parse"], at["lex"] - 4), (at["main"], at["parse"] - 4)])
    scene.write()
    assert counted() == {"main;parse;lex": 1}


def test_a_directory_of_threads_is_merged_by_time():
    scene = Scene(features={24: struct.pack("<Q", 1)}).load()
    Path("perf.data").mkdir()
    scene.write("perf.data/data")
    for number in range(3):
        scene.records = []
        for time in range(number, 30, 3):
            scene.stack("lex", time=2 * 10**9 + time * 1000, cpu=number)
        Path(f"perf.data/data.{number}").write_bytes(b"".join(scene.records))
    assert script("cpu") == [["[000]"], ["[001]"], ["[002]"]] * 10
    assert counted() == {"lex": 30}
    assert "give its directory" in refusal("report", "-i", "perf.data/data")


def test_a_mapping_from_another_ring_comes_before_the_samples_in_it():
    scene = Scene().load()
    scene.round()
    scene.sample(scene.at["lex"] + 2**32, time=3 * 10**9)
    scene.round()
    scene.mmap(scene.binary, BASE + 2**32, 0x10000, time=2 * 10**9)
    scene.round()
    scene.write()
    assert counted() == {"lex": 1}


def test_a_loss_that_perf_tells_twice_is_counted_once():
    scene = usual_scene()
    scene.kernel_record(2, scene.words([10, 30]))
    scene.kernel_record(13, scene.words([45]), time=0)
    scene.write()
    result = profiler("report", "--stdio")
    assert "Total Lost Samples: 45\n" in result.stdout and "(45) were lost" in result.stderr


def test_a_thread_takes_its_first_name_for_the_samples_before_it():
    scene = Scene().load()
    scene.sample(0x1000, pid=7)
    scene.comm("late", pid=7)
    scene.sample(0x1000, pid=7)
    scene.comm("renamed", pid=7)
    scene.sample(0x1000, pid=7)
    scene.write()
    assert [(row.keys[0], row.samples) for row in report_rows("comm")] == \
        [("late", 2), ("renamed", 1)]


def test_a_file_cut_anywhere_gives_its_whole_records_and_one_warning():
    scene = usual_scene({"main;lex": 4})
    whole, data = scene.file_bytes(), b"".join(scene.records)
    start, size = whole.index(data), len(scene.records[-1])
    first_sample = start + len(data) - 4 * size
    for length in [*range(0, len(whole), 23), len(whole) - 1]:
        Path("perf.data").write_bytes(whole[:length])
        result = profiler("script", "-F", "comm", status=0 if length >= start else 1)
        assert len(result.stdout.split()) == min(max((length - first_sample) // size, 0), 4), length
        complaints = [line for line in result.stderr.splitlines() if "% of samples" not in line]
        assert len(complaints) == 1 and "perf.data" in complaints[0], (length, result.stderr)


def test_a_recording_that_perf_never_finished():
    scene = usual_scene()
    whole, data = bytearray(scene.file_bytes()), b"".join(scene.records)
    whole[48:56] = bytes(8)
    Path("perf.data").write_bytes(whole[:whole.index(data) + len(data)])
    assert counted() == RIGHT
    assert "was not finished" in profiler("report", "--stdio").stderr


def test_a_damaged_sample_is_skipped_and_counted():
    scene = usual_scene()
    scene.records.insert(5, scene.framed(9, scene.words([10, 1, 1, 1, 1, 1, 2**61])))
    scene.write()
    assert counted() == RIGHT
    assert "skipped 1 damaged record: a SAMPLE" in profiler("report", "--stdio").stderr


def test_one_kind_of_damage_does_not_hide_another():
    scene = usual_scene()
    scene.features[4] = scene.pack("I", 1000)
    scene.records.insert(5, scene.framed(9, scene.words([10, 1, 1, 1, 1, 1, 2**61])))
    scene.records.insert(9, bytes(8))
    scene.write()
    said = profiler("report", "--stdio").stderr
    for warning in "bytes that are no record", "a damaged feature section", "1 damaged record":
        assert warning in said


@pytest.mark.parametrize("contents, cause", [
    (b"", "is empty"), (b"#!/bin/sh\necho this is no recording\n", "is not a recording"),
    (b"PERFILE2" + struct.pack("<12Q", 104, 2**60, *[0] * 10), "no event takes"),
    (b"PERFILE2" + struct.pack("<12Q", 104, 144, 104, 2**62, *[0] * 8), "its list of events"),
])
def test_what_cannot_be_read_is_named(contents, cause):
    Path("perf.data").write_bytes(contents)
    assert cause in refusal("report")


def test_a_missing_recording_says_how_to_make_one():
    assert "profiler record" in refusal("report")


def test_a_compression_bomb_is_read_in_bounded_memory():
    def cap():
        if not SANITIZED:
            resource.setrlimit(resource.RLIMIT_DATA, (200 << 20,) * 2)

    recording = Recording()
    packed = zstd(recording.framed(50, bytes(65520)) * 256)
    recording.records = [recording.framed(81, packed), recording.framed(68, b"")] * 60
    recording.write()
    assert "15360" in profiler("report", "--stats", preexec_fn=cap).stdout
