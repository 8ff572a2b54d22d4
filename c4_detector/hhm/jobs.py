"""Which matrices a search needs, and which detectors scan which of their windows."""

import math
from collections.abc import Iterator
from functools import lru_cache
from itertools import count, product
from typing import NamedTuple

from c4_detector.c4.pyramid import Boxes, Strip, regions_of
from c4_detector.hhm.matrices import PATCH, Area

PERSON = 0.8  # of a window's height
OVERHANG = 0.25, 0.16  # how far a window may leave the image, as shares of its width and height
SMALLER = 0.93  # a detector also finds people this much smaller than its own
TILE = 256  # corners a side, which bounds the matrices' memory in a large image

Windows = tuple[tuple[int, int], ...]


class Job(NamedTuple):
    """One hierarchy of matrices, at a step of `PATCH << octave` pixels."""

    octave: int
    area: Area
    scans: list[tuple[int, Area]]  # a detector, and its windows' corners

    def patches(self) -> Area:
        """`area`, in the patches of the first octave."""
        left, top, right, bottom = (side << self.octave for side in self.area)
        return left, top, right, bottom

    def within(self) -> list[tuple[int, Area]]:
        """`scans`, with the corners counted from the top left of `area`."""
        x, y = self.area[:2]
        return [(index, (a - x, b - y, c - x, d - y)) for index, (a, b, c, d) in self.scans]


@lru_cache(maxsize=16)  # a camera asks for the same whole-frame search every time
def jobs_of(
    size: tuple[int, int], windows: Windows, min_height: float, boxes: Boxes, strip: Strip
) -> list[Job]:
    """Finest octave first. Scans share a hierarchy where that saves additions."""
    jobs: list[Job] = []
    for octave in count():
        unit, first = PATCH << octave, len(jobs)
        grid = size[0] // unit, size[1] // unit
        if min(grid) < 4:
            break
        for index, window in enumerate(windows):
            height = PERSON * window[1] * unit
            if height >= SMALLER * min_height:
                for region in regions_of(boxes, strip, size[0], height, (0, 0)):
                    for corners in _tiles([side / unit for side in region], window, grid):
                        _add(
                            jobs, first, Job(octave, _covered(corners, window), [(index, corners)])
                        )
    return jobs


def bounds(first: Area, second: Area) -> Area:
    left, top, right, bottom = zip(first, second, strict=True)
    return min(left), min(top), max(right), max(bottom)


def _tiles(middles: list[float], window: tuple[int, int], grid: tuple[int, int]) -> Iterator[Area]:
    """The corners of the windows that have their middles in a region, and are in the image."""
    spans = []
    for axis, side in enumerate(window):
        overhang = round(OVERHANG[axis] * side)
        start = math.ceil(max(middles[axis] - side / 2, -overhang))
        end = math.floor(min(middles[axis + 2] - side / 2, grid[axis] - side + overhang)) + 1
        spans.append([(each, min(each + TILE, end)) for each in range(start, end, TILE)])
    return ((left, top, right, bottom) for (left, right), (top, bottom) in product(*spans))


def _covered(corners: Area, window: tuple[int, int]) -> Area:
    return *corners[:2], corners[2] + window[0] - 1, corners[3] + window[1] - 1


def _add(jobs: list[Job], first: int, new: Job) -> None:
    for index, job in enumerate(jobs[first:], first):
        joined = bounds(job.area, new.area)
        if _size(joined) < min(_size(job.area) + _size(new.area), 2 * TILE**2):
            jobs[index] = Job(job.octave, joined, job.scans + new.scans)
            return
    jobs.append(new)


def _size(area: Area) -> int:
    return (area[2] - area[0]) * (area[3] - area[1])
