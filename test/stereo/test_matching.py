"""Stereo matching, on raw pairs from the simulator, where the truth is known."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from scenes import Rig, standing

from c4_core.errors import InputError
from c4_core.pose import Pose
from c4_sim.hall import outline
from c4_stereo.frame import RightView
from c4_stereo.matching import Matcher, match_pair
from c4_stereo.scene import SceneFinder, SceneSettings

ROOM = outline(-3, -3, 6, 3)
baselines = pytest.mark.parametrize("baseline", [0.06, 0.12])


@pytest.fixture(scope="module")
def rig():
    return Rig(0.6)


def pair(rig, world, baseline):
    """A stereo frame whose right camera is 10% darker."""
    frame, world.robot.pose = rig.frame(world), Pose(0, -baseline)
    projection = frame.camera.projection.copy()
    projection[0, 3] = -500 * baseline
    image = cv2.convertScaleAbs(rig.frame(world).image, alpha=0.9)
    right = RightView(image, replace(frame.camera, projection=projection))
    return replace(frame, depth=right)


def disparities(frame):
    return match_pair(frame.image, frame.camera, frame.depth).pixels


def with_a_box(width, forward, height):
    """The room, with a square box straight ahead."""
    box = outline(forward, -width / 2, forward + width, width / 2)
    world = standing(walls=np.concatenate([ROOM, box]))
    world.wall_heights = np.repeat([np.inf, height], 4)
    return world


def rays_ahead(rig, frame):
    """The frame's `OBSTACLE` rows that point straight ahead, once the floor is known."""
    finder = SceneFinder(SceneSettings())
    finder.find(rig.frame(standing()))
    rays = finder.find(frame).obstacles
    return rays[np.abs(rays["position"][:, 1]) < 0.1 * rays["position"][:, 0]]


@pytest.mark.parametrize("baseline", [0.06, 0.12, 0.2])
def test_the_floor_is_matched_to_a_fraction_of_a_pixel_and_is_free(rig, baseline):
    frame = pair(rig, standing(walls=ROOM), baseline)
    floor = disparities(frame)[76:, 40:150]
    errors = (floor - baseline / 0.6 * (2 * np.c_[76:120] - 119))[floor > 0]
    assert errors.size > 0.95 * floor.size
    assert errors.std() < 0.3
    assert abs(errors.mean()) < 0.05
    assert rays_ahead(rig, frame)["position"][:, 0].min() == 4


@baselines
@pytest.mark.parametrize("width", [0.03, 0.15, 0.4])
def test_a_chair_leg_and_a_plain_box_end_the_way(rig, baseline, width):
    rays = rays_ahead(rig, pair(rig, with_a_box(width, 1.6, 0.4), baseline))
    assert rays["position"][:, 0].min() == pytest.approx(1.6, abs=0.2)


@baselines
def test_what_is_too_close_to_match_leaves_no_way_free(rig, baseline):
    assert len(rays_ahead(rig, pair(rig, with_a_box(0.3, 0.25, np.inf), baseline))) == 0


@baselines
@pytest.mark.parametrize("noise", [0, 2, 6])
def test_a_blank_patch_of_floor_is_not_filled_in(rig, baseline, noise):
    frame, rng = pair(rig, standing(walls=ROOM), baseline), np.random.default_rng(0)
    for image in frame.image, frame.depth.image:
        image[320:420, 160:480] = rng.normal(60, noise, (100, 320, 1))
    assert (disparities(frame)[84:101, 55:115] > 0).mean() < 0.05
    rays = rays_ahead(rig, frame)  # the patch begins at 1.67 m
    assert (rays["top"] == 0).all()
    assert rays["position"][:, 0].max() < 2


def test_views_of_different_things_do_not_match(rig):
    frame, rng = pair(rig, standing(), 0.12), np.random.default_rng(0)
    for image in frame.image, frame.depth.image:
        image[:] = cv2.resize(rng.integers(0, 256, (240, 320, 3), np.uint8), (640, 480))
    assert (disparities(frame) > 0).mean() < 0.02


def test_principal_points_that_differ_change_no_disparity(rig):
    frame = pair(rig, standing(walls=ROOM), 0.12)
    camera, shift = frame.depth.camera, np.outer([12, 0, 0], [0, 0, 1, 0])
    camera = replace(
        camera, matrix=camera.matrix + shift[:, :3], projection=camera.projection + shift
    )
    moved = replace(frame, depth=RightView(np.roll(frame.depth.image, 12, axis=1), camera))
    assert np.abs(disparities(moved) - disparities(frame))[60:, :140].mean() < 0.05


def test_a_swapped_pair_and_unrectified_views_are_refused(rig):
    frame = pair(rig, standing(), 0.12)
    with pytest.raises(InputError, match="swapped"):
        Matcher(frame.depth.camera, frame.camera)
    with pytest.raises(InputError, match="rectified first"):
        Matcher(frame.camera, frame.depth.camera).match(frame.image, frame.depth.image)
