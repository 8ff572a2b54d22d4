"""Checked entry points to the compiled loops of C4."""

import numpy as np

from c4_core.arrays import Array
from c4_detector import kernels
from c4_detector.c4.window import SUPER_COLUMNS, SUPER_ROWS, Window

CODES = 256  # values of a census code
BINS = SUPER_ROWS * SUPER_COLUMNS * CODES  # of a CENTRIST descriptor
CODE_BORDER = 2  # Sobel and census each use up one pixel on every side
STRIDE = 2  # codes between windows
# The scan adds a weight for each super-block and each code of a 2x2 cell, in one int16.
MAX_WEIGHT = (2**15 - 1) // (SUPER_ROWS * SUPER_COLUMNS * STRIDE**2)
PEAK_SCORE, PEAK_SUPPORT = 2, 3  # the columns of a peak after its x and y


def sobel_census(grey: Array) -> Array:
    """The census transform of the squared Sobel magnitude: uint8, 4 pixels smaller each way."""
    height, width = (max(side - 2 * CODE_BORDER, 0) for side in grey.shape)
    codes = np.empty((height, width), np.uint8)
    if codes.size:
        ring = np.empty((4, width + 2), np.int32)  # three Sobel rows, and one of wide codes
        kernels.loops.sobel_census(np.ascontiguousarray(grey), ring, codes)
    return codes


def scan_table(weights: Array) -> Array:
    """Lay out a linear SVM's integer weights as [column][code][row], for `linear_scores`."""
    if weights.min() < -MAX_WEIGHT or weights.max() > MAX_WEIGHT:
        raise ValueError(f"linear weights must lie within +/-{MAX_WEIGHT}")
    by_super_block = weights.reshape(SUPER_ROWS, SUPER_COLUMNS, CODES)
    return np.ascontiguousarray(by_super_block.transpose(1, 2, 0), np.int16)


def linear_scores(codes: Array, window: Window, table: Array, bias: int) -> Array:
    """The linear SVM's int32 score of every window, `STRIDE` apart, without any histograms."""
    if table.shape != (SUPER_COLUMNS, CODES, SUPER_ROWS):
        raise ValueError("the table must come from scan_table")
    rows = max((codes.shape[0] - window.span[1]) // STRIDE + 1, 0)
    columns = max((codes.shape[1] - window.span[0]) // STRIDE + 1, 0)
    scores = np.empty((rows, columns), np.int32)
    if scores.size:
        height, width = window.block_height, window.block_width
        cells = columns + width - 2  # the box filter is `width - 1` cells wide
        partial = np.zeros((height // STRIDE, SUPER_ROWS * cells), np.int16)
        ring = np.zeros((height, cells), np.int16)
        column_sums = np.zeros(cells, np.int32)
        codes = np.ascontiguousarray(codes)
        kernels.loops.linear_scores(
            codes, height, width, table, bias, partial, ring, column_sums, scores
        )
    return scores


def peaks(scores: Array, radius: int) -> Array:
    """The positive scores that are the best within `radius` windows. Of equals, the first wins.

    Each int32 row is the window's corner x and y, its score, and its support: the number of
    positive scores within the radius.
    """
    rows, columns = scores.shape
    out = np.empty(((rows // (radius + 1) + 1) * (columns // (radius + 1) + 1), 4), np.int32)
    count = kernels.loops.peaks(np.ascontiguousarray(scores), radius, out)
    return out[:count]


def centrist_descriptors(codes: Array, window: Window, corners: Array) -> Array:
    """The CENTRIST descriptor, `BINS` uint16 counts, of the window at each (x, y) corner."""
    corners = np.ascontiguousarray(corners[:, :2], np.int32)
    max_x, max_y = codes.shape[1] - window.span[0], codes.shape[0] - window.span[1]
    if not all(0 <= x <= max_x and 0 <= y <= max_y for x, y in corners.tolist()):
        raise ValueError("a window lies outside the image")
    counts = np.empty((len(corners), BINS), np.uint16)
    kernels.loops.centrist_descriptors(
        np.ascontiguousarray(codes), window.block_height, window.block_width, corners, counts
    )
    return counts


def table_sums(counts: Array, table: Array) -> Array:
    """Sum `table[count, bin]` over each descriptor. Counts past the last row use that row."""
    if counts.shape[1] != BINS or table.shape[1] != BINS or not len(table):
        raise ValueError(f"descriptors and table must have {BINS} bins")
    sums = np.empty(len(counts), np.int32)
    kernels.loops.table_sums(np.ascontiguousarray(counts), np.ascontiguousarray(table), sums)
    return sums
