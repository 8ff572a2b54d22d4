import numpy as np
import pytest
from bagging import DEPTH, IMAGE, INFO, recorded, view, write_bag
from scenes import standing

from c4_io.bags.types import build
from c4_tools.cli import main


def a_wall(messages):
    wall = np.full_like(view().depth, 2500)
    messages[DEPTH] = build.image(messages[DEPTH].header, wall, "16UC1")


def a_laser_in_a_box(messages):
    ranges = np.full(300, 0.15, np.float32)
    limits = {"angle_increment": 0.02, "range_max": 9.0}
    messages["/scan"] = build.new("sensor_msgs/LaserScan", ranges=ranges, **limits)


def problems(capsys, tmp_path, records, *words):
    status = main(["doctor", str(write_bag(tmp_path / "b", records)), *words])
    found = [line for line in capsys.readouterr().out.splitlines() if line.startswith("PROBLEM")]
    assert status == bool(found)
    return found


def test_a_sound_bag_has_no_problem(capsys, tmp_path):
    assert not problems(capsys, tmp_path, recorded())


@pytest.mark.parametrize(
    ("records", "cause"),
    [
        (lambda: recorded(a_wall), "no floor is in view: tilt"),
        (lambda: recorded(a_laser_in_a_box), "the robot itself"),
        (lambda: recorded(height=0.2), "too low"),
        (lambda: recorded(lambda messages: messages.pop(INFO)), "no camera info topic"),
        (lambda: recorded(lambda messages: messages.pop(DEPTH)), "nothing senses obstacles"),
        (lambda: (r for r in recorded() if r[1] not in (IMAGE, DEPTH)), "no image topic"),
        (lambda: ((time + 10**10, *rest) for time, *rest in recorded()), "10.00 s after"),
        (lambda: (r for r in recorded(count=9) if r[0] % (4 * 10**8) == 0), "2.5 Hz"),
    ],
)
def test_each_fault_is_named_and_no_other(capsys, tmp_path, records, cause):
    (line,) = problems(capsys, tmp_path, records())
    assert cause in line


def test_a_cpu_that_is_too_slow(capsys, tmp_path, monkeypatch):
    monkeypatch.setenv("C4_SLOWDOWN", "10000")
    (line,) = problems(capsys, tmp_path, recorded())
    assert "too slow" in line


def test_on_a_live_graph_it_offers_the_arguments_that_fit(start):
    names = {
        "image": "head/rgb/image",
        "camera_info": "head/rgb/camera_info",
        "depth": "head/depth",
    }
    robot = start(standing((3, 0)), names=names)
    status, report = robot.doctor("cmd_vel_type:=twist_stamped")
    assert status == 1
    assert "nothing publishes /camera/image" in report
    assert "subscriber takes twist: change cmd_vel_type" in report
    assert "someone is tracked" in report
    assert robot.reported("set image_topic to one of /head/depth, /head/rgb/image")
    words = report.partition("used below: ")[2].splitlines()[0].split()
    assert robot.doctor(*words)[0] == 0
    assert not robot.commands


def test_on_a_live_graph_it_finds_mismatched_types_and_qos(start):
    from rclpy.qos import qos_profile_sensor_data

    override = "qos_overrides./camera/depth.subscription.reliability:=reliable"
    robot = start(standing((3, 0)), override, qos={"depth": qos_profile_sensor_data})
    robot.until(lambda: robot.reported("best effort, but qos_overrides asks for reliable"))
    _, report = robot.doctor("scan_topic:=odom")
    assert "c4_stereo cannot hear /camera/depth" in report
    assert "/odom is nav_msgs/msg/Odometry, not sensor_msgs/msg/LaserScan" in report
