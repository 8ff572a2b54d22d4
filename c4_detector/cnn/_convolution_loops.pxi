# Convolution in 16-bit whole numbers, compiled as a part of `_loops.pyx`.

cdef extern from "_products.h" nogil:
    ctypedef int totals  # a vector type
    totals no_totals
    shorts pair_at(const int16_t *)
    totals totals_add(totals, shorts, shorts)
    floats totals_floats(totals)
    floats floats_scaled(floats, floats, float, floats)


cdef inline void round_pixels(
    const float *values, Py_ssize_t pixels, Py_ssize_t depth, Py_ssize_t step, float gain,
    int16_t *out,
) noexcept nogil:
    cdef Py_ssize_t k, c
    for k in range(pixels):
        for c in range(depth):  # a cast rounds toward zero, so the sum is made positive
            out[k * step + c] = <int32_t>(values[k * depth + c] * gain + <float>8192.5) - 8192


cdef inline float round_crop(
    const float *values, Py_ssize_t pixels, Py_ssize_t depth, float largest, int16_t *out,
) noexcept nogil:
    # Returns what 1 then stands for. Positive floats are ordered as their bits are.
    cdef Py_ssize_t k
    cdef int32_t bits = 0x1000_0000
    cdef float peak
    for k in range(pixels * depth):
        bits = max(bits, (<const int32_t *>values)[k] & 0x7FFF_FFFF)
    memcpy(&peak, &bits, 4)
    if depth % 2 == 0:
        round_pixels(values, 1, pixels * depth, 0, largest / peak, out)
    elif depth == 3:  # a constant lets the compiler unroll it
        round_pixels(values, pixels, 3, 4, largest / peak, out)
    else:
        round_pixels(values, pixels, depth, depth + 1, largest / peak, out)
    return peak / largest


cdef inline void four_outputs(
    const int16_t **inputs, Py_ssize_t offset, Py_ssize_t next_row, Py_ssize_t rows, Py_ssize_t run,
    const int16_t *weights, Py_ssize_t next_weights, floats *sums,
) noexcept nogil:
    # Two vectors of channels for each of four pixels: eight sums stay in registers, and every
    # weight that is loaded is used four times.
    cdef totals a0 = no_totals, a1 = a0, b0 = a0, b1 = a0, c0 = a0, c1 = a0, d0 = a0, d1 = a0
    cdef shorts w0, w1, pair
    cdef Py_ssize_t y, k
    cdef const int16_t *w
    cdef const int16_t *a = inputs[0]
    cdef const int16_t *b = inputs[1]
    cdef const int16_t *c = inputs[2]
    cdef const int16_t *d = inputs[3]
    for y in range(rows):
        w = weights + y * next_weights
        for k in range(offset + y * next_row, offset + y * next_row + run, 2):
            w0, w1 = shorts_at(w), shorts_at(w + 2 * FLOATS)
            pair = pair_at(a + k)
            a0, a1 = totals_add(a0, w0, pair), totals_add(a1, w1, pair)
            pair = pair_at(b + k)
            b0, b1 = totals_add(b0, w0, pair), totals_add(b1, w1, pair)
            pair = pair_at(c + k)
            c0, c1 = totals_add(c0, w0, pair), totals_add(c1, w1, pair)
            pair = pair_at(d + k)
            d0, d1 = totals_add(d0, w0, pair), totals_add(d1, w1, pair)
            w += 32
    sums[0], sums[1] = totals_floats(a0), totals_floats(a1)
    sums[2], sums[3] = totals_floats(b0), totals_floats(b1)
    sums[4], sums[5] = totals_floats(c0), totals_floats(c1)
    sums[6], sums[7] = totals_floats(d0), totals_floats(d1)


def convolve(
    const float[:, :, :, ::1] inputs, const int16_t[:, :, :, ::1] weights, const float[::1] gains,
    const float[::1] bias, Py_ssize_t stride, Py_ssize_t padding, bint rectify, float largest,
    int16_t[:, :, :, ::1] whole, float[::1] units, float[:, :, :, ::1] out,
):
    # `whole` starts as zeros. It has the padding above and below, and an even depth.
    cdef Py_ssize_t n, c, x, y, i, j, line, left, first, columns
    cdef Py_ssize_t width = whole.shape[2], depth = whole.shape[3]
    cdef Py_ssize_t lines = out.shape[0] * out.shape[1], pixels = inputs.shape[1] * width
    cdef const int16_t *sources[4]
    cdef float *targets[4]
    cdef float unit[4]
    cdef floats sums[8]
    cdef floats value, low = floats_of(0 if rectify else -1e9), high = floats_of(1e9)
    with nogil:
        for n in range(inputs.shape[0]):
            units[n] = round_crop(
                &inputs[n, 0, 0, 0], pixels, inputs.shape[3], largest, &whole[n, padding, 0, 0]
            )
        c = 0
        while c < out.shape[3]:
            for line in range(0, lines, 4):
                for i in range(4):  # four rows, of any crops; the last is repeated if need be
                    j = min(line + i, lines - 1)
                    n, y = j // out.shape[1], j % out.shape[1]
                    sources[i], targets[i] = &whole[n, y * stride, 0, 0], &out[n, y, 0, c]
                    unit[i] = units[n]
                for x in range(out.shape[2]):
                    # The taps that fall on the padding at the sides are skipped.
                    left = x * stride - padding
                    first = max(-left, 0)
                    columns = min(weights.shape[2], width - left) - first
                    four_outputs(
                        sources, (left + first) * depth, width * depth, weights.shape[1],
                        columns * depth, &weights[c >> 4, 0, first, 2 * (c & 15)],
                        weights.shape[2] * depth * 16, sums,
                    )
                    for i in range(8):
                        j = (i & 1) * FLOATS
                        value = floats_scaled(
                            sums[i], floats_at(&gains[c + j]), unit[i >> 1], floats_at(&bias[c + j])
                        )
                        value = floats_between(value, low, high)
                        floats_store(targets[i >> 1] + x * out.shape[3] + j, value)
            c += 2 * FLOATS
