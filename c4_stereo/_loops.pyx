"""The compiled kernels of the stereo stage. Their callers own the arrays.

A float becomes an index only after a comparison that NaN fails.
"""

from libc.math cimport INFINITY, M_PI, NAN, acos, copysign, cos, exp, fabs, fabsf, sqrt
from libc.stdint cimport INT32_MAX, UINT8_MAX, int16_t, int32_t, uint8_t, uint16_t
from libc.stdlib cimport abs
from libc.string cimport memset

cdef enum:  # the axes of the optical frame
    RIGHT, DOWN, DEPTH

cdef enum:  # the axes of the ground frame
    FORWARD, LEFT, UP

include "_depth_loops.pxi"
include "_floor_loops.pxi"
include "_path_loops.pxi"
include "_match_loops.pxi"
include "_obstacle_loops.pxi"
include "_height_map_loops.pxi"
include "_ranging_loops.pxi"
include "_appearance_loops.pxi"
