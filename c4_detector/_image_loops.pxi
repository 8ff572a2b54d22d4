# Resizing of uint8 images: halving, and bilinear resampling.

cdef enum:
    # Coordinates arrive in 65,536ths of a pixel, and are rounded to 256ths for interpolation.
    SUBPIXEL_BITS = 8
    SUBPIXELS = 256
    SUBPIXEL_MASK = 255
    HALF_PIXEL = 128
    # Each row reads the dither table from another start, so that the noise forms no columns.
    DITHER_ROW_STEP = 1021
    DITHER_STARTS = 4096
    # The dither adds up to two grey levels, so values first shrink by 1/128 to leave room for it.
    DITHER_HEADROOM_BITS = 7


cdef inline void halve_row(
    const uint8_t *upper, const uint8_t *lower, Py_ssize_t channels, int16_t *line, uint8_t *out,
    Py_ssize_t n,
) noexcept nogil:
    """Average two rows into one row of `n` pixels. `line` is scratch."""
    cdef Py_ssize_t x
    cdef lanes pair
    cdef int16_t *sums = line + 2 * n * channels + LANES
    for x in range(2 * n * channels):
        line[x] = upper[x] + lower[x] + 1  # the two ones of a 2x2 round its mean
    if channels == BGR:
        for x in range(n):
            pair = lanes_at(line + 2 * BGR * x)
            lanes_store(sums + BGR * x, pair + lanes_down_3(pair))
    elif channels == LANES:
        for x in range(n):
            pair = lanes_at(line + 2 * LANES * x) + lanes_at(line + 2 * LANES * x + LANES)
            lanes_store(sums + LANES * x, pair)
    else:
        for x in range(n):
            sums[x] = line[2 * x] + line[2 * x + 1]
    for x in range(n * channels):
        out[x] = sums[x] >> 2


def halve(const uint8_t[:, :, ::1] image, int16_t[::1] line, uint8_t[:, :, ::1] out):
    """Write the rounded mean of each 2x2 pixels of an image of 1, 3 or 8 channels."""
    cdef Py_ssize_t y
    with nogil:
        for y in range(out.shape[0]):
            halve_row(
                &image[2 * y, 0, 0], &image[2 * y + 1, 0, 0], image.shape[2], &line[0],
                &out[y, 0, 0], out.shape[1],
            )


cdef inline int32_t reflect(long long coordinate, Py_ssize_t size) noexcept nogil:
    """Reflect a coordinate into the image, and round it to subpixels.

    It stays short of the last pixel, so that it always has a neighbour to blend with.
    """
    cdef int32_t last = SUBPIXELS * (size - 1)
    cdef int32_t position = (coordinate + HALF_PIXEL) >> SUBPIXEL_BITS
    position = max(position, -position)
    return max(min(position, 2 * last - position, last - 1), 0)


cdef inline void blend_rows(
    const uint8_t *upper, const uint8_t *lower, uint16_t fraction, uint8_t *out, Py_ssize_t n
) noexcept nogil:
    """Interpolate between two rows, `fraction` subpixels below the upper one."""
    cdef Py_ssize_t x
    cdef uint16_t rest = SUBPIXELS - fraction
    for x in range(n):
        out[x] = <uint16_t>(upper[x] * rest + lower[x] * fraction + HALF_PIXEL) >> SUBPIXEL_BITS


cdef inline void blend_columns(
    const uint8_t *line, const int32_t *columns, const uint16_t *fractions, const uint16_t *dither,
    uint16_t *pairs, uint8_t *out, Py_ssize_t n,
) noexcept nogil:
    """Interpolate along a row, and round with the dither. `pairs` is scratch."""
    cdef Py_ssize_t x
    cdef uint16_t total
    # Only the fetch is scalar. Each pair is two neighbouring bytes, little-endian.
    for x in range(n):
        memcpy(pairs + x, line + columns[x], sizeof(uint16_t))
    for x in range(n):
        total = (
            (pairs[x] & 0xFF) * <uint16_t>(SUBPIXELS - fractions[x])
            + (pairs[x] >> 8) * fractions[x]
        )
        out[x] = <uint16_t>(total - (total >> DITHER_HEADROOM_BITS) + dither[x]) >> SUBPIXEL_BITS


def resample(
    const uint8_t[:, ::1] grey, long long left, long long top, long long step,
    const uint16_t[::1] dither, uint8_t[::1] line, int32_t[::1] columns,
    uint16_t[::1] fractions, uint16_t[::1] pairs, uint8_t[:, ::1] out,
):
    """Write bilinear samples `step` apart from (left, top). `line` to `pairs` are scratch."""
    cdef Py_ssize_t y, x, row, first = grey.shape[1], last = 0, n = out.shape[1]
    cdef int32_t position
    with nogil:
        for x in range(n):
            position = reflect(left + x * step, grey.shape[1])
            columns[x], fractions[x] = position >> SUBPIXEL_BITS, position & SUBPIXEL_MASK
            first, last = min(first, columns[x]), max(last, columns[x])
        for y in range(out.shape[0]):
            position = reflect(top + y * step, grey.shape[0])
            row = position >> SUBPIXEL_BITS
            blend_rows(
                &grey[row, first], &grey[row + 1, first], position & SUBPIXEL_MASK,
                &line[first], last - first + 2,
            )
            blend_columns(
                &line[0], &columns[0], &fractions[0], &dither[y * DITHER_ROW_STEP % DITHER_STARTS],
                &pairs[0], &out[y, 0], n,
            )
