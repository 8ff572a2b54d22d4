"""The live nodes against publishers and bases as robots have them."""

import signal
import subprocess

import pytest
from bagging import recorded, write_bag
from scenes import standing

from c4_core.command import Command
from c4_io.bags import types
from c4_io.messages.cameras import presets
from c4_io.messages.images import decode_depth
from c4_io.messages.synchronizer import stamp_ns
from c4_tools.executable import C4

pytest.importorskip("rclpy")
from geometry_msgs.msg import Twist
from rcl_interfaces.srv import DescribeParameters, SetParameters
from rclpy.parameter import Parameter
from rclpy.qos import qos_profile_sensor_data
from robot import LATCHED
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Joy
from stereo_msgs.msg import DisparityImage

from c4_bringup.nodes.types import build

FAR = 3.9, 0


def restamped(shift):
    def edit(messages):
        for role in "image", "depth", "camera_info":
            header = messages[role].header
            messages[role].header = build.header(shift(stamp_ns(messages[role])), header.frame_id)
        return messages

    return edit


@pytest.mark.parametrize(("preset", "version"), [("realsense", -1), ("zed", 0), ("oak", 0)])
def test_a_preset_finds_its_driver(start, preset, version):
    listed = {r: presets()[preset][f"{r}_topic"] for r in ("image", "camera_info", "depth")}
    names = {
        role: each if isinstance(each, str) else each[version] for role, each in listed.items()
    }
    robot = start(standing(FAR), "autostart:=true", f"camera:={preset}", names=names)
    robot.until(lambda: robot.speed > 0.1)


def test_the_stereo_image_proc_preset_follows_on_disparity(start):
    def edit(messages):
        depth = messages.pop("depth")
        disparity = build.new("stereo_msgs/DisparityImage", header=depth.header, f=500.0, t=0.1)
        pixels = 50_000 / decode_depth(depth).astype("f4").clip(1) * (decode_depth(depth) > 0)
        disparity.image = build.image(depth.header, pixels, "32FC1")
        return messages | {"disparity": disparity}

    names = {"image": "left/image_rect_color", "camera_info": "left/camera_info"}
    words = "autostart:=true", "camera:=stereo_image_proc"
    robot = start(standing(FAR), *words, names=names, edit=edit)
    robot.outputs["disparity"] = robot.create_publisher(DisparityImage, "disparity", 1)
    robot.until(lambda: robot.speed > 0.1)


def test_best_effort_frames_and_a_calibration_sent_once(start):
    qos = {"image": qos_profile_sensor_data, "depth": qos_profile_sensor_data}
    robot = start(standing(FAR), "autostart:=true", qos=qos | {"camera_info": LATCHED})
    robot.publish_frame()
    del robot.outputs["camera_info"]
    robot.until(lambda: robot.speed > 0.1)
    robot.until(lambda: "latency_ms" in robot.figures.get("/c4_follower", ()))
    assert 0 < float(robot.figures["/c4_follower"]["rate_hz"]) < 60
    assert float(robot.figures["/c4_follower"]["latency_ms"]) > 0


def test_a_stalled_pipeline_drops_old_frames_and_counts_them(start):
    robot = start(standing(FAR), "autostart:=true", "max_speed:=0")
    robot.until(lambda: robot.state == "following" and "/c4_stereo" in robot.figures)
    before = int(robot.figures["/c4_stereo"]["dropped"])
    robot.process.send_signal(signal.SIGSTOP)
    shot = len(robot.distances)
    robot.until(lambda: len(robot.distances) >= shot + 10)
    robot.process.send_signal(signal.SIGCONT)
    robot.until(lambda: int(robot.figures["/c4_stereo"]["dropped"]) >= before + 6)


def test_a_camera_on_its_own_clock_that_restarts_under_a_fast_sim_clock(start):
    words = "autostart:=true", "pan:=true", "use_sim_time:=true", "max_speed:=0.1"
    robot = start(standing(FAR), *words, edit=restamped(lambda stamp: stamp - 10**18))
    clock = robot.create_publisher(Clock, "/clock", 1)
    robot.create_timer(0.001, lambda: clock.publish(Clock(clock=robot.get_clock().now().to_msg())))
    robot.until(lambda: robot.speed > 0.05)
    now = robot.get_clock().now().nanoseconds
    robot.edit = restamped(lambda stamp: stamp - now)
    robot.run(2)
    robot.until(lambda: robot.state == "following" and robot.speed > 0.05)
    robot.camera_on = False
    robot.until(lambda: robot.state == "fault" and robot.speed == 0)


def test_it_drives_only_while_the_button_is_held(start):
    robot = start(standing(FAR), "autostart:=true", "joy_button:=1", "max_speed:=0.2")
    joystick, held = robot.create_publisher(Joy, "joy", 1), Joy(buttons=[1, 0])
    timer = robot.create_timer(0.05, lambda: joystick.publish(held))
    robot.until(lambda: robot.reported("hold joy button 1"))
    assert not robot.commands
    for let_go in lambda: setattr(held, "buttons", [0, 0]), timer.cancel:
        held.buttons = [0, 1]
        robot.until(lambda: robot.speed > 0.1)
        let_go()
        robot.until(lambda: robot.speed == 0 and robot.state == "waiting")
    robot.run(0.8)
    count = len(robot.commands)
    robot.run(0.5)
    assert len(robot.commands) == count


def test_the_detector_runs_apart_and_a_second_robot_stays_still(start):
    robot, strays = start(standing(FAR), "autostart:=true", "nodes:=stereo,tracker,follower"), []
    robot.create_subscription(Twist, "r2/cmd_vel", lambda m: strays.append(m.linear.x), 5)
    robot.until(lambda: robot.reported("no node publishes /c4/detections"))
    others = [
        subprocess.Popen([*C4, "follow", *words])
        for words in (["nodes:=detector"], ["namespace:=r2", "autostart:=true"])
    ]
    try:
        robot.until(lambda: robot.speed > 0.1 and robot.reported("publishes /r2/camera/image"))
    finally:
        for other in others:
            other.terminate()
            other.wait()
    assert not any(strays)


def test_parameters_describe_themselves_and_a_misspelling_gets_the_nearest(start):
    robot = start(standing(FAR))
    client = robot.create_client(DescribeParameters, "c4_detector/describe_parameters")
    request = DescribeParameters.Request(names=["threshold", "min_height"])
    threshold, height = robot.call(client, request).descriptors
    assert (threshold.floating_point_range[0].to_value, threshold.read_only) == (1, False)
    assert (height.integer_range[0].from_value, height.read_only) == (48, True)
    assert threshold.description
    client = robot.create_client(SetParameters, "c4_detector/set_parameters")
    changes = [
        Parameter(n, value=0.5).to_parameter_msg() for n in ("treshold", "braking", "threshold")
    ]
    misspelt, astray, good = robot.call(client, SetParameters.Request(parameters=changes)).results
    assert "did you mean threshold" in misspelt.reason
    assert "not a setting of c4_detector" in astray.reason
    assert good.successful


def test_a_bag_plays_through_the_nodes_and_never_reaches_the_real_base(start, tmp_path):
    def with_commands(messages):
        messages["/cmd_vel"] = types.build.twist(Command(1, 1))

    bag = write_bag(tmp_path / "b.bag", recorded(with_commands, 20))
    robot, played = start(standing(FAR), f"bag:={bag}", "cmd_vel_topic:=/cmd_vel"), []
    robot.camera_on = False
    robot.create_subscription(Twist, "c4_replay/cmd_vel", played.append, 50)
    robot.until(lambda: robot.process.poll() is not None)
    assert robot.process.returncode == 0
    assert max(each.linear.x for each in played) > 0.2
    assert not robot.commands
