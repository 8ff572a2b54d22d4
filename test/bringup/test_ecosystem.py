"""Against ROS packages that no registry has. These run in a real ROS installation."""

import numpy as np
import pytest
from bagging import OPTICAL, link
from scenes import standing, true_box

from c4_core.boxes import iou

pytest.importorskip("rclpy")
from robot import LATCHED
from sensor_msgs.msg import LaserScan

from c4_bringup.nodes.types import build

REASON = "ROS's {} is in no package registry"


@pytest.fixture
def vision():
    return pytest.importorskip("vision_msgs.msg", reason=REASON.format("vision_msgs"))


@pytest.mark.parametrize("static", [True, False])
def test_the_mount_comes_from_tf2_ros(start, static):
    tf2_ros = pytest.importorskip("tf2_ros", reason=REASON.format("tf2_ros"))
    robot = start(standing((3, 0)), "autostart:=true", "max_speed:=0", f"composed:={static}")
    links = [
        link("base_link", "mast", (0.3, 0, 0.8), (0, 0, 0.25), builder=build),
        link("mast", "camera_optical_frame", turn=OPTICAL, builder=build),
    ]
    sender = (tf2_ros.StaticTransformBroadcaster if static else tf2_ros.TransformBroadcaster)(robot)
    sender.sendTransform(links)
    robot.create_timer(0.1, lambda: static or sender.sendTransform(links))
    wanted = f"x 0.30 m, y 0.00 m, yaw 0.25 rad, from {'static' if static else 'moving'} TF"
    robot.until(lambda: robot.figures.get("/c4_tracker", {}).get("mount") == wanted)
    robot.until(lambda: robot.world.robot.pose.yaw > 0.1)


def test_detections_and_tracks_go_out_as_vision_msgs(start, vision):
    robot, flat, solid = start(standing((3, 0.5))), [], []
    robot.create_subscription(vision.Detection2DArray, "c4/detections_2d", flat.append, 5)
    robot.create_subscription(vision.Detection3DArray, "c4/tracks_3d", solid.append, 5)
    robot.until(lambda: flat and solid and flat[-1].detections and solid[-1].detections)
    (seen,), (track,) = flat[-1].detections, solid[-1].detections
    centre, w, h = seen.bbox.center.position, seen.bbox.size_x, seen.bbox.size_y
    assert iou(np.array([[centre.x - w / 2, centre.y - h / 2, w, h]]), true_box(3, 0.5)) > 0.6
    assert seen.results[0].hypothesis.class_id == "person"
    place = track.bbox.center.position
    assert (place.x, place.y, place.z) == pytest.approx((3, 0.5, 0.87), abs=0.15)
    assert (track.id, solid[-1].header.frame_id) == ("1", "base_link")


@pytest.mark.parametrize("composed", [True, False])
def test_another_detectors_boxes_stand_in_for_ours(start, vision, composed):
    """It reports only the person on the left, where ours would choose the one in the middle."""
    box, (x, y, w, h) = vision.Detection2D(), true_box(3, 1)[0].tolist()
    box.bbox.center.position.x, box.bbox.center.position.y = x + w / 2, y + h / 2
    box.bbox.size_x, box.bbox.size_y = w, h
    box.results = [guess := vision.ObjectHypothesisWithPose()]
    guess.hypothesis.class_id, guess.hypothesis.score = "human", 0.9

    def edit(messages):
        boxes = vision.Detection2DArray(header=messages["image"].header, detections=[box])
        return messages | {"boxes": boxes}

    words = "autostart:=true", "detections_topic:=yolo", f"composed:={composed}"
    robot = start(standing((3, 0), (3, 1)), *words, edit=edit)
    robot.outputs["boxes"] = robot.create_publisher(vision.Detection2DArray, "yolo", 5)
    robot.until(lambda: robot.reported("sees only 'human': check person_classes"))
    guess.hypothesis.class_id = "Person"
    robot.until(lambda: robot.commands and robot.commands[-1][2] > 0.2)


@pytest.mark.parametrize("composed", [True, False])
def test_latched_and_volatile_static_tf_are_both_heard_and_a_missing_laser_is_named(
    start, composed
):
    tf = pytest.importorskip("tf2_msgs.msg", reason=REASON.format("tf2_msgs"))
    robot = start(standing((3, 0)), "autostart:=true", "max_speed:=0", f"composed:={composed}")
    camera = [link("base_link", "camera_optical_frame", (0.3, 0, 0.8), OPTICAL, builder=build)]
    laser = [link("base_link", "front_laser", (0.2, 0, 0.2), builder=build)]
    robot.create_publisher(tf.TFMessage, "/tf_static", LATCHED).publish(
        tf.TFMessage(transforms=camera)
    )
    volatile, links = robot.create_publisher(tf.TFMessage, "/tf_static", 1), []
    robot.create_timer(0.3, lambda: volatile.publish(tf.TFMessage(transforms=links)))
    scan = LaserScan(angle_min=-1.5, angle_increment=0.01, range_max=9.0, ranges=[5.0] * 300)
    scan.header.frame_id, scans = "front_laser", robot.create_publisher(LaserScan, "scan", 1)
    robot.create_timer(0.1, lambda: scans.publish(scan))

    robot.until(lambda: robot.reported("fault: TF does not tie the laser's frame front_laser"))
    assert "PROBLEM TF does not tie the laser's frame" in robot.doctor()[1]
    links += laser
    robot.until(lambda: robot.state == "following")
    robot.until(lambda: "x 0.30 m" in robot.figures["/c4_tracker"]["mount"])
