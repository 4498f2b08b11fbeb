"""The tools and inputs that the rows share, and the way in which programs are timed."""
import os
import shlex
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass
from statistics import median

from figures import Failure, Unavailable

PYTHON = "/usr/bin/python3.11"

# The options of `perf record -e cpu-clock`, and the workload.
RECORDINGS = {
    "pymix-fp": ("-F 20000 -g", lambda bench: bench.pymix(8000)),
    "pymix-fp-tenth": ("-F 20000 -g", lambda bench: bench.pymix(800)),
    "pymix-dwarf": ("-F 10000 --call-graph dwarf", lambda bench: bench.pymix(2000)),
    "pymix-dwarf-tenth": ("-F 10000 --call-graph dwarf", lambda bench: bench.pymix(200)),
    "gxx-dwarf": ("-F 10000 --call-graph dwarf,16384", lambda bench: bench.compilation()),
}


@dataclass
class Cost:
    wall: float
    memory: int  # peak resident bytes


class Workbench:
    def __init__(self, arguments, scratch):
        self.arguments = arguments
        self.cache = arguments.cache.absolute()
        self.scratch = scratch.absolute()
        # No configuration of the user's, a build-id cache of our own, and nothing from a server.
        self.environment = {"PATH": os.environ["PATH"], "HOME": str(self.cache), "LANG": "C.UTF-8"}

    def tool(self, name):
        """The program that the command line gives for `name`, or else the one in PATH."""
        wanted = getattr(self.arguments, name, name)
        path = shutil.which(wanted)
        if not path:
            raise Unavailable(f"{wanted} was not found")
        return os.path.abspath(path)

    def profiler(self, *words):
        return [self.tool("profiler"), *words]

    def perf(self, *words):
        return [self.tool("perf"), *words]

    def workload(self, name):
        path = self.arguments.workloads.absolute() / name
        if not path.exists():
            raise Unavailable(f"{name} is not in {self.arguments.workloads}")
        return path

    def pymix(self, rounds):
        return [PYTHON, self.workload("pymix.py"), rounds]

    def compilation(self):
        return [self.tool("g++"), "-O2", "-c", self.workload("heavy.cpp"), "-o", "heavy.o"]

    def recording(self, name):
        """The path of one of RECORDINGS, which perf makes when it is first wanted."""
        path = self.cache / f"{name}.data"
        if not path.exists():
            options, workload = RECORDINGS[name]
            command = self.perf("record", "-e", "cpu-clock", *options.split(), "-o", path.name,
                                "--", *workload(self))
            print(f"bench: recording {path}", file=sys.stderr)
            self.run(command)
            (self.scratch / path.name).rename(path)
        return path

    def start(self, command, stdin=os.devnull, stdout=os.devnull):
        """Starts a program in the scratch folder. Hand the result to finish()."""
        with open(stdin) as source, open(stdout, "w") as sink, \
                open(self.scratch / "stderr", "w") as errors:
            return subprocess.Popen([str(word) for word in command], stdin=source, stdout=sink,
                                    stderr=errors, cwd=self.scratch, env=self.environment)

    def finish(self, process):
        if process.wait():
            raise Failure(f"{shlex.join(process.args)} exited with {process.returncode}:\n"
                          + (self.scratch / "stderr").read_text(errors="replace"))

    def run(self, command, **streams):
        self.finish(self.start(command, **streams))

    def lines(self, command, **streams):
        """Yields what a program prints, which may be more than fits in memory."""
        path = self.scratch / "stdout"
        self.run(command, stdout=path, **streams)
        with open(path, errors="replace") as printed:
            yield from printed

    def output(self, command, **streams):
        return "".join(self.lines(command, **streams))

    def cost(self, command, **streams):
        """A child of ours would inherit our peak memory, so GNU time stands in between."""
        peak = self.scratch / "peak"
        timed = [self.tool("time"), "-f", "%M", "-o", peak, *command]
        began = time.perf_counter()
        self.run(timed, **streams)
        return Cost(time.perf_counter() - began, int(peak.read_text()) * 1024)

    def in_turns(self, measure, *subjects):
        """Each subject's measurements. Taking turns spreads the machine's moods over all."""
        return list(zip(*[[measure(subject) for subject in subjects]
                          for _ in range(self.arguments.turns)]))

    def race(self, *commands, **streams):
        """The median time and the greatest memory of each command. Output is discarded."""
        return [Cost(median(cost.wall for cost in costs), max(cost.memory for cost in costs))
                for costs in self.in_turns(lambda command: self.cost(command, **streams),
                                           *commands)]
