# The linear SVM's scan, which builds no histograms, and the peaks of its scores.
#
# As in the paper, an auxiliary image sums the weights of all 24 super-blocks at each position, and
# a box filter over it gives each window's score. Here a position is a cell of 2x2 codes, and one
# vector holds the weights of the eight rows of super-blocks.

cdef enum:
    SCAN_STRIDE = 2  # codes between windows, and so a side of a cell
    TABLE_COLUMN = CODES * LANES  # the weights of one column of super-blocks

cdef enum:  # the columns of a peak
    PEAK_X = 0
    PEAK_Y = 1
    PEAK_SCORE = 2
    PEAK_SUPPORT = 3


cdef inline lanes cell_weights(
    const int16_t *table, const uint8_t *upper, const uint8_t *lower
) noexcept nogil:
    """The summed weights of one cell's codes, for each row of super-blocks."""
    return (
        lanes_at(table + LANES * <size_t>upper[0]) + lanes_at(table + LANES * <size_t>upper[1])
        + lanes_at(table + LANES * <size_t>lower[0]) + lanes_at(table + LANES * <size_t>lower[1])
    )


cdef inline void auxiliary_row(
    const int16_t *table, const uint8_t *upper, const uint8_t *lower, Py_ssize_t block_width,
    int16_t *partial, int16_t *out, Py_ssize_t n,
) noexcept nogil:
    """Write one row of the auxiliary image.

    Lane r of `partial` holds a sum over super-block rows 0 to r. Each visit, one block further
    down, moves the sums up a lane and adds the next row, so the last lane comes out complete.
    """
    cdef Py_ssize_t x
    cdef lanes total
    for x in range(n):
        total = lanes_up(lanes_at(partial)) + cell_weights(table, upper, lower)
        total = total + cell_weights(table + TABLE_COLUMN, upper + block_width, lower + block_width)
        total = total + cell_weights(
            table + 2 * TABLE_COLUMN, upper + 2 * block_width, lower + 2 * block_width
        )
        lanes_store(partial, total)
        out[x] = partial[LANES - 1]
        partial += LANES
        upper += SCAN_STRIDE
        lower += SCAN_STRIDE


cdef inline void slide_column_sums(
    int32_t *column_sums, const int16_t *entering, const int16_t *leaving, Py_ssize_t n
) noexcept nogil:
    """Move the box filter down one row."""
    cdef Py_ssize_t x
    for x in range(n):
        column_sums[x] += entering[x] - leaving[x]


cdef inline void box_filter_row(
    const int32_t *column_sums, Py_ssize_t box_width, int32_t bias, int32_t *out, Py_ssize_t n
) noexcept nogil:
    """Write the bias plus the sum of each `box_width` columns, of which there are two or more."""
    cdef Py_ssize_t x, k
    for x in range(n):
        out[x] = bias + column_sums[x] + column_sums[x + 1]
    for k in range(2, box_width):
        for x in range(n):
            out[x] += (column_sums + k)[x]


def linear_scores(
    const uint8_t[:, ::1] codes, Py_ssize_t block_height, Py_ssize_t block_width,
    const int16_t[:, :, ::1] table, int32_t bias,
    int16_t[:, ::1] partial, int16_t[:, ::1] ring, int32_t[::1] column_sums, int32_t[:, ::1] out,
):
    """Write every window's score. `partial`, `ring` and `column_sums` are zeroed scratch."""
    cdef Py_ssize_t y, n = column_sums.shape[0]
    # The row of cells that completes the topmost windows.
    cdef Py_ssize_t first = (BLOCK_ROWS * block_height - SUPER_BORDER) // SCAN_STRIDE - 1
    cdef int16_t *auxiliary
    with nogil:
        for y in range(out.shape[0] + first):
            auxiliary = &ring[y % block_height, 0]
            auxiliary_row(
                &table[0, 0, 0], &codes[SCAN_STRIDE * y, 0], &codes[SCAN_STRIDE * y + 1, 0],
                block_width, &partial[y % partial.shape[0], 0], auxiliary, n,
            )
            slide_column_sums(&column_sums[0], auxiliary, &ring[(y + 1) % block_height, 0], n)
            if y >= first:
                box_filter_row(
                    &column_sums[0], block_width - 1, bias, &out[y - first, 0], out.shape[1]
                )


cdef inline bint any_positive(const int32_t *values, Py_ssize_t n) noexcept nogil:
    """Whether any value is positive. It gathers sign bits, so that the loop has no branch."""
    cdef Py_ssize_t x
    cdef int32_t signs = 0
    for x in range(n):
        signs |= -values[x]
    return signs < 0


cdef inline bint is_peak(
    const int32_t[:, ::1] scores, Py_ssize_t y, Py_ssize_t x, Py_ssize_t radius
) noexcept nogil:
    """Whether a score is the best within `radius`. Of equal scores, the first one is."""
    cdef Py_ssize_t i, j
    for i in range(max(y - radius, 0), min(y + radius + 1, scores.shape[0])):
        for j in range(max(x - radius, 0), min(x + radius + 1, scores.shape[1])):
            if scores[i, j] > scores[y, x]:
                return False
            if scores[i, j] == scores[y, x] and (i < y or (i == y and j < x)):
                return False
    return True


def peaks(const int32_t[:, ::1] scores, Py_ssize_t radius, int32_t[:, ::1] out):
    """Write the positive local maxima of the scores, and return their number."""
    cdef Py_ssize_t y, x, i, j, count = 0
    cdef int32_t support
    with nogil:
        for y in range(scores.shape[0]):
            if not any_positive(&scores[y, 0], scores.shape[1]):
                continue
            for x in range(scores.shape[1]):
                if scores[y, x] <= 0 or not is_peak(scores, y, x, min(radius, 1)):
                    continue  # most lose to an adjacent window, which is cheap to find
                if not is_peak(scores, y, x, radius):
                    continue
                support = 0
                for i in range(max(y - radius, 0), min(y + radius + 1, scores.shape[0])):
                    for j in range(max(x - radius, 0), min(x + radius + 1, scores.shape[1])):
                        support += scores[i, j] > 0
                out[count, PEAK_X] = SCAN_STRIDE * x
                out[count, PEAK_Y] = SCAN_STRIDE * y
                out[count, PEAK_SCORE] = scores[y, x]
                out[count, PEAK_SUPPORT] = support
                count += 1
    return count
