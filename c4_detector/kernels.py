"""Checked entry points to the compiled loops of C4 (Wu, Geyer and Rehg, ICRA 2011)."""

import os
from importlib import import_module
from types import ModuleType

import numpy as np

from c4_core.arrays import Array
from c4_core.errors import InputError
from c4_detector.c4.window import Window

BINS = 8 * 3 * 256
CODE_BORDER = 2  # Sobel and census each use up one pixel on every side
STRIDE = 2
MAX_WEIGHT = 32767 // 96  # a 2x2 cell adds 4 x 24 weights in an int16 lane
MAX_CROP = 64  # pixels a side
MAX_ROW = 2**15
# In 256ths of a grey level. RandomState's stream is frozen, so stored models stay valid.
DITHER = np.random.RandomState(0).randint(0, 512, 4096 + MAX_ROW).astype(np.uint16)


def instruction_sets() -> dict[str, ModuleType]:
    """The builds of the loops that this CPU can run, fastest last."""
    builds = {"baseline": import_module("c4_detector._loops")}
    if builds["baseline"].has_avx2():
        builds["avx2"] = import_module("c4_detector._loops_avx2")
    return builds


_builds = instruction_sets()
INSTRUCTION_SET = os.environ.get("C4_INSTRUCTION_SET") or list(_builds)[-1]
if INSTRUCTION_SET not in _builds:
    raise InputError(f"C4_INSTRUCTION_SET must be {' or '.join(_builds)} on this CPU")
loops = _builds[INSTRUCTION_SET]


def halve(image: Array) -> Array:
    """The rounded mean of each 2x2 pixels, of 1, 3 or 8 channels. It never shrinks below 2x2."""
    if min(image.shape[:2]) < 4:
        return image
    pixels = np.ascontiguousarray(image.reshape(*image.shape[:2], -1))
    height, width, channels = pixels.shape
    out = np.empty((height // 2, width // 2, channels), np.uint8)
    loops.halve(pixels, np.empty(2 * width * channels + 16, np.int16), out)
    return out.reshape(out.shape[: image.ndim])


def resample(grey: Array, left: float, top: float, step: float, shape: tuple[int, int]) -> Array:
    """Bilinear samples `step` apart from pixel centre (left, top), mirrored past the borders.

    They are rounded with a fixed dither. A perfectly flat wall would otherwise be all ties, so
    all one census code, and that one bin would outweigh the person in front of it.
    """
    if min(grey.shape) < 2 or shape[1] > MAX_ROW:
        raise ValueError(f"the image must be at least 2x2, and the result at most {MAX_ROW} wide")
    out, width = np.empty(shape, np.uint8), shape[1]
    if out.size:
        scratch = (
            np.empty(grey.shape[1], np.uint8),
            np.empty(width, np.int32),
            np.empty((2, width), np.uint16),
        )
        fixed = (round(value * 2**16) for value in (left, top, step))
        loops.resample(np.ascontiguousarray(grey), *fixed, DITHER, *scratch, out)
    return out


def contour_codes(grey: Array) -> Array:
    """The census transform of the squared Sobel magnitude: uint8, 4 pixels smaller each way."""
    height, width = (max(side - 2 * CODE_BORDER, 0) for side in grey.shape)
    codes = np.empty((height, width), np.uint8)
    if codes.size:
        loops.contour_codes(np.ascontiguousarray(grey), np.empty((4, width + 2), np.int32), codes)
    return codes


def scan_table(weights: Array) -> Array:
    """Lay out a linear SVM's 6,144 whole weights as [column][code][row], for `linear_scores`."""
    if weights.min() < -MAX_WEIGHT or weights.max() > MAX_WEIGHT:
        raise ValueError(f"linear weights must lie within +/-{MAX_WEIGHT}")
    return np.ascontiguousarray(weights.reshape(8, 3, 256).transpose(1, 2, 0), np.int16)


def linear_scores(codes: Array, window: Window, table: Array, bias: int) -> Array:
    """The linear SVM's int32 score of every window, at stride 2, without building histograms."""
    if table.shape != (3, 256, 8):
        raise ValueError("the table must come from scan_table")
    rows = max((codes.shape[0] - window.span[1]) // STRIDE + 1, 0)
    columns = max((codes.shape[1] - window.span[0]) // STRIDE + 1, 0)
    scores = np.empty((rows, columns), np.int32)
    if scores.size:
        height, width = window.block_height, window.block_width
        cells = columns + width - 2
        scratch = (
            np.zeros((height // 2, 8 * cells), np.int16),
            np.zeros((height, cells), np.int16),
            np.zeros(cells, np.int32),
        )
        codes = np.ascontiguousarray(codes)
        loops.linear_scores(codes, height, width, table, bias, *scratch, scores)
    return scores


def peaks(scores: Array, reach: int) -> Array:
    """Positive scores that are the best within `reach` cells; of equals, the first.

    Each int32 row is the corner's x and y, the score, and how many within reach are positive.
    """
    rows, columns = scores.shape
    found = np.empty(((rows // (reach + 1) + 1) * (columns // (reach + 1) + 1), 4), np.int32)
    return found[: loops.peaks(np.ascontiguousarray(scores), reach, found)]


def histograms(codes: Array, window: Window, corners: Array) -> Array:
    """The CENTRIST descriptor, 6,144 uint16 counts, of the window at each (x, y) corner."""
    corners = np.ascontiguousarray(corners[:, :2], np.int32)
    last = (codes.shape[1] - window.span[0], codes.shape[0] - window.span[1])
    if not all(0 <= x <= last[0] and 0 <= y <= last[1] for x, y in corners.tolist()):
        raise ValueError("a window lies outside the image")
    counts = np.empty((len(corners), BINS), np.uint16)
    loops.histograms(
        np.ascontiguousarray(codes), window.block_height, window.block_width, corners, counts
    )
    return counts


def table_sums(counts: Array, table: Array) -> Array:
    """Sum `table[count, bin]` over each descriptor. Counts past the last row use that row."""
    if counts.shape[1] != BINS or table.shape[1] != BINS or not len(table):
        raise ValueError(f"descriptors and table must have {BINS} bins")
    sums = np.empty(len(counts), np.int32)
    loops.table_sums(np.ascontiguousarray(counts), np.ascontiguousarray(table), sums)
    return sums


def crops(image: Array, regions: Array, chosen: Array, out: Array) -> None:
    """Fill `out[chosen]`, which starts as zeros, with bilinear samples of (x, y, w, h) `regions`.

    Each is BGR, less its mean, over its standard deviation plus 8. Outside the image stays zero.
    """
    if min(image.shape[:2]) < 2 or out.shape[2] > MAX_CROP or out.shape[3] != 3:
        raise ValueError("the image is too small, or the crops are not of a usable shape")
    pixels = np.ascontiguousarray(image.reshape(*image.shape[:2], -1))
    loops.crops(pixels, regions, chosen, np.empty(3 * image.shape[1] + 8, np.int16), out)
