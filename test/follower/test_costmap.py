import numpy as np
import pytest

from c4_core.laser import Scan
from c4_core.pose import Pose
from c4_core.rows import OBSTACLE, rows
from c4_follower.navigation.costmap import LocalCostmap


@pytest.mark.parametrize("sensor", ["depth", "scan"])
@pytest.mark.parametrize(
    ("x", "y", "expected"), [(1.5, -2, 1.7), (-2, 1.5, 1.7), (0, 0, 1.7), (30, -30, 3)]
)
def test_an_obstacle_keeps_its_place_as_the_map_moves_until_it_is_left_behind(
    sensor, x, y, expected
):
    costmap = LocalCostmap()
    if sensor == "depth":
        costmap.add_depth(Pose(), Pose(), rows(OBSTACLE, 1, position=(2, 0), top=1, eye=0.8), [])
    else:
        costmap.add_scan(Pose(), Scan(0, np.array([2.0]), 0, 0).rays(), [])
    for robot in Pose(x, y), Pose():
        costmap.advance(robot, 600)
    free = costmap.free_distances(Pose(), np.zeros(1), 0.25, 3, [], True)
    assert free.inscribed[0] == pytest.approx(expected, abs=0.05)
    assert free.known[0] == 0
