# The core of semi-global matching: costs, their aggregation along paths, and winner-takes-all.
#
# The images are matched in cells of 2x2 pixels. A cell's record has one byte for each of `levels`
# disparities, the largest disparity first, and then LANES spare bytes. In the record of a path,
# those hold copies of its minimum.

cdef extern from "_bytes.h" nogil:
    ctypedef int bytes16
    bytes16 bytes_load(const uint8_t *)
    void bytes_store(uint8_t *, bytes16)
    bytes16 bytes_splat(int)
    int bytes_first_lane(bytes16)
    bytes16 bytes_lane_indices()
    bytes16 bytes_not_equal(bytes16, bytes16)
    bytes16 bytes_min(bytes16, bytes16)
    bytes16 bytes_add_sat(bytes16, bytes16)
    bytes16 bytes_sub_sat(bytes16, bytes16)
    bytes16 bytes_average(bytes16, bytes16)
    bytes16 bytes_extract(bytes16, bytes16, int)
    bytes16 bytes_reduce_min(bytes16)

cdef enum:
    LANES = 16  # bytes in a vector
    LEVEL_STEP = 32  # the number of disparities is one, two or three times this
    MAX_LEVELS = 3 * LEVEL_STEP
    AMBIGUOUS = 0  # as an index it is the end of the search, which is never a match either

cdef enum:  # a match packs its total cost over its disparity, so that cheaper matches compare less
    DISPARITY_BITS = 8
    DISPARITY_MASK = (1 << DISPARITY_BITS) - 1
    NO_MATCH = 0

cdef struct MatchParameters:  # `matching.PARAMETERS` explains them
    int step_penalty, jump_penalty, uniqueness_margin, uniqueness_span
    int noise_cost, max_neighbour_difference, min_evidence


cdef inline bytes16 absolute_difference(bytes16 a, bytes16 b) noexcept nogil:
    return bytes_sub_sat(a, b) | bytes_sub_sat(b, a)


cdef inline void cell_costs(
    const uint8_t *left, const uint8_t *right, Py_ssize_t stride, Py_ssize_t levels, uint8_t *out
) noexcept nogil:
    """Writes one cell's sum of absolute differences at every disparity."""
    cdef bytes16 a = bytes_splat(left[0]), b = bytes_splat(left[1])
    cdef bytes16 c = bytes_splat(left[stride]), d = bytes_splat(left[stride + 1])
    cdef Py_ssize_t vector, k
    right -= levels - 1
    for vector in range(levels // LANES):
        k = vector * LANES
        bytes_store(
            out + k,
            absolute_difference(a, bytes_load(right + k))
            + absolute_difference(b, bytes_load(right + k + 1))
            + absolute_difference(c, bytes_load(right + stride + k))
            + absolute_difference(d, bytes_load(right + stride + k + 1)),
        )


cdef inline void extend_path(
    uint8_t *path, const uint8_t *costs, Py_ssize_t levels, bytes16 step_penalty,
    bytes16 jump_penalty,
) noexcept nogil:
    """Extends a path by one cell, in place: the recurrence of semi-global matching."""
    cdef bytes16 highest = bytes_splat(UINT8_MAX)
    cdef bytes16 old_minimum = bytes_load(path + levels), new_minimum = highest
    cdef bytes16 before = highest, here = bytes_load(path), after, adjacent, total
    cdef Py_ssize_t vector, k
    for vector in range(levels // LANES):
        k = vector * LANES
        after = bytes_load(path + k + LANES) if k + LANES < levels else highest
        adjacent = bytes_min(bytes_extract(before, here, LANES - 1), bytes_extract(here, after, 1))
        total = bytes_min(here, bytes_add_sat(adjacent, step_penalty)) - old_minimum
        total = bytes_add_sat(bytes_min(total, jump_penalty), bytes_load(costs + k))
        bytes_store(path + k, total)
        new_minimum = bytes_min(new_minimum, total)
        before, here = here, after
    bytes_store(path + levels, bytes_reduce_min(new_minimum))


cdef inline int unique_minimum(
    const uint8_t *path, const uint8_t *other_paths, Py_ssize_t levels, MatchParameters *params,
    uint8_t *totals,
) noexcept nogil:
    """Writes the paths' `totals`, and returns the index of the smallest.

    It returns AMBIGUOUS if the totals that are nearly as small span too many disparities.
    """
    cdef bytes16 total, threshold, too_costly, indices = bytes_lane_indices()
    cdef bytes16 minimum = bytes_splat(UINT8_MAX)
    cdef bytes16 best = minimum, first = minimum, inverted_last = minimum
    cdef Py_ssize_t vector, k, span
    for vector in range(levels // LANES):
        k = vector * LANES
        total = bytes_add_sat(bytes_load(path + k), bytes_load(other_paths + k))
        bytes_store(totals + k, total)
        minimum = bytes_min(minimum, total)
    minimum = bytes_reduce_min(minimum)
    threshold = bytes_add_sat(minimum, bytes_splat(params.uniqueness_margin))
    # An index that is ORed with a true mask becomes 255, which takes it out of a minimum.
    for vector in range(levels // LANES):
        total = bytes_load(totals + vector * LANES)
        best = bytes_min(best, indices | bytes_not_equal(total, minimum))
        too_costly = bytes_not_equal(bytes_min(total, threshold), total)
        first = bytes_min(first, indices | too_costly)
        inverted_last = bytes_min(inverted_last, ~indices | too_costly)
        indices += bytes_splat(LANES)
    span = UINT8_MAX - bytes_first_lane(bytes_reduce_min(inverted_last))
    span -= bytes_first_lane(bytes_reduce_min(first))
    k = bytes_first_lane(bytes_reduce_min(best))
    return k if span <= params.uniqueness_span else AMBIGUOUS


cdef inline void row_costs(
    const uint8_t *left, const uint8_t *right, Py_ssize_t stride, Py_ssize_t width,
    Py_ssize_t levels, uint8_t *raw_costs, uint8_t *costs,
) noexcept nogil:
    """Writes the costs of a row of cells, each blended 1:2:1 with those beside it."""
    cdef Py_ssize_t x, vector, k, size = levels + LANES
    cdef const uint8_t *before
    cdef const uint8_t *after
    cdef bytes16 own, beside
    for x in range(width):
        cell_costs(left + 2 * x, right + 2 * x, stride, levels, raw_costs + x * size)
    for x in range(width):
        before = raw_costs + max(x - 1, 0) * size
        after = raw_costs + min(x + 1, width - 1) * size
        for vector in range(levels // LANES):
            k = vector * LANES
            own = bytes_load(raw_costs + x * size + k)
            beside = bytes_average(bytes_load(before + k), bytes_load(after + k))
            bytes_store(costs + x * size + k, bytes_average(beside, own))


cdef inline void match_row(
    const uint8_t *left, const uint8_t *right, Py_ssize_t stride, Py_ssize_t width,
    Py_ssize_t levels, MatchParameters *params, uint8_t *records, int32_t *matches,
) noexcept nogil:
    """Writes each cell's packed match, from the paths that reach it from above and both sides.

    `records` has three rows: this row's costs, the downward paths, which go on from one call to
    the next, and working space.
    """
    cdef Py_ssize_t x, vector, k, best, disparity, size = levels + LANES
    cdef bytes16 step_penalty = bytes_splat(params.step_penalty)
    cdef bytes16 jump_penalty = bytes_splat(params.jump_penalty)
    cdef uint8_t[MAX_LEVELS + LANES] sideways, totals
    cdef uint8_t *costs = records
    cdef uint8_t *downward = records + width * size
    cdef uint8_t *two_paths = records + 2 * width * size
    row_costs(left, right, stride, width, levels, two_paths, costs)
    memset(sideways, 0, size)
    for x in range(width):
        extend_path(sideways, costs + x * size, levels, step_penalty, jump_penalty)
        extend_path(downward + x * size, costs + x * size, levels, step_penalty, jump_penalty)
        for vector in range(levels // LANES):
            k = vector * LANES
            bytes_store(
                two_paths + x * size + k,
                bytes_add_sat(bytes_load(sideways + k), bytes_load(downward + x * size + k)),
            )
    memset(sideways, 0, size)
    for x in range(width - 1, -1, -1):
        extend_path(sideways, costs + x * size, levels, step_penalty, jump_penalty)
        best = unique_minimum(sideways, two_paths + x * size, levels, params, totals)
        disparity = levels - 1 - best
        if best != AMBIGUOUS and 0 < disparity < 2 * x:  # it must lie inside the right image
            matches[x] = (totals[best] << DISPARITY_BITS) + disparity
        else:
            matches[x] = NO_MATCH
