"""Made-up recordings of a real binary, so that the right answer is known to the sample."""
import os
import re
from pathlib import Path

from harness import build, run
from perfdata import USER, Recording

BASE = 0x555500000000


class Scene(Recording):
    """A process named "app" that has tests/workloads/named.c mapped."""

    def load(self, *flags, binary=None, comm="app", pid=100):
        self.binary = binary or build("named.c", "-pie", "-fPIE", *flags)
        symbols = (line.split(None, 2) for line in
                   run("nm", "--defined-only", self.binary, errors="replace").stdout.split("\n"))
        self.at = {parts[2]: BASE + int(parts[0], 16) + 4 for parts in symbols if len(parts) == 3}
        notes = run("readelf", "-n", self.binary).stdout
        build_id = bytes.fromhex(notes.split("Build ID:")[1].split()[0])
        self.build_ids.append((self.binary, build_id, USER))
        self.comm(comm, pid=pid)
        self.mmap(self.binary, BASE, 0x10000, pid=pid)
        return self

    def stack(self, path, count=1, **more):
        """Adds samples of a stack such as "main;parse;lex"."""
        leaf, *callers = [self.at[name] for name in reversed(path.split(";"))]
        for _ in range(count):
            self.sample(leaf, callers, **more)
        return self


STACKS = {"main;parse;lex": 40, "main;parse": 10, "main;walk;walk;walk;hash": 20,
          "main;walk;walk": 5, "main;emit;hash": 25}


def usual_scene(stacks=None, path="perf.data", flags=(), **options):
    scene = Scene(**options).load(*flags)
    for stack, count in (stacks or STACKS).items():
        scene.stack(stack, count)
    scene.write(path)
    return scene


def scene_of_calls():
    """main() has no samples of its own. It calls cheap() for 2, and the recursive fib() for 6."""
    Path("calls.c").write_text("""struct { long a, b; } stats;
        void cheap(void) { stats.b = 1; }
        int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }
        int main(void)
        {
            cheap();
            return fib(9);
        }""")
    scene = Scene().load(binary=build(Path("calls.c").absolute(), "-pie", "-fPIE", "-O0"))
    code = run("objdump", "-d", "--no-show-raw-insn", scene.binary).stdout
    first, second, from_main_to_cheap, from_main = (
        BASE + int(after, 16) for after in re.findall(r"call .*<(?:fib|cheap)>\n +(\w+):", code))
    for _ in range(2):
        scene.sample(scene.at["cheap"], [from_main_to_cheap])
    for _ in range(6):
        scene.sample(scene.at["fib"], [first, second, first, from_main])
    scene.write()


# A name as a program chose it, and as it is shown.
HOSTILE = (b"\x1b[2J;</script><b>\"'&\xff\t\xc3\xa9]]>", "\\x1b[2J;</script><b>\"'&\\xff\\x09é]]>")


def hostile_scene():
    """One sample whose command is named HOSTILE, and whose function is too, with a "!" after it."""
    binary = build("named.c", output=os.fsdecode(HOSTILE[0].replace(b"/", b"")))
    address = Scene().load(binary=binary).at["lex"]
    run("objcopy", "--redefine-sym", "lex=" + os.fsdecode(HOSTILE[0]) + "!", binary)
    scene = Scene().load(binary=binary, comm=HOSTILE[0])
    scene.sample(address)
    scene.write()
