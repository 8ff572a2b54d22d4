"""Summarises timings for JSON, and formats them as a table."""

from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

import numpy as np

from c4_bringup.embedded import assumptions, slowdown
from c4_detector import kernels

PEER = "detect, peer"  # the timing of the detector that ours is compared with
# The papers' times, as their authors report them. A size of None was not given with the time.
PAPERS = [
    {"what": "C4 on one 2.8 GHz core", "size": [640, 480], "ms": 50.0},
    {"what": "C4 on one 2.8 GHz core", "size": [320, 240], "ms": 9.2},
    {"what": "C4 on a 1.2 GHz Core 2 Duo", "size": None, "ms": 125.0},
    {"what": "C4 with stereo on a 1.2 GHz Core 2 Duo", "size": None, "ms": 50.0},
    {"what": "HHM, dense, at 2.4 GHz", "size": [320, 240], "ms": 33.0},
    {"what": "HHM, sparse, at 2.4 GHz", "size": [320, 240], "ms": 21.0},
]


@dataclass
class Timing:
    """The samples of one measurement, for one case and image size."""

    case: str
    size: tuple[int, int]
    name: str
    seconds: list[float] = field(default_factory=list)
    megabytes: float | None = None  # a call's own arrays, or all that a process holds
    slowed: bool = False  # the profile's slowdown is already in `seconds`


def report(timings: list[Timing], profile: str, model: str) -> dict[str, Any]:
    """Summarise the timings, with what is needed to read them, as plain data for JSON."""
    peers = {(t.case, t.size): np.median(t.seconds) for t in timings if t.name == PEER}
    rows = []
    for timing in timings:
        seconds = np.multiply(timing.seconds, 1 if timing.slowed else slowdown())
        is_work = not any(word in timing.name for word in ("start", "period", "stamp"))
        peer = peers.get((timing.case, timing.size)) if is_work else None
        rows.append(
            {
                "case": timing.case,
                "size": list(timing.size),
                "name": timing.name,
                "median_ms": 1000 * float(np.median(seconds)),
                "p99_ms": 1000 * float(np.percentile(seconds, 99)) if len(seconds) > 1 else None,
                "to_peer": peer and float(np.median(seconds) / peer / slowdown()),
                "memory_mb": timing.megabytes,
            }
        )
    simulated = profile == "embedded"
    return {
        "profile": profile,
        "simulated": simulated,
        "slowdown": slowdown(),
        "assumptions": assumptions() if simulated else None,
        "model": model,
        "instruction_set": kernels.INSTRUCTION_SET,
        "rows": rows,
        "papers": PAPERS,
    }


def title(summary: dict[str, Any]) -> str:
    """Describe the machine and the model of a report, in one line."""
    machine = f"this machine, {summary['instruction_set']}"
    if assumed := summary["assumptions"]:
        machine = (
            f"SIMULATED {assumed['clock_ghz']:g} GHz core at {assumed['cycles_ratio']:g} times the "
            f"cycles: {summary['slowdown']:.1f} times slower, 128-bit vectors except in the peer"
        )
    return f"{machine}; model {summary['model']}"


def table(summary: dict[str, Any]) -> str:
    """Format a report as text: a block for each case and size, then the papers' times."""
    lines = [title(summary)]
    for (case, size), rows in groupby(summary["rows"], lambda row: (row["case"], row["size"])):
        headings = "".join(
            f"{heading:>10}" for heading in ("median ms", "99% ms", "fps", "x peer", "MB")
        )
        lines += ["", f"{f'{case}, {size[0]}x{size[1]}':46}{headings}"]
        for row in rows:
            per_frame = not any(word in row["name"] for word in (":", "start", "stamp"))
            fps = 1000 / row["median_ms"] if per_frame else None
            cells = row["median_ms"], row["p99_ms"], fps, row["to_peer"], row["memory_mb"]
            text = "".join(" " * 10 if cell is None else f"{cell:10.2f}" for cell in cells)
            lines.append(f"  {row['name']:44}{text}".rstrip())
    lines += ["", "The papers"]
    for paper in summary["papers"]:
        label = paper["what"] + (", {}x{}".format(*paper["size"]) if paper["size"] else "")
        lines.append(f"  {label:44}{paper['ms']:10.2f}{1000 / paper['ms']:20.2f}")
    return "\n".join(lines)
