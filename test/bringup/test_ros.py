import signal
import subprocess
from dataclasses import replace

import cv2
import numpy as np
import pytest
from scenes import curve, figure, standing

from c4_core.rows import TRACK
from c4_io.messages.clouds import read_rows
from c4_sim.figures import read_cutout
from c4_sim.scenario import Scenario
from c4_tools.executable import C4

pytest.importorskip("rclpy")
from geometry_msgs.msg import PointStamped, TwistStamped
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from sensor_msgs.msg import CameraInfo, Image, LaserScan, PointCloud2
from std_msgs.msg import Int32
from visualization_msgs.msg import MarkerArray

from c4_bringup.nodes.types import build


def follows_a_curve_then_stops(robot):
    robot.until(lambda: robot.walked_s > 11, 45)
    distances = [distance for walked_s, distance in robot.distances if walked_s > 1.5]
    assert 1.0 <= min(distances) <= max(distances) <= 2.3
    assert robot.speed > 0.3
    robot.camera_on = False
    robot.until(lambda: robot.commands[-1][1:] == (0, 0))
    assert robot.commands[-1][0] - robot.last_frame <= 0.3
    robot.until(lambda: robot.state == "fault")
    robot.camera_on = True
    robot.until(lambda: robot.state == "following")


def test_it_follows_a_photographed_person(data, start):
    follows_a_curve_then_stops(
        start(curve(read_cutout(data / "cutouts/person_05.png")), "autostart:=true")
    )


def test_it_follows_as_separate_processes_with_a_pan_neck(start):
    robot = start(curve(figure()), "autostart:=true", "composed:=false", "pan:=true")
    follows_a_curve_then_stops(robot)
    assert robot.command.pan > 0.03


def test_the_c4_model_follows_on_depth_with_no_odometry(start):
    robot = start(curve(figure()), "autostart:=true", "model:=c4")
    robot.destroy_publisher(robot.outputs.pop("odom"))
    follows_a_curve_then_stops(robot)


def test_it_keeps_to_its_person_past_crossing_strangers(start):
    trial = replace(Scenario.load("crossing_stranger"), speed=0.8).trial(0, [])
    robot, touches = start(trial.world, "autostart:=true"), []
    robot.create_timer(0.05, lambda: touches.append(trial.world.touches(0.25)))
    robot.until(lambda: robot.walked_s > trial.seconds - 2, 60)
    assert "searching" in robot.states
    assert robot.state == "following"
    assert trial.world.distance < 2
    assert not any(touches)


def test_a_laser_scan_lets_a_single_camera_drive_and_then_stops_it(start):
    robot = start(
        standing((5, 0), (3.5, 0.2)), "autostart:=true", "camera:=mono", "composed:=false"
    )
    robot.until(lambda: robot.reported("nothing senses obstacles"))
    scan = LaserScan(angle_min=-1.5, angle_increment=0.01, range_max=9.0, ranges=[5.0] * 300)
    publisher = robot.create_publisher(LaserScan, "scan", 1)
    robot.create_timer(0.1, lambda: publisher.publish(scan))
    robot.until(lambda: robot.speed > 0.2)
    scan.ranges = [0.4] * 300
    robot.until(lambda: robot.state == "blocked" and robot.speed == 0)
    robot.until(lambda: robot.reported("an obstacle"))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_the_last_command_after_a_signal_is_zero(start, number):
    robot = start(curve(figure()), "autostart:=true")
    robot.until(lambda: robot.speed > 0.4)
    robot.process.send_signal(number)
    robot.until(lambda: robot.process.poll() is not None)
    robot.run(0.3)
    assert robot.process.returncode == 0
    assert robot.commands[-1][1:] == (0, 0)


def test_it_is_silent_until_enabled_and_soon_after_a_disable(start):
    robot = start(curve(figure()))
    robot.until(lambda: robot.state == "disabled")
    robot.run(1.5)
    assert not robot.commands
    assert robot.enable(True).success
    robot.until(lambda: robot.speed > 0.3)
    robot.enable(False)
    robot.run(0.8)
    count = len(robot.commands)
    robot.run(0.8)
    assert len(robot.commands) == count
    assert robot.commands[-1][1:] == (0, 0)


def test_bad_messages_are_reported_and_kill_no_node(start):
    robot = start(standing((3, 0)), "autostart:=true", "composed:=false", "max_speed:=0")
    robot.until(lambda: robot.state == "following")
    robot.camera_on = False
    pixels, depth = np.zeros((480, 640, 3), np.uint8), np.ones((480, 640), np.uint16) * 900
    clouds = [robot.create_publisher(PointCloud2, f"c4/{n}", 5) for n in ("tracks", "obstacles")]

    def send_until(cause, **changes):
        def send():
            header = build.header(robot.get_clock().now().nanoseconds, "camera")
            messages = {
                "image": build.image(header, pixels),
                "depth": build.image(header, depth, "16UC1"),
            }
            for role, message in (messages | changes).items():
                message.header = header
                robot.outputs[role].publish(message)
            for publisher in clouds:
                publisher.publish(PointCloud2(header=header, width=3, height=1))

        timer = robot.create_timer(0.1, send)
        robot.until(lambda: robot.reported(cause))
        robot.destroy_timer(timer)

    send_until(
        "cannot have 0 bytes", image=Image(width=640, height=480, step=1920, encoding="bgr8")
    )
    send_until(
        "is 320x240, but its CameraInfo describes 640x480",
        image=build.image(build.header(0, ""), pixels[::2, ::2]),
    )
    send_until("calibrate the camera", camera_info=CameraInfo(width=640, height=480))
    assert robot.reported("lacks the field")
    robot.camera_on = True
    robot.enable(True)
    robot.until(lambda: robot.state == "following")
    assert robot.process.poll() is None


def test_cmd_vel_takes_the_type_of_a_late_subscriber(start):
    robot, stamped = start(standing((3, 0)), "autostart:=true", "cmd_vel_topic:=base/cmd_vel"), []
    robot.until(lambda: robot.state == "following")
    robot.create_subscription(TwistStamped, "base/cmd_vel", stamped.append, 50)
    robot.until(lambda: stamped and stamped[-1].twist.linear.x > 0.3)
    assert stamped[0].twist.linear.x < 0.2
    assert stamped[0].header.frame_id == "base_link"


def test_selecting_clicking_and_tuning(start):
    robot = start(
        standing((3, 0), (3.5, 1.2)), "autostart:=true", "max_speed:=0", "max_turn_rate:=0"
    )
    tracks, markers = [], []
    robot.create_subscription(
        PointCloud2, "c4/tracks", lambda m: tracks.append(read_rows(m, TRACK)), 5
    )
    robot.create_subscription(MarkerArray, "c4/markers", markers.append, 5)
    select = robot.create_publisher(Int32, "c4/select", 1)
    click = robot.create_publisher(PointStamped, "clicked_point", 1)
    robot.until(
        lambda: markers and tracks and len(tracks[-1]) == 2 and click.get_subscription_count()
    )
    middle, left = tracks[-1]["id"][tracks[-1]["position"][:, 1].argsort()].tolist()
    robot.until(lambda: robot.reported(f"following track {middle}"))
    select.publish(Int32(data=left))
    robot.until(lambda: robot.reported(f"following track {left}"))
    robot.reports.clear()
    click.publish(
        PointStamped(header=build.header(0, "odom"), point=build.pose((3.1, 0.1, 0)).position)
    )
    robot.until(lambda: robot.reported(f"following track {middle}"))

    client = robot.create_client(SetParameters, "c4_follower/set_parameters")
    changes = [Parameter("max_speed", value=v).to_parameter_msg() for v in (9.0, 1)]
    refused, taken = robot.call(client, SetParameters.Request(parameters=changes)).results
    assert (refused.successful, taken.successful) == (False, True)
    robot.until(lambda: robot.speed > 0.3)


def test_the_demo_follows_and_films(tmp_path):
    done = subprocess.run(
        [*C4, "demo", "--seconds", "7", "--out", tmp_path], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "simulated: followed" in done.stdout
    assert cv2.VideoCapture(str(tmp_path / "demo.mp4")).get(cv2.CAP_PROP_FRAME_COUNT) > 60
