"""The camera model, the kinds of depth, and the stereo stage as a whole."""

import math
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scenes import ROOM, rig, standing, true_box

from c4_core.boxes import iou
from c4_core.errors import InputError
from c4_core.pose import Pose
from c4_sim.hall import outline
from c4_stereo.camera import Camera
from c4_stereo.depth import cloud_of
from c4_stereo.frame import Disparity, RightView
from c4_stereo.ranging import range_from_box
from c4_stereo.scene import SceneFinder, SceneSettings

K = [500.0, 0, 320, 0, 500, 240, 0, 0, 1]


def info(**changes):
    """The fields of a `CameraInfo` for a 640x480 pinhole camera, with `changes`."""
    roi = SimpleNamespace(x_offset=0, y_offset=0, width=0, height=0)
    fields = {"k": K, "d": [], "r": np.eye(3), "p": np.c_[np.reshape(K, (3, 3)), np.zeros(3)]}
    fields |= {"width": 640, "height": 480, "binning_x": 0, "binning_y": 0, "roi": roi}
    return SimpleNamespace(**fields | {"distortion_model": "plumb_bob"} | changes)


def scene(frame):
    return SceneFinder(SceneSettings()).find(frame)


@pytest.mark.parametrize(
    ("changes", "pixel"),
    [
        ({"k": np.zeros(9)}, (420, 290)),
        ({"p": np.zeros(12), "r": np.zeros(9)}, (420, 290)),
        ({"binning_x": 2, "binning_y": 2}, (210, 145)),
        ({"roi": SimpleNamespace(x_offset=320, y_offset=200, width=200, height=200)}, (100, 90)),
    ],
)
def test_every_form_of_camera_info_gives_the_same_bearing(changes, pixel):
    camera = Camera.from_info(info(**changes), rectified=False)
    assert_allclose(camera.rays(np.array([pixel])), [[0.2, 0.1, 1]], atol=2e-3)


@pytest.mark.parametrize(
    "changes",
    [
        {"k": np.zeros(9), "p": np.zeros(12)},
        {"d": [math.nan]},
        {"d": [0.1], "distortion_model": "x"},
    ],
)
def test_an_unusable_calibration_is_refused(changes):
    with pytest.raises(InputError, match=r"calibrate|distortion model"):
        Camera.from_info(info(**changes), rectified=False)


@given(st.integers(40, 600), st.integers(30, 450), st.sampled_from(["plumb_bob", "equidistant"]))
def test_projection_undoes_rays_through_a_lens(x, y, model):
    camera = Camera.from_info(info(d=[-0.2, 0.1, 0, 0], distortion_model=model), rectified=False)
    assert_allclose(camera.project(3 * camera.rays(np.array([[x, y]]))), [[x, y]], atol=1.5)


def as_metres(frame, _):
    return (frame.depth / 1000).astype(np.float32)


def as_half_size(frame, _):
    return frame.depth[::2, ::2]


def as_disparity(frame, _):
    return Disparity(
        np.float32(50_000) / np.where(frame.depth, frame.depth, -1).astype("f4"), 50, 0
    )


def as_pair(frame, world):
    world.robot.pose = Pose(0, -0.12)
    projection = frame.camera.projection + np.array([[0, 0, 0, -60], [0] * 4, [0] * 4])
    return RightView(rig().frame(world).image, replace(frame.camera, projection=projection))


@pytest.mark.parametrize(
    "form", [lambda f, _: f.depth, as_metres, as_half_size, as_disparity, as_pair]
)
def test_every_kind_of_depth_gives_the_same_floor_and_person(form):
    world = standing((3.0, 0.6))
    frame = rig().frame(world)
    found = scene(replace(frame, depth=form(frame, world)))
    assert found.ground.height == pytest.approx(0.8, abs=0.04)
    assert found.ground.pitch == pytest.approx(0, abs=0.02)
    ious = iou(found.hypotheses["box"], true_box(3.0, 0.6))[:, 0]
    assert ious.max() > 0.7
    assert_allclose(found.hypotheses["position"][ious.argmax()], (3.0, 0.6), atol=0.15)


@pytest.mark.parametrize("depth", [np.full((48, 64), 2000, "f4"), np.full((48, 64), 2, "u2")])
def test_depth_in_the_wrong_unit_is_refused(depth):
    with pytest.raises(InputError, match="must be in"):
        cloud_of(replace(rig().frame(standing()), depth=depth))


@pytest.mark.parametrize(
    ("value", "stray", "dtype"), [(2, 65535, "u2"), (2, 4000, "u2"), (2000, 0.5, "f4")]
)
def test_stray_values_do_not_hide_a_wrong_unit(value, stray, dtype):
    depth = np.full((48, 64), value, dtype)
    depth[::8, ::8] = stray
    with pytest.raises(InputError, match="must be in"):
        cloud_of(replace(rig().frame(standing()), depth=depth))


@pytest.mark.parametrize(
    ("most", "rest", "dtype", "points"),
    [(1000, 5, "f4", 256), (150, 150, "u2", 48 * 64), (65535, 900, "u2", 256), (0, 0, "u2", 0)],
)
def test_open_sky_a_near_wall_and_a_covered_lens_are_no_wrong_unit(most, rest, dtype, points):
    depth = np.full((48, 64), most, dtype)
    depth[-4:] = rest
    assert cloud_of(replace(rig().frame(standing()), depth=depth)).points.shape == (3, points)


@pytest.mark.parametrize("value", [-np.inf, np.nan, 0])
def test_unmeasured_space_ahead_is_never_free(value):
    frame = rig().frame(standing())
    depth = as_metres(frame, None)
    depth[:, 200:440] = value
    assert len(scene(replace(frame, depth=depth)).obstacles) == 0


def test_floor_that_is_lower_or_missing_is_a_drop():
    world = standing()
    frame = rig().frame(world)
    frame.depth[240 + 160 : 240 + 200, 200:440] = 0  # from 2 m to 2.5 m
    world.drop_x = 2.0
    finder = SceneFinder(SceneSettings())
    finder.find(rig().frame(standing()))
    for with_drop in frame, rig().frame(world):
        rays = finder.find(with_drop).obstacles
        ahead = rays[np.abs(rays["position"][:, 1]) < 0.25]
        assert (ahead["top"] == 0).all()
        assert_allclose(ahead["position"][:, 0], 2.0, atol=0.15)


def test_an_empty_room_has_no_hypotheses_and_no_obstacles_ahead():
    found = scene(rig().frame(standing(walls=outline(-3, -4, 5, 4))))
    assert len(found.hypotheses) == 0
    assert np.isnan(found.obstacles["top"]).all()
    assert found.obstacles["position"][:, 0].min() == 4


@pytest.mark.parametrize("height", [0.4, 0.9, 1.26, 1.3])
def test_in_a_corridor_a_plane_through_the_walls_is_never_the_floor(height):
    frame = rig(height).frame(standing((2.6, 0), walls=outline(-1, -0.8, 8, 0.8)))
    finder = SceneFinder(SceneSettings())
    grounds = [finder.find(replace(frame, stamp_ns=n * 10**8)).ground for n in range(10)]
    assert grounds[-1]
    assert all(abs(ground.height - height) < 0.06 for ground in grounds if ground)


def test_close_up_a_wall_is_told_from_legs():
    walls = np.concatenate([ROOM, [[[1.9, -3], [1.9, 3]]]])
    finder = SceneFinder(SceneSettings())
    finder.find(rig(0.5).frame(standing()))
    found = finder.find(rig(0.5).frame(standing((1.2, 0), walls=walls), 0.1)).hypotheses
    legs = found["position"][:, 0] < 1.5
    assert legs.sum() == 1
    assert found["wall"][legs] < 0.1


def test_range_from_a_box():
    people = np.c_[true_box(4, -1, height=1.72), 0.9]
    assert_allclose(
        range_from_box(people, rig().frame(standing()))["position"], [[4, -1]], atol=0.02
    )
