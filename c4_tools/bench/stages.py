"""Timing the Python calls, and the stages inside them."""

import pkgutil
import time
import tracemalloc
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

from c4_bringup.settings import RECORDING_DEFAULTS
from c4_detector import Detector
from c4_detector.model_file import SHIPPED
from c4_io.bags.types import build
from c4_io.messages.images import decode_picture
from c4_pipeline.pipeline import Pipeline
from c4_stereo.frame import Frame
from c4_tools.bench.cases import Case
from c4_tools.bench.report import PEER, Timing

# The calls that make up each stage. Time inside another of these calls counts only there.
STAGES = {
    "rectify": ["c4_stereo.matching:Matcher.rectify"],
    "match": ["c4_stereo.matching:Matcher.match"],
    "ground": ["c4_stereo.scene:SceneFinder.find"],
    "obstacles": ["c4_stereo.scene:find_obstacles"],
    "hypotheses": ["c4_stereo.scene:find_hypotheses"],
    "pyramid": ["c4_detector.c4.pyramid:Pyramid._sample", "c4_detector.c4.pyramid:Pyramid.octave"],
    "Sobel and census": ["c4_detector.c4.kernels:sobel_census"],  # one loop
    "HOG matrices": ["c4_detector.hhm.model:_needed_patches", "c4_detector.hhm.matrices:hierarchy"],
    "scan": [
        "c4_detector.c4.kernels:linear_scores",
        "c4_detector.c4.kernels:peaks",
        "c4_detector.hhm.cascade:BoostedCascade.scan",
    ],
    "later layers": ["c4_detector:Detector.detect"],
    "ranging": ["c4_pipeline.people:PeopleFinder.find"],
    "track": ["c4_follower.tracking.tracker:Tracker.update"],
    "identity": ["c4_follower.reid.identity:Identity.find"],
    "camera check": ["c4_pipeline.health.camera_check:CameraChecker.check"],
    "control": ["c4_follower.follower:Follower.observe", "c4_follower.follower:Follower.propose"],
    "supervisor": ["c4_pipeline.supervisor:Supervisor.decide"],
}
WHOLE = "whole pipeline"


def time_calls(case: Case, model: str, peer: Detector | None, samples: int) -> list[Timing]:
    """Time the pipeline and each detector. They take turns, so all have the same cold caches."""
    calls: dict[str, Callable[[Frame], object]] = {WHOLE: _pipeline(model)}
    detectors = {
        f"detect, {name}": Detector.load(name) for name in dict.fromkeys([model, *SHIPPED])
    }
    for name, detector in (detectors | ({PEER: peer} if peer else {})).items():
        calls[name] = partial(_detect, detector)
    timings = {name: Timing(case.name, case.size, name) for name in calls}
    for frame in case.stream(samples):
        for name, call in calls.items():
            timings[name].seconds.append(_seconds(call, frame))
    for name, call in calls.items():
        tracemalloc.start()
        call(case.frames[0])
        timings[name].megabytes = tracemalloc.get_traced_memory()[1] / 1e6 if name != PEER else None
        tracemalloc.stop()
    return list(timings.values())


def time_stages(case: Case, model: str, samples: int) -> list[Timing]:
    """Time each stage of the pipeline, and of the two papers' models on a whole frame."""
    decoding = Timing(case.name, case.size, "stage: decode")
    for frame in case.stream(samples):
        encoding = "rgb8" if frame.image.ndim == 3 else "mono8"
        message = build.image(build.header(0, ""), frame.image, encoding)
        decoding.seconds.append(_seconds(decode_picture, message))
    timings = [decoding]
    calls = {"stage": _pipeline(model)}
    calls |= {name: partial(_detect, Detector.load(name)) for name in ("c4", "hhm")}
    for label, call in calls.items():
        each_frame = []
        with metered() as spent:
            for frame in case.stream(samples):
                call(frame)
                each_frame.append(spent.copy())
                spent.clear()
        for name in (name for name in STAGES if any(name in each for each in each_frame)):
            seconds = [each[name] for each in each_frame]
            timings.append(Timing(case.name, case.size, f"{label}: {name}", seconds))
    return timings


def _pipeline(model: str) -> Callable[[Frame], object]:
    return Pipeline(model=model, **RECORDING_DEFAULTS).step


def _detect(detector: Detector, frame: Frame) -> object:
    return detector.detect(frame.image)


def _seconds(call: Callable[[Any], object], argument: object) -> float:
    started = time.perf_counter()
    call(argument)
    return time.perf_counter() - started


@contextmanager
def metered() -> Iterator[dict[str, float]]:
    """Wrap the calls in `STAGES`, so that each adds its own seconds to the yielded dictionary."""
    spent: dict[str, float] = defaultdict(float)
    inner = [0.0]

    def timed(stage: str, call: Callable[..., Any]) -> Callable[..., Any]:
        def wrapper(*arguments: Any, **options: Any) -> Any:
            inner.append(0.0)
            started = time.perf_counter()
            outcome = call(*arguments, **options)
            seconds = time.perf_counter() - started
            spent[stage] += seconds - inner.pop()
            inner[-1] += seconds
            return outcome

        return wrapper

    with ExitStack() as undo:
        for stage, path in ((stage, path) for stage, paths in STAGES.items() for path in paths):
            module, _, qualified = path.partition(":")
            owner_name, _, name = qualified.rpartition(".")
            owner = pkgutil.resolve_name(f"{module}:{owner_name}")
            undo.callback(setattr, owner, name, getattr(owner, name))
            setattr(owner, name, timed(stage, getattr(owner, name)))
        yield spent
