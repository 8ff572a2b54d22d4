"""The loops of the tracker, of identity and of the map. Their callers own the arrays."""

from libc.math cimport INFINITY, cos, expf, fabs, floor, isfinite, sin, sqrt

include "tracking/_particle_loops.pxi"
include "navigation/_costmap_loops.pxi"


def appearance_distances(
    const float[:, :] first, const float[:, :] second,
    const float[::1] shift_weights, const float[::1] band_weights, float height_weight,
    float[:, ::1] out,
):
    cdef Py_ssize_t i, j, band, c, shared, last = first.shape[1] - 1
    cdef float step, total
    cdef float sums[4]
    cdef float squares[4]
    with nogil:
        for i in range(first.shape[0]):
            for j in range(second.shape[0]):
                shared = 0
                for c in range(4):
                    sums[c] = squares[c] = 0
                for band in range(last // 4):
                    if isfinite(first[i, 4 * band] - second[j, 4 * band]):
                        shared += 1
                        for c in range(4):
                            step = first[i, 4 * band + c] - second[j, 4 * band + c]
                            sums[c] += step
                            squares[c] += step * step
                if shared < 2:
                    continue
                total = 0
                for c in range(4):
                    step = sums[c] * sums[c] / shared
                    total += shift_weights[c] * step / shared
                    total += band_weights[c] * (squares[c] - step) / (shared - 1)
                step = first[i, last] - second[j, last]
                if isfinite(step):
                    total += height_weight * step * step
                if isfinite(total):
                    out[i, j] = total
