# The scan of a boosted cascade over the HOG matrices, one weak learner at a time.
#
# It starts dense, with a score for every window of the grid. Once few windows are left it turns
# sparse, and keeps a list of their offsets into the matrices.

cdef extern from *:
    """
    #define REJECTED -1e30f
    #define LOWEST_SCORE -1e29f
    """
    const float REJECTED  # the score of a window that is out: no sum of votes can lift it
    const float LOWEST_SCORE  # between that and every real score

cdef enum:
    BLOCK_CELLS = 4  # 2x2
    HALF_REGISTER = 4  # floats in 128 bits

cdef enum:  # the columns of a block
    BLOCK_X = 0
    BLOCK_Y = 1
    BLOCK_CELL_WIDTH = 2
    BLOCK_CELL_HEIGHT = 3
    BLOCK_MATRIX = 4

cdef enum:  # the columns of a learner's parameters
    VOTE_GAIN = 0
    VOTE_BIAS = 1
    VOTE_LIMIT = 2
    VOTE_EPSILON = 3


cdef struct Learner:
    const uint16_t *cells  # the block's first cell, in the window at the matrices' corner
    Py_ssize_t next_column, next_row  # from a cell of the block to its neighbours
    shorts weights[BLOCK_CELLS]
    floats gain, bias, limit, epsilon


cdef inline Learner load_learner(
    const uint16_t *matrices, Py_ssize_t height, Py_ssize_t width, const int32_t *block,
    const int16_t *weights, const float *parameters,
) noexcept nogil:
    """One weak learner, with its weights and parameters spread across registers."""
    cdef Learner learner
    cdef Py_ssize_t k
    learner.cells = matrices + (
        (block[BLOCK_MATRIX] * height + block[BLOCK_Y]) * width + block[BLOCK_X]
    ) * ORIENTATIONS
    learner.next_column = block[BLOCK_CELL_WIDTH] * ORIENTATIONS
    learner.next_row = block[BLOCK_CELL_HEIGHT] * width * ORIENTATIONS
    for k in range(BLOCK_CELLS):
        learner.weights[k] = shorts_from(weights + k * ORIENTATIONS, weights + k * ORIENTATIONS)
    learner.gain = floats_of(parameters[VOTE_GAIN])
    learner.bias = floats_of(parameters[VOTE_BIAS])
    learner.limit = floats_of(parameters[VOTE_LIMIT])
    learner.epsilon = floats_of(parameters[VOTE_EPSILON])
    return learner


cdef inline shorts load_cells(
    const uint16_t *cells, const int32_t *offsets, Py_ssize_t k, bint sparse
) noexcept nogil:
    """The k-th register of cell histograms, of the windows that `votes_of` is scoring."""
    if sparse:
        return shorts_from(cells + offsets[k], cells + offsets[k + FLOATS - HALF_REGISTER])
    return shorts_at(cells + k * 2 * FLOATS)


cdef inline void block_sums(
    const Learner *learner, const uint16_t *cells, const int32_t *offsets, Py_ssize_t k,
    bint sparse, ints *dot, ints *squares,
) noexcept nogil:
    """Write partial sums of the block's dot product with the weights, and of its squared norm."""
    cdef shorts a = load_cells(cells, offsets, k, sparse)
    cdef shorts b = load_cells(cells + learner.next_column, offsets, k, sparse)
    cdef shorts c = load_cells(cells + learner.next_row, offsets, k, sparse)
    cdef shorts d = load_cells(cells + learner.next_row + learner.next_column, offsets, k, sparse)
    dot[0] = (
        pair_products(a, learner.weights[0]) + pair_products(b, learner.weights[1])
        + pair_products(c, learner.weights[2]) + pair_products(d, learner.weights[3])
    )
    squares[0] = (
        pair_products(a, a) + pair_products(b, b) + pair_products(c, c) + pair_products(d, d)
    )
    force_evaluation(dot)
    force_evaluation(squares)


cdef inline floats votes_of(
    const Learner *learner, const uint16_t *cells, const int32_t *offsets, bint sparse
) noexcept nogil:
    """The learner's votes on `FLOATS` windows: those at `offsets`, or else neighbours in a row."""
    cdef ints a, b, c, d, p, q, r, s
    block_sums(learner, cells, offsets, 0, sparse, &a, &p)
    block_sums(learner, cells, offsets, 1, sparse, &b, &q)
    block_sums(learner, cells, offsets, 2, sparse, &c, &r)
    block_sums(learner, cells, offsets, 3, sparse, &d, &s)
    cdef floats dot = floats_from(pair_sums(pair_sums(a, b), pair_sums(c, d)))
    cdef floats squares = floats_from(pair_sums(pair_sums(p, q), pair_sums(r, s)))
    cdef floats margin = dot * learner.gain / floats_sqrt(squares + learner.epsilon) + learner.bias
    margin = floats_clamp(margin, -learner.limit, learner.limit)
    return margin if sparse else floats_interleave(margin)


cdef void add_votes_dense(
    Learner learner, Py_ssize_t width, Py_ssize_t rows, Py_ssize_t padded_columns, float *scores
) noexcept nogil:
    """Add the learner's vote to the score of every window of the grid."""
    cdef Py_ssize_t y, x
    cdef const uint16_t *cells
    for y in range(rows):
        cells = learner.cells + y * width * ORIENTATIONS
        for x in range(padded_columns // FLOATS):
            floats_store(scores, floats_at(scores) + votes_of(&learner, cells, NULL, False))
            scores += FLOATS
            cells += FLOATS * ORIENTATIONS


cdef void add_votes_sparse(
    Learner learner, const int32_t *offsets, Py_ssize_t count, float *scores
) noexcept nogil:
    """Add the learner's vote to the score of each listed window."""
    cdef Py_ssize_t i
    cdef floats votes
    for i in range((count + FLOATS - 1) // FLOATS):
        votes = votes_of(&learner, learner.cells, offsets, True)
        floats_store(scores, floats_at(scores) + votes)
        scores += FLOATS
        offsets += FLOATS


cdef Py_ssize_t reject_dense(float *scores, Py_ssize_t n, float threshold) noexcept nogil:
    """Mark the scores under the threshold as `REJECTED`, and return how many others there are."""
    cdef Py_ssize_t i
    cdef int32_t survivors = 0
    for i in range(n):
        survivors += scores[i] >= threshold
    for i in range(n):
        scores[i] = scores[i] if scores[i] >= threshold else REJECTED
    return survivors


cdef Py_ssize_t compact(
    float *scores, int32_t *offsets, Py_ssize_t n, float threshold
) noexcept nogil:
    """Move the windows that reach the threshold to the front, and return their number."""
    cdef Py_ssize_t i, kept = 0
    cdef float score
    for i in range(n):  # without a branch, which could not be predicted
        score = scores[i]
        scores[kept], offsets[kept] = score, offsets[i]
        kept += score >= threshold
    return kept


def cascade_scan(
    const uint16_t[:, :, :, ::1] matrices, Py_ssize_t left, Py_ssize_t top, Py_ssize_t columns,
    Py_ssize_t rows, Py_ssize_t step, const int32_t[:, ::1] blocks, const int16_t[:, ::1] weights,
    const float[:, ::1] parameters, const int32_t[::1] level_ends, const float[::1] thresholds,
    double sparse_share, float[::1] scores, int32_t[::1] offsets,
):
    """Scan a grid of windows, and return the number that pass every level.

    Those are at the front of `scores` and `offsets`.
    """
    cdef Py_ssize_t height = matrices.shape[1], width = matrices.shape[2]
    cdef Py_ssize_t padded_columns = (columns + MAX_FLOATS - 1) // MAX_FLOATS * MAX_FLOATS
    cdef Py_ssize_t level, i = 0, x, y, count = rows * padded_columns
    cdef bint dense = step == 1
    cdef Learner learner
    with nogil:
        for y in range(rows):
            for x in range(padded_columns):
                scores[y * padded_columns + x] = 0 if x < columns else REJECTED
                offsets[y * padded_columns + x] = (
                    <int32_t>(y * width + min(x, columns - 1)) * <int32_t>(step * ORIENTATIONS)
                )
        for level in range(level_ends.shape[0]):
            while i < level_ends[level]:
                learner = load_learner(
                    &matrices[0, top, left, 0], height, width, &blocks[i, 0], &weights[i, 0],
                    &parameters[i, 0],
                )
                if dense:
                    add_votes_dense(learner, width, rows, padded_columns, &scores[0])
                else:
                    add_votes_sparse(learner, &offsets[0], count, &scores[0])
                i += 1
            if dense:
                dense = reject_dense(&scores[0], count, thresholds[level]) > sparse_share * count
            if not dense:
                count = compact(&scores[0], &offsets[0], count, thresholds[level])
        count = compact(&scores[0], &offsets[0], count, LOWEST_SCORE)
    return count
