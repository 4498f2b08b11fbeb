"""Builds tests/workloads/java/Known.java, and checks its stacks against its source."""
import shutil
from pathlib import Path

from harness import WORKLOADS, build, run

KNOWN = WORKLOADS / "java" / "Known.java"
SOURCE = KNOWN.read_text().splitlines()
MISSING = "[missing Java frames]"
NATIVE_METHOD = "Java_known_Known_throughC"


def build_known(folder):
    """Gives the arguments for `java`, up to the workload's own."""
    include = Path(shutil.which("javac")).resolve().parents[1] / "include"
    run("javac", "-J-XX:TieredStopAtLevel=1", "--release", 11, "-d", folder, KNOWN)
    library = build("java/native.c", "-shared", "-fPIC", "-fno-optimize-sibling-calls",
                    f"-I{include}", f"-I{include}/linux", output=Path(folder, "native.so"))
    return ["-cp", folder, "known.Known", library]


def method(frame):
    """Without the place that tells overloads apart."""
    return frame.name.split(" (")[0].removeprefix("known.Known").lstrip(".$")


def known(sample):
    return [frame for frame in sample.frames
            if frame.file.endswith("Known.java") or frame.file.endswith("native.so")]


def path(sample):
    return tuple(map(method, known(sample)))


def calls(caller, callee, is_direct):
    if caller.name == NATIVE_METHOD:
        return method(callee) in ("work_in_c", "calledBack") or callee.name.endswith("@plt")
    if method(caller) == "throughC":
        return callee.name == NATIVE_METHOD
    if not is_direct or "lambda$" in callee.name or "$1" in callee.name:
        return True
    wanted = method(callee).split(".")[0]
    return wanted + "(" in SOURCE[caller.line - 1] or f'"{wanted}"' in SOURCE[caller.line - 1]


def is_wrong(sample):
    """Whether some caller in Known.java is at a line that does not call the frame below."""
    frames = known(sample)
    return not all(calls(caller, callee, sample.frames[sample.frames.index(caller) - 1] in frames)
                   for callee, caller in zip(frames, frames[1:]))


def is_whole(sample):
    return path(sample)[-1:] == ("main",) and not {MISSING, "[truncated]"} & set(sample.names())


def of_main_thread(script):
    """The text of its samples, from the first of a measured part to the last."""
    texts = [text for text in script.split("\n\n") if text.strip()]
    inside = [index for index, text in enumerate(texts) if "Known.measured" in text]
    thread = texts[inside[0]].split()[0]
    return "\n\n".join(text for text in texts[inside[0]:inside[-1] + 1]
                       if text.split()[0] == thread)


def share_right(samples):
    return sum(is_whole(sample) and not is_wrong(sample) for sample in samples) / len(samples)
