"""One run. The pipeline gets pixels, depth, drifting odometry and the pan angle, and no more."""

import math
import time
from collections import deque
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from c4_core.pose import Pose
from c4_core.rows import Command
from c4_follower.motion import Motion
from c4_pipeline.pipeline import Pipeline, Result
from c4_sim.render import Renderer
from c4_sim.scenario import Trial
from c4_stereo.camera import Camera
from c4_stereo.frame import Frame

RATE_HZ, TICKS = 15, 2  # the world moves on in half frames
LATENCY_TICKS = 3  # 0.1 s from exposure until the base hears the command
SPEED_MARGIN = 0.5  # of the speed limit over the walker's speed
DRIFT = 0.02  # typical odometry error: of distance, of turning, and in radians a metre


def settings_for(trial: Trial, values: Mapping[str, Any]) -> dict[str, Any]:
    (x, y), speed = trial.world.robot.camera_place, min(max(trial.speed + SPEED_MARGIN, 1.0), 2.5)
    return {"pan": trial.pan, "camera_x": x, "camera_y": y, "max_speed": speed, **values}


def simulate(
    trial: Trial, pipeline: Pipeline, seed: int, depth: bool = True, slowdown: float = 0.0
) -> Iterator[Result]:
    """Yield at each frame's moment, with `trial.world` as it then is. A dropout has no frame.

    The world moves on by `slowdown` times the CPU that a frame takes: its command is that much
    later, and the frames that come meanwhile are dropped.
    """
    random, world, tick_s = np.random.default_rng(seed), trial.world, 1 / (RATE_HZ * TICKS)
    renderer = Renderer(
        random, trial.camera_height, focal=trial.focal, plain_walls=trial.plain_walls
    )
    camera = Camera.pinhole(renderer.matrix, *renderer.size)
    stretch, overturn, veer = random.normal(0, DRIFT, 3).tolist()
    follower, odometry, silent_s = pipeline.follower, Pose(), 0.0
    result = Result(0, decision=follower.enable(True))
    on_the_way: deque[tuple[int, Command]] = deque()  # each with the tick at which it arrives
    command, busy_until = Command(), 0
    for tick in range(math.ceil(trial.seconds / tick_s)):
        now = tick * tick_s
        if tick % TICKS == 0:
            if tick < busy_until or any(
                start <= now < start + length for start, length in trial.dropouts
            ):
                result = Result(round(now * 1e9), decision=result.decision)
            else:
                blue, green, red = (
                    np.interp(now, trial.lights[:, 0], g) for g in trial.lights.T[1:]
                )
                world.light = float(blue), float(green), float(red)
                image, distances = renderer.render(world)
                frame = Frame(round(now * 1e9), image, camera, distances if depth else None)
                started = time.thread_time()
                result, silent_s = pipeline.step(frame, Motion(odometry, world.robot.pan)), 0.0
                busy_until = tick + math.ceil((time.thread_time() - started) * slowdown / tick_s)
            yield result
        if silent_s >= follower.safety.input_timeout:  # as the node's watchdog does
            result.decision, silent_s = follower.starve(silent_s, "no frames"), 0.0
        assert result.decision
        on_the_way.append((max(tick, busy_until) + LATENCY_TICKS, result.decision.command))
        while on_the_way and on_the_way[0][0] <= tick:
            command = on_the_way.popleft()[1]
        before = world.robot.pose
        world.robot.advance(command, tick_s)
        world.walk(tick_s)
        step = before.inverse() @ world.robot.pose
        odometry = odometry @ Pose(
            step.x * (1 + stretch), step.y, step.yaw * (1 + overturn) + step.x * veer
        )
        silent_s += tick_s
