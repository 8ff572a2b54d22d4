# The loop that makes HHM's patch histograms, compiled as a part of `_loops.pyx`.

cdef enum:
    WAYS = 8  # orientations
    RUN = 128  # pixels at a time: arrays on the stack cannot alias, so the loops vectorise
    PATCHES = 32  # in a run


cdef inline void add_gradients(
    const uint8_t *above, const uint8_t *row, const uint8_t *below, Py_ssize_t n, float gain,
    float knee, int16_t *votes,
) noexcept nogil:
    cdef Py_ssize_t x
    cdef int16_t gx[RUN]
    cdef int16_t gy[RUN]
    cdef float gains[RUN]
    cdef int16_t a, b, share, same
    for x in range(n):
        gx[x], gy[x] = row[x + 2] - row[x], below[x + 1] - above[x + 1]
        gains[x] = <int32_t>gx[x] * gx[x] + <int32_t>gy[x] * gy[x]
    for x in range(n, (n + 7) // 8 * 8):
        gains[x] = 0
    for x in range((n + FLOATS - 1) // FLOATS):
        floats_store(
            gains + x * FLOATS,
            floats_of(gain) / floats_root(floats_root(floats_at(gains + x * FLOATS)) + floats_of(knee)),
        )
    for x in range(n):
        gx[x], gy[x] = <int16_t><int32_t>(gx[x] * gains[x]), <int16_t><int32_t>(gy[x] * gains[x])
    # The orientations are (1, 0), (2, 1), (1, 1), (1, 2) and so on. A whole gradient is a sum of
    # whole multiples of the two on either side of it, and those multiples are its votes.
    for x in range(n):
        a, b = larger(gx[x], -gx[x]), larger(gy[x], -gy[x])
        same = ~(gx[x] ^ gy[x]) >> 15
        votes[x] += larger(a - 2 * b, 0)
        votes[4 * RUN + x] += larger(b - 2 * a, 0)
        share = between(b, a - b)
        votes[RUN + x] += share & same
        votes[7 * RUN + x] += share & ~same
        share = between(2 * b - a, 2 * a - b)
        votes[2 * RUN + x] += share & same
        votes[6 * RUN + x] += share & ~same
        share = between(a, b - a)
        votes[3 * RUN + x] += share & same
        votes[5 * RUN + x] += share & ~same


cdef inline int16_t larger(int16_t a, int16_t b) noexcept nogil:
    return a if a > b else b


cdef inline int16_t between(int16_t rising, int16_t falling) noexcept nogil:
    return larger(rising if rising < falling else falling, 0)


def patch_histograms(
    const uint8_t[:, ::1] grey, float gain, float knee, uint16_t least,
    const uint16_t[::1] lengths, uint8_t[:, :, ::1] out,
):
    cdef Py_ssize_t y, part, left, n, row, x, k
    cdef int16_t votes[WAYS * RUN]
    cdef uint16_t totals[WAYS * PATCHES]
    cdef uint8_t sums[WAYS * PATCHES]
    cdef uint16_t length, total
    cdef uint8_t *histograms
    with nogil:
        for y in range(out.shape[0]):
            for part in range((4 * out.shape[1] + RUN - 1) // RUN):
                left = part * RUN
                n = min(4 * out.shape[1] - left, RUN)
                memset(votes, 0, sizeof(votes))
                for row in range(4 * y, 4 * y + 4):
                    add_gradients(
                        &grey[row, left], &grey[row + 1, left], &grey[row + 2, left], n, gain,
                        knee, votes,
                    )
                for x in range(WAYS * PATCHES):
                    totals[x] = votes[4 * x] + votes[4 * x + 1] + votes[4 * x + 2] + votes[4 * x + 3]
                for k in range(WAYS):
                    length = lengths[k]
                    for x in range(k * PATCHES, (k + 1) * PATCHES):
                        total = (<uint32_t>totals[x] * length) >> 16
                        total = <uint16_t>(total + 8 + 16 * least) >> 4
                        sums[x] = total if total < 255 else 255
                histograms = &out[y, left // 4, 0]
                for x in range(n // 4):
                    for k in range(WAYS):
                        histograms[x * WAYS + k] = sums[k * PATCHES + x]
