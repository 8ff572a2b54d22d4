"""Following through every kind of outage. C4_ENDURANCE_MINUTES=30 makes it the long version."""

import math
import os
import random
import signal
import time
from pathlib import Path

import numpy as np
import pytest

from c4_sim.hall import hall
from c4_tools.bench.processes import family, peak_megabytes

pytest.importorskip("rclpy")
from geometry_msgs.msg import PointStamped, PoseStamped

from c4_bringup.nodes.types import build

MINUTES = float(os.environ.get("C4_ENDURANCE_MINUTES", 0))
CAMERA = "camera_info", "image", "depth"


class Trouble:
    """Drops, repeats and reorders messages, and notes whether the target is the right person."""

    def __init__(self, robot):
        self.robot, self.chance, self.held = robot, random.Random(0), {}
        self.right = self.wrong = self.outages = 0
        robot.edit, walk = self.jumble, robot.world.walk
        self.leash = 2.5  # they wait for a robot that has fallen this far behind
        robot.world.walk = lambda seconds: robot.world.distance < self.leash and walk(seconds)
        robot.create_subscription(PoseStamped, "c4/target", self.judge, 5)
        self.click = robot.create_publisher(PointStamped, "clicked_point", 1)

    def jumble(self, messages):
        robot = self.robot
        for role in *CAMERA, "odom":
            luck, late = self.chance.random(), self.held.pop(role, None)
            if luck < 0.04 or late:
                robot.outputs[role].publish(messages[role])
                messages[role] = late or messages[role]
            elif luck < 0.08:
                self.held[role] = messages.pop(role)
            elif luck < 0.12:
                del messages[role]
        return messages

    def person(self):
        return self.robot.world.robot.pose.inverse().apply(self.robot.world.walkers[0].position)

    def judge(self, message):
        near = math.dist((message.pose.position.x, message.pose.position.y), self.person()) < 0.8
        self.right, self.wrong = self.right + near, self.wrong + (not near)

    def follows(self):
        robot, before = self.robot, self.right
        robot.until(lambda: robot.speed > 0.3 and self.right > before + 10)

    def outage(self, begin, end=lambda: None):
        self.follows()
        self.outages += 1
        begin()
        self.robot.until(lambda: self.robot.commands[-1][1:] == (0, 0), 10)
        end()

    def camera_stops(self):
        def resume():
            self.robot.run(self.chance.uniform(0, 2))
            self.robot.camera_on = True

        self.outage(lambda: setattr(self.robot, "camera_on", False), resume)

    def driver_restarts(self):
        robot = self.robot
        topics = {r: (robot.outputs[r].msg_type, robot.outputs[r].topic_name) for r in CAMERA}

        def stop():
            robot.camera_on = False
            for role in CAMERA:
                robot.destroy_publisher(robot.outputs[role])

        def start():
            robot.outputs |= {r: robot.create_publisher(*each, 5) for r, each in topics.items()}
            robot.camera_on = True

        self.outage(stop, start)

    def node_dies(self, name):
        robot = self.robot
        self.follows()
        pids = family(robot.process.pid)
        (pid,) = (each for each in pids if name in Path(f"/proc/{each}/cmdline").read_text())
        self.outage(lambda: os.kill(pid, signal.SIGKILL))
        if name == "c4_follower":
            self.leash = 0  # whoever enables it again must stay in its view
            robot.until(lambda: robot.state == "disabled")
            robot.run(1.5)
            assert (robot.state, robot.speed) == ("disabled", 0)
            robot.enable(True)
            point = build.xyz((*self.person(), 0), "Point")
            self.click.publish(PointStamped(header=build.header(0, "base_link"), point=point))
            self.leash = 2.5


@pytest.mark.parametrize("composed", [True, False])
def test_every_outage_ends_in_a_stop_and_then_the_same_person(start, capfd, composed):
    words = "autostart:=true", "pan:=true", f"composed:={composed}"
    robot = start(hall(np.random.default_rng(0)), *words)
    trouble, end = Trouble(robot), time.monotonic() + 60 * MINUTES
    victims = ["c4_tracker", "c4_follower", *["c4_stereo", "c4_detector"] * bool(MINUTES)]
    for name in () if composed else victims:
        trouble.node_dies(name)
    memory = []
    while len(memory) < 1 + composed or time.monotonic() < end:
        trouble.camera_stops()
        trouble.driver_restarts()
        robot.run(10 * bool(MINUTES))
        memory.append(peak_megabytes(family(robot.process.pid), "VmRSS"))
    for name in victims if MINUTES and not composed else ():
        trouble.node_dies(name)
    trouble.follows()

    log, settled = capfd.readouterr().err, memory[len(memory) // 4]
    with capfd.disabled():
        walked = f"walked {robot.world.walkers[0].walked:.0f} m"
        summary = f"{trouble.outages} outages, {walked}, {settled:.1f} then {memory[-1]:.1f} MB"
        print(summary * bool(MINUTES), end="")
    assert "Traceback" not in log
    assert "Error" not in log
    assert not trouble.wrong
    assert memory[-1] < settled + 8
