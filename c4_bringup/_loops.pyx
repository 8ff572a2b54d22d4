"""A loop of a known number of cycles, for measuring the CPU's clock."""

from libc.stdint cimport uint64_t


def spend_cycles(uint64_t cycles, uint64_t a, uint64_t b):
    """Spend so many cycles, on a chain of one-cycle operations that each need the one before."""
    cdef uint64_t x = 0, i
    with nogil:
        for i in range(cycles // 2):
            x = (x ^ a) + b
    return x
