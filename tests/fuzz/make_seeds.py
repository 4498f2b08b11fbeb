"""Writes small recordings of each form into a folder, as seeds for the perf-data fuzzer."""
import subprocess
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "e2e"))
import perfdata as pd  # noqa: E402

GROUP = {"fields": pd.USUAL | pd.READ, "read_format": pd.READ_GROUP | pd.READ_ID}
EVENTS = {
    "plain": [pd.Event()],
    "group": [pd.Event("a", **GROUP), pd.Event("b", **GROUP)],
    "lbr": [pd.Event(fields=pd.USUAL | pd.BRANCH_STACK | pd.RAW, branch_type=pd.BRANCH_CALL_STACK)],
    "dumps": [pd.Event(fields=pd.USUAL | pd.REGS_USER | pd.STACK_USER, registers=0x1c0)],
}


def recording(events, order):
    made = pd.Recording(events, order, build_ids=[("/app", b"id" * 10, pd.USER)])
    made.comm("app")
    made.fork(101, 101, pd.PID)
    made.mmap("/app", 0x1000, 0x1000)
    made.mmap("/lib", 0x1800, 0x1000, build_id=b"library")
    made.mmap("[kernel.kallsyms]_text", 2**63, 2**20, 2**63, pid=-1, mode=pd.KERNEL)
    for chain in None, [pd.CONTEXT_KERNEL, 2**63, pd.CONTEXT_DEFERRED, 7]:
        made.sample(0x1010, [0x1900], chain=chain, counts=[2, 5, 10, 6, 11], stack=bytes(32),
                    branches=[(0x1020, 0x1030)], registers=[0x7010, 0x7000, 0x1010])
    made.kernel_record(22, made.words([7, 1, 0x1010]))
    made.kernel_record(2, made.words([10, 3]))
    made.round()
    made.exit()
    return made


def main(folder):
    for name, events in EVENTS.items():
        for order, label in ("<", "little"), (">", "big"):
            made = recording(events, order)
            (folder / f"{name}-{label}").write_bytes(made.file_bytes())
            (folder / f"{name}-{label}-pipe").write_bytes(made.pipe_bytes())
    made = recording(EVENTS["plain"], "<")
    packed = subprocess.check_output(["zstd"], input=b"".join(made.records))
    made.records = [made.framed(81, packed)]
    made.write(folder / "compressed")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
