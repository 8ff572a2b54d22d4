"""Decompression of RVL depth images (Wilson's run-length and variable-length code)."""

from libc.stdint cimport int64_t, uint16_t, uint32_t

# The stream is 32-bit words, each read in nibbles from its top. A number is one or more nibbles.
cdef enum:
    NIBBLE_BITS = 4
    NIBBLE_MASK = 0b1111
    NIBBLES_PER_WORD = 8
    VALUE_BITS = 3  # of each nibble; a number's lowest bits come first
    VALUE_MASK = 0b0111
    CONTINUES = 0b1000  # another nibble of the same number follows
    MAX_NIBBLES = 11  # of a 32-bit number
    DAMAGED = -1


cdef inline int64_t _read_number(const uint32_t[::1] words, size_t *cursor) noexcept nogil:
    """Read the number at nibble `cursor` and move past it. Returns DAMAGED if it has no end."""
    cdef int64_t value = 0, nibble
    cdef int index, nibbles_after
    for index in range(MAX_NIBBLES):
        if cursor[0] >= NIBBLES_PER_WORD * <size_t>words.shape[0]:
            break
        nibbles_after = NIBBLES_PER_WORD - 1 - cursor[0] % NIBBLES_PER_WORD
        nibble = (words[cursor[0] // NIBBLES_PER_WORD] >> NIBBLE_BITS * nibbles_after) & NIBBLE_MASK
        cursor[0] += 1
        value |= (nibble & VALUE_MASK) << VALUE_BITS * index
        if nibble < CONTINUES:
            return value
    return DAMAGED


def unpack_rvl(const uint32_t[::1] words, uint16_t[::1] out):
    """Decode `words` into `out`, which starts as zeros. Returns whether they filled it exactly.

    The stream repeats a count of zeros, a count of other pixels, and for each of those its
    difference from the last one, zigzag-coded (0, -1, 1, -2 as 0, 1, 2, 3).
    """
    cdef size_t cursor = 0
    cdef Py_ssize_t filled = 0, i
    cdef int64_t zeros, nonzeros, zigzag = 0
    cdef uint16_t depth = 0
    with nogil:
        while filled < out.shape[0] and zigzag != DAMAGED:
            zeros = _read_number(words, &cursor)
            nonzeros = _read_number(words, &cursor)
            if zeros == DAMAGED or nonzeros == DAMAGED or zeros + nonzeros > out.shape[0] - filled:
                break
            filled += zeros + nonzeros
            for i in range(filled - nonzeros, filled):
                zigzag = _read_number(words, &cursor)
                depth += <uint16_t>((zigzag >> 1) ^ -(zigzag & 1))
                out[i] = depth
    return filled == out.shape[0] and zigzag != DAMAGED
