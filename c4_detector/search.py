"""What a detector is asked to search, and the image regions that this needs at each scale."""

import math
from dataclasses import dataclass, field

import numpy as np

from c4_core.arrays import Array

# How wrong a hypothesis may be: a factor in height, and a shift as a share of the height.
HEIGHT_TOLERANCE = 1.3
SHIFT_TOLERANCE = 0.14
WHOLE_WIDTH = 0, 1

BoxTuples = tuple[tuple[float, ...], ...]
Strip = tuple[float, float]  # left and right, as shares of the image's width
Region = tuple[float, float, float, float]  # left, top, right, bottom in pixels; may be infinite


@dataclass
class Search:
    """The people to look for: those near a hypothesis, and those centred in the strip, if any."""

    min_height: float  # in pixels
    hypotheses: Array = field(default_factory=lambda: np.empty((0, 4)))  # (N, 4) rough boxes
    strip: Strip | None = WHOLE_WIDTH

    def cache_key(self) -> tuple[BoxTuples, Strip | None]:
        """The hypotheses and the strip, in a hashable form."""
        strip = (self.strip[0], self.strip[1]) if self.strip else None
        return tuple(map(tuple, self.hypotheses.tolist())), strip


def search_regions(
    hypotheses: BoxTuples,
    strip: Strip | None,
    image_width: int,
    person_height: float,
    margin: tuple[float, float],
) -> list[Region]:
    """The regions to scan for people of about this height, joined where that saves pixels.

    Each holds the points where such a person may be centred, and an (x, y) `margin` around them.
    """
    start, end = math.inf, -math.inf
    if strip:
        start = strip[0] * image_width if strip[0] > 0 else -math.inf
        end = strip[1] * image_width if strip[1] < 1 else math.inf
    half_width, half_height = (side + SHIFT_TOLERANCE * person_height for side in margin)
    centres = sorted(
        (x + w / 2, y + h / 2)
        for x, y, w, h in hypotheses
        if 1 / HEIGHT_TOLERANCE <= h / person_height <= HEIGHT_TOLERANCE
        and not start <= x + w / 2 <= end
    )
    regions: list[Region] = []
    for x, y in centres:
        left, top, right, bottom = x - half_width, y - half_height, x + half_width, y + half_height
        region = left, top, right, bottom
        if regions:
            last_left, last_top, _, last_bottom = regions[-1]
            joined = last_left, min(last_top, top), right, max(last_bottom, bottom)
            if _area(joined) < _area(regions[-1]) + _area(region):
                regions[-1] = joined
                continue
        regions.append(region)
    if strip:
        regions.append((start - margin[0], -math.inf, end + margin[0], math.inf))
    return regions


def _area(region: Region) -> float:
    left, top, right, bottom = region
    return (right - left) * (bottom - top)
