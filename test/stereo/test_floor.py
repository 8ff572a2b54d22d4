"""Fitting and tracking the floor, on synthetic clouds."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from c4_stereo.floor import FloorTracker, fit_floor
from c4_stereo.ground import Ground


def cloud(ground, rng, floor=0, desk=0, wall=0):
    """A cloud with so many noisy points of each surface, bottom of the view first."""
    positions = rng.uniform((1.5, -2), (5, 2), (floor + desk + wall, 2))
    heights = np.r_[np.zeros(floor), np.full(desk, 0.72), rng.uniform(0.1, 2, wall)]
    positions[floor + desk :, 0] = 5
    points = ground.to_optical(positions, heights) + rng.normal(0, 0.008, (len(positions), 3))
    return points[np.argsort(-points[:, 1] / points[:, 2])].T.astype(np.float32)


@given(st.floats(1.0, 2.5), st.floats(-0.1, 0.6), st.integers(0, 1000))
def test_the_floor_wins_over_a_larger_desk_and_a_larger_wall(height, pitch, seed):
    rng = np.random.default_rng(seed)
    found = fit_floor(cloud(Ground.below(height, pitch), rng, 130, 260, 210), rng)
    assert found.height == pytest.approx(height, abs=0.04)
    assert found.pitch == pytest.approx(pitch, abs=0.02)


def test_a_wall_is_no_floor():
    rng = np.random.default_rng(0)
    assert fit_floor(cloud(Ground.below(1.0), rng, wall=600), rng) is None


def track_floor(*phases, driving=False):
    """The tracked plane after every frame. Each phase is three seconds of one view."""
    tracker, rng = FloorTracker(), np.random.default_rng(0)
    frames = [cloud(ground, rng, **counts) for ground, counts in phases for _ in range(45)]
    return [tracker.update(points, number / 15, driving) for number, points in enumerate(frames)]


def test_the_plane_is_steady_and_outlasts_a_wall_a_desk_and_a_blank():
    ground = Ground.below(1.2, 0.2)
    views = {"floor": 900, "wall": 900}, {"wall": 2000}, {"desk": 2000}, {}
    assert (
        np.ptp([plane.height for plane in track_floor(*[(ground, view) for view in views])]) < 0.015
    )


def test_a_desk_that_was_seen_first_gives_way_to_the_floor():
    ground = Ground.below(1.2, 0.2)
    planes = track_floor((ground, {"desk": 2000}), (ground, {"desk": 1500, "floor": 500}))
    assert planes[-1].height == pytest.approx(1.2, abs=0.03)


def test_while_driving_a_lower_level_never_becomes_the_floor():
    views = [(Ground.below(height), {"floor": 900}) for height in (0.8, 1.3)]
    assert track_floor(*views, driving=True)[-1].height == pytest.approx(0.8, abs=0.02)


def test_a_camera_that_is_tilted_anew_is_followed():
    planes = track_floor(
        (Ground.below(0.8), {"floor": 900}), (Ground.below(0.8, 0.3), {"floor": 900})
    )
    assert planes[-1].pitch == pytest.approx(0.3, abs=0.01)


def test_the_fit_agrees_with_open3d():
    open3d = pytest.importorskip("open3d", reason="Open3D is an extra")
    rng = np.random.default_rng(0)
    points = cloud(Ground.below(0.9, 0.25), rng, floor=400, wall=200)
    theirs = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(points.T.astype(float)))
    plane = theirs.segment_plane(0.03, 3, 500)[0]
    ours = fit_floor(points, rng)
    np.testing.assert_allclose([*ours.down, -ours.height], plane * np.sign(plane[1]), atol=0.02)
