"""Timings as JSON and as a table."""

from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

import numpy as np

from c4_bringup.embedded import assumptions, slowdown
from c4_detector import kernels

PEER = "detect, peer"
# As their authors report them.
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
    case: str
    size: tuple[int, int]
    name: str
    seconds: list[float] = field(default_factory=list)
    megabytes: float | None = None  # a call's own arrays, or all that a process holds
    slowed: bool = False  # the profile's slowdown is already in `seconds`


def report(timings: list[Timing], profile: str, model: str) -> dict[str, Any]:
    peers = {(t.case, t.size): np.median(t.seconds) for t in timings if t.name == PEER}
    rows = []
    for each in timings:
        seconds = np.multiply(each.seconds, 1 if each.slowed else slowdown())
        is_work = not any(word in each.name for word in ("start", "period", "stamp"))
        peer = peers.get((each.case, each.size)) if is_work else None
        rows.append(
            {
                "case": each.case,
                "size": list(each.size),
                "name": each.name,
                "median_ms": 1000 * float(np.median(seconds)),
                "p99_ms": 1000 * float(np.percentile(seconds, 99)) if len(seconds) > 1 else None,
                "to_peer": peer and float(np.median(seconds) / peer / slowdown()),
                "memory_mb": each.megabytes,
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


def title(figures: dict[str, Any]) -> str:
    machine = f"this machine, {figures['instruction_set']}"
    if assumed := figures["assumptions"]:
        machine = (
            f"SIMULATED {assumed['clock_ghz']:g} GHz core at {assumed['cycles_ratio']:g} times the "
            f"cycles: {figures['slowdown']:.1f} times slower, 128-bit vectors except in the peer"
        )
    return f"{machine}; model {figures['model']}"


def table(figures: dict[str, Any]) -> str:
    lines = [title(figures)]
    for (case, size), rows in groupby(figures["rows"], lambda row: (row["case"], row["size"])):
        heads = "".join(f"{head:>10}" for head in ("median ms", "99% ms", "fps", "x peer", "MB"))
        lines += ["", f"{f'{case}, {size[0]}x{size[1]}':46}{heads}"]
        for row in rows:
            per_frame = not any(word in row["name"] for word in (":", "start", "stamp"))
            fps = 1000 / row["median_ms"] if per_frame else None
            cells = row["median_ms"], row["p99_ms"], fps, row["to_peer"], row["memory_mb"]
            text = "".join(" " * 10 if cell is None else f"{cell:10.2f}" for cell in cells)
            lines.append(f"  {row['name']:44}{text}".rstrip())
    lines += ["", "The papers"]
    for paper in figures["papers"]:
        what = paper["what"] + (", {}x{}".format(*paper["size"]) if paper["size"] else "")
        lines.append(f"  {what:44}{paper['ms']:10.2f}{1000 / paper['ms']:20.2f}")
    return "\n".join(lines)
