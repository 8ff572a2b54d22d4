"""The matrix scan equals a window-by-window scan of an integral histogram."""

from dataclasses import replace

import detector_twins as twins
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scenes import Rig, standing
from test_kernels import picture, rngs

from c4_detector import images, model_file
from c4_detector.hhm import gradients, jobs, matrices
from c4_detector.hhm.cascade import FEATURES, MAX_WEIGHT, BoostedCascade
from c4_detector.hhm.matrices import CELLS, ORIENTATIONS
from c4_detector.search import Search

pytestmark = pytest.mark.usefixtures("_each_instruction_set")
ROUNDING = 1e-4


def open_cascade(rng):
    """Random learners in three levels, which reject nothing."""
    window, cells = rng.integers((12, 16), 22), rng.choice(CELLS, 7)
    return BoostedCascade(
        tuple(window),
        np.c_[rng.integers(0, window - 2 * cells + 1), cells],
        rng.integers(-MAX_WEIGHT, MAX_WEIGHT + 1, (7, FEATURES)),
        rng.uniform((1e-4, -0.5, 0.2), (4e-4, 0.5, 1), (7, 3)).astype("f4"),
        np.array([1, 3, 7]),
        np.full(3, -99.0),
    )


@given(rngs, st.integers(0, 23), st.integers(0, 300))
def test_patch_histograms(rng, height, width):
    grey = picture(rng, height + 4, width + 4)
    assert_array_equal(gradients.patch_histograms(grey), twins.patch_histograms(grey))


@pytest.mark.parametrize(
    ("orientation", "slope"),
    list(enumerate([(2, 0), (2, 1), (2, 2), (1, 2), (0, 2), (-1, 2), (-2, 2)])),
)
def test_a_ramp_votes_for_its_own_orientation_either_way_up(orientation, slope):
    ramp = 128 + 2 * np.tensordot(slope[::-1], np.indices((12, 12)), 1)
    for image in ramp, 255 - ramp:
        votes = gradients.patch_histograms(image.astype(np.uint8))[1, 1] - gradients.MIN_BIN
        assert votes[orientation] > 0.95 * votes.sum()


@given(rngs, st.integers(8, 20), st.integers(8, 30))
def test_each_matrix_holds_its_cells_histograms(rng, height, width):
    patches = picture(rng, height, width, ORIENTATIONS)
    integral = twins.integral_histogram(patches)
    for matrix, (across, down) in zip(matrices.hierarchy(patches), CELLS, strict=True):
        y, x = np.indices((height - down + 1, width - across + 1))
        assert_array_equal(matrix[y, x], twins.cell_sums(integral, x, y, across, down))
    assert_array_equal(images.halve(patches), twins.halve(patches))


@given(rngs, st.sampled_from([0, 0.5, 1]), st.sampled_from([1, 1, 2, 3]))
def test_the_same_windows_pass_with_the_same_scores(rng, sparse_share, step):
    cascade, (left, top) = open_cascade(rng), rng.integers(0, 3, 2)
    right, bottom = rng.integers((left + 1, top + 1), (22, 6))
    patches = picture(
        rng, bottom + cascade.window[1] - 1, right + cascade.window[0] - 1, ORIENTATIONS
    )
    corners = np.array([(x, y) for y in range(top, bottom, step) for x in range(left, right, step)])
    integral = twins.integral_histogram(patches)
    levels = np.array([twins.window_score(cascade, integral, *corner) for corner in corners])
    thresholds = np.quantile(levels, rng.uniform(0, 0.6), axis=0) - 0.01
    while (close := (abs(levels - thresholds) < ROUNDING).any(axis=0)).any():
        thresholds -= 0.01 * close
    passing = (levels >= thresholds).all(axis=1)

    found, scores = replace(cascade, thresholds=thresholds).scan(
        matrices.hierarchy(patches), (left, top, right, bottom), step, sparse_share
    )
    assert_array_equal(found, corners[passing])
    assert_allclose(scores, levels[passing, -1], atol=ROUNDING)


def test_the_largest_histograms_and_weights_do_not_overflow():
    weights, votes = np.full((1, FEATURES), MAX_WEIGHT), np.float32([[1e-4, 0, 9]])
    cascade = BoostedCascade(
        (8, 16), np.array([[0, 0, 4, 8]]), weights, votes, np.array([1]), np.zeros(1)
    )
    patches = np.full((16, 8, ORIENTATIONS), 255, np.uint8)
    expected = twins.window_score(cascade, twins.integral_histogram(patches), 0, 0)
    assert_allclose(cascade.scan(matrices.hierarchy(patches), (0, 0, 1, 1))[1], expected, 1e-5)


def test_the_shipped_cascades_score_as_doubled_features_do_in_every_octave():
    model = model_file.load("hhm")
    image = Rig().frame(standing((6, 2), (3.4, 0), (2.1, -0.8))).image
    margin, octaves = 64, set()
    area = -margin, -margin, 160 + margin, 120 + margin
    patches = matrices.crop(gradients.patch_histograms(image), area)
    rounded = patches, twins.halve(patches), twins.halve(twins.halve(patches))
    integrals = [twins.integral_histogram(octave) for octave in rounded]
    for scale, corners, scores in model.survivors(image, Search(100)):
        cascade, octave = model.cascades[scale.cascade_index], scale.octave
        x, y = corners[scores.argmax()] + (margin >> octave)
        twin = twins.window_score(cascade, integrals[octave], x, y)[-1]
        assert scores.max() == pytest.approx(twin, abs=ROUNDING)
        # Each octave's patches are rounded to whole numbers. These sums are not.
        exact = twins.window_score(cascade, integrals[0], x, y, octave)[-1]
        assert (
            abs(scores.max() - exact) < 0.01 * 2 * cascade.vote_parameters[:, 2].sum()
        )  # of their range
        octaves.add(octave)
    assert octaves == {0, 1, 2}


def windows_of(model, image, search):
    found = model.survivors(image, search)
    return {
        (scale.cascade_index, scale.octave, *corner): score
        for scale, corners, scores in found
        for corner, score in zip(corners.tolist(), scores, strict=True)
    }


@settings(max_examples=8)
@given(rngs)
def test_tiles_strips_and_hypotheses_leave_scores_as_they_are(monkeypatch, rng):
    model = model_file.load("hhm")
    model.cascades[:] = [replace(d, thresholds=d.thresholds - 0.5) for d in model.cascades]
    image = Rig().frame(standing((rng.uniform(3, 7), 0.3))).image[: rng.integers(400, 480)]
    whole = windows_of(model, image, Search(100))
    best = max(model.survivors(image, Search(100)), key=lambda found: found[2].max())
    scale, corners, _ = best
    for search in Search(100, scale.boxes(corners[:1]), None), Search(100, strip=(0.3, 0.6)):
        part = windows_of(model, image, search)
        assert part
        assert part.items() <= whole.items()
    with monkeypatch.context() as patched:
        patched.setattr(jobs, "TILE", int(rng.integers(30, 90)))
        patched.setattr("c4_detector.hhm.model.plan_jobs", jobs.plan_jobs.__wrapped__)
        assert windows_of(model, image, Search(100)) == whole


@pytest.mark.parametrize("corners", [(-1, 0, 1, 1), (0, -1, 1, 1), (0, 0, 4, 1), (0, 0, 1, 4)])
def test_a_window_outside_the_matrices_never_reaches_the_loop(corners):
    with pytest.raises(ValueError, match="outside"):
        BoostedCascade.untrained((8, 8)).scan(
            matrices.hierarchy(np.zeros((10, 10, 8), "u1")), corners
        )
