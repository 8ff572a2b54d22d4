"""The stereo stage's kernels equal their twins, and take any shape and any value."""

import numpy as np
import stereo_twins as twins
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from c4_core.rows import HYPOTHESIS, rows
from c4_stereo import _loops, floor, matching
from c4_stereo.appearance import describe
from c4_stereo.camera import Camera
from c4_stereo.depth import Cloud, cloud_of
from c4_stereo.frame import Disparity, Frame, RightView
from c4_stereo.ground import Ground
from c4_stereo.height_map import HeightMap
from c4_stereo.ranging import range_from_depth
from c4_stereo.scene import SceneFinder, SceneSettings

rngs = st.integers(0, 2**31).map(np.random.default_rng)
INVALID_DEPTHS = np.array([0, -1, 25, np.nan, np.inf, -np.inf], np.float32)
DEPTH_SOURCES = "depth", "disparity", "pair"


def frame_of(depth, width, height):
    return Frame(0, np.zeros((height, width), np.uint8), Camera.guessed(width, height, 1.2), depth)


def random_floor(rng, count):
    """A tilted floor, and points on it and around it."""
    down = np.array([rng.normal(0, 0.2), 1, rng.normal(0.2, 0.4)])
    ground = Ground(down / np.linalg.norm(down), rng.uniform(0.1, 2))
    positions = rng.uniform((1, 0), (5, rng.choice([0.2, 3, 3])), (count, 2))
    heights = rng.normal(0, rng.choice([0.01, 0.3], count))
    return ground, ground.to_optical(positions, heights).T.astype(np.float32, order="C")


@given(rngs, st.integers(1, 90), st.integers(1, 40), st.booleans())
def test_cloud(rng, width, height, whole_millimetres):
    metres = rng.uniform(0.1, 22, (height, width)).astype(np.float32)
    for y, x in rng.integers(-10, (height, width), (4, 2)):
        metres[max(y, 0) : y + 12, max(x, 0) : x + 30] = rng.choice(INVALID_DEPTHS)
    depth = metres
    if whole_millimetres:
        depth = np.clip(np.nan_to_num(1000 * metres), 0, 65535).astype(np.uint16)
        metres = depth * np.float32(0.001)
    frame = frame_of(depth, width, height)
    pixels = np.indices((height, width))[::-1].reshape(2, -1).T
    points, holes, blind = twins.cloud(metres, frame.camera.rays(pixels).reshape(height, width, 3))
    cloud = cloud_of(frame)
    assert_allclose(cloud.points, points, atol=1e-4)
    assert_allclose(cloud.holes, holes, atol=1e-4)
    assert_allclose(metres.ravel()[cloud.pixels], points[2])
    assert cloud.blind == blind


@given(rngs, st.integers(1, 400), st.integers(1, 3))
def test_planes(rng, count, iterations):
    ground, points = random_floor(rng, count)
    plane, one_point = (ground.down, ground.height), 4 / count
    on_ground = ground.from_optical(points)
    assert_allclose(ground.to_optical(on_ground[:2].T, on_ground[2]).T, points, atol=1e-5)
    assert_allclose(
        floor.plane_score(ground, points), twins.plane_score(*plane, points), atol=one_point
    )
    ours, twin = floor.refit(ground, points, iterations), twins.refit(*plane, points, iterations)
    assert (ours is None) == (twin is None)
    if ours:
        assert_allclose([*ours.down, ours.height], twin, atol=1e-6)
    uniforms, scores = rng.random((20, 3)), np.empty(20)
    _loops.ransac_trials(points, uniforms, floor.PARAMETERS, np.empty((20, 4)), scores)
    assert_allclose(scores, twins.ransac_trials(points, uniforms), atol=one_point)


@given(rngs, st.integers(1, 200))
def test_sample_points(rng, count):
    cloud, uniforms = rng.uniform(0, 9, (count, 3)).astype(np.float32).T, rng.random(50)
    twin = cloud[:, (((np.arange(50) + uniforms) / 50) ** 1.5 * count).astype(int)]
    out = np.empty((3, 50), np.float32)
    kept = _loops.sample_points(cloud, uniforms, 6, out)
    assert_array_equal(out[:, :kept], twin[:, twin[2] < 6])


@given(rngs)
def test_mark_holes(rng):
    holes, drop_area = rng.normal(0, 1, (3, 200)).astype(np.float32), np.zeros((11, 9), np.float32)
    arguments = holes, random_floor(rng, 0)[0].axes, 0.8, 0.25, 0.5
    _loops.mark_holes(*arguments, 1, drop_area, 6)
    assert_array_equal(drop_area, twins.mark_holes(*arguments, drop_area.shape, 6))


@given(rngs, st.integers(1, 20))
def test_find_ray_ends(rng, rings):
    grids = (rng.random((3, 9, rings)) * (rng.random((3, 9, rings)) < 0.3)).astype(np.float32)
    seen_range, out = rng.choice([0, 1, 30], 9).astype(np.float32), np.empty((9, 4), np.float32)
    arguments = *grids, seen_range, 0.25, 0.5, 0.9, 3, 1.1, 1.5
    count = _loops.find_ray_ends(*arguments, out)
    assert_allclose(out[:count], twins.find_ray_ends(*arguments), atol=1e-5)


@given(rngs, st.integers(0, 1500))
def test_height_map(rng, count):
    objects = rng.uniform((-0.3, -2.3, 0.5), (2.3, 2.3, 2.5), (8, 3))[rng.integers(8, size=count)]
    objects[:, :2] += rng.normal(0, 0.1, (count, 2))
    objects[:, 2] *= rng.random(count)
    points = objects.T.astype(np.float32, order="C")
    optical = rng.uniform(1, 4, (3, count)).astype(np.float32)
    cloud = Cloud(optical, np.arange(count), optical[:, :0], 0.02, False)
    height_map = HeightMap(cloud, points, 2.0)
    peaks = height_map.peaks()
    twin_peaks, twin_owners = twins.height_map(points, (optical[2] * 0.02) ** 2, 20)
    assert_allclose(np.c_[peaks.positions, peaks.tops, peaks.walls], twin_peaks, atol=1e-4)
    assert_array_equal(height_map.owners(peaks.cells), twin_owners)


@given(rngs, st.integers(0, 8), st.integers(0, 8))
def test_match_boxes(rng, detected, proposed):
    boxes = rng.uniform((-40, -30, 20, 80), (100, 30, 50, 140), (detected + proposed, 4))
    people = np.c_[boxes[:detected], rng.random(detected)]
    hypotheses = rows(HYPOTHESIS, proposed, box=boxes[detected:], position=np.c_[:proposed])
    ours = range_from_depth(people, hypotheses, Camera.guessed(120, 120, 1))
    twin = twins.match_boxes(people, hypotheses["box"], 120, 120)
    assert_allclose(np.c_[ours["box"], ours["score"], ours["position"][:, 0]], twin, atol=1e-4)


@given(rngs, st.integers(1, 6), st.integers(1, 70), st.sampled_from([32, 64, 96]))
def test_match_gradients(rng, cell_rows, columns, levels):
    shape, zero = (2 * cell_rows, 2 * columns), _loops.ZERO_GRADIENT
    left = rng.integers(0, rng.choice([4, 12, 250]), shape, np.uint8)
    near, far = (np.roll(left, -shift, axis=1) for shift in rng.integers(levels // 2, size=2))
    right = np.hstack([near[:, :columns], far[:, columns:]]) + rng.integers(0, 3, shape, np.uint8)
    valid = (rng.random(shape) < 0.97).view(np.uint8)
    views = np.full((2, shape[0], levels + shape[1]), zero, np.uint8)
    for image, view in zip((left, right), views, strict=True):
        _loops.x_gradients(image, valid, view[:, levels:])
    gradients = [twins.x_gradients(image, valid, zero) for image in (left, right)]
    assert_array_equal(views[..., levels:], np.add(gradients, zero))
    twin = twins.match_gradients(*gradients, levels, matching.PARAMETERS)
    assert_array_equal(matching.match_gradients(views, levels), twin)


@given(rngs, st.integers(1, 400), st.floats(0.3, 2), st.sampled_from(DEPTH_SOURCES))
def test_the_stage_gives_finite_rows_for_any_shape_and_any_depth(rng, width, aspect, source):
    height = max(round(width * aspect), 1)
    with np.errstate(divide="ignore"):
        metres = np.clip(0.5 * width / abs(np.indices((height, width))[0] - height / 2), 0, 3)
    spoilt = rng.random(metres.shape) < rng.choice([0, 0.3, 1])
    metres = np.where(spoilt, rng.choice([*INVALID_DEPTHS, 1e-30], metres.shape), metres).astype(
        "f4"
    )
    frame = frame_of(metres if source == "depth" else Disparity(metres, 5, 0), width, height)
    if source == "pair":
        frame.image = rng.integers(0, 256, (height, width), np.uint8)
        right = Camera.guessed(width, height, 1.2)
        right.projection[0, 3] = -width * rng.uniform(0.01, 0.5)
        frame.depth = RightView(np.roll(frame.image, -width // 40, axis=1), right)
    scene = SceneFinder(SceneSettings(max_range=rng.uniform(2, 20))).find(frame)
    assert np.isfinite(scene.obstacles["position"]).all()
    assert scene.hypotheses is None or np.isfinite(scene.hypotheses["box"]).all()


@given(rngs, st.integers(0, 500))
def test_bin_polar(rng, count):
    points = rng.uniform((-0.5, -4, -0.6), (5, 4, 1.2), (count, 3)).T.astype(np.float32, order="C")
    arguments = points, np.abs(points[0]), 0.01, 0.8, 0.15, 0.25, 0.5, 4e-4
    out = *np.zeros((3, 11, 7), np.float32), np.zeros(11, np.float32)
    _loops.bin_polar(*arguments, *out)
    for ours, twin in zip(out, twins.bin_polar(*arguments, (11, 7)), strict=True):
        assert_allclose(ours, twin, atol=1e-6)


@given(rngs, st.booleans())
def test_describe(rng, colour):
    image = rng.integers(0, 256, (17, 46, 3), np.uint8)[:, ::2, slice(None) if colour else 0]
    arguments = (
        image,
        rng.integers(17 * 23, size=150),
        rng.uniform(0, 1.8, 150),
        rng.integers(3, size=150),
    )
    assert_allclose(
        describe(*arguments, np.ones(3))[:, :-1], twins.describe(*arguments, 3), atol=1e-4
    )
