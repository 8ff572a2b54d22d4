# The loops of Hierarchical HOG Matrices, compiled as a part of `_loops.pyx`.

cdef extern from "_products.h" nogil:
    ctypedef int shorts  # vector types
    ctypedef int ints
    shorts shorts_at(const void *)
    shorts shorts_from(const void *, const void *)
    floats floats_of(float)
    floats floats_from(ints)
    floats floats_root(floats)
    floats floats_in_order(floats)
    floats floats_between(floats, floats, floats)
    ints pair_products(shorts, shorts)
    ints pair_sums(ints, ints)
    void settle(ints *)

include "hhm/_patch_loops.pxi"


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
    cdef Py_ssize_t y, k, across, down, height = patches.shape[0], width = patches.shape[1]
    with nogil:
        # From the bottom up, so that the two rows to be added are still in the cache.
        for y in range(height - 1, -1, -1):
            widen(&patches[y, 0, 0], &out[0, y, 0, 0], width * WAYS)
            for k in range(splits.shape[0]):
                across, down = splits[k, 2], splits[k, 3]
                if y + down < height:
                    add_rows(
                        &out[splits[k, 0], y, 0, 0], &out[splits[k, 1], y + down, across, 0],
                        &out[k + 1, y, 0, 0], (width - across) * WAYS,
                    )


cdef struct Learner:
    const uint16_t *cells  # the block's first cell, in the window at the matrices' corner
    Py_ssize_t across, down
    shorts weights[4]
    floats gain, bias, limit, floor


cdef inline Learner learner_of(
    const uint16_t *matrices, Py_ssize_t height, Py_ssize_t width, const int32_t *block,
    const int16_t *weights, const float *response,
) noexcept nogil:
    cdef Learner learner
    cdef Py_ssize_t k
    learner.cells = matrices + ((block[4] * height + block[1]) * width + block[0]) * WAYS
    learner.across, learner.down = block[2] * WAYS, block[3] * width * WAYS
    for k in range(4):
        learner.weights[k] = shorts_from(weights + k * WAYS, weights + k * WAYS)
    learner.gain, learner.bias = floats_of(response[0]), floats_of(response[1])
    learner.limit, learner.floor = floats_of(response[2]), floats_of(response[3])
    return learner


cdef inline shorts cell_of(
    const uint16_t *cells, const int32_t *places, Py_ssize_t k, bint listed
) noexcept nogil:
    if listed:
        return shorts_from(cells + places[k], cells + places[k + FLOATS - 4])
    return shorts_at(cells + k * 2 * FLOATS)


cdef inline void block_sums(
    const Learner *learner, const uint16_t *cells, const int32_t *places, Py_ssize_t k,
    bint listed, ints *dot, ints *total,
) noexcept nogil:
    cdef shorts a = cell_of(cells, places, k, listed)
    cdef shorts b = cell_of(cells + learner.across, places, k, listed)
    cdef shorts c = cell_of(cells + learner.down, places, k, listed)
    cdef shorts d = cell_of(cells + learner.down + learner.across, places, k, listed)
    dot[0] = (
        pair_products(a, learner.weights[0]) + pair_products(b, learner.weights[1])
        + pair_products(c, learner.weights[2]) + pair_products(d, learner.weights[3])
    )
    total[0] = pair_products(a, a) + pair_products(b, b) + pair_products(c, c) + pair_products(d, d)
    settle(dot)
    settle(total)


cdef inline floats responses_of(
    const Learner *learner, const uint16_t *cells, const int32_t *places, bint listed
) noexcept nogil:
    # One register of windows: those `listed` in `places`, or else neighbours in a row.
    cdef ints a, b, c, d, p, q, r, s
    block_sums(learner, cells, places, 0, listed, &a, &p)
    block_sums(learner, cells, places, 1, listed, &b, &q)
    block_sums(learner, cells, places, 2, listed, &c, &r)
    block_sums(learner, cells, places, 3, listed, &d, &s)
    cdef floats dot = floats_from(pair_sums(pair_sums(a, b), pair_sums(c, d)))
    cdef floats total = floats_from(pair_sums(pair_sums(p, q), pair_sums(r, s)))
    cdef floats margin = dot * learner.gain / floats_root(total + learner.floor) + learner.bias
    margin = floats_between(margin, -learner.limit, learner.limit)
    return margin if listed else floats_in_order(margin)


cdef void add_to_matrix(
    Learner learner, Py_ssize_t width, Py_ssize_t rows, Py_ssize_t run, float *scores
) noexcept nogil:
    cdef Py_ssize_t y, x
    cdef const uint16_t *cells
    for y in range(rows):
        cells = learner.cells + y * width * WAYS
        for x in range(run // FLOATS):
            floats_store(scores, floats_at(scores) + responses_of(&learner, cells, NULL, False))
            scores += FLOATS
            cells += FLOATS * WAYS


cdef void add_to_list(
    Learner learner, const int32_t *places, Py_ssize_t count, float *scores
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range((count + FLOATS - 1) // FLOATS):
        floats_store(scores, floats_at(scores) + responses_of(&learner, learner.cells, places, True))
        scores += FLOATS
        places += FLOATS


cdef Py_ssize_t reject_in_matrix(float *scores, Py_ssize_t n, float threshold) noexcept nogil:
    cdef Py_ssize_t i
    cdef int32_t left = 0
    for i in range(n):
        left += scores[i] >= threshold
    for i in range(n):
        scores[i] = scores[i] if scores[i] >= threshold else <float>-1e30
    return left


cdef Py_ssize_t keep(
    float *scores, int32_t *places, Py_ssize_t n, float threshold
) noexcept nogil:
    cdef Py_ssize_t i, kept = 0
    cdef float score
    for i in range(n):  # without a branch, which could not be predicted
        score = scores[i]
        scores[kept], places[kept] = score, places[i]
        kept += score >= threshold
    return kept


def cascade_scan(
    const uint16_t[:, :, :, ::1] matrices, Py_ssize_t left, Py_ssize_t top, Py_ssize_t columns,
    Py_ssize_t rows, Py_ssize_t step, const int32_t[:, ::1] blocks, const int16_t[:, ::1] weights,
    const float[:, ::1] responses, const int32_t[::1] ends, const float[::1] thresholds,
    double few, float[::1] scores, int32_t[::1] places,
):
    cdef Py_ssize_t height = matrices.shape[1], width = matrices.shape[2]
    cdef Py_ssize_t level, i = 0, x, y, run = (columns + 7) // 8 * 8, count = rows * run
    cdef bint whole = step == 1
    cdef Learner learner
    with nogil:
        for y in range(rows):
            for x in range(run):
                scores[y * run + x] = 0 if x < columns else <float>-1e30
                places[y * run + x] = <int32_t>(y * width + min(x, columns - 1)) * <int32_t>(step * WAYS)
        for level in range(ends.shape[0]):
            while i < ends[level]:
                learner = learner_of(
                    &matrices[0, top, left, 0], height, width, &blocks[i, 0], &weights[i, 0],
                    &responses[i, 0],
                )
                if whole:
                    add_to_matrix(learner, width, rows, run, &scores[0])
                else:
                    add_to_list(learner, &places[0], count, &scores[0])
                i += 1
            whole = whole and reject_in_matrix(&scores[0], count, thresholds[level]) > few * count
            if not whole:
                count = keep(&scores[0], &places[0], count, thresholds[level])
        count = keep(&scores[0], &places[0], count, -1e29)
    return count
