"""One simulated run. The pipeline gets pixels, depth, drifting odometry and the pan angle."""

import math
import time
from collections import deque
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from c4_core.arrays import Array
from c4_pipeline import Camera, Command, Frame, Instant, Pipeline, Pose, Result
from c4_pipeline.pipeline import pipeline_settings
from c4_sim.render import Renderer
from c4_sim.scenario import Trial
from c4_tools.replay import NO_OPERATOR

RATE_HZ, TICKS_PER_FRAME = 15, 2
TICK_S = 1 / (RATE_HZ * TICKS_PER_FRAME)
LATENCY_TICKS = 3  # 0.1 s from exposure until the base receives the command
# The speed limit is the walker's speed plus a margin, within these bounds.
SPEED_MARGIN, LOWEST_LIMIT, HIGHEST_LIMIT = 0.5, 1.0, 2.5
DRIFT = 0.02  # the typical error of odometry: as a share of distance and turn, and in rad/m


def settings_for(trial: Trial, values: Mapping[str, Any]) -> dict[str, Any]:
    """The pipeline's settings for a trial's robot, with the user's `values` on top."""
    camera_x, camera_y = trial.world.robot.camera_place
    max_speed = min(max(trial.speed + SPEED_MARGIN, LOWEST_LIMIT), HIGHEST_LIMIT)
    robot = {"pan": trial.pan, "camera_x": camera_x, "camera_y": camera_y, "max_speed": max_speed}
    return pipeline_settings(robot | dict(values) | NO_OPERATOR)


def simulate(
    trial: Trial, pipeline: Pipeline, seed: int, depth: bool = True, slowdown: float = 0.0
) -> Iterator[Result]:
    """Yield a result at each frame's time, while `trial.world` is as it then was.

    In a dropout the result has no frame. With the default `slowdown` of 0, frames take no time.
    Otherwise the world moves on by `slowdown` times the CPU time that
    a frame takes: its command is that much later, and the frames that come meanwhile are dropped.
    """
    rng, world = np.random.default_rng(seed), trial.world
    renderer = Renderer(rng, trial.camera_height, focal=trial.focal, plain_walls=trial.plain_walls)
    camera = Camera.pinhole(renderer.matrix, *renderer.size)
    drift, odometry = rng.normal(0, DRIFT, 3), Pose()
    pipeline.enable()
    decision, obeyed, busy_until = pipeline.decision, Command(), 0
    in_transit: deque[tuple[int, Command]] = deque()  # each with the tick at which it arrives

    for tick in range(math.ceil(trial.seconds / TICK_S)):
        stamp_ns = round(tick * TICK_S * 1e9)
        now_s = stamp_ns / 1e9
        if tick % TICKS_PER_FRAME == 0:
            pipeline.add_odometry(now_s, odometry)
            pipeline.add_pan(now_s, world.robot.pan)
            dropout = any(start <= tick * TICK_S < start + span for start, span in trial.dropouts)
            if dropout or tick < busy_until:
                yield Result(stamp_ns, decision=decision)
            else:
                world.light = _light_at(tick * TICK_S, trial.lights)
                image, depth_mm = renderer.render(world)
                started = time.thread_time()
                result = pipeline.step(Frame(stamp_ns, image, camera, depth_mm if depth else None))
                busy_until = tick + math.ceil((time.thread_time() - started) * slowdown / TICK_S)
                decision = result.decision
                yield result
        decision = pipeline.tick(Instant(now_s)) or decision

        in_transit.append((max(tick, busy_until) + LATENCY_TICKS, decision.command))
        while in_transit and in_transit[0][0] <= tick:
            _, obeyed = in_transit.popleft()
        before = world.robot.pose
        world.robot.advance(obeyed, TICK_S)
        world.walk(TICK_S)
        odometry = odometry @ _as_measured(before.inverse() @ world.robot.pose, drift)


def _light_at(time_s: float, lights: Array) -> tuple[float, float, float]:
    blue, green, red = (float(np.interp(time_s, lights[:, 0], gains)) for gains in lights.T[1:])
    return blue, green, red


def _as_measured(step: Pose, drift: Array) -> Pose:
    """A true step of the base, with the odometry's errors."""
    distance_error, turn_error, veer = drift.tolist()
    return Pose(step.x * (1 + distance_error), step.y, step.yaw * (1 + turn_error) + step.x * veer)
