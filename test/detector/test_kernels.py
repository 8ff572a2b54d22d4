"""Every kernel equals its twin: on odd sizes and strided arrays, in each instruction set."""

import detector_twins as twins
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from c4_core.boxes import iou
from c4_detector import grouping, images, kernels
from c4_detector.c4 import kernels as c4_kernels
from c4_detector.c4.window import Window
from c4_detector.cnn.convolution import MAX_INPUT, Convolution
from c4_detector.cnn.crops import extract_crops

pytestmark = pytest.mark.usefixtures("_each_instruction_set")
rngs = st.integers(0, 2**31).map(np.random.default_rng)
channel_shapes = st.sampled_from([(), (3,)])  # grey and BGR
windows = st.sampled_from([Window(), Window(6, 5), Window(4, 3), Window(8, 6)])


def strided(array, rng):
    """The same values, laid out in one of several ways."""
    doubled = array.repeat(2, axis=0).repeat(3, axis=1)
    layouts = [array, np.asfortranarray(array), doubled[::2, 1::3], array[::-1].copy()[::-1]]
    return layouts[rng.integers(4)]


def picture(rng, *shape):
    """Noise of any contrast: the lowest is all ties, and black and white has the largest edges."""
    levels = rng.choice([1, 2, 4, 256])
    values = rng.integers(0, levels, shape) * (255 if levels == 2 else 1)
    return strided(values.astype(np.uint8), rng)


def scored_boxes(rng):
    count = rng.integers(0, 40)
    boxes = np.c_[rng.uniform(0, 60, (count, 2)), rng.uniform(5, 50, (count, 3))]
    return strided(boxes, rng)


def test_the_census_twin_gives_the_papers_example():
    assert twins.census(np.array([[32, 64, 96], [32, 64, 96], [32, 32, 96]])) == 214


@given(rngs, st.integers(5, 40), st.integers(5, 150))
def test_sobel_census(rng, height, width):
    grey = picture(rng, height, width)
    assert_array_equal(c4_kernels.sobel_census(grey), twins.census(twins.sobel(grey)))


@given(rngs, st.integers(4, 20), st.integers(4, 90), channel_shapes)
def test_halve(rng, height, width, channels):
    image = picture(rng, height, width, *channels)
    assert_array_equal(images.halve(image), twins.halve(image))


@given(rngs, st.floats(0.3, 2.5), st.tuples(st.integers(1, 30), st.integers(1, 90)))
def test_resample(rng, step, shape):
    grey, (left, top) = picture(rng, *rng.integers(2, 70, 2)), rng.uniform(-12, 30, 2)
    arguments = grey, left, top, step, shape
    assert_array_equal(images.resample(*arguments), twins.resample(*arguments))


@given(rngs, windows, st.integers(-3, 14), st.integers(-3, 41), st.booleans())
def test_linear_scores_equal_the_histograms_dot_product(rng, window, taller, wider, extreme):
    codes = picture(rng, window.span[1] + taller, window.span[0] + wider)
    limit = c4_kernels.MAX_WEIGHT
    weights = rng.integers(limit if extreme else -limit, limit + 1, c4_kernels.BINS)
    scores = c4_kernels.linear_scores(codes, window, c4_kernels.scan_table(weights), -77)
    assert_array_equal(scores, twins.linear_scores(codes, window, weights, -77))


@given(rngs, st.integers(1, 25), st.integers(1, 45), st.integers(0, 3))
def test_peaks(rng, height, width, radius):
    scores = strided(rng.integers(rng.integers(-30, 2), 4, (height, width), np.int32), rng)
    assert_array_equal(c4_kernels.peaks(scores, radius), twins.peaks(scores, radius))


@given(rngs, windows, st.integers(1, 40))
def test_histograms_and_table_sums(rng, window, rows):
    codes = picture(rng, window.span[1] + 7, window.span[0] + 9)
    corners = strided(np.array([[0, 0], [9, 7], rng.integers(0, 8, 2)]), rng)
    counts = c4_kernels.centrist_descriptors(codes, window, corners)
    assert_array_equal(counts, [twins.histogram(codes, window, x, y) for x, y in corners])
    table = strided(rng.integers(-(2**15), 2**15, (rows, c4_kernels.BINS), np.int16), rng)
    assert_array_equal(
        c4_kernels.table_sums(strided(counts, rng), table), twins.table_sums(counts, table)
    )


@given(rngs, st.integers(1, 9))
def test_hik_epoch(rng, max_count):
    counts, labels = rng.integers(0, 12, (15, 37), np.uint16), rng.choice([-1.0, 1.0], 15)
    order, steps, bias = (
        rng.integers(15, size=40),
        np.zeros((37, max_count), np.float32),
        np.zeros(1),
    )
    kernels.loops.hik_epoch(counts, labels, 0.01, order, np.zeros(15), steps, bias, 9.0)
    twin_steps, twin_bias = twins.hik_epoch(counts, labels, 0.01, order, max_count, 9.0)
    assert_allclose(steps, twin_steps, atol=1e-5)
    assert_allclose(bias, twin_bias, atol=1e-5)


@given(rngs, st.floats(0.05, 0.9))
def test_overlaps_any(rng, threshold):
    boxes, others = scored_boxes(rng), scored_boxes(rng)[:, :4]
    expected = (iou(boxes, others) > threshold).any(axis=1)
    assert_array_equal(grouping.overlaps_any(boxes, others, threshold), expected)


@given(rngs, st.floats(0.1, 0.9), st.integers(0, 12))
def test_grouping(rng, overlap, most):
    boxes = scored_boxes(rng)
    clusters = list(twins.clusters(boxes, overlap))
    merged = [[*np.average(g[:, :4], 0, g[:, 4]), g[:, 4].sum()] for g in clusters]
    assert_allclose(grouping.merge(boxes, overlap), np.reshape(merged, (-1, 5)))
    leaders = np.reshape([g[0] for g in clusters], (-1, 5))
    assert_array_equal(grouping.nms(boxes, overlap, most), leaders[:most])
    assert_array_equal(grouping.weighted_nms(boxes, overlap)[:, 4], leaders[:, 4])
    assert_array_equal(
        grouping.suppress_nested(boxes, overlap), twins.suppress_nested(boxes, overlap)
    )


@given(rngs)
def test_anchor_and_decode_boxes(rng):
    boxes, shape = scored_boxes(rng), (0.36, 1.0, 1.5, 1.2, 7.0)
    out = *np.empty((2, len(boxes), 4)), np.empty(len(boxes), np.intp)
    kernels.loops.anchor_boxes(boxes, *shape, *out)
    for ours, twin in zip(out, twins.anchor_boxes(boxes, *shape), strict=True):
        assert_allclose(ours, twin, atol=1e-9)
    outputs, decoded = (
        strided(rng.standard_normal((len(boxes), 5), "f4"), rng),
        np.empty((len(boxes), 5)),
    )
    kernels.loops.decode_boxes(out[0], outputs, 71, 53, decoded)
    assert_allclose(decoded, twins.decode_boxes(out[0], outputs, 71, 53), atol=1e-3)


@given(rngs, channel_shapes, st.tuples(st.integers(1, 33), st.integers(1, 41)))
def test_crops(rng, channels, size):
    image = picture(rng, *rng.integers(2, 60, 2), *channels)
    regions = np.c_[rng.uniform(-30, 50, (3, 2)), rng.uniform(1, 80, (3, 2))]
    out = np.zeros((3, size[1], size[0], 3), np.float32)
    extract_crops(image, regions, np.arange(3), out)
    assert_allclose(out, [twins.crop(image, region, size) for region in regions], atol=1e-4)


@given(rngs, st.integers(1, 3), st.integers(0, 1), st.integers(1, 37), st.booleans())
def test_convolve(rng, stride, padding, outputs, relu):
    depth, taps = rng.integers(1, 20), rng.integers(2, 4, 2)
    shape = rng.integers(1, 9), *rng.integers(3, 12, 2), depth
    # Integers that fill the range are not rounded, so the result must be exact.
    inputs = rng.integers(-MAX_INPUT, MAX_INPUT, shape).astype(np.float32)
    inputs[:, 0, 0, 0] = MAX_INPUT
    weights, bias = (
        rng.integers(-9, 9, (*taps, depth, outputs)),
        rng.integers(9, size=outputs),
    )
    expected = twins.convolve(inputs, weights, bias, stride, padding)
    actual = Convolution(weights, bias, stride, padding)(strided(inputs, rng), relu)
    assert_array_equal(actual[..., :outputs], np.maximum(expected, 0) if relu else expected)


@given(rngs, st.sampled_from([1e-3, 1, 1e3]))
def test_rounding_in_a_convolution_is_slight_and_the_same_in_any_batch(rng, scale):
    inputs = scale * rng.standard_normal((3, 8, 4, 64), np.float32)
    inputs[1] *= 50
    inputs[2] = scale  # with weights of one sign, the largest sum that there can be
    weights, bias = rng.standard_normal((3, 3, 64, 16)), np.zeros(16)
    weights[..., 0] = np.abs(weights[..., 0])
    layer, expected = Convolution(weights, bias, 1, 1), twins.convolve(inputs, weights, bias, 1, 1)
    for actual, wanted in zip(layer(inputs, False), expected, strict=True):
        assert_allclose(actual, wanted, atol=2e-3 * np.abs(wanted).max())
    assert_array_equal(layer(inputs[:1], False), layer(inputs, False)[:1])


@pytest.mark.parametrize("corner", [(-1, 0), (0, -1), (7, 0), (0, 5)])
def test_a_window_outside_the_image_never_reaches_the_loop(corner):
    with pytest.raises(ValueError, match="outside"):
        c4_kernels.centrist_descriptors(np.zeros((110, 40), np.uint8), Window(), np.array([corner]))
