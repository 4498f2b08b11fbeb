"""Recordings that are larger than any workload would give in the time of a benchmark."""
import struct
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "e2e"))

from perfdata import (CALLCHAIN, CONTEXT_USER, IP, PERIOD, TID, TIME, USER, Event,  # noqa: E402
                      Recording)

BASE = 1 << 32


class ManyFunctions:
    """A process of sixteen threads in a library of 20,000 functions, at `addresses`."""

    def __init__(self, bench):
        source, self.binary = bench.scratch / "many.s", bench.cache / "many"
        names = (f'"module::a_function_{number}"' for number in range(20000))
        source.write_text("".join(f".type {name}, @function\n{name}: .skip 16\n.size {name}, 16\n"
                                  for name in names))
        bench.run([bench.tool("gcc"), "-shared", "-nostdlib", "-o", self.binary, source])
        self.addresses = [BASE + int(line.split()[0], 16) + 4
                          for line in bench.lines([bench.tool("nm"), self.binary])
                          if "a_function" in line]

    def write(self, out, stacks):
        """Writes a sample of each of `stacks`, which are packed(), as `record -o -` would."""
        start = Recording([Event(fields=IP | TID | TIME | PERIOD | CALLCHAIN)])
        start.comm("many")
        start.mmap(self.binary, BASE, 1 << 20)
        out.write(start.pipe_bytes())
        head = struct.Struct("<IHH8sIIQQQQ")
        for number, stack in enumerate(stacks):
            out.write(head.pack(9, USER, head.size + len(stack), stack[:8], 100, 100 + number % 16,
                                2 * 10**9 + number * 15625, 250000, len(stack) // 8 + 1,
                                CONTEXT_USER) + stack)
            if number % 100000 == 0:
                out.write(start.framed(68, b""))  # the end of a round


def packed(addresses):
    """Frames, innermost first. The results for two parts of a stack can be joined."""
    return struct.pack(f"<{len(addresses)}Q", *addresses)
