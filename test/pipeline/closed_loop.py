"""The whole pipeline driving a simulated robot, whose sensors and clocks a test can spoil."""

import copy
import math
from collections import deque
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
from scenes import ROOM, figure
from stand import ANGLES, scan_of

from c4_pipeline import Camera, Command, Decision, Frame, Instant, Pipeline, Pose, State
from c4_sim.render import Renderer
from c4_sim.world import Robot, Walker, World

PERIOD_S = 1 / 15
EPOCH_S = 1.7e9


class Step(NamedTuple):
    time_s: float
    decision: Decision
    pose: Pose


def walking(speed=0.7, start=2.2, end=14, **fields):
    """Someone who stands for a second, and then walks straight away from the robot."""
    path, times = np.array([[start, 0], [end, 0]], float), np.array([1, 1 + (end - start) / speed])
    return World(
        fields.pop("walls", ROOM), [Walker(figure(), path, times)], Robot(Pose()), **fields
    )


@cache
def _renderer(plain_walls):
    return Renderer(np.random.default_rng(0), size=(320, 240), focal=250, plain_walls=plain_walls)


def lidar_ranges(world, pose):
    """The ranges from a pose to the walls, at `ANGLES`."""
    start, end = pose.inverse().apply(world.walls).swapaxes(0, 1)[..., None]
    (x, y), (dx, dy) = start.swapaxes(0, 1), (end - start).swapaxes(0, 1)
    cos, sin = np.cos(ANGLES), np.sin(ANGLES)
    with np.errstate(divide="ignore", invalid="ignore"):
        determinant = cos * dy - sin * dx
        ranges, share = (x * dy - y * dx) / determinant, (x * sin - y * cos) / determinant
    return np.where((ranges > 0) & (share >= 0) & (share <= 1), ranges, np.inf).min(axis=0)


class ClosedLoop:
    """Each `send_*` takes a true reading, and returns what its driver sends now, if anything."""

    def __init__(self, world, noisy=True, plain_walls=False, enabled=True, **settings):
        self.world, self.noisy = world, noisy
        self.renderer = copy.deepcopy(_renderer(plain_walls))
        self.camera = Camera.pinhole(self.renderer.matrix, *self.renderer.size)
        self.pipeline = Pipeline(min_height=50, **settings)
        self.pipeline.enable(enabled)
        self.send_frame = self.send_odometry = lambda reading: reading
        self.send_scan = lambda scan: None
        self.obeys, self.time_s, self.clock_offset_s, self.log = True, 0.0, EPOCH_S, []
        self._in_transit = deque([Command()])

    @property
    def stamp(self):
        return self.time_s + self.clock_offset_s

    @property
    def decision(self):
        return self.pipeline.decision

    def now(self):
        return Instant(self.stamp, self.time_s)

    def run(self, seconds, until=lambda decision: False):
        """Return the steps that it took."""
        first = len(self.log)
        for _ in range(round(seconds / PERIOD_S)):
            self._step()
            if until(self.decision):
                break
        return self.log[first:]

    def time_to_fault(self, limit_s=3.0):
        steps = self.run(limit_s, lambda decision: decision.state is State.FAULT)
        return len(steps) * PERIOD_S if self.decision.state is State.FAULT else math.inf

    def _step(self):
        self.time_s += PERIOD_S
        pipeline, robot = self.pipeline, self.world.robot
        if odometry := self.send_odometry((self.stamp, robot.pose)):
            pipeline.add_odometry(*odometry)
        pipeline.add_pan(self.stamp, robot.pan)
        if scan := self.send_scan(scan_of(self.stamp, lidar_ranges(self.world, robot.pose))):
            pipeline.add_scan(scan)
        # A renderer whose random state never moves on draws the same noise every time.
        renderer = self.renderer if self.noisy else copy.copy(self.renderer)
        if not self.noisy:
            renderer._rng = np.random.default_rng(0)
        image, depth = renderer.render(self.world)
        if frame := self.send_frame(Frame(round(self.stamp * 1e9), image, self.camera, depth)):
            pipeline.step(frame, self.now())
        else:
            pipeline.tick(self.now())
        self.log.append(Step(self.time_s, self.decision, robot.pose))

        pan = self.decision.command.pan if self.decision.may_move else robot.pan
        self._in_transit.append(replace(self.decision.command, pan=pan))
        command = self._in_transit.popleft()
        robot.advance(command if self.obeys else Command(pan=command.pan), PERIOD_S)
        self.world.walk(PERIOD_S)


def states(steps):
    return {step.decision.state for step in steps}


def delayed(seconds):
    """A driver that sends each reading `seconds()` late, in the order in which they were taken."""
    queue, clock = deque(), [0.0]

    def send(reading):
        clock[0] += PERIOD_S
        queue.append((clock[0], reading))
        due = None
        while queue and queue[0][0] + seconds() <= clock[0] + 1e-6:
            due = queue.popleft()[1]
        return due

    return send


def every(count):
    """A driver that sends only one reading in `count`."""
    seen = []
    return lambda reading: (seen.append(1), reading if len(seen) % count == 1 else None)[1]


def repeating(*fields, ring=1):
    """A camera driver that sends some fields of its last `ring` frames again, with fresh stamps."""
    kept = deque()

    def send(frame):
        if len(kept) < ring:
            kept.append(frame)
        kept.rotate()
        return replace(frame, **{name: getattr(kept[0], name).copy() for name in fields})

    return send
