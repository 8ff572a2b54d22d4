import numpy as np
import pytest

from c4_core.pose import Pose
from c4_core.rows import OBSTACLE, rows
from c4_follower.navigation.costmap import DEPTH, SCAN, LocalCostmap


@pytest.mark.parametrize("layer", [DEPTH, SCAN])
@pytest.mark.parametrize(
    ("x", "y", "expected"), [(1.5, -2, 1.7), (-2, 1.5, 1.7), (0, 0, 1.7), (30, -30, 3)]
)
def test_an_obstacle_keeps_its_place_as_the_map_moves_until_it_is_left_behind(
    layer, x, y, expected
):
    surroundings, post = LocalCostmap(), rows(OBSTACLE, 1, position=(2, 0), top=1, eye=0.8)
    surroundings.add_rays(layer, Pose(), post, [])
    for robot in Pose(x, y), Pose():
        surroundings.advance(robot, 600)
    runs = surroundings.runs(Pose(), np.zeros(1), 0.25, 3, [], True)
    assert runs.tight[0] == pytest.approx(expected, abs=0.05)
    assert runs.known[0] == 0
