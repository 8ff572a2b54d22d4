"""Every kernel equals its twin: on odd sizes and strided arrays, in each instruction set."""

import detector_twins as twins
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from c4_detector import grouping, kernels
from c4_detector.c4.window import Window
from c4_detector.cnn.convolution import LARGEST_INPUT, Convolution

pytestmark = pytest.mark.usefixtures("_each_instruction_set")
randoms = st.integers(0, 2**31).map(np.random.default_rng)
windows = st.sampled_from([Window(), Window(6, 5), Window(4, 3), Window(8, 6)])


def strided(array, random):
    """The same values, laid out in one of several ways."""
    doubled = array.repeat(2, axis=0).repeat(3, axis=1)
    layouts = [array, np.asfortranarray(array), doubled[::2, 1::3], array[::-1].copy()[::-1]]
    return layouts[random.integers(4)]


def picture(random, *shape):
    """Noise of any contrast: the lowest is all ties, and black and white has the largest edges."""
    levels = random.choice([1, 2, 4, 256])
    values = random.integers(0, levels, shape) * (255 if levels == 2 else 1)
    return strided(values.astype(np.uint8), random)


def scored_boxes(random):
    count = random.integers(0, 40)
    boxes = np.c_[random.uniform(0, 60, (count, 2)), random.uniform(5, 50, (count, 3))]
    return strided(boxes, random)


def test_the_census_twin_gives_the_papers_example():
    assert twins.census(np.array([[32, 64, 96], [32, 64, 96], [32, 32, 96]])) == 214


@given(randoms, st.integers(5, 40), st.integers(5, 150))
def test_contour_codes(random, height, width):
    grey = picture(random, height, width)
    assert_array_equal(kernels.contour_codes(grey), twins.census(twins.sobel(grey)))


@given(randoms, st.integers(4, 20), st.integers(4, 90), st.booleans())
def test_halve(random, height, width, colour):
    image = picture(random, height, width, *[3] * colour)
    assert_array_equal(kernels.halve(image), twins.halve(image))


@given(randoms, st.floats(0.3, 2.5), st.tuples(st.integers(1, 30), st.integers(1, 90)))
def test_resample(random, step, shape):
    grey, (left, top) = picture(random, *random.integers(2, 70, 2)), random.uniform(-12, 30, 2)
    arguments = grey, left, top, step, shape
    assert_array_equal(kernels.resample(*arguments), twins.resample(*arguments))


@given(randoms, windows, st.integers(-3, 14), st.integers(-3, 41), st.booleans())
def test_linear_scores_equal_the_histograms_dot_product(random, window, taller, wider, extreme):
    codes = picture(random, window.span[1] + taller, window.span[0] + wider)
    limit = kernels.MAX_WEIGHT
    weights = random.integers(limit if extreme else -limit, limit + 1, kernels.BINS)
    scores = kernels.linear_scores(codes, window, kernels.scan_table(weights), -77)
    assert_array_equal(scores, twins.linear_scores(codes, window, weights, -77))


@given(randoms, st.integers(1, 25), st.integers(1, 45), st.integers(0, 3))
def test_peaks(random, height, width, reach):
    scores = strided(random.integers(random.integers(-30, 2), 4, (height, width), np.int32), random)
    assert_array_equal(kernels.peaks(scores, reach), twins.peaks(scores, reach))


@given(randoms, windows, st.integers(1, 40))
def test_histograms_and_table_sums(random, window, rows):
    codes = picture(random, window.span[1] + 7, window.span[0] + 9)
    corners = strided(np.array([[0, 0], [9, 7], random.integers(0, 8, 2)]), random)
    counts = kernels.histograms(codes, window, corners)
    assert_array_equal(counts, [twins.histogram(codes, window, x, y) for x, y in corners])
    table = strided(random.integers(-(2**15), 2**15, (rows, kernels.BINS), np.int16), random)
    assert_array_equal(
        kernels.table_sums(strided(counts, random), table), twins.table_sums(counts, table)
    )


@given(randoms, st.integers(1, 9))
def test_hik_epoch(random, cap):
    counts, labels = random.integers(0, 12, (15, 37), np.uint16), random.choice([-1.0, 1.0], 15)
    order, steps, bias = random.integers(15, size=40), np.zeros((37, cap), np.float32), np.zeros(1)
    kernels.loops.hik_epoch(counts, labels, 0.01, order, np.zeros(15), steps, bias, 9.0)
    twin_steps, twin_bias = twins.hik_epoch(counts, labels, 0.01, order, cap, 9.0)
    assert_allclose(steps, twin_steps, atol=1e-5)
    assert_allclose(bias, twin_bias, atol=1e-5)


@given(randoms, st.floats(0.1, 0.9), st.integers(0, 12))
def test_grouping(random, overlap, most):
    boxes = scored_boxes(random)
    groups = list(twins.groups(boxes, overlap))
    merged = [[*np.average(g[:, :4], 0, g[:, 4]), g[:, 4].sum()] for g in groups]
    assert_allclose(grouping.merge(boxes, overlap), np.reshape(merged, (-1, 5)))
    leaders = np.reshape([g[0] for g in groups], (-1, 5))
    assert_array_equal(grouping.distinct(boxes, overlap, most), leaders[:most])
    assert_array_equal(grouping.pool(boxes, overlap)[:, 4], leaders[:, 4])
    assert_array_equal(grouping.suppress(boxes, overlap), twins.suppress(boxes, overlap))


@given(randoms)
def test_frame_and_correct(random):
    boxes, shape = scored_boxes(random), (0.36, 1.0, 1.5, 1.2, 7.0)
    out = *np.empty((2, len(boxes), 4)), np.empty(len(boxes), np.intp)
    kernels.loops.frame(boxes, *shape, *out)
    for ours, twin in zip(out, twins.frame(boxes, *shape), strict=True):
        assert_allclose(ours, twin, atol=1e-9)
    answers, judged = (
        strided(random.standard_normal((len(boxes), 5), "f4"), random),
        np.empty((len(boxes), 5)),
    )
    kernels.loops.correct(out[0], answers, 71, 53, judged)
    assert_allclose(judged, twins.correct(out[0], answers, 71, 53), atol=1e-3)


@given(randoms, st.booleans(), st.tuples(st.integers(1, 33), st.integers(1, 41)))
def test_crops(random, colour, size):
    image = picture(random, *random.integers(2, 60, 2), *[3] * colour)
    regions = np.c_[random.uniform(-30, 50, (3, 2)), random.uniform(1, 80, (3, 2))]
    out = np.zeros((3, size[1], size[0], 3), np.float32)
    kernels.crops(image, regions, np.arange(3), out)
    assert_allclose(out, [twins.crop(image, region, size) for region in regions], atol=1e-4)


@given(randoms, st.integers(1, 3), st.integers(0, 1), st.integers(1, 37), st.booleans())
def test_convolve(random, stride, padding, outputs, rectify):
    depth, taps = random.integers(1, 20), random.integers(2, 4, 2)
    shape = random.integers(1, 9), *random.integers(3, 12, 2), depth
    # Whole numbers that fill the range are not rounded, so the result must be exact.
    inputs = random.integers(-LARGEST_INPUT, LARGEST_INPUT, shape).astype(np.float32)
    inputs[:, 0, 0, 0] = LARGEST_INPUT
    weights, bias = (
        random.integers(-9, 9, (*taps, depth, outputs)),
        random.integers(9, size=outputs),
    )
    expected = twins.convolve(inputs, weights, bias, stride, padding)
    actual = Convolution(weights, bias, stride, padding)(strided(inputs, random), rectify)
    assert_array_equal(actual[..., :outputs], np.maximum(expected, 0) if rectify else expected)


@given(randoms, st.sampled_from([1e-3, 1, 1e3]))
def test_rounding_in_a_convolution_is_slight_and_the_same_in_any_company(random, scale):
    inputs = scale * random.standard_normal((3, 8, 4, 64), np.float32)
    inputs[1] *= 50
    inputs[2] = scale  # with weights of one sign, the largest sum that there can be
    weights, bias = random.standard_normal((3, 3, 64, 16)), np.zeros(16)
    weights[..., 0] = np.abs(weights[..., 0])
    layer, expected = Convolution(weights, bias, 1, 1), twins.convolve(inputs, weights, bias, 1, 1)
    for actual, wanted in zip(layer(inputs, False), expected, strict=True):
        assert_allclose(actual, wanted, atol=2e-3 * np.abs(wanted).max())
    assert_array_equal(layer(inputs[:1], False), layer(inputs, False)[:1])


@pytest.mark.parametrize("corner", [(-1, 0), (0, -1), (7, 0), (0, 5)])
def test_a_window_outside_the_image_never_reaches_the_loop(corner):
    with pytest.raises(ValueError, match="outside"):
        kernels.histograms(np.zeros((110, 40), np.uint8), Window(), np.array([corner]))
