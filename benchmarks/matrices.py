"""HHM's matrix scan beside an integral-histogram scan, at 320x240: `matrices.py DATA`.

Both run the same cascades on the same patch histograms, and must pass the same windows.
"""

import sys
import time
import tracemalloc
from collections.abc import Callable
from functools import partial
from importlib import import_module
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType

import cv2
import numpy as np
from Cython.Build import cythonize
from setuptools import Distribution, Extension

from c4_core.arrays import Array
from c4_detector import MIN_HEIGHT, images, kernels, model_file
from c4_detector.hhm import gradients, matrices
from c4_detector.hhm.cascade import SPARSE_SHARE, norm_epsilons
from c4_detector.hhm.jobs import Job, plan_jobs
from c4_detector.hhm.model import HhmModel
from c4_io.footage import open_footage

SIZE = 320, 240
STEPS = {"sparse": 4, "dense": 1}  # in patches

Scan = Callable[[Array, Job, int], list[Array]]  # the scores that pass each of a job's detectors


def compiled(folder: str) -> ModuleType:
    """`integral_scan.pyx`, for the instruction set in use, and free to reorder its sums."""
    flags = ["-O3", "-fno-wrapv", "-funroll-loops", "-fassociative-math", "-fno-signed-zeros"]
    flags += ["-fno-trapping-math", "-fno-math-errno", "-ffinite-math-only"]
    flags += ["-mavx2", "-mfma"] if kernels.INSTRUCTION_SET == "avx2" else []
    source = str(Path(__file__).with_name("integral_scan.pyx"))
    headers = [str(Path(__file__).parent.parent / "c4_detector")]
    extension = Extension("integral_scan", [source], headers, extra_compile_args=flags)
    modules = cythonize([extension], build_dir=folder, quiet=True)
    arguments = ["-q", "build_ext", "--build-lib", folder, "--build-temp", folder]
    distribution = Distribution({"ext_modules": modules, "script_args": arguments})
    distribution.parse_command_line()
    distribution.run_commands()
    sys.path.insert(0, folder)
    return import_module("integral_scan")


def matrix_scan(model: HhmModel, sparse_share: float) -> Scan:
    """The scan that the model uses."""

    def scan(patches: Array, job: Job, step: int) -> list[Array]:
        cells = matrices.hierarchy(patches)
        return [
            model.cascades[i].scan(cells, corners, step, sparse_share)[1]
            for i, corners in job.local_scans()
        ]

    return scan


def integral_scan(model: HhmModel, loops: ModuleType) -> Scan:
    """The same scan, window by window on an integral histogram."""
    cascades = [
        (
            d.blocks,
            d.weights.astype("f4"),
            np.c_[d.vote_parameters, norm_epsilons(d.blocks)].astype("f4"),
            d.level_ends,
        )
        for d in model.cascades
    ]

    def scan(patches: Array, job: Job, step: int) -> list[Array]:
        integral, found = np.zeros(np.add(patches.shape, (1, 1, 0)), "f4"), []
        loops.integrate(patches, integral)
        for index, corners in job.local_scans():
            scores, last = np.empty(grid(corners, step), "f4"), model.cascades[index].thresholds
            loops.scan(integral, *corners[:2], step, *cascades[index], last, scores)
            found.append(scores[scores >= last[-1]])
        return found

    return scan


def grid(corners: matrices.Area, step: int) -> tuple[int, int]:
    """The rows and columns of windows that a scan visits."""
    left, top, right, bottom = corners
    return len(range(top, bottom, step)), len(range(left, right, step))


def whole_frame(scan: Scan, jobs: list[Job], step: int, image: Array) -> list[Array]:
    """Run a scan on every job of an image, from its pixels."""
    octaves = [gradients.patch_histograms(image)]
    while len(octaves) <= jobs[-1].octave:
        octaves.append(images.halve(octaves[-1]))
    return [
        s for job in jobs for s in scan(matrices.crop(octaves[job.octave], job.area), job, step)
    ]


def measure(
    runs: dict[str, Callable[[Array], list[Array]]], frames: list[Array]
) -> dict[str, float]:
    """Each run's median seconds of CPU time. They take turns on each frame."""
    times: dict[str, list[float]] = {name: [] for name in runs}
    passed = differing = 0
    for frame in frames:
        results = []
        for name, run in runs.items():
            started = time.thread_time()
            scores = run(frame)
            times[name].append(time.thread_time() - started)
            results.append(np.concatenate(scores))
        first = results[0]
        passed += len(first)
        differing += any(e.shape != first.shape or (abs(e - first) > 1e-3).any() for e in results)
    print(f"  {passed} windows pass; the scans differ in {differing} of {len(frames)} frames")
    return {name: float(np.median(seconds)) for name, seconds in times.items()}


def peak_bytes(run: Callable[[Array], object], frame: Array) -> int:
    """The most memory that a run allocates on one frame."""
    tracemalloc.start()
    run(frame)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def main(data: Path) -> None:
    """Print the time and memory of each scan, sparse and dense."""
    cv2.setNumThreads(1)
    video = islice(open_footage(data / "videos/eth_crossing.mp4").images, 200)
    frames = [cv2.resize(image, SIZE, interpolation=cv2.INTER_AREA) for image in video]
    model = model_file.load("hhm")
    assert isinstance(model, HhmModel)
    jobs = plan_jobs(SIZE, model.windows, MIN_HEIGHT, (), (0, 1))
    with TemporaryDirectory() as folder:
        scans = {
            "integral histogram": integral_scan(model, compiled(folder)),
            "matrices": matrix_scan(model, SPARSE_SHARE),
            "matrices, whole to the end": matrix_scan(model, 0.0),
        }
    for density, step in STEPS.items():
        windows = sum(int(np.prod(grid(corners, step))) for job in jobs for _, corners in job.scans)
        print(f"{density}: {windows} windows, {kernels.INSTRUCTION_SET}")
        runs = {name: partial(whole_frame, scan, jobs, step) for name, scan in scans.items()}
        for name, seconds in measure(dict(runs), frames).items():
            print(
                f"  {name:28}{1000 * seconds:6.2f} ms {windows / seconds / 1e6:6.1f} million"
                f" windows a second {peak_bytes(runs[name], frames[0]) / 1e6:5.2f} MB"
            )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
