"""The paper's training of the two SVM layers."""

from dataclasses import replace

import numpy as np
from tqdm import tqdm

from c4_core.arrays import Array
from c4_detector import MIN_HEIGHT, kernels
from c4_detector.c4.pyramid import Pyramid, Search
from c4_detector.c4.svm import PEAK_REACH, HikLayer, LinearLayer
from c4_detector.c4.window import Window
from c4_detector.training.c4.descriptors import negatives, positives
from c4_detector.training.c4.svm import fit_hik, fit_linear
from c4_detector.training.examples import Example
from c4_detector.training.recipe import Recipe


def first_layer(
    examples: list[Example], window: Window, recipe: Recipe, random: np.random.Generator
) -> LinearLayer:
    """Each round mines the windows that every SVM so far lets through, and fits another to them.

    The layer is then fitted to the negatives of all the rounds together.
    """
    people = positives(examples, window, recipe.linear_copies, random)
    committee: list[LinearLayer] = []

    def survivors(codes: Array) -> Array:
        if not committee:
            return random.integers(0, np.subtract(codes.shape[::-1], window.span) + 1, (8, 2))
        return kernels.peaks(np.minimum.reduce([svm.scan(codes) for svm in committee]), PEAK_REACH)

    mined = []
    rounds = tqdm(range(recipe.bootstrap_rounds), "layer 1")
    for _ in rounds:
        mined.append(negatives(examples, window, survivors, recipe.bootstrap_negatives, random))
        rounds.set_postfix(negatives=len(mined[-1]))
        # Each round samples new scales, so a trickle of survivors never quite dries up.
        if len(mined[-1]) < recipe.bootstrap_negatives / 10:
            break
        committee.append(fit_linear(window, people, mined[-1], recipe))
    return fit_linear(window, people, np.concatenate(mined), recipe)


def with_pass_rate(
    linear: LinearLayer, examples: list[Example], proposals: int, windows: int
) -> LinearLayer:
    """Move the bias so that an average frame has `proposals` peaks where `windows` pass."""
    lenient = round(1.5 / linear.unit)
    deciding = []  # of each peak, the score of the last window that it needs
    for example in examples:
        for level in Pyramid(example.image).levels(linear.window, Search(MIN_HEIGHT)):
            scores = linear.scan(level.codes)
            padded = np.pad(scores, PEAK_REACH, constant_values=-lenient)
            around = np.lib.stride_tricks.sliding_window_view(padded, (2 * PEAK_REACH + 1,) * 2)
            x, y = kernels.peaks(scores + lenient, PEAK_REACH)[:, :2].T // kernels.STRIDE
            deciding.append(np.sort(around[y, x].reshape(len(x), around[0, 0].size))[:, -windows])
    ranked = np.sort(np.concatenate(deciding))[::-1]
    frames = sum(each.image.shape[0] * each.image.shape[1] for each in examples) / (640 * 480)
    return replace(linear, bias=linear.bias - int(ranked[: round(proposals * frames) + 1][-1]))


def second_layer(
    examples: list[Example], linear: LinearLayer, recipe: Recipe, random: np.random.Generator
) -> HikLayer:
    window, count = linear.window, recipe.hik_negatives
    people = positives(examples, window, recipe.hik_copies, random)
    mined: list[Array] = []
    hardness = None
    for _ in tqdm(range(recipe.hik_rounds), "layer 2"):
        mined.append(negatives(examples, window, linear.propose, count, random, hardness))
        hik = fit_hik(people, np.concatenate(mined), recipe)
        hardness = hik.margins
    return hik
