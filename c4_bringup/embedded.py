"""The simulated 1.2 GHz CPU of `profile:=embedded`. `config/embedded.yaml` has its assumptions."""

import fcntl
import os
import platform
import time
from importlib import resources
from pathlib import Path
from typing import Any

from c4_bringup import _loops  # type: ignore[attr-defined]
from c4_core.settings import read_yaml

_SLOWDOWN = "C4_SLOWDOWN"
_CYCLES = 20_000_000


def assumptions() -> dict[str, Any]:
    return read_yaml(str(resources.files("c4_config") / "embedded.yaml"))


def clock_ghz() -> float:
    """Measured, since the nominal clock leaves out boost."""

    def seconds() -> float:
        started = time.perf_counter()
        _loops.spend_cycles(_CYCLES, 3, 5)
        return time.perf_counter() - started

    return _CYCLES / min(seconds() for _ in range(8)) / 1e9


def environment(profile: str) -> dict[str, str]:
    """For a process that is to run under the profile. Libraries read it only as they load."""
    if profile == "host":
        return {}
    assumed = assumptions()
    factor = slowdown()
    if _SLOWDOWN not in os.environ:  # one figure for a whole run
        factor = max(clock_ghz() / assumed["clock_ghz"] * assumed["cycles_ratio"], 1)
    narrow = assumed["narrow_vectors"] if platform.machine() == "x86_64" else {}
    if narrow and "avx512f" not in Path("/proc/cpuinfo").read_text():  # OpenCV would complain
        narrow["OPENCV_CPU_DISABLE"] = narrow["OPENCV_CPU_DISABLE"].partition(",AVX512")[0]
    return {_SLOWDOWN: f"{factor:.2f}", **narrow}


def slowdown() -> float:
    return float(os.environ.get(_SLOWDOWN, 1))


class Throttle:
    """Makes the process take `slowdown()` times as long over its work, on one core.

    Each `pay` stalls for the CPU that all threads have used since the last. A lock stands for the
    core during a stall, so that processes cannot serve theirs at the same time.
    """

    def __init__(self) -> None:
        self._factor, self._used, self._owed = 1.0, 0.0, 0.0

    def start(self) -> None:
        """Before any thread starts."""
        self._factor = slowdown()
        if self._factor > 1:
            os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
            self._core = os.open(__file__, os.O_RDONLY)

    def pay(self) -> None:
        if self._factor <= 1:
            return
        used = time.process_time()
        self._owed, self._used = self._owed + (self._factor - 1) * (used - self._used), used
        if self._owed > 0:
            fcntl.flock(self._core, fcntl.LOCK_EX)
            started = time.perf_counter()
            time.sleep(self._owed)
            self._owed -= time.perf_counter() - started
            fcntl.flock(self._core, fcntl.LOCK_UN)
