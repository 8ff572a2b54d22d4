# The histogram of oriented gradients of each 4x4 patch.

cdef enum:
    ORIENTATIONS = 8
    PATCH = 4  # pixels a side
    CHUNK = 128  # pixels at a time: arrays on the stack cannot alias, so the loops vectorise
    CHUNK_PATCHES = CHUNK // PATCH
    SIGN_BIT = 15  # of an int16
    # A bin is its votes times its orientation's length, rounded to a byte in two shifts.
    LENGTH_SHIFT = 16
    BIN_SHIFT = 4
    BIN_UNIT = 16
    MAX_BIN = 255


cdef inline void add_gradients(
    const uint8_t *above, const uint8_t *row, const uint8_t *below, Py_ssize_t n, float gain,
    float knee, int16_t *votes,
) noexcept nogil:
    """Add one row's gradients to `votes`, which is laid out as [orientation][x].

    A gradient is first scaled by `gain / sqrt(length + knee)`.
    """
    cdef Py_ssize_t x
    cdef int16_t gx[CHUNK]
    cdef int16_t gy[CHUNK]
    cdef float gains[CHUNK]
    cdef floats length
    cdef int16_t abs_x, abs_y, vote, same_sign
    for x in range(n):
        gx[x], gy[x] = row[x + 2] - row[x], below[x + 1] - above[x + 1]
        gains[x] = <int32_t>gx[x] * gx[x] + <int32_t>gy[x] * gy[x]
    for x in range(n, (n + MAX_FLOATS - 1) // MAX_FLOATS * MAX_FLOATS):
        gains[x] = 0
    for x in range((n + FLOATS - 1) // FLOATS):
        length = floats_sqrt(floats_at(gains + x * FLOATS))
        floats_store(gains + x * FLOATS, floats_of(gain) / floats_sqrt(length + floats_of(knee)))
    for x in range(n):
        gx[x], gy[x] = <int16_t><int32_t>(gx[x] * gains[x]), <int16_t><int32_t>(gy[x] * gains[x])
    # The orientations are (1, 0), (2, 1), (1, 1), (1, 2) and so on. An integer gradient is a sum of
    # integer multiples of the two on either side of it, and those multiples are its votes.
    for x in range(n):
        abs_x, abs_y = max16(gx[x], -gx[x]), max16(gy[x], -gy[x])
        same_sign = ~(gx[x] ^ gy[x]) >> SIGN_BIT  # a mask of all ones or all zeros
        votes[x] += max16(abs_x - 2 * abs_y, 0)
        votes[4 * CHUNK + x] += max16(abs_y - 2 * abs_x, 0)
        vote = tent(abs_y, abs_x - abs_y)
        votes[CHUNK + x] += vote & same_sign
        votes[7 * CHUNK + x] += vote & ~same_sign
        vote = tent(2 * abs_y - abs_x, 2 * abs_x - abs_y)
        votes[2 * CHUNK + x] += vote & same_sign
        votes[6 * CHUNK + x] += vote & ~same_sign
        vote = tent(abs_x, abs_y - abs_x)
        votes[3 * CHUNK + x] += vote & same_sign
        votes[5 * CHUNK + x] += vote & ~same_sign


cdef inline int16_t max16(int16_t a, int16_t b) noexcept nogil:
    """The larger value, kept to 16 bits so that a vector holds as many as it can."""
    return a if a > b else b


cdef inline int16_t tent(int16_t rising, int16_t falling) noexcept nogil:
    """The lower of two ramps, or zero: the vote of a gradient between two orientations."""
    return max16(rising if rising < falling else falling, 0)


def patch_histograms(
    const uint8_t[:, ::1] grey, float gain, float knee, uint16_t min_bin,
    const uint16_t[::1] lengths, uint8_t[:, :, ::1] out,
):
    """Write the histogram of each patch. `grey` has a border of one pixel all round."""
    cdef Py_ssize_t y, chunk, left, n, row, x, k
    cdef int16_t votes[ORIENTATIONS * CHUNK]
    cdef uint16_t totals[ORIENTATIONS * CHUNK_PATCHES]
    cdef uint8_t sums[ORIENTATIONS * CHUNK_PATCHES]
    cdef uint16_t length, total
    cdef uint8_t *histograms
    with nogil:
        for y in range(out.shape[0]):
            for chunk in range((PATCH * out.shape[1] + CHUNK - 1) // CHUNK):
                left = chunk * CHUNK
                n = min(PATCH * out.shape[1] - left, CHUNK)
                memset(votes, 0, sizeof(votes))
                for row in range(PATCH * y, PATCH * (y + 1)):
                    add_gradients(
                        &grey[row, left], &grey[row + 1, left], &grey[row + 2, left], n, gain,
                        knee, votes,
                    )
                for x in range(ORIENTATIONS * CHUNK_PATCHES):
                    totals[x] = (
                        votes[PATCH * x] + votes[PATCH * x + 1]
                        + votes[PATCH * x + 2] + votes[PATCH * x + 3]
                    )
                for k in range(ORIENTATIONS):
                    length = lengths[k]
                    for x in range(k * CHUNK_PATCHES, (k + 1) * CHUNK_PATCHES):
                        total = (<uint32_t>totals[x] * length) >> LENGTH_SHIFT
                        total = <uint16_t>(total + BIN_UNIT // 2 + BIN_UNIT * min_bin) >> BIN_SHIFT
                        sums[x] = total if total < MAX_BIN else MAX_BIN
                histograms = &out[y, left // PATCH, 0]
                for x in range(n // PATCH):
                    for k in range(ORIENTATIONS):
                        histograms[x * ORIENTATIONS + k] = sums[k * CHUNK_PATCHES + x]
