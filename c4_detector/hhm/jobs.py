"""Plans a search: which matrices to build, and which windows each cascade scans in them."""

import math
from collections.abc import Iterator
from functools import lru_cache
from itertools import count, product
from typing import NamedTuple

from c4_detector.hhm.matrices import PATCH, Area
from c4_detector.search import BoxTuples, Strip, search_regions

PERSON_HEIGHT_SHARE = 0.8  # of a window's height
OVERHANG = 0.25, 0.16  # how far a window may leave the image, as shares of its width and height
MIN_RELATIVE_HEIGHT = 0.93  # a cascade also finds people this much smaller than its own
MIN_GRID = 4  # patches a side: the octaves end at a smaller image
TILE = 256  # corners a side, which bounds the matrices' memory in a large image


class Job(NamedTuple):
    """One hierarchy of matrices, at a step of `PATCH << octave` pixels, and the scans of it."""

    octave: int
    area: Area
    scans: list[tuple[int, Area]]  # a cascade's index, and the area of its windows' corners

    def first_octave_area(self) -> Area:
        """`area`, in the patches of the first octave."""
        left, top, right, bottom = (side << self.octave for side in self.area)
        return left, top, right, bottom

    def local_scans(self) -> list[tuple[int, Area]]:
        """`scans`, with the corners counted from the top left of `area`."""
        x, y = self.area[:2]
        return [
            (index, (left - x, top - y, right - x, bottom - y))
            for index, (left, top, right, bottom) in self.scans
        ]


@lru_cache(maxsize=16)  # a camera asks for the same whole-frame search every time
def plan_jobs(
    image_size: tuple[int, int],
    windows: tuple[tuple[int, int], ...],
    min_height: float,
    hypotheses: BoxTuples,
    strip: Strip | None,
) -> list[Job]:
    """The jobs of a search, finest octave first. Scans share one where that saves additions."""
    (width, height), jobs = image_size, []
    for octave in count():
        patch_px = PATCH << octave
        grid = width // patch_px, height // patch_px
        if min(grid) < MIN_GRID:
            break
        octave_jobs: list[Job] = []
        for index, window in enumerate(windows):
            person_height = PERSON_HEIGHT_SHARE * window[1] * patch_px
            if person_height < MIN_RELATIVE_HEIGHT * min_height:
                continue
            for region in search_regions(hypotheses, strip, width, person_height, (0, 0)):
                for corners in _tiles([side / patch_px for side in region], window, grid):
                    job = Job(octave, _covered(corners, window), [(index, corners)])
                    _merge_or_append(octave_jobs, job)
        jobs += octave_jobs
    return jobs


def union(first: Area, second: Area) -> Area:
    """The smallest area that holds both."""
    left, top, right, bottom = zip(first, second, strict=True)
    return min(left), min(top), max(right), max(bottom)


def _tiles(region: list[float], window: tuple[int, int], grid: tuple[int, int]) -> Iterator[Area]:
    """The corners of the windows that are centred in a region and lie in the image, by tile."""
    spans = []
    for axis, side in enumerate(window):
        overhang = round(OVERHANG[axis] * side)
        start = math.ceil(max(region[axis] - side / 2, -overhang))
        end = math.floor(min(region[axis + 2] - side / 2, grid[axis] - side + overhang)) + 1
        spans.append([(first, min(first + TILE, end)) for first in range(start, end, TILE)])
    return ((left, top, right, bottom) for (left, right), (top, bottom) in product(*spans))


def _covered(corners: Area, window: tuple[int, int]) -> Area:
    """The patches that the windows at these corners read."""
    left, top, right, bottom = corners
    return left, top, right + window[0] - 1, bottom + window[1] - 1


def _merge_or_append(jobs: list[Job], new: Job) -> None:
    """Merge `new` into the first job with which it needs fewer patches, or else append it."""
    for index, job in enumerate(jobs):
        joined = union(job.area, new.area)
        if _patch_count(joined) < min(_patch_count(job.area) + _patch_count(new.area), 2 * TILE**2):
            jobs[index] = Job(job.octave, joined, job.scans + new.scans)
            return
    jobs.append(new)


def _patch_count(area: Area) -> int:
    left, top, right, bottom = area
    return (right - left) * (bottom - top)
