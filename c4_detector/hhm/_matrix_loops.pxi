# The hierarchy of HOG matrices: the histograms of each cell size, at every patch.

cdef enum:  # the columns of a split: two smaller cells, and the shift of the second
    SPLIT_FIRST = 0
    SPLIT_SECOND = 1
    SPLIT_X = 2
    SPLIT_Y = 3


cdef inline void add_rows(
    const uint16_t *a, const uint16_t *b, uint16_t *out, Py_ssize_t n
) noexcept nogil:
    cdef Py_ssize_t x
    for x in range(n):
        out[x] = a[x] + b[x]


cdef inline void widen(const uint8_t *values, uint16_t *out, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t x
    for x in range(n):
        out[x] = values[x]


def cell_matrices(
    const uint8_t[:, :, ::1] patches, const int32_t[:, ::1] splits, uint16_t[:, :, :, ::1] out
):
    """Write the patches as the first matrix, and each later one as the sum of two before it."""
    cdef Py_ssize_t y, k, shift_x, shift_y, height = patches.shape[0], width = patches.shape[1]
    with nogil:
        # From the bottom up, so that the two rows to be added are still in the cache.
        for y in range(height - 1, -1, -1):
            widen(&patches[y, 0, 0], &out[0, y, 0, 0], width * ORIENTATIONS)
            for k in range(splits.shape[0]):
                shift_x, shift_y = splits[k, SPLIT_X], splits[k, SPLIT_Y]
                if y + shift_y < height:
                    add_rows(
                        &out[splits[k, SPLIT_FIRST], y, 0, 0],
                        &out[splits[k, SPLIT_SECOND], y + shift_y, shift_x, 0],
                        &out[k + 1, y, 0, 0], (width - shift_x) * ORIENTATIONS,
                    )
