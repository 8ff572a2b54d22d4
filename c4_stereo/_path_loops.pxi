# Semi-global matching of 2x2 cells. A cell's costs lie side by side, largest disparity first.

cdef extern from "_bytes.h" nogil:
    ctypedef int bytes16
    bytes16 bytes_at(const uint8_t *)
    void bytes_store(uint8_t *, bytes16)
    bytes16 bytes_all(int)
    int bytes_first(bytes16)
    bytes16 bytes_count()
    bytes16 bytes_differ(bytes16, bytes16)
    bytes16 bytes_min(bytes16, bytes16)
    bytes16 bytes_plus(bytes16, bytes16)
    bytes16 bytes_minus(bytes16, bytes16)
    bytes16 bytes_mean(bytes16, bytes16)
    bytes16 bytes_from(bytes16, bytes16, int)
    bytes16 bytes_least(bytes16)

cdef enum:
    MOST = 96  # disparities

cdef struct MatchRules:
    int step, jump, margin, widest, noise, alike, enough


cdef inline bytes16 apart(bytes16 a, bytes16 b) noexcept nogil:
    return bytes_minus(a, b) | bytes_minus(b, a)


cdef inline void cell_costs(
    const uint8_t *left, const uint8_t *right, Py_ssize_t stride, Py_ssize_t levels, uint8_t *out
) noexcept nogil:
    cdef bytes16 a = bytes_all(left[0]), b = bytes_all(left[1])
    cdef bytes16 c = bytes_all(left[stride]), d = bytes_all(left[stride + 1])
    cdef Py_ssize_t k
    right -= levels - 1
    for k in range(0, levels, 16):
        bytes_store(
            out + k,
            apart(a, bytes_at(right + k)) + apart(b, bytes_at(right + k + 1))
            + apart(c, bytes_at(right + stride + k)) + apart(d, bytes_at(right + stride + k + 1)),
        )


cdef inline void extend(
    uint8_t *path, const uint8_t *costs, Py_ssize_t levels, bytes16 step, bytes16 jump
) noexcept nogil:
    """Takes a path on by one cell. Its sums are followed by sixteen copies of the least."""
    cdef bytes16 least = bytes_at(path + levels), before = bytes_all(255), lowest = before
    cdef bytes16 here = bytes_at(path), after, total
    cdef Py_ssize_t k
    for k in range(0, levels, 16):
        after = bytes_at(path + k + 16) if k + 16 < levels else bytes_all(255)
        total = bytes_min(bytes_from(before, here, 15), bytes_from(here, after, 1))
        total = bytes_min(here, bytes_plus(total, step)) - least
        total = bytes_plus(bytes_min(total, jump), bytes_at(costs + k))
        bytes_store(path + k, total)
        lowest, before, here = bytes_min(lowest, total), here, after
    bytes_store(path + levels, bytes_least(lowest))


cdef inline int winner(
    const uint8_t *path, const uint8_t *others, Py_ssize_t levels, MatchRules *rules,
    uint8_t *totals,
) noexcept nogil:
    """Where the paths' total is least, or 0 if anywhere far from there is nearly as good."""
    cdef bytes16 total, worse, best = bytes_all(255), place = bytes_count()
    cdef bytes16 lowest = best, highest = best, rival, chosen = best
    cdef Py_ssize_t k
    for k in range(0, levels, 16):
        total = bytes_plus(bytes_at(path + k), bytes_at(others + k))
        bytes_store(totals + k, total)
        best = bytes_min(best, total)
    best = bytes_least(best)
    rival = bytes_plus(best, bytes_all(rules.margin))
    for k in range(0, levels, 16):
        total = bytes_at(totals + k)
        chosen = bytes_min(chosen, place | bytes_differ(total, best))
        worse = bytes_differ(bytes_min(total, rival), total)
        lowest, highest = bytes_min(lowest, place | worse), bytes_min(highest, ~place | worse)
        place += bytes_all(16)
    k = 255 - bytes_first(bytes_least(highest)) - bytes_first(bytes_least(lowest))
    return bytes_first(bytes_least(chosen)) * (k <= rules.widest)


cdef inline void row_costs(
    const uint8_t *left, const uint8_t *right, Py_ssize_t stride, Py_ssize_t width,
    Py_ssize_t levels, uint8_t *cells, uint8_t *costs,
) noexcept nogil:
    """Each cell's costs, blended 1:2:1 with those beside it."""
    cdef Py_ssize_t x, k, size = levels + 16
    cdef const uint8_t *before
    cdef const uint8_t *after
    cdef bytes16 beside
    for x in range(width):
        cell_costs(left + 2 * x, right + 2 * x, stride, levels, cells + x * size)
    for x in range(width):
        before, after = cells + max(x - 1, 0) * size, cells + min(x + 1, width - 1) * size
        for k in range(0, levels, 16):
            beside = bytes_mean(bytes_at(before + k), bytes_at(after + k))
            bytes_store(costs + x * size + k, bytes_mean(beside, bytes_at(cells + x * size + k)))


cdef inline void choose_row(
    const uint8_t *left, const uint8_t *right, Py_ssize_t stride, Py_ssize_t width,
    Py_ssize_t levels, MatchRules *rules, uint8_t *sums, int32_t *choices,
) noexcept nogil:
    """Follows paths from above and from both sides. A choice is 256 x its total + its disparity."""
    cdef Py_ssize_t x, k, best, size = levels + 16
    cdef bytes16 step = bytes_all(rules.step), jump = bytes_all(rules.jump)
    cdef uint8_t[MOST + 16] path, totals
    cdef uint8_t *costs = sums
    cdef uint8_t *downward = sums + width * size
    cdef uint8_t *two_paths = sums + 2 * width * size
    row_costs(left, right, stride, width, levels, two_paths, costs)
    memset(path, 0, size)
    for x in range(width):
        extend(path, costs + x * size, levels, step, jump)
        extend(downward + x * size, costs + x * size, levels, step, jump)
        for k in range(0, levels, 16):
            bytes_store(
                two_paths + x * size + k,
                bytes_plus(bytes_at(path + k), bytes_at(downward + x * size + k)),
            )
    memset(path, 0, size)
    for x in range(width - 1, -1, -1):
        extend(path, costs + x * size, levels, step, jump)
        best = winner(path, two_paths + x * size, levels, rules, totals)
        k = levels - 1 - best
        choices[x] = 256 * totals[best] + k if best > 0 and 0 < k < 2 * x else 0
