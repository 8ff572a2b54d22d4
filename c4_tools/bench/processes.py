"""Reads the CPU time and memory of running processes from Linux's /proc."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path


def family(pid: int) -> list[int]:
    """List a process and its children."""
    children = []
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            # The command's name, in brackets, may itself hold spaces and brackets.
            _state, parent, *_ = path.read_text().rpartition(")")[2].split()
            if int(parent) == pid:
                children.append(int(path.parent.name))
    return [pid, *children]


def cpu_seconds(pids: Iterable[int]) -> float:
    """Return the CPU time that all the threads of these processes have used."""
    paths = [path for pid in pids for path in Path(f"/proc/{pid}/task").glob("*/schedstat")]
    return sum(int(path.read_text().split()[0]) for path in paths) / 1e9


def peak_megabytes(pids: Iterable[int], field: str = "VmHWM") -> float:
    """Sum the processes' peak resident memory or, with `VmRSS`, what they hold now."""
    kibibytes = 0
    for pid in pids:
        with suppress(OSError):
            found = re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
            kibibytes += int(found[1]) if found else 0
    return kibibytes * 1024 / 1e6
