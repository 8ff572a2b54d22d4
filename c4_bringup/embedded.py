"""The simulated 1.2 GHz CPU of `profile:=embedded`. `config/embedded.yaml` has its assumptions."""

import fcntl
import os
import platform
import time
from collections.abc import Collection
from importlib import resources
from pathlib import Path
from typing import Any

from c4_bringup import _loops  # type: ignore[attr-defined]
from c4_core.settings import read_yaml
from c4_pipeline import Decision, Instant, Pipeline, Result
from c4_pipeline.pipeline import STAGES

_SLOWDOWN = "C4_SLOWDOWN"
_CYCLES, _TRIALS = 20_000_000, 8


def assumptions() -> dict[str, Any]:
    return read_yaml(str(resources.files("c4_config") / "embedded.yaml"))


def clock_ghz() -> float:
    """Measure this CPU's clock, since its nominal clock leaves out boost."""

    def seconds() -> float:
        started = time.perf_counter()
        _loops.spend_cycles(_CYCLES, 3, 5)  # any operands will do
        return time.perf_counter() - started

    return _CYCLES / min(seconds() for _ in range(_TRIALS)) / 1e9


def environment(profile: str) -> dict[str, str]:
    """The environment for a process under a profile. Libraries read it only as they load."""
    if profile == "host":
        return {}
    assumed, factor = assumptions(), slowdown()
    if _SLOWDOWN not in os.environ:  # one figure serves a whole run
        factor = max(clock_ghz() / assumed["clock_ghz"] * assumed["cycles_ratio"], 1)
    narrow = assumed["narrow_vectors"] if platform.machine() == "x86_64" else {}
    if narrow and "avx512f" not in Path("/proc/cpuinfo").read_text():
        # OpenCV prints a warning if it is told to disable what the CPU lacks.
        narrow["OPENCV_CPU_DISABLE"] = narrow["OPENCV_CPU_DISABLE"].partition(",AVX512")[0]
    return {_SLOWDOWN: f"{factor:.2f}", **narrow}


def slowdown() -> float:
    """How many times slower than this CPU the simulated one is. It is 1 without the profile."""
    return float(os.environ.get(_SLOWDOWN, 1))


def pin_to_one_core() -> None:
    """Keep this process on the last core. Call it before any thread starts."""
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})


class ThrottledPipeline(Pipeline):
    """A pipeline that makes its whole process take `slowdown()` times as long over its work.

    Before it returns a result, it stalls in proportion to the CPU time that all the process's
    threads have used since the last stall. It holds a file lock meanwhile, which stands for the
    one core, so that separate nodes cannot serve their stalls at the same time.
    """

    def __init__(self, stages: Collection[str] = STAGES, /, **settings: Any) -> None:
        super().__init__(stages, **settings)
        self._extra_share = slowdown() - 1
        self._core_lock = os.open(__file__, os.O_RDONLY)
        self._cpu_s = self._owed_s = 0.0
        self._stall()  # for the start of the process

    def run(self, result: Result, now: Instant | None = None) -> Result:
        super().run(result, now)
        self._stall()
        return result

    def tick(self, now: Instant, cause: str = "") -> Decision | None:
        decision = super().tick(now, cause)
        self._stall()
        return decision

    def _stall(self) -> None:
        cpu_s = time.process_time()
        self._owed_s += self._extra_share * (cpu_s - self._cpu_s)
        self._cpu_s = cpu_s
        if self._owed_s > 0:
            fcntl.flock(self._core_lock, fcntl.LOCK_EX)
            started = time.perf_counter()
            time.sleep(self._owed_s)
            self._owed_s -= time.perf_counter() - started
            fcntl.flock(self._core_lock, fcntl.LOCK_UN)
