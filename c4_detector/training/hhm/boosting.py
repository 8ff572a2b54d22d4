"""AdaBoost over linear SVMs on HOG blocks, after Zhu et al., one level at a time."""

from itertools import combinations

import numpy as np
from sklearn.svm import LinearSVC

from c4_core.arrays import Array
from c4_detector.hhm.cascade import FEATURES, MAX_WEIGHT, Boosted
from c4_detector.hhm.matrices import CELLS
from c4_detector.training.hhm.samples import Samples
from c4_detector.training.recipe import Recipe

SCREENED, FITTED = 1500, 8000  # windows drawn by weight: to rank the blocks, and for the SVM
GAIN = 5.0  # brings normalised features to about unit size
RIDGE = 0.01
SHRINKAGE = 0.6
TIE = 1e-4
SATURATIONS = 0.005, 0.05, 0.15, 0.3, 0.45, 0.55, 0.7, 0.85, 0.95, 0.995  # quantiles of the margin
# No window weighs more than this quantile of its class: labels are often loose.
HEAVIEST = {1: 0.7, -1: 0.8}


def with_level(
    detector: Boosted,
    samples: Samples,
    learners: int,
    passing: float,
    recipe: Recipe,
    random: np.random.Generator,
) -> Boosted:
    """`detector` and one more level, which passes this share of the negatives that reach it."""
    chosen = list(zip(detector.blocks, detector.weights, detector.votes, strict=True))
    scores = sum((samples.votes(*each) for each in chosen), np.zeros(len(samples.signs)))
    for _ in range(learners):
        weights = _weights(scores, samples.signs)
        block = _best_block(samples, detector.window, weights, recipe.hhm_blocks, random)
        chosen.append(_learner(samples, block, weights, recipe.hhm_cost, random))
        scores += samples.votes(*chosen[-1])
    # Saturated votes tie. Negatives that do are rejected together, but never most of the people.
    people, others = scores[samples.signs > 0], scores[samples.signs < 0]
    threshold = min(np.quantile(others, 1 - passing) + TIE, np.median(people) - TIE)
    blocks, whole_weights, votes = (np.array(each) for each in zip(*chosen, strict=True))
    ends = np.append(detector.ends, len(chosen)).astype(np.int32)
    thresholds = np.append(detector.thresholds, threshold).astype(np.float32)
    return Boosted(detector.window, blocks, whole_weights, votes, ends, thresholds)


def _weights(scores: Array, signs: Array) -> Array:
    """AdaBoost's, with the two classes weighing the same."""
    weights = np.exp(-signs * scores)
    for sign, heaviest in HEAVIEST.items():
        side = signs == sign
        weights[side] = np.minimum(weights[side], np.quantile(weights[side], heaviest))
        weights[side] /= 2 * weights[side].sum()
    return weights


def _drawn(weights: Array, count: int, random: np.random.Generator) -> tuple[Array, Array]:
    """Systematic resampling: which windows, and how many times each."""
    marks = (np.arange(count) + random.random()) / count
    drawn = np.minimum(np.searchsorted(np.cumsum(weights), marks), len(weights) - 1)
    return np.unique(drawn, return_counts=True)


def _best_block(
    samples: Samples,
    window: tuple[int, int],
    weights: Array,
    tries: int,
    random: np.random.Generator,
) -> Array:
    """Of random blocks, the one that least squares fits best: an SVM for each would take hours."""
    sizes = np.array([cell for cell in CELLS if (2 * np.array(cell) <= window).all()])
    cells = random.choice(sizes, tries)
    blocks = np.c_[random.integers(0, window - 2 * cells + 1), cells].astype(np.int32)
    for count, best in (SCREENED, max(tries // 12, 1)), (FITTED, 1):
        chosen, times = _drawn(weights, count, random)
        roots = np.sqrt(times / count).astype(np.float32)
        targets, merits = samples.signs[chosen] * roots, []
        for block in blocks:
            features = samples.features(block, chosen)
            features *= GAIN * roots[:, None]
            mean, lean = roots @ features, targets @ features
            spread = features.T @ features - np.outer(mean, mean) + RIDGE * np.eye(FEATURES)
            lean -= mean * (targets @ roots)
            merits.append(lean @ np.linalg.solve(spread, lean))
        blocks = blocks[np.argsort(merits)[-best:]]
    return blocks[0]


def _learner(
    samples: Samples, block: Array, weights: Array, cost: float, random: np.random.Generator
) -> tuple[Array, Array, Array]:
    """The block, its SVM's whole weights, and the gain, bias and limit of its vote."""
    features, (chosen, times) = GAIN * samples.features(block), _drawn(weights, FITTED, random)
    svm = LinearSVC(C=cost, dual=False, tol=0.01)
    svm.fit(features[chosen] - features[chosen].mean(axis=0), samples.signs[chosen], times)
    margins, signs = features @ svm.coef_[0], samples.signs
    low, high = _saturation(margins[chosen], signs[chosen], times / FITTED)
    middle, reach = (high + low) / 2, max((high - low) / 2, 1e-6)
    votes = np.clip((margins - middle) / reach, -1, 1)
    agreement, say = signs * (votes - weights @ votes), 0.0
    for _ in range(4):  # Newton's method, on the exponential loss
        after = weights * np.exp(-say * agreement)
        say = float(np.clip(say + after @ agreement / (after @ agreement**2 + 1e-9), 0, 2))
    say, unit = SHRINKAGE * say, max(np.abs(svm.coef_).max(), 1e-9) / MAX_WEIGHT
    vote = np.array([GAIN * unit / reach, -middle / reach, 1], np.float32) * np.float32(say)
    return block, np.rint(svm.coef_[0] / unit).astype(np.int16), vote


def _saturation(margins: Array, signs: Array, weights: Array) -> tuple[float, float]:
    """The margins beyond which a vote stops growing: those that make it agree best with `signs`."""
    ranges = np.array(list(combinations(np.quantile(margins, SATURATIONS), 2)))
    votes = np.clip(margins, ranges[:, :1], ranges[:, 1:])
    votes -= (votes @ weights)[:, None]
    low, high = ranges[np.argmax((votes @ (weights * signs)) ** 2 / (votes**2 @ weights + 1e-9))]
    return low, high
