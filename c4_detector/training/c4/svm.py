"""Fitting the two kinds of SVM to CENTRIST descriptors."""

import numpy as np
from sklearn.svm import LinearSVC
from tqdm import tqdm

from c4_core.arrays import Array
from c4_detector import kernels
from c4_detector.c4.kernels import BINS
from c4_detector.c4.svm import HikSvm, LinearSvm
from c4_detector.c4.window import Window
from c4_detector.training.recipe import Recipe

HIK_EPOCHS = 8
RMS_OFFSET = 0.5  # keeps a bin that is nearly always empty from being amplified
BIAS_WEIGHT = 100.0  # the square of a constant feature, which stands in for the bias


def fit_linear(window: Window, positives: Array, negatives: Array, recipe: Recipe) -> LinearSvm:
    """A linear SVM on raw counts, with the two classes weighing the same."""
    counts = np.concatenate([positives, negatives], dtype=float)
    # A few codes are far commoner than the rest. Evening out the bins, which folds back into the
    # weights, keeps those from taking over the fit. Zeros stay zeros, which liblinear skips.
    bin_rms = np.sqrt(np.mean(np.square(negatives, dtype=np.float32), axis=0)) + RMS_OFFSET
    counts /= bin_rms
    svm = LinearSVC(
        C=recipe.linear_cost,
        dual=True,
        tol=0.1,
        class_weight="balanced",
        intercept_scaling=BIAS_WEIGHT**0.5,
        random_state=recipe.seed,
    ).fit(counts, np.arange(len(counts)) < len(positives))
    return LinearSvm.quantised(window, svm.coef_[0] / bin_rms, svm.intercept_[0])


def fit_hik(positives: Array, negatives: Array, recipe: Recipe, epochs: int = HIK_EPOCHS) -> HikSvm:
    """A histogram-intersection SVM, by dual coordinate descent.

    min(a, b) is the dot product of a and b written in unary, so this is a linear SVM with one
    weight for each step of each bin's count. Summing the steps gives the look-up table.
    scikit-learn would need the Gram matrix, or the unary features, in memory: tens of gigabytes.
    """
    counts = np.concatenate([positives, negatives])
    labels = np.where(np.arange(len(counts)) < len(positives), 1.0, -1.0)
    alphas, bias = np.zeros(len(counts)), np.zeros(1)
    steps = np.zeros((BINS, recipe.max_count), np.float32)
    rng = np.random.default_rng(recipe.seed)
    for _ in tqdm(range(epochs), "fitting", leave=False):
        order = rng.permutation(len(counts))
        kernels.loops.hik_epoch(
            counts, labels, recipe.hik_cost, order, alphas, steps, bias, BIAS_WEIGHT
        )
    table = np.vstack([np.zeros(BINS), steps.cumsum(axis=1).T])
    return HikSvm.quantised(table, float(bias[0]))
