"""A recorder that takes commands, beside a program that works when told to."""
import os
from contextlib import contextmanager
from pathlib import Path

from harness import PROFILER, build
from recording import EVERY_FAULT, running, samples_by_symbol, waiting


class Service:
    def __init__(self, program, recorder, commands, acks):
        self.program, self.recorder, self.commands, self.acks = program, recorder, commands, acks

    def work(self, what, faults):
        print(what, faults, file=self.program.stdin, flush=True)
        assert self.program.stdout.readline() == "done\n"

    def tell(self, command):
        os.write(self.commands, f"{command}\n".encode())
        assert os.read(self.acks, 5) == b"ack\n\0", self.recorder.stderr.read()

    def stop(self):
        """Gives what the recorder said."""
        self.tell("stop")
        said = self.recorder.stderr.read()
        assert self.recorder.wait() == 0, said
        return said


@contextmanager
def service(*flags):
    (theirs_in, commands), (acks, theirs_out) = os.pipe(), os.pipe()
    with waiting(build("phases.c")) as program, \
            running(PROFILER, "record", *EVERY_FAULT, f"--control=fd:{theirs_in},{theirs_out}",
                    "-p", program.pid, *flags, pass_fds=[theirs_in, theirs_out]) as recorder:
        os.close(theirs_in)
        os.close(theirs_out)
        try:
            started = Service(program, recorder, commands, acks)
            started.tell("ping")
            yield started
        finally:
            os.close(commands)
            os.close(acks)
            Path(f"/tmp/perf-{program.pid}.map").unlink(missing_ok=True)


def series():
    return sorted(Path().glob("perf.data.2*"))


def phases(*flags):
    """The faults of each function of the workload."""
    return {name: count for name, count in samples_by_symbol(*flags).items()
            if name in ("first", "second", "third") or name.startswith("jit_")}
