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

randoms = st.integers(0, 2**31).map(np.random.default_rng)
NO_DEPTHS = np.array([0, -1, 25, np.nan, np.inf, -np.inf], np.float32)


def frame_of(depth, width, height):
    return Frame(0, np.zeros((height, width), np.uint8), Camera.guessed(width, height, 1.2), depth)


def a_floor(draw, count):
    """A tilted floor, and points on it and around it."""
    down = np.array([draw.normal(0, 0.2), 1, draw.normal(0.2, 0.4)])
    ground = Ground(down / np.linalg.norm(down), draw.uniform(0.1, 2))
    places = draw.uniform((1, 0), (5, draw.choice([0.2, 3, 3])), (count, 2))
    heights = draw.normal(0, draw.choice([0.01, 0.3], count))
    return ground, ground.to_optical(places, heights).T.astype(np.float32, order="C")


@given(randoms, st.integers(1, 90), st.integers(1, 40), st.booleans())
def test_cloud(draw, width, height, whole_millimetres):
    metres = draw.uniform(0.1, 22, (height, width)).astype(np.float32)
    for y, x in draw.integers(-10, (height, width), (4, 2)):
        metres[max(y, 0) : y + 12, max(x, 0) : x + 30] = draw.choice(NO_DEPTHS)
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


@given(randoms, st.integers(1, 400), st.integers(1, 3))
def test_planes(draw, count, rounds):
    ground, points = a_floor(draw, count)
    plane, one_point = (ground.down, ground.height), 4 / count
    turned = ground.from_optical(points)
    assert_allclose(ground.to_optical(turned[:2].T, turned[2]).T, points, atol=1e-5)
    assert_allclose(floor.merit(ground, points), twins.merit(*plane, points), atol=one_point)
    ours, twin = floor.refit(ground, points, rounds), twins.refit(*plane, points, rounds)
    assert (ours is None) == (twin is None)
    if ours:
        assert_allclose([*ours.down, ours.height], twin, atol=1e-6)
    chances, merits = draw.random((20, 3)), np.empty(20)
    _loops.try_planes(points, chances, floor.RULES, np.empty((20, 4)), merits)
    assert_allclose(merits, twins.try_planes(points, chances), atol=one_point)


@given(randoms, st.integers(1, 200))
def test_draw_points(draw, count):
    cloud, chances = draw.uniform(0, 9, (count, 3)).astype(np.float32).T, draw.random(50)
    twin = cloud[:, (((np.arange(50) + chances) / 50) ** 1.5 * count).astype(int)]
    out = np.empty((3, 50), np.float32)
    assert_array_equal(out[:, : _loops.draw_points(cloud, chances, 6, out)], twin[:, twin[2] < 6])


@given(randoms)
def test_sink_holes(draw):
    holes, sunken = draw.normal(0, 1, (3, 200)).astype(np.float32), np.zeros((11, 9), np.float32)
    arguments = holes, a_floor(draw, 0)[0].axes, 0.8, 0.25, 0.5
    _loops.sink_holes(*arguments, 1, sunken, 6)
    assert_array_equal(sunken, twins.sink_holes(*arguments, sunken.shape, 6))


@given(randoms, st.integers(1, 20))
def test_end_rays(draw, rings):
    grids = (draw.random((3, 9, rings)) * (draw.random((3, 9, rings)) < 0.3)).astype(np.float32)
    reach, out = draw.choice([0, 1, 30], 9).astype(np.float32), np.empty((9, 4), np.float32)
    arguments = *grids, reach, 0.25, 0.5, 0.9, 3, 1.1, 1.5
    assert_allclose(out[: _loops.end_rays(*arguments, out)], twins.end_rays(*arguments), atol=1e-5)


@given(randoms, st.integers(0, 1500))
def test_plan(draw, count):
    things = draw.uniform((-0.3, -2.3, 0.5), (2.3, 2.3, 2.5), (8, 3))[draw.integers(8, size=count)]
    things[:, :2] += draw.normal(0, 0.1, (count, 2))
    things[:, 2] *= draw.random(count)
    points = things.T.astype(np.float32, order="C")
    optical = draw.uniform(1, 4, (3, count)).astype(np.float32)
    plan = HeightMap(Cloud(optical, np.arange(count), optical[:, :0], 0.02, False), points, 2.0)
    (cells, peaks), twin = plan.peaks(), twins.plan(points, (optical[2] * 0.02) ** 2, 20)
    assert_allclose(peaks, twin[0], atol=1e-4)
    assert_array_equal(plan.owners(cells), twin[1])


@given(randoms, st.integers(0, 8), st.integers(0, 8))
def test_pair_boxes(draw, seen, proposed):
    boxes = draw.uniform((-40, -30, 20, 80), (100, 30, 50, 140), (seen + proposed, 4))
    people = np.c_[boxes[:seen], draw.random(seen)]
    hypotheses = rows(HYPOTHESIS, proposed, box=boxes[seen:], position=np.c_[:proposed])
    ours = range_from_depth(people, hypotheses, Camera.guessed(120, 120, 1))
    twin = twins.pair_boxes(people, hypotheses["box"], 120, 120)
    assert_allclose(np.c_[ours["box"], ours["score"], ours["position"][:, 0]], twin, atol=1e-4)


@given(randoms, st.integers(1, 6), st.integers(1, 70), st.sampled_from([32, 64, 96]))
def test_match_slopes(draw, down, across, levels):
    shape, flat = (2 * down, 2 * across), _loops.FLAT_SLOPE
    left = draw.integers(0, draw.choice([4, 12, 250]), shape, np.uint8)
    near, far = (np.roll(left, -shift, axis=1) for shift in draw.integers(levels // 2, size=2))
    right = np.hstack([near[:, :across], far[:, across:]]) + draw.integers(0, 3, shape, np.uint8)
    inside = (draw.random(shape) < 0.97).view(np.uint8)
    views = np.full((2, shape[0], levels + shape[1]), flat, np.uint8)
    for image, view in zip((left, right), views, strict=True):
        _loops.slopes(image, inside, view[:, levels:])
    slopes = [twins.slopes(image, inside, flat) for image in (left, right)]
    assert_array_equal(views[..., levels:], np.add(slopes, flat))
    twin = twins.match_slopes(*slopes, levels, matching.RULES)
    assert_array_equal(matching.match_slopes(views, levels), twin)


@given(randoms, st.integers(1, 400), st.floats(0.3, 2), st.integers(0, 2))
def test_the_stage_gives_finite_rows_for_any_shape_and_any_depth(draw, width, aspect, kind):
    height = max(round(width * aspect), 1)
    with np.errstate(divide="ignore"):
        metres = np.clip(0.5 * width / abs(np.indices((height, width))[0] - height / 2), 0, 3)
    spoilt = draw.random(metres.shape) < draw.choice([0, 0.3, 1])
    metres = np.where(spoilt, draw.choice([*NO_DEPTHS, 1e-30], metres.shape), metres).astype("f4")
    frame = frame_of(Disparity(metres, 5, 0) if kind else metres, width, height)
    if kind == 2:
        frame.image = draw.integers(0, 256, (height, width), np.uint8)
        right = Camera.guessed(width, height, 1.2)
        right.projection[0, 3] = -width * draw.uniform(0.01, 0.5)
        frame.depth = RightView(np.roll(frame.image, -width // 40, axis=1), right)
    scene = SceneFinder(SceneSettings(max_range=draw.uniform(2, 20))).find(frame)
    assert np.isfinite(scene.obstacles["position"]).all()
    assert scene.hypotheses is None or np.isfinite(scene.hypotheses["box"]).all()


@given(randoms, st.integers(0, 500))
def test_polar_sums(draw, count):
    points = draw.uniform((-0.5, -4, -0.6), (5, 4, 1.2), (count, 3)).T.astype(np.float32, order="C")
    arguments = points, np.abs(points[0]), 0.01, 0.8, 0.15, 0.25, 0.5, 4e-4
    out = *np.zeros((3, 11, 7), np.float32), np.zeros(11, np.float32)
    _loops.polar_sums(*arguments, *out)
    for ours, twin in zip(out, twins.polar_sums(*arguments, (11, 7)), strict=True):
        assert_allclose(ours, twin, atol=1e-6)


@given(randoms, st.booleans())
def test_describe(draw, colour):
    image = draw.integers(0, 256, (17, 46, 3), np.uint8)[:, ::2, slice(None) if colour else 0]
    arguments = (
        image,
        draw.integers(17 * 23, size=150),
        draw.uniform(0, 1.8, 150),
        draw.integers(3, size=150),
    )
    assert_allclose(
        describe(*arguments, np.ones(3))[:, :-1], twins.describe(*arguments, 3), atol=1e-4
    )
