"""What a row of the benchmark yields: measurements beside their targets."""
from collections import Counter
from dataclasses import dataclass

HEADING = ("| Row | Measure | profiler | Beside | Result | Target | Met | Peak memory |\n"
           "|---|---|--:|--:|--:|--:|---|--:|")
MEGABYTE = 1e6


class Failure(Exception):
    """A program failed, or its answer differs from its peer's."""


class Unavailable(Exception):
    """A peer or a workload is missing."""


@dataclass
class Figure:
    measure: str
    result: str
    target: str
    met: bool
    ours: str = ""
    beside: str = ""
    memory: str = ""

    def markdown(self, row):
        cells = [row, self.measure, self.ours, self.beside, self.result, self.target,
                 "yes" if self.met else "**no**", self.memory]
        return f"| {' | '.join(cells)} |"


def seconds(value):
    return f"{value:.2f} s" if value >= 1 else f"{value * 1000:.0f} ms"


def megabytes(size):
    return f"{size / MEGABYTE:.0f} MB"


def at_most(measure, value, limit, unit, **cells):
    return Figure(measure, f"{value:,.1f}{unit}", f"≤ {limit}{unit}", value <= limit, **cells)


def at_least(measure, value, limit, unit, **cells):
    return Figure(measure, f"{value:,.1f}{unit}", f"≥ {limit}{unit}", value >= limit, **cells)


def speedup(measure, ours, peer_name, peer, target, memory_limit=None):
    """Compares two costs by their wall time."""
    figure = at_least(measure, peer.wall / ours.wall, target, "x", ours=seconds(ours.wall),
                      beside=f"{peer_name} {seconds(peer.wall)}",
                      memory=f"{megabytes(ours.memory)} ({peer_name} {megabytes(peer.memory)})")
    if memory_limit:
        figure.target += f", ≤ {megabytes(memory_limit)}"
        figure.met &= ours.memory <= memory_limit
    return figure


def require_agreement(what, ours: Counter, peers: Counter, share=1.0):
    """Both must have counted something, and at least `share` of it under the same keys."""
    total = max(ours.total(), peers.total())
    if not total:
        raise Failure(f"neither program gave any {what}")
    agreed = (ours & peers).total() / total
    if agreed < share:
        worst = ((ours - peers) + (peers - ours)).most_common(5)
        raise Failure(f"{what} agree on {agreed:.2%}, not {share:.2%}:" + "".join(
            f"\n  {key}: {ours[key]} here, {peers[key]} by the peer" for key, _ in worst))
