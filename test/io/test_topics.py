"""Finding each input among a bag's or a graph's topics."""

from types import SimpleNamespace

import pytest

from c4_core.errors import InputError
from c4_io.messages.roles import TYPES_OF
from c4_io.messages.topics import find_topics


def selected(listing, **values):
    """Return the camera's kind, then the topics that are found.

    `listing` has a line for each topic: its name, an encoding or a role, and its frame.
    """
    lines = [[*line.split(), ""][:3] for line in listing.strip().splitlines()]
    types = {name: TYPES_OF.get(content, TYPES_OF["image"])[0] for name, content, _ in lines}
    samples = {
        name: SimpleNamespace(encoding=content, header=SimpleNamespace(frame_id=frame))
        for name, content, frame in lines
    }
    camera, topics = find_topics(types, samples.get, values)
    return camera.kind, *topics.values()


REALSENSE = """
/r1/camera/color/image_raw rgb8 color
/r1/camera/color/image_raw/compressed rgb8 color
/r1/camera/color/camera_info camera_info color
/r1/camera/infra1/image_rect_raw mono8 infra1
/r1/camera/infra2/image_rect_raw mono8 infra2
/r1/camera/depth/image_rect_raw 16UC1 depth
/r1/camera/depth/camera_info camera_info depth
/r1/camera/aligned_depth_to_color/image_raw 16UC1 color
/r1/camera/aligned_depth_to_color/image_raw/compressed 16UC1 color
/r1/camera/aligned_depth_to_color/camera_info camera_info color
/r1/odom odom
/r1/odometry/filtered odom
/r1/c4/debug_image bgr8 color
/tf_static tf
"""
ZED = """
/zed/zed_node/rgb/color/rect/image bgra8 left
/zed/zed_node/rgb/color/rect/camera_info camera_info left
/zed/zed_node/rgb/color/rect/image/camera_info camera_info left
/zed/zed_node/left/color/rect/image bgra8 left
/zed/zed_node/right/color/rect/image bgra8 right
/zed/zed_node/depth/depth_registered 32FC1 left
/zed/zed_node/confidence/confidence_map 32FC1 left
"""
OAK = """
/oak/rgb/image_raw bgr8 rgb
/oak/rgb/image_rect bgr8 rgb
/oak/rgb/camera_info camera_info rgb
/oak/stereo/image_raw 16UC1 rgb
/oak/stereo/camera_info camera_info rgb
"""
PAIR = """
/left/image_raw bayer_rggb8 left
/left/image_rect mono8 left
/left/image_rect_color bgr8 left
/left/camera_info camera_info left
/right/image_raw bayer_rggb8 right
/right/image_rect_color bgr8 right
/right/camera_info camera_info right
/disparity disparity left
"""
GAZEBO = """
/depth_camera/image_raw rgb8 link
/depth_camera/camera_info camera_info link
/depth_camera/depth/image_raw 32FC1 link
/depth_camera/depth/camera_info camera_info link
"""


@pytest.mark.parametrize(
    ("listing", "values", "kind", "lines"),
    [
        (REALSENSE, {}, "rgbd", [0, 2, 7, 10, 13]),
        (REALSENSE, {"camera": "mono", "odom_topic": "none"}, "mono", [0, 2, 13]),
        (ZED, {}, "rgbd", [0, 1, 5]),
        (OAK, {"camera": "oak"}, "rgbd", [1, 2, 3]),
        (PAIR, {}, "disparity", [2, 3, 7]),
        (PAIR, {"camera": "stereo"}, "stereo", [2, 3, 5, 6]),
        (GAZEBO, {}, "rgbd", [0, 1, 2]),
        (GAZEBO, {"depth_topic": "none"}, "mono", [0, 1]),
        (GAZEBO.replace("/depth_camera", "/c4_sim"), {}, "rgbd", [0, 1, 2]),
        (
            REALSENSE + ZED.lstrip(),
            {"camera": "zed", "odom_topic": "none"},
            "rgbd",
            [14, 15, 19, 13],
        ),
        ("/r1/image bgr8\n/r2/odom odom\n/arm/tf_static tf\n/tf_static tf", {}, "mono", [0, 3]),
        ("/front/image bgr8\n/right/image bgr8", {}, "mono", [0]),
    ],
)
def test_topics_are_found_as_drivers_name_them(listing, values, kind, lines):
    names = [line.split()[0] for line in listing.strip().splitlines()]
    assert selected(listing, **values) == (kind, *(names[line] for line in lines))


def test_two_robots_are_listed_and_naming_one_image_settles_the_rest():
    both = REALSENSE + REALSENSE.replace("/r1", "/r2").lstrip()
    with pytest.raises(InputError, match="/r1/camera/color/image_raw, /r2/camera/color/image_raw"):
        selected(both)
    assert selected(both, namespace="r2") == selected(
        both, image_topic="/r2/camera/color/image_raw"
    )
    _, *topics, _ = selected(both, image_topic="r2/camera/color/image_raw")
    assert len(topics) == 4
    assert all(topic.startswith("/r2/") for topic in topics)


def test_the_calibration_of_another_lens_is_not_borrowed():
    listing = (
        "/a/color/image bgr8 color\n/a/depth/image 16UC1 color\n/a/ir/camera_info camera_info ir"
    )
    with pytest.raises(InputError, match="no camera info topic"):
        selected(listing)
