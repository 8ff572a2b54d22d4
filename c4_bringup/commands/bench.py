"""`c4 bench`."""

import json
import time
from argparse import Namespace
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

import cv2
import numpy as np

from c4_bringup.pipeline import Pipeline
from c4_bringup.replay.run import Replay
from c4_bringup.replay.sources import open_source
from c4_core.errors import InputError
from c4_detector import Detector, kernels
from c4_follower.motion import Motion
from c4_sim.hall import hall
from c4_sim.render import Renderer
from c4_stereo.camera import Camera
from c4_stereo.frame import Frame

Outcome = TypeVar("Outcome")
SAMPLES = 300
PEER = "peer"


def run(options: Namespace) -> int:
    frames = _recorded(options.input) if options.input else _simulated()
    if options.size:
        frames = [_resized(frame, options.size) for frame in frames]
    times: dict[str, list[float]] = defaultdict(list)

    def timed(name: str, call: Callable[..., Outcome], *arguments: Any) -> Outcome:
        started = time.perf_counter()
        outcome = call(*arguments)
        times[name].append(1000 * (time.perf_counter() - started))
        return outcome

    detector, peer = Detector.load(options.model), options.peer and Detector.load(options.peer)
    for _ in range(-(-SAMPLES // len(frames))):
        stages = Pipeline({"model": options.model, "drive_blind": True})
        stages.follower.enable(True)
        # Taking turns on each frame gives every row the same machine and the same cold caches.
        for frame in frames:
            if peer:
                timed(PEER, peer.detect, frame.image)
            timed("detect, whole frame", detector.detect, frame.image)
            scene = timed("stereo stage", stages.scenes.find, frame)
            if scene.hypotheses is not None:
                threshold, boxes = (
                    stages.people.settings.threshold,
                    scene.hypotheses["box"],
                )
                timed("detect, all hypotheses", detector.detect, frame.image, threshold, boxes)
            found = timed("detector stage", stages.people.find, frame, scene.hypotheses)
            tracks = timed(
                "tracker stage",
                stages.tracker.update,
                frame.stamp,
                found,
                scene.hypotheses,
                Motion(),
            )
            timed(
                "follower stage",
                stages.follower.step,
                frame.stamp,
                tracks,
                scene.obstacles,
                Motion(),
            )
    times["all four stages"] = np.sum(
        [times[n] for n in times if n.endswith("stage")], axis=0
    ).tolist()

    camera = frames[0].camera
    report = {
        "input": str(options.input or "simulated"),
        "size": [camera.width, camera.height],
        "model": options.model,
        "instruction_set": kernels.INSTRUCTION_SET,
        "times": {name: _figures(each, times.get(PEER)) for name, each in times.items()},
    }
    _print(report)
    if options.json:
        options.json.write_text(json.dumps(report, indent=1) + "\n")
    return 0


def _figures(samples: list[float], peer: list[float] | None) -> dict[str, float]:
    median, slowest = np.percentile(samples, [50, 99]).tolist()
    ratio = {"to_peer": median / float(np.median(peer))} if peer else {}
    return {"median_ms": median, "p99_ms": slowest, **ratio}


def _print(report: dict[str, Any]) -> None:
    print("{input}, {size[0]}x{size[1]}, model {model}, {instruction_set}".format(**report))
    print(f"{'':24}{'median ms':>10}{'99% ms':>10}{'x peer':>10}")
    for name, figures in report["times"].items():
        print(f"{name:24}" + "".join(f"{value:10.2f}" for value in figures.values()))


def _recorded(path: Path) -> list[Frame]:
    with open_source(path, {}, Replay({}).senses) as source:
        frames = [frame for frame in islice(source.frames, SAMPLES) if isinstance(frame, Frame)]
    if not frames:
        raise InputError(f"{path} has no usable frames: `c4 replay` says why")
    return frames


def _simulated() -> list[Frame]:
    random = np.random.default_rng(0)
    world, renderer = hall(random), Renderer(random)
    camera, frames = Camera.pinhole(renderer.matrix, *renderer.size), []
    for index in range(60):
        image, depth = renderer.render(world)
        frames.append(Frame(index * 10**9 // 15, image, camera, depth))
        world.walk(1 / 15)
    return frames


def _resized(frame: Frame, size: tuple[int, int]) -> Frame:
    if frame.depth is not None:
        raise InputError("--size is for photos and video, which have no depth")
    return replace(frame, image=cv2.resize(frame.image, size), camera=frame.camera.resized(*size))
