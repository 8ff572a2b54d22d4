"""The follower stage and its supervisor, fed made-up tracks, on a base whose wheels are lifted."""

import numpy as np

from c4_core.rows import APPEARANCE, OBSTACLE, TRACK, rows
from c4_pipeline import Instant, Pipeline, Pose, Result, Scan
from c4_pipeline.health.camera_check import CameraCheck
from c4_stereo.scene import Scene

SLOPES = np.linspace(-0.6, 0.6, 49)
OPEN = rows(
    OBSTACLE, 49, position=np.c_[np.full(49, 4), 4 * SLOPES], top=np.nan, eye=0.8, floor_from=1.7
)
RED, BLUE = np.random.default_rng(0).normal(0, 0.4, (2, APPEARANCE))
ANGLES = np.linspace(-1.5, 1.5, 301)


def people(*each):
    """Tracks from (id, forward, left, descriptor)."""
    return np.array([(n, (0, 0, 9, 9), (x, y), (0, 0), 0, 0, d) for n, x, y, d in each], TRACK)


AHEAD = people((1, 3, 0, RED))


def rays_ending(range_m, top):
    """Depth rays that all end at one range: at a drop if `top` is 0, or else at an obstacle."""
    rays = OPEN.copy()
    rays["position"] *= range_m / np.hypot(*rays["position"].T)[:, None]
    rays["top"] = top
    return rays


def scan_of(stamp, ranges, **fields):
    ranges = np.broadcast_to(np.asarray(ranges, np.float32), ANGLES.shape)
    return Scan(stamp, ranges, ANGLES[0], ANGLES[1] - ANGLES[0], **{"range_max": 12.0} | fields)


class Stand:
    def __init__(self, enabled=True, **settings):
        self.pipeline = Pipeline(["follower"], **settings)
        self.pipeline.enable(enabled)
        self.stamp, self.pose = 100.0, Pose()

    def show(self, tracks, seconds=1.0, obstacles=OPEN, ranges=None, pan=None, **check):
        """Run frames at 15 Hz, and return the last decision. `obstacles` of None is one camera."""
        scene = Scene() if obstacles is None else Scene(True, obstacles=obstacles)
        for _ in range(round(15 * seconds)):
            self.stamp += 1 / 15
            self.pipeline.add_odometry(self.stamp, self.pose)
            if ranges is not None:
                self.pipeline.add_scan(scan_of(self.stamp, ranges))
            if pan is not None:
                self.pipeline.add_pan(self.stamp, pan)
            result = Result(round(self.stamp * 1e9), scene=scene, tracks=tracks)
            result.camera_check = CameraCheck(**check)
            self.pipeline.run(result)
        return self.pipeline.decision

    def wait(self, seconds):
        """Let time pass with no frames. Returns the decisions that the watchdog made."""
        decisions = [self.pipeline.tick(Instant(self.stamp))]
        for _ in range(round(20 * seconds)):
            self.stamp += 1 / 20
            self.pipeline.add_odometry(self.stamp, self.pose)
            decisions.append(self.pipeline.tick(Instant(self.stamp)))
        return [decision for decision in decisions if decision]
