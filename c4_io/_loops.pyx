"""Decompression of RVL depth images."""

from libc.stdint cimport int64_t, uint16_t, uint32_t


cdef inline int64_t _number(const uint32_t[::1] words, Py_ssize_t *place) noexcept nogil:
    """Three bits a nibble, lowest first; a nibble's top bit says that another follows."""
    cdef int64_t value = 0, nibble
    cdef int shift
    for shift in range(0, 33, 3):
        if place[0] >= 8 * words.shape[0]:
            break
        nibble = (words[place[0] >> 3] >> (28 - 4 * (place[0] & 7))) & 15
        place[0] += 1
        value |= (nibble & 7) << shift
        if nibble < 8:
            return value
    return -1


def unpack_rvl(const uint32_t[::1] words, uint16_t[::1] out):
    """Wilson's RVL: runs of zeros, then of zigzag differences. `out` starts as zeros.

    Returns whether `words` held exactly its pixels.
    """
    cdef Py_ssize_t place = 0, filled = 0, i
    cdef int64_t zeros, run, step = 0
    cdef uint16_t depth = 0
    with nogil:
        while filled < out.shape[0] and step >= 0:
            zeros = _number(words, &place)
            run = _number(words, &place)
            if zeros < 0 or run < 0 or zeros + run > out.shape[0] - filled:
                break
            filled += zeros + run
            for i in range(filled - run, filled):
                step = _number(words, &place)
                depth += <uint16_t>((step >> 1) ^ -(step & 1))
                out[i] = depth
    return filled == out.shape[0] and step >= 0
