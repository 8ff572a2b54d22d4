"""The nodes on simulated time, fed one frame at a time over DDS, against `Pipeline` itself."""

import time
from dataclasses import replace
from functools import cache
from itertools import groupby

import numpy as np
import pytest
from scenes import curve, figure, rig
from stand import ANGLES, scan_of

from c4_io.messages.synchronizer import stamp_ns
from c4_pipeline import Frame, Instant, Pipeline, Pose
from c4_sim.world import Walker

pytest.importorskip("rclpy")

from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Odometry
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState, LaserScan
from visualization_msgs.msg import MarkerArray

from c4_bringup.nodes.types import build

PERIOD_NS = 10**9 // 15
ENABLED_AT, FROZEN = 2, range(40, 50)


@cache
def recording():
    """`Pipeline` follows a walker past a stranger, through a frozen camera. Its input is kept."""
    world, pipeline, moments = curve(figure()), Pipeline(pan=True), []
    world.walkers.append(Walker.at_speed(figure((70, 140, 60)), np.array([[5, -2], [5, 3]]), 1))
    rig.cache_clear()
    for index in range(70):
        stamp, robot = 10**11 + index * PERIOD_NS, world.robot
        frame = replace(moments[-1][0] if index in FROZEN else rig().frame(world), stamp_ns=stamp)
        if index == ENABLED_AT:
            pipeline.enable()
        pipeline.add_odometry(frame.stamp, robot.pose)
        pipeline.add_pan(frame.stamp, robot.pan)
        pipeline.add_scan(scan_of(frame.stamp, 9.0))
        result = pipeline.step(frame, Instant(frame.stamp, frame.stamp, simulated=True))
        moments.append((frame, robot.pose, robot.pan, result))
        robot.advance(result.command, 1 / 15)
        world.walk(1 / 15)
    return moments


class Stepper:
    """Takes over a test robot's publishers, and adds `/clock` and a scan."""

    def __init__(self, start, *words):
        self.robot = robot = start(curve(figure()), "use_sim_time:=true", "pan:=true", *words)
        robot.camera_on, self.done, self.targets = False, set(), {}
        robot.outputs["clock"] = robot.create_publisher(Clock, "/clock", 1)
        robot.outputs["scan"] = robot.create_publisher(LaserScan, "scan", 1)
        robot.create_subscription(MarkerArray, "c4/markers", self._on_markers, 5)
        robot.create_subscription(PoseStamped, "c4/target", self._on_target, 5)
        # Until every node hears every other, it sends blank frames, which teach them nothing.
        frame = recording()[0][0]
        blank = Frame(10**12, np.zeros_like(frame.image), frame.camera, np.zeros_like(frame.depth))
        deadline = time.monotonic() + 30
        while len(self.done) < 8:
            assert time.monotonic() < deadline
            blank = replace(blank, stamp_ns=blank.stamp_ns + PERIOD_NS)
            self.send(blank, Pose(), 0.0)
            robot.run(0.08)

    def send(self, frame, pose, pan, clock=True):
        header, outputs = build.header(frame.stamp_ns, "camera"), self.robot.outputs
        odometry = Odometry(header=build.header(frame.stamp_ns, "odom"))
        odometry.pose.pose = build.pose((pose.x, pose.y, 0), (0, 0, pose.yaw))
        scan = LaserScan(header=build.header(frame.stamp_ns, ""), ranges=[9.0] * len(ANGLES))
        scan.angle_min, scan.angle_increment, scan.range_max = (
            ANGLES[0],
            ANGLES[1] - ANGLES[0],
            12.0,
        )
        if clock:
            outputs["clock"].publish(Clock(clock=header.stamp))
        outputs["odom"].publish(odometry)
        outputs["joint_states"].publish(
            JointState(header=header, name=["pan_joint"], position=[pan])
        )
        outputs["scan"].publish(scan)
        outputs["camera_info"].publish(build.camera_info(header, frame.camera.matrix, 640, 480))
        self.robot.run(0.02)  # so that they arrive before the frame does
        outputs["depth"].publish(build.image(header, frame.depth, "16UC1"))
        outputs["image"].publish(build.image(header, frame.image))

    def play(self, indices, pause_s=0.0, clock=True):
        for index in indices:
            frame, pose, pan, _ = recording()[index]
            if index == ENABLED_AT:
                self.robot.enable(True)
            self.send(frame, pose, pan, clock)
            self.robot.until(lambda stamp=frame.stamp_ns: stamp in self.done)
            self.robot.run(pause_s)

    def _on_markers(self, message):
        self.done.add(stamp_ns(message.markers[0]))

    def _on_target(self, message):
        self.targets[stamp_ns(message)] = message.pose.position.x, message.pose.position.y


@pytest.mark.parametrize(
    ("composed", "executor"), [(True, "wait_set"), (False, "wait_set"), (True, "single_threaded")]
)
def test_the_nodes_give_the_same_targets_states_and_commands_as_the_pipeline(
    start, monkeypatch, composed, executor
):
    monkeypatch.setenv("C4_EXECUTOR", executor)
    stepper, results = Stepper(start, f"composed:={composed}"), [each[3] for each in recording()]
    stepper.play(range(len(results)))
    robot = stepper.robot
    robot.run(0.1)

    states = [state for state, _ in groupby(result.state for result in results)]
    assert {"disabled", "following", "fault"} <= set(states)
    assert [state for state in robot.states if state != "waiting"] == [
        state for state in states if state != "waiting"
    ]
    commands = [(each.command.linear, each.command.angular) for each in results[ENABLED_AT:]]
    sent = np.array(robot.commands)[1:, 1:]  # the first is the zero of the enable itself
    np.testing.assert_allclose(sent, commands, atol=1e-4)
    followed = [each for each in results if each.decision.may_move and len(each.target_position)]
    assert list(stepper.targets) == [each.stamp_ns for each in followed]
    positions = [each.target_position[0] for each in followed]
    np.testing.assert_allclose(list(stepper.targets.values()), positions, atol=1e-4)


def test_a_slow_or_paused_simulator_is_no_fault_and_a_dead_clock_ends_in_a_zero(start):
    stepper = Stepper(start)
    robot = stepper.robot
    stepper.play(range(10))
    stepper.play(range(10, 14), pause_s=0.65)  # a tenth of real time
    assert robot.states[-2:] == ["waiting", "following"]
    assert robot.speed > 0.5

    robot.until(lambda: robot.speed == 0 and robot.reported("/clock stands still"), 5)
    stepper.play(range(14, 20))
    assert (robot.state, robot.speed > 0.3) == ("following", True)
    assert "fault" not in robot.states

    stepper.play(range(20, 39), pause_s=0.1, clock=False)
    assert (robot.state, robot.speed) == ("fault", 0)
