# Cutting out the networks' crops, compiled as a part of `_loops.pyx`.

from libc.math cimport sqrt

cdef extern from "_lanes.h" nogil:
    ctypedef float floats  # a vector type
    enum: FLOATS
    floats floats_at(const float *)
    void floats_store(float *, floats)

cdef enum:
    MAX_CROP_WIDTH = 64


cdef inline void standardise(
    float *crop, Py_ssize_t step, Py_ssize_t rows, Py_ssize_t n, double total, double squares
) noexcept nogil:
    cdef Py_ssize_t y, x
    cdef double mean = total / max(rows * n, 1)
    cdef float gain = 1 / (sqrt(max(squares / max(rows * n, 1) - mean * mean, 0)) + 8 * 16)
    cdef float offset = mean
    for y in range(rows):
        for x in range(n):
            (crop + y * step)[x] = ((crop + y * step)[x] - offset) * gain


cdef inline void crop_row(
    const uint8_t *pixels, Py_ssize_t step, int16_t down, Py_ssize_t length, int16_t *line,
    const int32_t *places, const int32_t *shares, Py_ssize_t channels, int16_t *out, Py_ssize_t n,
) noexcept nogil:
    # Weights are in 16ths each way. The sums fill an unsigned lane, which is how they are read.
    cdef Py_ssize_t x
    cdef lanes two
    for x in range(length):
        line[x] = pixels[x] * <int16_t>(16 - down) + (pixels + step)[x] * down
    if channels == 3:
        for x in range(n):  # one load holds both pixels, and the next store covers the spare lanes
            two = lanes_at(line + places[x])
            two = lanes_times(two, 16 - shares[x]) + lanes_times(lanes_down_3(two), shares[x])
            lanes_store(out + 3 * x, two)
    else:
        for x in range(n):
            out[3 * x] = line[places[x]] * (16 - shares[x]) + line[places[x] + 1] * shares[x]
            out[3 * x + 1] = out[3 * x + 2] = out[3 * x]


cdef inline int32_t within(double place, Py_ssize_t size) noexcept nogil:
    # In 16ths of a pixel from the first pixel's centre, or -1 outside the image.
    if not 0 <= place < size:
        return -1
    return min(max(<int32_t>(16 * place) - 8, 0), 16 * (size - 1) - 1)


def crops(
    const uint8_t[:, :, ::1] image, const double[:, ::1] regions, const Py_ssize_t[::1] chosen,
    int16_t[::1] line, float[:, :, :, ::1] out,
):
    cdef Py_ssize_t i, k, x, y, first = 0, left, top, n, rows, height = out.shape[1], width = out.shape[2]
    cdef Py_ssize_t channels = image.shape[2], step = image.shape[1] * channels
    cdef int32_t place
    cdef int32_t places[MAX_CROP_WIDTH]
    cdef int32_t shares[MAX_CROP_WIDTH]
    cdef int16_t values[3 * MAX_CROP_WIDTH + 8]
    cdef int16_t value
    cdef unsigned int row_total, row_squares
    cdef long long total, squares
    cdef float *row
    with nogil:
        for k in range(chosen.shape[0]):
            i = chosen[k]
            left = top = n = rows = total = squares = 0
            for x in range(width):
                place = within(regions[i, 0] + (x + 0.5) * regions[i, 2] / width, image.shape[1])
                if place >= 0:
                    if n == 0:
                        left, first = x, (place >> 4) * channels
                    places[n], shares[n] = (place >> 4) * channels - first, place & 15
                    n += 1
            for y in range(height if n else 0):
                place = within(regions[i, 1] + (y + 0.5) * regions[i, 3] / height, image.shape[0])
                if place < 0:
                    continue
                top = top if rows else y
                rows += 1
                crop_row(
                    &image[place >> 4, 0, 0] + first, step, place & 15, places[n - 1] + 2 * channels,
                    &line[0], places, shares, channels, values, n,
                )
                row, row_total, row_squares = &out[i, y, left, 0], 0, 0
                for x in range(3 * n):
                    value = <uint16_t>values[x] >> 4
                    row[x] = value
                    row_total += value
                    row_squares += <int32_t>value * value
                total += row_total
                squares += row_squares
            standardise(&out[i, top, left, 0], 3 * width, rows, 3 * n, total, squares)
