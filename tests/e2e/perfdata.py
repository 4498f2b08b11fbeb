"""Makes up perf.data files, from the format's description and with none of our code."""
import os
import struct
from dataclasses import dataclass, field
from pathlib import Path

(IP, TID, TIME, ADDR, READ, CALLCHAIN, ID, CPU, PERIOD, STREAM_ID, RAW, BRANCH_STACK, REGS_USER,
 STACK_USER, WEIGHT, DATA_SRC, IDENTIFIER, TRANSACTION, REGS_INTR, PHYS_ADDR, AUX, CGROUP,
 DATA_PAGE_SIZE, CODE_PAGE_SIZE, WEIGHT_STRUCT) = (1 << bit for bit in range(25))
USUAL = IDENTIFIER | IP | TID | TIME | CPU | PERIOD | CALLCHAIN
READ_ID, READ_GROUP, READ_LOST = 4, 8, 16
BRANCH_CALL_STACK, BRANCH_HW_INDEX = 1 << 11, 1 << 17
KERNEL, USER, GUEST_KERNEL = 1, 2, 4
CONTEXT_KERNEL, CONTEXT_USER, CONTEXT_DEFERRED = (2**64 - n for n in (128, 512, 640))
PID = 100


@dataclass
class Event:
    name: str = "cpu-clock"
    fields: int = USUAL
    type: int = 1
    config: int = 0
    period: int = 1000
    read_format: int = 0
    branch_type: int = 0
    registers: int = 0  # the mask
    inherit: bool = False
    id: int = 0
    exclude_kernel: bool = False


@dataclass
class Recording:
    """Records are added in the order of the file. Times count up unless they are given."""
    events: list = field(default_factory=lambda: [Event()])
    order: str = "<"
    arch: str = "x86_64"
    attr_size: int = 128
    records: list = field(default_factory=list)
    build_ids: list = field(default_factory=list)  # of (path, bytes, cpumode)
    features: dict = field(default_factory=dict)  # more sections, by number
    clock: int = 10**9

    def __post_init__(self):
        for number, event in enumerate(self.events):
            event.id = event.id or 10 + number

    def pack(self, layout, *values):
        return struct.pack(self.order + layout, *values)

    def words(self, values):
        return self.pack(f"{len(values)}Q", *values)

    def framed(self, kind, body, misc=0):
        return self.pack("IHH", kind, misc, 8 + len(body)) + body

    def add(self, kind, body=b"", misc=0):
        self.records.append(self.framed(kind, body, misc))

    def tick(self, time):
        self.clock = self.clock + 1000 if time is None else max(self.clock, time)
        return self.clock if time is None else time

    def kernel_record(self, kind, body, misc=USER, pid=PID, tid=None, time=None):
        event, time = self.events[0], self.tick(time)
        parts = [(TID, self.pack("iI", pid, (tid or pid) % 2**32)), (TIME, self.words([time])),
                 (ID, self.words([event.id])), (STREAM_ID, bytes(8)), (CPU, bytes(8)),
                 (IDENTIFIER, self.words([event.id]))]
        self.add(kind, body + b"".join(part for bit, part in parts if event.fields & bit), misc)

    def comm(self, name, pid=PID, tid=None, exec=False, **more):
        self.kernel_record(3, self.pack("II", pid, tid or pid) + padded(name), exec << 13, pid, tid,
                           **more)

    def mmap(self, path, start, size, offset=0, pid=PID, mode=USER, build_id=None, data=False,
             **more):
        body = self.pack("iIQQQ", pid, pid % 2**32, start, size, offset)
        if build_id:
            body += struct.pack("B3x20s", len(build_id), build_id) + self.pack("II", 5, 2)
        self.kernel_record(10 if build_id else 1, body + padded(path),
                           mode | data << 13 | (1 << 14 if build_id else 0), pid, **more)

    def fork(self, pid, tid, parent, kind=7, **more):
        self.kernel_record(kind, self.pack("IIIIQ", pid, parent, tid, parent, 0), 0, pid, tid,
                           **more)

    def exit(self, pid=PID, **more):
        self.fork(pid, pid, 1, kind=4, **more)

    def round(self):
        self.add(68)

    def sample(self, ip, callers=(), *, chain=None, event=0, pid=PID, tid=None, time=None, cpu=0,
               period=1000, mode=USER, counts=(), branches=(), registers=(), stack=b"",
               raw=b"raw!", aux=b""):
        """`callers` are return addresses; `chain` is a whole call chain with its markers."""
        event, one = self.events[event], lambda value: self.words([value])
        if chain is None:
            chain = [CONTEXT_USER if mode == USER else CONTEXT_KERNEL, ip, *callers]
        index = [0] if event.branch_type & BRANCH_HW_INDEX else []
        parts = [
            (IDENTIFIER, one(event.id)), (IP, one(ip)), (TID, self.pack("II", pid, tid or pid)),
            (TIME, one(self.tick(time))), (ADDR, one(0xadd4)), (ID, one(event.id)),
            (STREAM_ID, one(event.id)), (CPU, self.pack("II", cpu, 0)), (PERIOD, one(period)),
            (READ, self.words(counts)), (CALLCHAIN, self.words([len(chain), *chain])),
            (RAW, self.pack("I", len(raw)) + raw),
            (BRANCH_STACK, self.words([len(branches), *index,
                                       *(word for pair in branches for word in (*pair, 0))])),
            (REGS_USER, self.words([2, *registers] if registers else [0])),
            (STACK_USER, one(len(stack)) + (stack + one(len(stack)) if stack else b"")),
            (WEIGHT | WEIGHT_STRUCT, one(77)),
            *((bit, one(0)) for bit in (DATA_SRC, TRANSACTION, REGS_INTR, PHYS_ADDR, CGROUP,
                                        DATA_PAGE_SIZE, CODE_PAGE_SIZE)),
            (AUX, one(len(aux)) + aux)]
        self.add(9, b"".join(part for bit, part in parts if event.fields & bit), mode)

    def attr(self, event):
        bits = [18] + [1] * event.inherit + [5] * event.exclude_kernel  # 18 is sample_id_all
        flags = sum(1 << (bit if self.order == "<" else 63 - bit) for bit in bits)
        return self.pack("IIQQQQQ24xQQ", event.type, self.attr_size, event.config, event.period,
                         event.fields, event.read_format, flags, event.branch_type,
                         event.registers).ljust(self.attr_size, b"\0")[:self.attr_size]

    def string(self, text):
        return self.pack("I", len(padded(text))) + padded(text)

    def sections(self):
        names = self.pack("II", len(self.events), self.attr_size) + b"".join(
            self.attr(event) + self.pack("I", 1) + self.string(event.name) + self.words([event.id])
            for event in self.events)
        files = b"".join(self.framed(0, self.pack("i20sB3x", -1, id, len(id)) + padded(path),
                                     mode | 1 << 15) for path, id, mode in self.build_ids)
        return dict(sorted({2: files, 3: self.string("host"), 6: self.string(self.arch), 12: names,
                            **self.features}.items()))

    def file_bytes(self, magic=None, long_size=8):
        data, sections = b"".join(self.records), self.sections()
        ids = self.words([event.id for event in self.events])
        attrs = b"".join(self.attr(event) + self.words([104 + 8 * number, 8])
                         for number, event in enumerate(self.events))
        start = 104 + len(ids) + len(attrs)
        bits, width = sum(1 << number for number in sections), 8 * long_size
        bitmap = [bits >> shift & 2**width - 1 for shift in range(0, 256, width)]
        header = (magic or self.words([0x32454c4946524550])) + self.words(
            [104, self.attr_size + 16, 104 + len(ids), len(attrs), start, len(data), 0, 0]
        ) + self.pack(f"{len(bitmap)}{'Q' if long_size == 8 else 'I'}", *bitmap)
        table, offset = [], start + len(data) + 16 * len(sections)
        for body in sections.values():
            table += [offset, len(body)]
            offset += len(body)
        return header + ids + attrs + data + self.words(table) + b"".join(sections.values())

    def pipe_bytes(self):
        return b"".join([
            self.words([0x32454c4946524550, 16]),
            *(self.framed(64, self.attr(event) + self.words([event.id])) for event in self.events),
            *(self.framed(80, self.words([number]) + body)
              for number, body in self.sections().items()),
            *self.records])

    def write(self, path="perf.data", **layout):
        Path(path).write_bytes(self.file_bytes(**layout))


def padded(text):
    text = text if isinstance(text, bytes) else os.fsencode(text)
    return text + bytes(8 - len(text) % 8)
