# The census transform of the Sobel image, and CENTRIST descriptors of its codes.

cdef enum:
    CODES = 256  # values of a census code, and so bins of one histogram
    # A window has 9x4 blocks. Each 2x2 of them is a super-block, with a histogram of its own.
    BLOCK_ROWS = 9
    SUPER_ROWS = 8
    SUPER_COLUMNS = 3
    BINS = SUPER_ROWS * SUPER_COLUMNS * CODES
    SUPER_BORDER = 2  # a histogram leaves out the outer pixel on either side of its super-block
    SOBEL_ROWS = 3  # the census transform reads this many at a time


cdef inline void sobel_row(
    const uint8_t *above, const uint8_t *row, const uint8_t *below, int32_t *out, Py_ssize_t n
) noexcept nogil:
    """Write one row of squared Sobel magnitudes, which order pixels as the magnitudes do."""
    cdef Py_ssize_t x
    cdef int16_t diagonal, antidiagonal, gx, gy
    for x in range(n):
        diagonal = below[x + 2] - above[x]
        antidiagonal = above[x + 2] - below[x]
        gx = diagonal + antidiagonal + 2 * (row[x + 2] - row[x])
        gy = diagonal - antidiagonal + 2 * (below[x + 1] - above[x + 1])
        out[x] = <int32_t>gx * gx + <int32_t>gy * gy


cdef inline void census_row(
    const int32_t *above, const int32_t *row, const int32_t *below, int32_t *wide, uint8_t *out,
    Py_ssize_t n,
) noexcept nogil:
    """Write one row of census codes: a bit is 1 where the centre is at least its neighbour.

    The bits run from the top left neighbour, the highest, in reading order. `wide` is scratch.
    """
    cdef Py_ssize_t x
    cdef int32_t centre
    for x in range(n):
        centre = row[x + 1]
        wide[x] = (  # a negated comparison is a mask of all ones or all zeros
            -(centre < above[x]) & 0x80
            | -(centre < above[x + 1]) & 0x40
            | -(centre < above[x + 2]) & 0x20
            | -(centre < row[x]) & 0x10
            | -(centre < row[x + 2]) & 0x08
            | -(centre < below[x]) & 0x04
            | -(centre < below[x + 1]) & 0x02
            | -(centre < below[x + 2]) & 0x01
        )
    # Narrowing in a loop of its own halves the time: in one loop, GCC narrows every comparison.
    for x in range(n):
        out[x] = <uint8_t>~wide[x]


def sobel_census(const uint8_t[:, ::1] grey, int32_t[:, ::1] ring, uint8_t[:, ::1] out):
    """Write the census codes of the Sobel image, in one pass.

    `ring` is scratch: a ring buffer of Sobel rows, and then one row for `census_row`.
    """
    cdef Py_ssize_t y, n = out.shape[1]
    with nogil:
        for y in range(grey.shape[0] - 2):
            sobel_row(
                &grey[y, 0], &grey[y + 1, 0], &grey[y + 2, 0], &ring[y % SOBEL_ROWS, 0], n + 2
            )
            if y >= 2:
                census_row(
                    &ring[(y - 2) % SOBEL_ROWS, 0], &ring[(y - 1) % SOBEL_ROWS, 0],
                    &ring[y % SOBEL_ROWS, 0], &ring[SOBEL_ROWS, 0], &out[y - 2, 0], n,
                )


cdef inline void centrist(
    const uint8_t *codes, Py_ssize_t row_stride, Py_ssize_t block_height, Py_ssize_t block_width,
    uint16_t *counts,
) noexcept nogil:
    """Write the descriptor of the window whose corner is at `codes`."""
    cdef Py_ssize_t super_row, y, x
    cdef const uint8_t *line
    memset(counts, 0, BINS * sizeof(uint16_t))
    for super_row in range(SUPER_ROWS):
        for y in range(2 * block_height - SUPER_BORDER):
            line = codes + (block_height * super_row + y) * row_stride
            # Three histograms in turn, so that a run of one code does not stall on one counter.
            for x in range(2 * block_width - SUPER_BORDER):
                counts[line[x]] += 1
                (counts + CODES)[(line + block_width)[x]] += 1
                (counts + 2 * CODES)[(line + 2 * block_width)[x]] += 1
        counts += SUPER_COLUMNS * CODES


def centrist_descriptors(
    const uint8_t[:, ::1] codes, Py_ssize_t block_height, Py_ssize_t block_width,
    const int32_t[:, ::1] corners, uint16_t[:, ::1] out,
):
    """Write the descriptor of the window at each (x, y) corner."""
    cdef Py_ssize_t i
    with nogil:
        for i in range(corners.shape[0]):
            centrist(
                &codes[corners[i, 1], corners[i, 0]], codes.shape[1], block_height, block_width,
                &out[i, 0],
            )
