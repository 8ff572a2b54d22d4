"""Placing a laser by TF, in a replay, which shares its decoder with the nodes."""

import numpy as np
import pytest
from bagging import OPTICAL, link, recorded, replay, tree, write_bag

from c4_io.bags.types import build
from c4_io.messages.synchronizer import stamp_ns

CAMERA = link("base_link", "optical", (0, 0, 0.8), OPTICAL)


def last_record(tmp_path, links, frame_id, *words):
    """The scan shows a wall 0.45 m in front of the laser."""

    def edit(messages):
        header = build.header(stamp_ns(next(iter(messages.values()))), frame_id)
        limits = {"angle_min": -0.5, "angle_increment": 0.01, "range_max": 9.0}
        ranges = np.full(100, 0.45, np.float32)
        messages["/scan"] = build.new(
            "sensor_msgs/LaserScan", header=header, ranges=ranges, **limits
        )
        if links:
            messages["/tf_static"] = tree(*links)

    return replay(write_bag(tmp_path / "b", recorded(edit)), tmp_path / "out", *words)[-1]


@pytest.mark.parametrize(
    ("links", "frame_id", "words", "reason"),
    [
        ([CAMERA], "laser", [], "scan_unusable"),
        ([CAMERA, link("elsewhere", "laser")], "laser", [], "scan_unusable"),
        ([CAMERA, link("base_link", "laser", turn=(0, 1, 0))], "laser", [], "scan_unusable"),
        ([CAMERA], "laser", ["scan_x:=0"], "obstacle"),
        ([CAMERA], "base_link", [], "obstacle"),
        ([], "laser", [], "obstacle"),
        ([CAMERA, link("base_link", "laser", turn=(0, 0, np.pi))], "laser", [], "target_in_sight"),
    ],
)
def test_a_laser_that_tf_lacks_is_a_fault_unless_it_is_placed_by_hand(
    tmp_path, links, frame_id, words, reason
):
    assert last_record(tmp_path, links, frame_id, *words)["reason"] == reason
