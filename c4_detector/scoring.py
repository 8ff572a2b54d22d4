"""Miss rate against false positives per image (FPPI), as pedestrian benchmarks measure it."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from c4_core.arrays import Array
from c4_core.boxes import PERSON_ASPECT, iou, with_aspect
from c4_core.errors import InputError
from c4_detector.grouping import SCORE

MIN_IOU = 0.5
MIN_FALSE_HEIGHT_PX = 80  # a shorter unmatched detection is not counted
REFERENCE_FPPI = np.logspace(-2, 0, 9)
MIN_MISS_RATE = 1e-10  # keeps the logarithm finite


@dataclass
class Curve:
    """Recall against FPPI, as the score and the outcome of each counted detection, best first."""

    scores: Array
    hits: Array  # true for a true positive
    people: int
    images: int

    @property
    def recall(self) -> Array:
        """The recall down to each detection."""
        return np.cumsum(self.hits) / self.people

    @property
    def fppi(self) -> Array:
        """The false positives per image down to each detection."""
        return np.cumsum(~self.hits) / self.images

    def recall_at(self, fppi: float) -> float:
        """The best recall with no more false positives than this."""
        return float(self.recall[self.fppi <= fppi].max(initial=0))

    def threshold_at(self, fppi: float) -> float:
        """The lowest score at which there are still no more false positives than this."""
        return float(self.scores[self.fppi <= fppi].min(initial=1))

    def at_threshold(self, threshold: float) -> tuple[float, float]:
        """Recall and FPPI of the detections that score at least `threshold`."""
        kept = self.hits[self.scores >= threshold]
        return float(kept.sum() / self.people), float((~kept).sum() / self.images)

    @property
    def miss_rate(self) -> float:
        """The geometric mean of the miss rate at nine FPPI values from 0.01 to 1."""
        misses = [max(1 - self.recall_at(fppi), MIN_MISS_RATE) for fppi in REFERENCE_FPPI]
        return float(np.exp(np.mean(np.log(misses))))

    @property
    def summary(self) -> str:
        """The main figures, in one line."""
        return (
            f"{self.people} people in {self.images} photos: "
            f"{self.recall_at(1):.1%} found at 1 FPPI, miss rate {self.miss_rate:.1%}"
        )


def benchmark_iou(first: Array, second: Array) -> Array:
    """The IoU of each pair, once every box has been given `PERSON_ASPECT`."""
    return iou(with_aspect(first, PERSON_ASPECT), with_aspect(second, PERSON_ASPECT))


def match(detections: Array, people: Array) -> Array:
    """Which detections hit a person. They claim people in score order, each person once."""
    overlap = benchmark_iou(detections, people)
    hits = np.zeros(len(detections), bool)
    for row in np.argsort(-detections[:, SCORE], kind="stable"):
        if overlap[row].max(initial=0) >= MIN_IOU:
            hits[row] = True
            overlap[:, overlap[row].argmax()] = 0
    return hits


def without_ignored(detections: Array, people: Array, ignored: Array) -> Array:
    """The detections, less those that hit only someone who counts neither way."""
    return detections[match(detections, people) | ~match(detections, ignored)]


def score(results: Iterable[tuple[Array, Array]]) -> Curve:
    """Build the curve from each image's (N, 5) detections and (M, 4) labelled people."""
    scores, hits, total = [], [], 0
    for detections, people in results:
        hit = match(detections, people)
        counted = hit | (detections[:, 3] >= MIN_FALSE_HEIGHT_PX)
        scores.append(detections[counted, SCORE])
        hits.append(hit[counted])
        total += len(people)
    if not total:
        raise InputError("the photos hold no labelled people to score against")
    order = np.argsort(-np.concatenate(scores), kind="stable")
    return Curve(np.concatenate(scores)[order], np.concatenate(hits)[order], total, len(scores))
