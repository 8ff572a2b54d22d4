"""The stereo stage's loops. Their callers own the arrays.

A float becomes an index only after a comparison that NaN fails.
"""

from libc.math cimport INFINITY, M_PI, NAN, acos, copysign, cos, exp, fabs, fabsf, sqrt
from libc.stdint cimport int16_t, int32_t, uint8_t, uint16_t
from libc.stdlib cimport abs
from libc.string cimport memset

include "_depth_loops.pxi"
include "_floor_loops.pxi"
include "_path_loops.pxi"
include "_match_loops.pxi"
include "_obstacle_loops.pxi"
include "_height_map_loops.pxi"
include "_ranging_loops.pxi"


def describe(
    const uint8_t[:, ::1] colours, const Py_ssize_t[::1] pixels, const float[::1] heights,
    const int32_t[::1] owners, const float[::1] logs, float lowest, float band_height, int fewest,
    double[:, :, ::1] sums, double[:, ::1] out,
):
    cdef Py_ssize_t i, owner, band, last = colours.shape[1] - 1
    cdef float blue, green, red, light, place
    cdef double share
    cdef double *part
    with nogil:
        for i in range(pixels.shape[0]):
            owner, place = owners[i], (heights[i] - lowest) / band_height
            if not (0 <= owner < sums.shape[0] and 0 <= place < sums.shape[1]):
                continue
            if not 0 <= pixels[i] < colours.shape[0]:
                continue
            blue, red = logs[colours[pixels[i], 0]], logs[colours[pixels[i], last]]
            green = logs[colours[pixels[i], last // 2]]
            light, part = (blue + green + red) / 3, &sums[owner, <Py_ssize_t>place, 0]
            part[0] += light
            part[1] += red - green
            part[2] += blue - green
            part[3] += light * light
            part[4] += 1
        for owner in range(sums.shape[0]):
            for band in range(sums.shape[1]):
                part = &sums[owner, band, 0]
                share = 1 / part[4] if part[4] >= fewest else NAN
                for i in range(3):
                    out[owner, 4 * band + i] = part[i] * share
                out[owner, 4 * band + 3] = sqrt(fabs(part[3] - part[0] * part[0] * share) * share)
