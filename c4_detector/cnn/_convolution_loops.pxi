# Convolution of float crops, with the products taken in 16-bit integers.

cdef extern from *:
    """
    #define NO_LIMIT 1e9f
    """
    const float NO_LIMIT  # beyond any activation

cdef enum:
    CHANNEL_BATCH = 16  # output channels whose weights are packed together
    CHANNEL_BATCH_BITS = 4
    TILE_PIXELS = 4  # output pixels that are computed together, with two vectors of channels each
    ROUNDING_OFFSET = 8192  # makes any quantised input positive
    FLOAT_MAGNITUDE_MASK = 0x7FFF_FFFF
    TINY_FLOAT_BITS = 0x1000_0000  # 2.5e-29: the least peak, so that a blank crop has a scale


cdef inline void quantise_pixels(
    const float *values, Py_ssize_t pixels, Py_ssize_t channels, Py_ssize_t out_channels,
    float gain, int16_t *out,
) noexcept nogil:
    """Round `gain` times each value, into pixels that are `out_channels` wide."""
    cdef Py_ssize_t k, c
    for k in range(pixels):
        for c in range(channels):  # a cast rounds toward zero, so the value is made positive
            out[k * out_channels + c] = (
                <int32_t>(values[k * channels + c] * gain + <float>(ROUNDING_OFFSET + 0.5))
                - ROUNDING_OFFSET
            )


cdef inline float quantise_crop(
    const float *values, Py_ssize_t pixels, Py_ssize_t channels, float max_input, int16_t *out,
) noexcept nogil:
    """Scale a crop to fill +/-`max_input` and round it. Return the value of one integer step."""
    cdef Py_ssize_t k
    cdef int32_t bits = TINY_FLOAT_BITS
    cdef float peak
    for k in range(pixels * channels):  # positive floats are ordered as their bits are
        bits = max(bits, (<const int32_t *>values)[k] & FLOAT_MAGNITUDE_MASK)
    memcpy(&peak, &bits, sizeof(float))
    if channels % 2 == 0:
        quantise_pixels(values, 1, pixels * channels, 0, max_input / peak, out)
    elif channels == BGR:  # a constant lets the compiler unroll it
        quantise_pixels(values, pixels, BGR, BGR + 1, max_input / peak, out)
    else:
        quantise_pixels(values, pixels, channels, channels + 1, max_input / peak, out)
    return peak / max_input


cdef inline void convolve_tile(
    const int16_t **inputs, Py_ssize_t offset, Py_ssize_t next_row, Py_ssize_t rows,
    Py_ssize_t row_length, const int16_t *weights, Py_ssize_t next_weights, floats *sums,
) noexcept nogil:
    """Write the sums of four output pixels, for two vectors of channels each.

    The eight sums stay in registers, and every weight that is loaded is used four times.
    """
    cdef accumulator a0 = accumulator_zero
    cdef accumulator a1 = a0, b0 = a0, b1 = a0, c0 = a0, c1 = a0, d0 = a0, d1 = a0
    cdef shorts w0, w1, pair
    cdef Py_ssize_t y, k
    cdef const int16_t *w
    cdef const int16_t *a = inputs[0]
    cdef const int16_t *b = inputs[1]
    cdef const int16_t *c = inputs[2]
    cdef const int16_t *d = inputs[3]
    for y in range(rows):
        w = weights + y * next_weights
        for k in range(offset + y * next_row, offset + y * next_row + row_length, 2):
            w0, w1 = shorts_at(w), shorts_at(w + 2 * FLOATS)
            pair = broadcast_pair(a + k)
            a0, a1 = accumulator_add(a0, w0, pair), accumulator_add(a1, w1, pair)
            pair = broadcast_pair(b + k)
            b0, b1 = accumulator_add(b0, w0, pair), accumulator_add(b1, w1, pair)
            pair = broadcast_pair(c + k)
            c0, c1 = accumulator_add(c0, w0, pair), accumulator_add(c1, w1, pair)
            pair = broadcast_pair(d + k)
            d0, d1 = accumulator_add(d0, w0, pair), accumulator_add(d1, w1, pair)
            w += 2 * CHANNEL_BATCH
    sums[0], sums[1] = accumulator_floats(a0), accumulator_floats(a1)
    sums[2], sums[3] = accumulator_floats(b0), accumulator_floats(b1)
    sums[4], sums[5] = accumulator_floats(c0), accumulator_floats(c1)
    sums[6], sums[7] = accumulator_floats(d0), accumulator_floats(d1)


def convolve(
    const float[:, :, :, ::1] inputs, const int16_t[:, :, :, ::1] weights, const float[::1] gains,
    const float[::1] bias, Py_ssize_t stride, Py_ssize_t padding, bint relu, float max_input,
    int16_t[:, :, :, ::1] quantised, float[::1] scales, float[:, :, :, ::1] out,
):
    """Write one layer's outputs for a batch of crops.

    `quantised` and `scales` are scratch. `quantised` starts as zeros, and has the padding above and
    below and an even number of channels.
    """
    cdef Py_ssize_t n, c, x, y, i, j, tile, left, first, columns
    cdef Py_ssize_t width = quantised.shape[2], channels = quantised.shape[3]
    cdef Py_ssize_t lines = out.shape[0] * out.shape[1], pixels = inputs.shape[1] * width
    cdef const int16_t *sources[TILE_PIXELS]
    cdef float *targets[TILE_PIXELS]
    cdef float tile_scales[TILE_PIXELS]
    cdef floats sums[2 * TILE_PIXELS]
    cdef floats value, low = floats_of(0 if relu else -NO_LIMIT), high = floats_of(NO_LIMIT)
    with nogil:
        for n in range(inputs.shape[0]):
            scales[n] = quantise_crop(
                &inputs[n, 0, 0, 0], pixels, inputs.shape[3], max_input,
                &quantised[n, padding, 0, 0]
            )
        c = 0
        while c < out.shape[3]:
            for tile in range((lines + TILE_PIXELS - 1) // TILE_PIXELS):
                # A tile is one pixel from each of four output rows, which may span crops.
                # The last row is repeated if need be.
                for i in range(TILE_PIXELS):
                    j = min(tile * TILE_PIXELS + i, lines - 1)
                    n, y = j // out.shape[1], j % out.shape[1]
                    sources[i], targets[i] = &quantised[n, y * stride, 0, 0], &out[n, y, 0, c]
                    tile_scales[i] = scales[n]
                for x in range(out.shape[2]):
                    # The taps that fall on the padding at the sides are skipped.
                    left = x * stride - padding
                    first = max(-left, 0)
                    columns = min(weights.shape[2], width - left) - first
                    convolve_tile(
                        sources, (left + first) * channels, width * channels, weights.shape[1],
                        columns * channels,
                        &weights[c >> CHANNEL_BATCH_BITS, 0, first, 2 * (c & (CHANNEL_BATCH - 1))],
                        weights.shape[2] * channels * CHANNEL_BATCH, sums,
                    )
                    for i in range(2 * TILE_PIXELS):
                        j = (i & 1) * FLOATS
                        value = floats_scaled(
                            sums[i], floats_at(&gains[c + j]), tile_scales[i >> 1],
                            floats_at(&bias[c + j])
                        )
                        value = floats_clamp(value, low, high)
                        floats_store(targets[i >> 1] + x * out.shape[3] + j, value)
            c += 2 * FLOATS
