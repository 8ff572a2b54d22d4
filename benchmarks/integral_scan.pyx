# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
"""The scan that HHM replaces: window by window, with each cell read from an integral histogram."""

from libc.math cimport sqrtf
from libc.stdint cimport int32_t, uint8_t

cdef extern from "_lanes.h" nogil:
    ctypedef float floats  # a vector type, so that this scan is as well tuned as the other
    enum: FLOATS
    floats floats_at(const float *)
    void floats_store(float *, floats)

cdef enum:
    ORIENTATIONS = 8


def integrate(const uint8_t[:, :, ::1] patches, float[:, :, ::1] out):
    """Write the integral histogram of the patches."""
    cdef Py_ssize_t y, x, n = patches.shape[1] * ORIENTATIONS
    cdef const uint8_t *values
    cdef float *row
    cdef float *at
    with nogil:
        for y in range(patches.shape[0]):
            values, row = &patches[y, 0, 0], &out[y + 1, 1, 0]
            for x in range(n):
                row[x] = values[x]
            for x in range(n // FLOATS):
                at = row + x * FLOATS
                floats_store(at, floats_at(at) + floats_at(at - ORIENTATIONS))
            for x in range(n):
                row[x] += (row - n - ORIENTATIONS)[x]


cdef inline floats cell_at(const float *sums, Py_ssize_t across, Py_ssize_t down) noexcept nogil:
    """One vector of a cell's histogram, from the integral at its four corners."""
    return (
        (floats_at(sums + down + across) - floats_at(sums + across))
        - (floats_at(sums + down) - floats_at(sums))
    )


cdef inline float total_of(floats lanes) noexcept nogil:
    """The sum of a vector's lanes."""
    cdef float values[FLOATS]
    cdef float total = 0
    cdef Py_ssize_t k
    floats_store(values, lanes)
    for k in range(FLOATS):
        total += values[k]
    return total


cdef inline float vote_of(
    const float *corner, Py_ssize_t across, Py_ssize_t down, const float *weights, const float *vote
) noexcept nogil:
    """One learner's vote on one block. `vote` is its gain, bias, limit and epsilon."""
    cdef Py_ssize_t part
    cdef floats a, b, c, d
    cdef float dot = 0, squares = vote[3]
    for part in range(ORIENTATIONS // FLOATS):
        a, b = cell_at(corner, across, down), cell_at(corner + across, across, down)
        c, d = cell_at(corner + down, across, down), cell_at(corner + down + across, across, down)
        squares += total_of(a * a + b * b + c * c + d * d)
        dot += total_of(
            a * floats_at(weights) + b * floats_at(weights + ORIENTATIONS)
            + c * floats_at(weights + 2 * ORIENTATIONS) + d * floats_at(weights + 3 * ORIENTATIONS)
        )
        corner += FLOATS
        weights += FLOATS
    return min(max(vote[0] * dot / sqrtf(squares) + vote[1], -vote[2]), vote[2])


def scan(
    const float[:, :, ::1] integral, Py_ssize_t left, Py_ssize_t top, Py_ssize_t step,
    const int32_t[:, ::1] blocks, const float[:, ::1] weights, const float[:, ::1] vote_parameters,
    const int32_t[::1] level_ends, const float[::1] thresholds, float[:, ::1] out,
):
    """Write each window's score, or a very low one if a level rejects it."""
    cdef Py_ssize_t y, x, level, i, row = integral.shape[1] * ORIENTATIONS
    cdef const float *window
    cdef float score
    with nogil:
        for y in range(out.shape[0]):
            for x in range(out.shape[1]):
                score, i, window = 0, 0, &integral[top + y * step, left + x * step, 0]
                for level in range(level_ends.shape[0]):
                    while i < level_ends[level]:
                        score += vote_of(
                            window + blocks[i, 1] * row + blocks[i, 0] * ORIENTATIONS,
                            blocks[i, 2] * ORIENTATIONS, blocks[i, 3] * row,
                            &weights[i, 0], &vote_parameters[i, 0],
                        )
                        i += 1
                    if score < thresholds[level]:
                        score = -1e30
                        break
                out[y, x] = score
