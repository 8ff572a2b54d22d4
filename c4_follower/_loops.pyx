"""The compiled kernels of tracking, re-identification and the costmap. Callers own the arrays."""

from libc.math cimport INFINITY, cos, expf, fabs, floor, isfinite, sin, sqrt

include "tracking/_particle_loops.pxi"
include "reid/_descriptor_loops.pxi"
include "navigation/_costmap_loops.pxi"
