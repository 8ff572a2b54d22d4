"""Miss rate against false positives per image (FPPI), as pedestrian benchmarks measure it."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from c4_core.arrays import Array
from c4_core.boxes import iou, with_aspect
from c4_core.errors import InputError

ASPECT = 0.41
MIN_OVERLAP = 0.5
MIN_FALSE_HEIGHT = 80


@dataclass
class Curve:
    """Every counted detection, best first."""

    scores: Array
    hits: Array
    people: int
    images: int

    @property
    def recall(self) -> Array:
        return np.cumsum(self.hits) / self.people

    @property
    def fppi(self) -> Array:
        return np.cumsum(~self.hits) / self.images

    def recall_at(self, fppi: float) -> float:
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
        misses = [max(1 - self.recall_at(fppi), 1e-10) for fppi in np.logspace(-2, 0, 9)]
        return float(np.exp(np.mean(np.log(misses))))

    @property
    def summary(self) -> str:
        return (
            f"{self.people} people in {self.images} photos: "
            f"{self.recall_at(1):.1%} found at 1 FPPI, miss rate {self.miss_rate:.1%}"
        )


def match(found: Array, people: Array) -> Array:
    """Which detections hit a person. They claim people in score order, each person once."""
    overlap = iou(with_aspect(found, ASPECT), with_aspect(people, ASPECT))
    hits = np.zeros(len(found), bool)
    for row in np.argsort(-found[:, 4], kind="stable"):
        if overlap[row].max(initial=0) >= MIN_OVERLAP:
            hits[row] = True
            overlap[:, overlap[row].argmax()] = 0
    return hits


def score(results: Iterable[tuple[Array, Array]]) -> Curve:
    """Build the curve from each image's (N, 5) detections and (M, 4) labelled people."""
    scores, hits, total = [], [], 0
    for found, people in results:
        hit = match(found, people)
        counted = hit | (found[:, 3] >= MIN_FALSE_HEIGHT)
        scores.append(found[counted, 4])
        hits.append(hit[counted])
        total += len(people)
    if not total:
        raise InputError("the photos hold no labelled people to score against")
    order = np.argsort(-np.concatenate(scores), kind="stable")
    return Curve(np.concatenate(scores)[order], np.concatenate(hits)[order], total, len(scores))
