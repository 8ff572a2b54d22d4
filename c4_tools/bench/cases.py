"""The cases that are timed: simulated scenes at each size, and recorded footage."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from c4_core.errors import InputError
from c4_core.pose import Pose
from c4_io.replay.sources import open_source
from c4_sim.figures import draw_figure
from c4_sim.hall import hall
from c4_sim.render import Renderer
from c4_sim.world import Walker
from c4_stereo.camera import Camera
from c4_stereo.frame import Frame, RightView
from c4_tools.replay import Replay

Size = tuple[int, int]
SIZES = (320, 240), (640, 480), (1280, 720), (1920, 1080)
FRAMES, RATE_HZ = 30, 15
BASELINE_M = 0.12
PEOPLE = {"empty": 0, "three people": 3, "crowd": 12}


@dataclass
class Case:
    name: str
    frames: list[Frame]

    @property
    def size(self) -> Size:
        return self.frames[0].camera.width, self.frames[0].camera.height

    def stream(self, count: int) -> Iterator[Frame]:
        """Yield `count` frames, playing forward and backward in turn so that no one jumps."""
        order = self.frames + self.frames[-2:0:-1]
        for index in range(count):
            yield replace(order[index % len(order)], stamp_ns=index * 10**9 // RATE_HZ)


def simulated(scene: str, size: Size, stereo: bool = False) -> Case:
    """Render a scene from a robot that stands still, with the same view at every size."""
    rng = np.random.default_rng(0)
    world, renderer = hall(rng), Renderer(rng, size=size, focal=size[0] * 500 / 640)
    while len(world.walkers) < PEOPLE[scene]:
        top, bottom = rng.integers(30, 220, (2, 3)).tolist()
        poses = draw_figure(top, bottom, rng)
        ranges = rng.uniform(3.5, 8, (2, 1))
        path = ranges * np.c_[np.ones(2), rng.uniform(-0.55, 0.55, 2)]
        world.walkers.append(Walker.at_speed(poses, path, 0.8, rng.uniform(1.6, 1.9)))
    del world.walkers[PEOPLE[scene] :]
    camera, frames = Camera.pinhole(renderer.matrix, *size), []
    right = replace(camera, projection=camera.matrix @ np.c_[np.eye(3), (-BASELINE_M, 0, 0)])
    for _ in range(FRAMES):
        image, depth = renderer.render(world)
        frames.append(Frame(0, image, camera, depth))
        if stereo:
            world.robot.pose = Pose(0, -BASELINE_M)
            frames[-1].depth = RightView(renderer.render(world)[0], right)
            world.robot.pose = Pose()
        for walker in world.walkers:
            walker.advance(1 / RATE_HZ, [])
    return Case(f"simulated {scene}, {'stereo pair' if stereo else 'RGB-D'}", frames)


def recorded(path: Path, sizes: list[Size]) -> Iterator[Case]:
    """Yield footage at each size or, if it has depth, only at its own."""
    with open_source(path, {}, Replay({}).decoder) as source:
        frames = [each for each in islice(source.frames, 4 * FRAMES) if isinstance(each, Frame)]
    if not frames:
        raise InputError(f"{path} has no usable frames: `c4 replay` says why")
    if frames[0].depth is not None:
        yield Case(path.name, frames)
        return
    for size in sizes:
        camera = frames[0].camera.resized(*size)
        yield Case(path.name, [Frame(0, cv2.resize(each.image, size), camera) for each in frames])
