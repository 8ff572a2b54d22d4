"""Times `c4 detect` and `c4 replay`, as whole processes."""

import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from c4_core.errors import InputError
from c4_io.footage import VideoFile
from c4_tools.bench.cases import RATE_HZ, Case
from c4_tools.bench.processes import peak_megabytes
from c4_tools.bench.report import Timing
from c4_tools.executable import C4

_START_UP_RUNS = 2  # the fastest counts, since the first may find nothing cached
_MIN_SECONDS = 1e-6  # noise can make the long video seem to take no longer than the short one
_POLL_S = 0.01


def time_commands(case: Case, model: str, samples: int) -> list[Timing]:
    """Time each command's start-up on a video of one frame, and its frames on a longer one."""
    timings = []
    with TemporaryDirectory() as name:
        folder = Path(name)
        for count in 1, samples + 1:
            with closing(VideoFile(folder / f"{count}.mp4", RATE_HZ)) as video:
                for frame in case.stream(count):
                    video.write(frame.image)
        for command, *arguments in (
            ("detect", "--model", model, "--json", f"{name}/found.json"),
            ("replay", f"model:={model}", "--out", f"{name}/out", "--force"),
        ):
            one_frame = command, f"{name}/1.mp4", *arguments
            start_up_s = min(_run(*one_frame)[0] for _ in range(_START_UP_RUNS))
            total_s, megabytes = _run(command, f"{name}/{samples + 1}.mp4", *arguments)
            frame_s = max(total_s - start_up_s, _MIN_SECONDS) / samples
            timings += [
                Timing(case.name, case.size, f"c4 {command}, a frame", [frame_s], megabytes),
                Timing(case.name, case.size, f"c4 {command}, start-up", [start_up_s]),
            ]
    return timings


def _run(*arguments: str) -> tuple[float, float]:
    """Run `c4`, and return the seconds that it took and its peak memory in megabytes."""
    started, megabytes = time.perf_counter(), 0.0
    with subprocess.Popen(
        [*C4, *arguments], stdout=subprocess.DEVNULL, stderr=sys.stderr
    ) as process:
        while process.poll() is None:
            megabytes = max(megabytes, peak_megabytes([process.pid]))
            time.sleep(_POLL_S)
    if process.returncode:
        raise InputError(f"c4 {arguments[0]} failed")
    return time.perf_counter() - started, megabytes
