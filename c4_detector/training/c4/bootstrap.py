"""The paper's training of the two SVMs, by bootstrapping on hard negatives."""

from dataclasses import replace

import numpy as np
from tqdm import tqdm

from c4_core.arrays import Array
from c4_detector import MIN_HEIGHT
from c4_detector.c4 import kernels
from c4_detector.c4.pyramid import Pyramid
from c4_detector.c4.svm import PEAK_RADIUS, HikSvm, LinearSvm
from c4_detector.c4.window import Window
from c4_detector.search import Search
from c4_detector.training.c4.descriptors import negative_descriptors, positive_descriptors
from c4_detector.training.c4.svm import fit_hik, fit_linear
from c4_detector.training.examples import Example
from c4_detector.training.recipe import Recipe

RANDOM_WINDOWS = 8  # for each pyramid level, in the first round
END_RATIO = 10  # bootstrapping ends when a round's quota is this many times what it finds
MAX_BIAS_SHIFT = 1.5  # in SVM margin: peaks further below zero are not looked at
REFERENCE_PIXELS = 640 * 480


def train_linear(
    examples: list[Example], window: Window, recipe: Recipe, rng: np.random.Generator
) -> LinearSvm:
    """Train the linear SVM on the negatives of all the rounds of bootstrapping.

    Each round mines the windows that every SVM so far lets through, and fits another to them.
    """
    positives = positive_descriptors(examples, window, recipe.linear_copies, rng)
    svms: list[LinearSvm] = []

    def survivors(codes: Array) -> Array:
        if not svms:
            corner_limits = np.subtract(codes.shape[::-1], window.span) + 1
            return rng.integers(0, corner_limits, (RANDOM_WINDOWS, 2))
        return kernels.peaks(np.minimum.reduce([svm.scan(codes) for svm in svms]), PEAK_RADIUS)

    mined = []
    rounds = tqdm(range(recipe.bootstrap_rounds), "linear SVM")
    for _ in rounds:
        mined.append(
            negative_descriptors(examples, window, survivors, recipe.bootstrap_negatives, rng)
        )
        rounds.set_postfix(negatives=len(mined[-1]))
        # Each round samples new scales, so a trickle of survivors never quite dries up.
        if len(mined[-1]) < recipe.bootstrap_negatives / END_RATIO:
            break
        svms.append(fit_linear(window, positives, mined[-1], recipe))
    return fit_linear(window, positives, np.concatenate(mined), recipe)


def with_pass_rate(
    linear: LinearSvm, examples: list[Example], proposals: int, min_support: int
) -> LinearSvm:
    """Move the bias so that an average frame has `proposals` peaks with `min_support`."""
    slack = round(MAX_BIAS_SHIFT / linear.scale)
    critical_scores = []  # of each peak, the score of the last window that it needs
    for example in examples:
        for level in Pyramid(example.image).levels(linear.window, Search(MIN_HEIGHT)):
            scores = linear.scan(level.codes)
            padded = np.pad(scores, PEAK_RADIUS, constant_values=-slack)
            neighbourhoods = np.lib.stride_tricks.sliding_window_view(
                padded, (2 * PEAK_RADIUS + 1,) * 2
            )
            x, y = kernels.peaks(scores + slack, PEAK_RADIUS)[:, :2].T // kernels.STRIDE
            near_peaks = neighbourhoods[y, x].reshape(len(x), neighbourhoods[0, 0].size)
            critical_scores.append(np.sort(near_peaks)[:, -min_support])
    ranked = np.sort(np.concatenate(critical_scores))[::-1]
    pixels = sum(example.image.shape[0] * example.image.shape[1] for example in examples)
    wanted = round(proposals * (pixels / REFERENCE_PIXELS))
    return replace(linear, bias=linear.bias - int(ranked[min(wanted, len(ranked) - 1)]))


def train_hik(
    examples: list[Example], linear: LinearSvm, recipe: Recipe, rng: np.random.Generator
) -> HikSvm:
    """Train the HIK SVM on the false positives of `linear`, the hardest after the first round."""
    window, count = linear.window, recipe.hik_negatives
    positives = positive_descriptors(examples, window, recipe.hik_copies, rng)
    mined: list[Array] = []
    hardness = None
    for _ in tqdm(range(recipe.hik_rounds), "HIK SVM"):
        mined.append(negative_descriptors(examples, window, linear.propose, count, rng, hardness))
        hik = fit_hik(positives, np.concatenate(mined), recipe)
        hardness = hik.margins
    return hik
