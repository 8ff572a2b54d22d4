"""What Linux says of running processes."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path


def family(pid: int) -> list[int]:
    """A process and its children."""
    children = []
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            if int(path.read_text().rpartition(")")[2].split()[1]) == pid:
                children.append(int(path.parent.name))
    return [pid, *children]


def cpu_seconds(pids: Iterable[int]) -> float:
    """Of all their threads."""
    paths = [path for pid in pids for path in Path(f"/proc/{pid}/task").glob("*/schedstat")]
    return sum(int(path.read_text().split()[0]) for path in paths) / 1e9


def peak_megabytes(pids: Iterable[int], field: str = "VmHWM") -> float:
    """Resident memory, summed. `VmRSS` is what they hold now."""
    total = 0
    for pid in pids:
        with suppress(OSError):
            found = re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
            total += int(found[1]) if found else 0
    return total * 1024 / 1e6
