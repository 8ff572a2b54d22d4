"""AdaBoost over linear SVMs on HOG blocks, after Zhu et al., one level at a time."""

from itertools import combinations
from typing import NamedTuple

import numpy as np
from sklearn.svm import LinearSVC

from c4_core.arrays import Array
from c4_detector.hhm.cascade import FEATURES, MAX_WEIGHT, BoostedCascade
from c4_detector.hhm.matrices import CELLS
from c4_detector.training.hhm.samples import WindowSamples
from c4_detector.training.recipe import Recipe

# Windows are drawn by weight: a few to screen the blocks, and more to fit the best of them.
SCREENING_SAMPLES, FITTING_SAMPLES = 1500, 8000
SCREENING_RATIO = 12  # one block in this many passes the screening
FEATURE_GAIN = 5.0  # brings normalised features to about unit size
RIDGE = 0.01
SHRINKAGE = 0.6  # of each learner's weight
MAX_ALPHA, NEWTON_STEPS = 2, 4  # for finding that weight
EPSILON, MIN_HALF_RANGE = 1e-9, 1e-6  # against division by zero
TIE_MARGIN = 1e-4
SATURATION_QUANTILES = 0.005, 0.05, 0.15, 0.3, 0.45, 0.55, 0.7, 0.85, 0.95, 0.995
# No window weighs more than this quantile of its class: labels are often loose.
WEIGHT_CAP_QUANTILES = {1: 0.7, -1: 0.8}


class WeakLearner(NamedTuple):
    """One row of the arrays of a `BoostedCascade`."""

    block: Array
    weights: Array
    vote_parameters: Array


def with_level(
    cascade: BoostedCascade,
    samples: WindowSamples,
    learner_count: int,
    pass_rate: float,
    recipe: Recipe,
    rng: np.random.Generator,
) -> BoostedCascade:
    """The cascade with one more level, which passes `pass_rate` of the negatives that reach it."""
    rows = zip(cascade.blocks, cascade.weights, cascade.vote_parameters, strict=True)
    learners = [WeakLearner(*row) for row in rows]
    scores = sum((samples.votes(*learner) for learner in learners), np.zeros(len(samples.labels)))
    for _ in range(learner_count):
        weights = _sample_weights(scores, samples.labels)
        block = _best_block(samples, cascade.window, weights, recipe.hhm_blocks, rng)
        learners.append(_fit_learner(samples, block, weights, recipe.hhm_cost, rng))
        scores += samples.votes(*learners[-1])
    # Saturated votes tie. Negatives that do are rejected together, but never most of the people.
    positives, negatives = scores[samples.labels > 0], scores[samples.labels < 0]
    threshold = min(
        np.quantile(negatives, 1 - pass_rate) + TIE_MARGIN, np.median(positives) - TIE_MARGIN
    )
    return BoostedCascade(
        cascade.window,
        np.array([learner.block for learner in learners]),
        np.array([learner.weights for learner in learners]),
        np.array([learner.vote_parameters for learner in learners]),
        np.append(cascade.level_ends, len(learners)).astype(np.int32),
        np.append(cascade.thresholds, threshold).astype(np.float32),
    )


def _sample_weights(scores: Array, labels: Array) -> Array:
    """AdaBoost's sample weights, capped, and with the two classes weighing the same."""
    weights = np.exp(-labels * scores)
    for label, quantile in WEIGHT_CAP_QUANTILES.items():
        in_class = labels == label
        weights[in_class] = np.minimum(weights[in_class], np.quantile(weights[in_class], quantile))
        weights[in_class] /= 2 * weights[in_class].sum()
    return weights


def _resample(weights: Array, count: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """Draw windows by systematic resampling. Return their indices, and the count of each."""
    positions = (np.arange(count) + rng.random()) / count
    drawn = np.minimum(np.searchsorted(np.cumsum(weights), positions), len(weights) - 1)
    return np.unique(drawn, return_counts=True)


def _best_block(
    samples: WindowSamples,
    window: tuple[int, int],
    weights: Array,
    tries: int,
    rng: np.random.Generator,
) -> Array:
    """Of random blocks, the one that least squares fits best: an SVM for each would take hours."""
    sizes = np.array([cell for cell in CELLS if (2 * np.array(cell) <= window).all()])
    cells = rng.choice(sizes, tries)
    blocks = np.c_[rng.integers(0, window - 2 * cells + 1), cells].astype(np.int32)
    screened = max(tries // SCREENING_RATIO, 1)
    for count, best in (SCREENING_SAMPLES, screened), (FITTING_SAMPLES, 1):
        chosen, repeats = _resample(weights, count, rng)
        roots = np.sqrt(repeats / count).astype(np.float32)
        targets, explained = samples.labels[chosen] * roots, []
        for block in blocks:
            features = samples.features(block, chosen)
            features *= FEATURE_GAIN * roots[:, None]
            mean, cross_covariance = roots @ features, targets @ features
            covariance = features.T @ features - np.outer(mean, mean) + RIDGE * np.eye(FEATURES)
            cross_covariance -= mean * (targets @ roots)
            explained.append(cross_covariance @ np.linalg.solve(covariance, cross_covariance))
        blocks = blocks[np.argsort(explained)[-best:]]
    return blocks[0]


def _fit_learner(
    samples: WindowSamples, block: Array, weights: Array, cost: float, rng: np.random.Generator
) -> WeakLearner:
    """Fit a linear SVM to one block, and choose its vote's saturation and weight."""
    features = FEATURE_GAIN * samples.features(block)
    chosen, repeats = _resample(weights, FITTING_SAMPLES, rng)
    svm = LinearSVC(C=cost, dual=False, tol=0.01)
    svm.fit(features[chosen] - features[chosen].mean(axis=0), samples.labels[chosen], repeats)
    margins, labels = features @ svm.coef_[0], samples.labels
    low, high = _saturation(margins[chosen], labels[chosen], repeats / FITTING_SAMPLES)
    middle, half_range = (high + low) / 2, max((high - low) / 2, MIN_HALF_RANGE)
    votes = np.clip((margins - middle) / half_range, -1, 1)
    agreement, alpha = labels * (votes - weights @ votes), 0.0
    for _ in range(NEWTON_STEPS):  # Newton's method, on the exponential loss
        reweighted = weights * np.exp(-alpha * agreement)
        step = reweighted @ agreement / (reweighted @ agreement**2 + EPSILON)
        alpha = float(np.clip(alpha + step, 0, MAX_ALPHA))
    alpha, scale = SHRINKAGE * alpha, max(np.abs(svm.coef_).max(), EPSILON) / MAX_WEIGHT
    vote = np.array(
        [FEATURE_GAIN * scale / half_range, -middle / half_range, 1], np.float32
    ) * np.float32(alpha)
    return WeakLearner(block, np.rint(svm.coef_[0] / scale).astype(np.int16), vote)


def _saturation(margins: Array, labels: Array, weights: Array) -> tuple[float, float]:
    """The margins beyond which a vote stops growing, chosen to agree best with the labels."""
    ranges = np.array(list(combinations(np.quantile(margins, SATURATION_QUANTILES), 2)))
    votes = np.clip(margins, ranges[:, :1], ranges[:, 1:])
    votes -= (votes @ weights)[:, None]
    low, high = ranges[
        np.argmax((votes @ (weights * labels)) ** 2 / (votes**2 @ weights + EPSILON))
    ]
    return low, high
