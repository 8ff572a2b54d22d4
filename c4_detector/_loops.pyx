"""The detector's compiled loops: one extension, made of the files below.

The loops check nothing and allocate nothing. Their Python callers check the arguments, and own
the scratch and output arrays.
"""

from libc.math cimport exp, sqrt
from libc.stdint cimport int16_t, int32_t, uint8_t, uint16_t, uint32_t
from libc.string cimport memcpy, memset

include "_vectors.pxi"
include "_image_loops.pxi"
include "_box_loops.pxi"

include "c4/_census_loops.pxi"
include "c4/_scan_loops.pxi"
include "c4/_hik_loops.pxi"

include "hhm/_patch_loops.pxi"
include "hhm/_matrix_loops.pxi"
include "hhm/_cascade_loops.pxi"

include "cnn/_crop_loops.pxi"
include "cnn/_convolution_loops.pxi"


def has_avx2():
    """Whether this CPU can run the `_loops_avx2` build."""
    return cpu_has_avx2()
