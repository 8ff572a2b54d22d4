"""Timing `c4 detect` and `c4 replay`, as whole processes."""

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


def time_commands(case: Case, model: str, samples: int) -> list[Timing]:
    """On a video of one frame, which gives the start-up, and on a longer one."""
    timings = []
    with TemporaryDirectory() as name:
        folder = Path(name)
        for count in 1, samples + 1:
            with closing(VideoFile(folder / f"{count}.mp4", RATE_HZ)) as video:
                for frame in case.stream(count):
                    video.write(frame.image)
        for command, *words in (
            ("detect", "--model", model, "--json", f"{name}/found.json"),
            ("replay", f"model:={model}", "--out", f"{name}/out", "--force"),
        ):
            short = [_run(command, f"{name}/1.mp4", *words)[0] for _ in range(2)]
            long, megabytes = _run(command, f"{name}/{samples + 1}.mp4", *words)
            each = [max(long - min(short), 1e-6) / samples]
            timings.append(Timing(case.name, case.size, f"c4 {command}, a frame", each, megabytes))
            timings.append(Timing(case.name, case.size, f"c4 {command}, start-up", [min(short)]))
    return timings


def _run(*words: str) -> tuple[float, float]:
    started, megabytes = time.perf_counter(), 0.0
    with subprocess.Popen([*C4, *words], stdout=subprocess.DEVNULL, stderr=sys.stderr) as process:
        while process.poll() is None:
            megabytes = max(megabytes, peak_megabytes([process.pid]))
            time.sleep(0.01)
    if process.returncode:
        raise InputError(f"c4 {words[0]} failed")
    return time.perf_counter() - started, megabytes
