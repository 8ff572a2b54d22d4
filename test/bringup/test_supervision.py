"""The supervisor's stops and the controls, over DDS."""

from contextlib import ExitStack

import numpy as np
import pytest
from scenes import ROOM, curve, figure, standing

from c4_pipeline import Command
from c4_sim.hall import outline

pytest.importorskip("rclpy")

from geometry_msgs.msg import PointStamped, Twist
from rclpy.node import Node
from std_srvs.srv import Trigger

from c4_bringup.nodes.executor import PublicExecutor, WaitSetExecutor, make_executor
from c4_bringup.nodes.group import NodeGroup
from c4_bringup.nodes.subscription import PolledSubscription
from c4_bringup.nodes.types import build


def reason(robot):
    return robot.figures.get("/c4_follower", {}).get("reason")


@pytest.mark.parametrize(
    ("roles", "words", "expected"),
    [
        (["image", "depth"], [], "image_frozen"),
        (["depth"], ["composed:=false"], "depth_frozen"),
        (["image"], ["composed:=false", "camera:=mono", "drive_blind:=true"], "image_frozen"),
    ],
)
def test_a_frozen_camera_stops_it_until_the_picture_changes(start, roles, words, expected):
    robot, kept = start(curve(figure()), "autostart:=true", *words), {}
    robot.until(lambda: robot.speed > 0.5)

    def repeat(messages):
        for role in roles:
            messages[role].data = kept.setdefault(role, messages[role].data)
        return messages

    robot.edit, frames = repeat, len(robot.distances)
    robot.until(lambda: robot.speed == 0 and reason(robot) == expected)
    assert len(robot.distances) - frames <= 1 + 0.5 * 15 + 1  # the first is not yet a repeat
    robot.run(0.5)
    assert (robot.state, robot.speed) == ("fault", 0)
    robot.edit = dict
    robot.until(lambda: robot.state == "following" and robot.speed > 0.1)


def test_separate_nodes_notice_stuck_odometry(start):
    robot, kept = start(curve(figure()), "autostart:=true", "composed:=false"), []
    robot.until(lambda: robot.speed > 0.5)

    def stick(messages):
        kept.append(messages["odom"].pose)
        messages["odom"].pose = kept[0]
        return messages

    robot.edit = stick
    robot.until(lambda: robot.speed == 0 and reason(robot) == "odometry_stuck", 5)


def test_a_second_enable_keeps_the_selected_target_and_the_map(start):
    world = standing((3, -0.9), (4.2, 0.9), walls=np.vstack([ROOM, outline(1.9, -3, 2.1, 3)]))
    world.wall_heights = np.r_[[np.inf] * 4, [0.25] * 4]
    robot = start(world)
    click = robot.create_publisher(PointStamped, "clicked_point", 1)
    point = PointStamped(
        header=build.header(0, "base_link"), point=build.xyz((4.2, 0.9, 0), "Point")
    )
    robot.until(lambda: int(robot.figures.get("/c4_follower", {}).get("frames", 0)) > 5)
    robot.until(click.get_subscription_count)
    click.publish(point)
    robot.run(0.3)
    robot.enable(True)
    robot.until(lambda: robot.state == "blocked" and world.robot.pose.x > 1.2)
    assert world.robot.pose.y > 0.1  # the person whom it would have chosen is on the right

    for control in "enable", "reset":
        client = robot.create_client(Trigger, "c4/reset")
        robot.enable(True) if control == "enable" else robot.call(client, Trigger.Request())
        robot.run(1.2)
        assert world.robot.pose.x < 1.9 - 0.25 - 0.1
    assert robot.call(robot.create_client(Trigger, "c4/clear_map"), Trigger.Request()).success


def test_another_node_that_sends_on_cmd_vel_is_named(start):
    robot, teleop = (
        start(standing((5, 0), (3.9, 0)), "autostart:=true", "max_speed:=0.05"),
        Node("teleop"),
    )
    publisher = teleop.create_publisher(Twist, "cmd_vel", 1)
    robot.until(lambda: robot.speed > 0)
    robot.run(1.2)
    assert not robot.reported("teleop")

    robot.create_timer(0.1, lambda: publisher.publish(build.twist(Command(angular=0.001))))
    robot.until(lambda: robot.reported("/teleop also publishes on /cmd_vel"))
    status, report = robot.doctor()
    assert (status, "PROBLEM /teleop also publishes" in report) == (1, True)
    teleop.destroy_node()


def test_if_a_private_call_of_rclpy_fails_the_public_executor_is_used(start, monkeypatch):
    def read_with_another_signature(self):
        raise TypeError("take_message(): incompatible function arguments")

    with ExitStack() as cleanup:
        group = NodeGroup(["c4_follower"], cleanup)
        assert isinstance(make_executor(group), WaitSetExecutor)
        monkeypatch.setattr(PolledSubscription, "read", read_with_another_signature)
        assert isinstance(make_executor(group), PublicExecutor)


def test_with_odometry_and_the_scan_set_to_none_neither_is_read(start):
    robot = start(curve(figure()), "autostart:=true", "odom_topic:=none", "scan_topic:=none")
    robot.until(lambda: robot.speed > 0.3)
    assert not robot.count_subscribers("/odom") + robot.count_subscribers("/none")
