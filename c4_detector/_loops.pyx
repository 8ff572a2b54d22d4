"""The detector's hot loops. `kernels.py` checks the arguments and owns the arrays."""

from libc.stdint cimport int16_t, int32_t, uint8_t, uint16_t, uint32_t
from libc.string cimport memcpy, memset

cdef extern from "_lanes.h" nogil:
    ctypedef int lanes  # a vector type; "int" only tells Cython that + applies
    lanes lanes_at(const int16_t *)
    void lanes_store(int16_t *, lanes)
    lanes lanes_times(lanes, int)
    lanes lanes_up(lanes)
    lanes lanes_down_3(lanes)
    bint cpu_has_avx2()

include "_box_loops.pxi"
include "cnn/_crop_loops.pxi"
include "hhm/_cascade_loops.pxi"
include "cnn/_convolution_loops.pxi"

cdef enum:
    BINS = 6144


def has_avx2():
    return cpu_has_avx2()


cdef inline void halve_row(
    const uint8_t *a, const uint8_t *b, Py_ssize_t channels, int16_t *line, uint8_t *out,
    Py_ssize_t n,
) noexcept nogil:
    cdef Py_ssize_t x
    cdef lanes two
    cdef int16_t *sums = line + 2 * n * channels + 8
    for x in range(2 * n * channels):
        line[x] = a[x] + b[x] + 1
    if channels == 3:
        for x in range(n):
            two = lanes_at(line + 6 * x)
            lanes_store(sums + 3 * x, two + lanes_down_3(two))
    elif channels == 8:
        for x in range(n):
            lanes_store(sums + 8 * x, lanes_at(line + 16 * x) + lanes_at(line + 16 * x + 8))
    else:
        for x in range(n):
            sums[x] = line[2 * x] + line[2 * x + 1]
    for x in range(n * channels):
        out[x] = sums[x] >> 2


def halve(const uint8_t[:, :, ::1] image, int16_t[::1] line, uint8_t[:, :, ::1] out):
    cdef Py_ssize_t y
    with nogil:
        for y in range(out.shape[0]):
            halve_row(
                &image[2 * y, 0, 0], &image[2 * y + 1, 0, 0], image.shape[2], &line[0],
                &out[y, 0, 0], out.shape[1],
            )


cdef inline int32_t mirrored(long long place, Py_ssize_t size) noexcept nogil:
    # In 256ths of a pixel, kept short of the last pixel so that it has a neighbour to blend.
    cdef int32_t last = 256 * (size - 1)
    cdef int32_t fixed = (place + 128) >> 8
    fixed = max(fixed, -fixed)
    return max(min(fixed, 2 * last - fixed, last - 1), 0)


cdef inline void blend_rows(
    const uint8_t *a, const uint8_t *b, uint16_t share, uint8_t *out, Py_ssize_t n
) noexcept nogil:
    cdef Py_ssize_t x
    for x in range(n):
        out[x] = <uint16_t>(a[x] * <uint16_t>(256 - share) + b[x] * share + 128) >> 8


cdef inline void blend_columns(
    const uint8_t *line, const int32_t *places, const uint16_t *shares, const uint16_t *dither,
    uint16_t *pairs, uint8_t *out, Py_ssize_t n,
) noexcept nogil:
    # Only the fetch is scalar. Each pair is two neighbouring bytes, little-endian.
    cdef Py_ssize_t x
    cdef uint16_t total
    for x in range(n):
        memcpy(pairs + x, line + places[x], 2)
    for x in range(n):
        total = (pairs[x] & 255) * <uint16_t>(256 - shares[x]) + (pairs[x] >> 8) * shares[x]
        out[x] = <uint16_t>(total - (total >> 7) + dither[x]) >> 8


def resample(
    const uint8_t[:, ::1] grey, long long left, long long top, long long step,
    const uint16_t[::1] dither,
    uint8_t[::1] line, int32_t[::1] places, uint16_t[:, ::1] work, uint8_t[:, ::1] out,
):
    cdef Py_ssize_t y, x, first = grey.shape[1], last = 0, n = out.shape[1]
    cdef int32_t place
    with nogil:
        for x in range(n):
            place = mirrored(left + x * step, grey.shape[1])
            places[x], work[0, x] = place >> 8, place & 255
            first, last = min(first, places[x]), max(last, places[x])
        for y in range(out.shape[0]):
            place = mirrored(top + y * step, grey.shape[0])
            blend_rows(
                &grey[place >> 8, first], &grey[(place >> 8) + 1, first], place & 255,
                &line[first], last - first + 2,
            )
            blend_columns(
                &line[0], &places[0], &work[0, 0], &dither[y * 1021 % 4096], &work[1, 0],
                &out[y, 0], n,
            )


cdef inline void sobel_row(
    const uint8_t *a, const uint8_t *b, const uint8_t *c, int32_t *out, Py_ssize_t n
) noexcept nogil:
    cdef Py_ssize_t x
    cdef int16_t falling, rising, gx, gy
    for x in range(n):
        falling = c[x + 2] - a[x]
        rising = a[x + 2] - c[x]
        gx = falling + rising + 2 * (b[x + 2] - b[x])
        gy = falling - rising + 2 * (c[x + 1] - a[x + 1])
        out[x] = <int32_t>gx * gx + <int32_t>gy * gy


cdef inline void census_row(
    const int32_t *a, const int32_t *b, const int32_t *c, int32_t *wide, uint8_t *out, Py_ssize_t n
) noexcept nogil:
    # Narrowing in a loop of its own halves the time: in one loop, GCC narrows every comparison.
    cdef Py_ssize_t x
    cdef int32_t centre
    for x in range(n):
        centre = b[x + 1]
        wide[x] = (
            -(centre < a[x]) & 128 | -(centre < a[x + 1]) & 64 | -(centre < a[x + 2]) & 32
            | -(centre < b[x]) & 16 | -(centre < b[x + 2]) & 8
            | -(centre < c[x]) & 4 | -(centre < c[x + 1]) & 2 | -(centre < c[x + 2]) & 1
        )
    for x in range(n):
        out[x] = <uint8_t>~wide[x]


def contour_codes(const uint8_t[:, ::1] grey, int32_t[:, ::1] ring, uint8_t[:, ::1] out):
    cdef Py_ssize_t y, n = out.shape[1]
    with nogil:
        for y in range(grey.shape[0] - 2):
            sobel_row(&grey[y, 0], &grey[y + 1, 0], &grey[y + 2, 0], &ring[y % 3, 0], n + 2)
            if y >= 2:
                census_row(
                    &ring[(y - 2) % 3, 0], &ring[(y - 1) % 3, 0], &ring[y % 3, 0],
                    &ring[3, 0], &out[y - 2, 0], n,
                )


cdef inline lanes cell(const int16_t *table, const uint8_t *a, const uint8_t *b) noexcept nogil:
    return (
        lanes_at(table + 8 * <size_t>a[0]) + lanes_at(table + 8 * <size_t>a[1])
        + lanes_at(table + 8 * <size_t>b[0]) + lanes_at(table + 8 * <size_t>b[1])
    )


cdef inline void auxiliary_row(
    const int16_t *table, const uint8_t *a, const uint8_t *b,
    Py_ssize_t block, int16_t *partial, int16_t *out, Py_ssize_t n,
) noexcept nogil:
    # Lane r holds a sum over super-block rows 0..r. Each visit, one block further down, moves
    # the sums up a lane and adds the next row, so lane 7 comes out complete.
    cdef Py_ssize_t x
    cdef lanes total
    for x in range(n):
        total = lanes_up(lanes_at(partial)) + cell(table, a, b)
        total = total + cell(table + 2048, a + block, b + block)
        total = total + cell(table + 4096, a + 2 * block, b + 2 * block)
        lanes_store(partial, total)
        out[x] = partial[7]
        partial += 8
        a += 2
        b += 2


cdef inline void slide_down(
    int32_t *columns, const int16_t *enters, const int16_t *leaves, Py_ssize_t n
) noexcept nogil:
    cdef Py_ssize_t x
    for x in range(n):
        columns[x] += enters[x] - leaves[x]


cdef inline void sum_across(
    const int32_t *columns, Py_ssize_t cells, int32_t bias, int32_t *out, Py_ssize_t n
) noexcept nogil:
    cdef Py_ssize_t x, k
    for x in range(n):
        out[x] = bias + columns[x] + columns[x + 1]
    for k in range(2, cells):
        for x in range(n):
            out[x] += (columns + k)[x]


def linear_scores(
    const uint8_t[:, ::1] codes, Py_ssize_t block_height, Py_ssize_t block_width,
    const int16_t[:, :, ::1] table, int32_t bias,
    int16_t[:, ::1] partial, int16_t[:, ::1] ring, int32_t[::1] columns, int32_t[:, ::1] out,
):
    cdef Py_ssize_t y, n = columns.shape[0], first = 9 * block_height // 2 - 2
    cdef int16_t *auxiliary
    with nogil:
        for y in range(out.shape[0] + first):
            auxiliary = &ring[y % block_height, 0]
            auxiliary_row(
                &table[0, 0, 0], &codes[2 * y, 0], &codes[2 * y + 1, 0],
                block_width, &partial[y % partial.shape[0], 0], auxiliary, n,
            )
            slide_down(&columns[0], auxiliary, &ring[(y + 1) % block_height, 0], n)
            if y >= first:
                sum_across(&columns[0], block_width - 1, bias, &out[y - first, 0], out.shape[1])


cdef inline bint any_positive(const int32_t *values, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t x
    cdef int32_t signs = 0
    for x in range(n):
        signs |= -values[x]
    return signs < 0


cdef inline bint is_peak(
    const int32_t[:, ::1] scores, Py_ssize_t y, Py_ssize_t x, Py_ssize_t reach
) noexcept nogil:
    cdef Py_ssize_t i, j
    for i in range(max(y - reach, 0), min(y + reach + 1, scores.shape[0])):
        for j in range(max(x - reach, 0), min(x + reach + 1, scores.shape[1])):
            if scores[i, j] > scores[y, x]:
                return False
            if scores[i, j] == scores[y, x] and (i < y or (i == y and j < x)):
                return False
    return True


def peaks(const int32_t[:, ::1] scores, Py_ssize_t reach, int32_t[:, ::1] out):
    cdef Py_ssize_t y, x, i, j, found = 0
    cdef int32_t windows
    with nogil:
        for y in range(scores.shape[0]):
            if not any_positive(&scores[y, 0], scores.shape[1]):
                continue
            for x in range(scores.shape[1]):
                if scores[y, x] <= 0 or not is_peak(scores, y, x, min(reach, 1)):
                    continue  # most fall to a next-door neighbour
                if not is_peak(scores, y, x, reach):
                    continue
                windows = 0
                for i in range(max(y - reach, 0), min(y + reach + 1, scores.shape[0])):
                    for j in range(max(x - reach, 0), min(x + reach + 1, scores.shape[1])):
                        windows += scores[i, j] > 0
                out[found, 0] = 2 * x
                out[found, 1] = 2 * y
                out[found, 2] = scores[y, x]
                out[found, 3] = windows
                found += 1
    return found


cdef inline void centrist(
    const uint8_t *codes, Py_ssize_t step, Py_ssize_t height, Py_ssize_t width, uint16_t *counts
) noexcept nogil:
    cdef Py_ssize_t row, y, x
    cdef const uint8_t *line
    memset(counts, 0, BINS * sizeof(uint16_t))
    for row in range(8):
        for y in range(2 * height - 2):
            line = codes + (height * row + y) * step
            # Three histograms in turn, so that a run of one code does not stall on one counter.
            for x in range(2 * width - 2):
                counts[line[x]] += 1
                (counts + 256)[(line + width)[x]] += 1
                (counts + 512)[(line + 2 * width)[x]] += 1
        counts += 768


def histograms(
    const uint8_t[:, ::1] codes, Py_ssize_t block_height, Py_ssize_t block_width,
    const int32_t[:, ::1] corners, uint16_t[:, ::1] out,
):
    cdef Py_ssize_t i
    with nogil:
        for i in range(corners.shape[0]):
            centrist(
                &codes[corners[i, 1], corners[i, 0]], codes.shape[1], block_height, block_width,
                &out[i, 0],
            )


def table_sums(const uint16_t[:, ::1] counts, const int16_t[:, ::1] table, int32_t[::1] out):
    cdef Py_ssize_t i, b
    cdef int32_t total
    cdef uint16_t cap = table.shape[0] - 1
    cdef int32_t places[BINS]
    cdef const int16_t *values = &table[0, 0]
    cdef const uint16_t *row
    with nogil:
        for i in range(counts.shape[0]):
            row = &counts[i, 0]
            for b in range(BINS):
                places[b] = min(row[b], cap) * BINS + <int32_t>b
            total = 0
            for b in range(BINS):
                total += values[places[b]]
            out[i] = total


def hik_epoch(
    const uint16_t[:, ::1] counts, const double[::1] labels, double cost,
    const Py_ssize_t[::1] order, double[::1] alphas, float[:, ::1] steps, double[::1] bias,
    double bias_weight,
):
    cdef Py_ssize_t n, i, b, k, cap = steps.shape[1]
    cdef double score, norm, alpha, change
    with nogil:
        for n in range(order.shape[0]):
            i = order[n]
            score, norm = bias[0], bias_weight
            for b in range(counts.shape[1]):
                for k in range(min(counts[i, b], cap)):
                    score += steps[b, k]
                norm += min(counts[i, b], cap)
            alpha = min(max(alphas[i] + (1 - labels[i] * score) / norm, 0), cost)
            change = (alpha - alphas[i]) * labels[i]
            if change == 0:
                continue
            alphas[i] = alpha
            bias[0] += change * bias_weight
            for b in range(counts.shape[1]):
                for k in range(min(counts[i, b], cap)):
                    steps[b, k] += <float>change
