# From two images to disparities, with every test that a match must pass.

cdef enum:
    FLAT = 12  # stands for no slope, and slopes are clipped to this much either way
    SIDE = 2  # cells to each side that `confirm` consults
    RUN = 256  # cells that it sums at a time, on the stack so that the loops vectorise

FLAT_SLOPE, MOST_DISPARITIES, CONFIRM_SIDE = FLAT, MOST, SIDE

def slopes(const uint8_t[:, ::1] image, const uint8_t[:, ::1] inside, uint8_t[:, :] out):
    """Sobel's slope across the image, clipped, about FLAT. It is FLAT where `inside` is 0."""
    cdef Py_ssize_t y, x, height = image.shape[0], width = image.shape[1]
    cdef const uint8_t *above
    cdef const uint8_t *here
    cdef const uint8_t *below
    cdef const uint8_t *known
    cdef uint8_t *line
    cdef int16_t slope
    with nogil:
        for y in range(height):
            above, below = &image[max(y - 1, 0), 0], &image[min(y + 1, height - 1), 0]
            here, known, line = &image[y, 0], &inside[y, 0], &out[y, 0]
            for x in range(1, width - 1):
                slope = above[x + 1] - above[x - 1] + below[x + 1] - below[x - 1]
                slope = (slope + 2 * (here[x + 1] - here[x - 1])) * known[x]
                line[x] = min(max(slope, <int16_t>-FLAT), <int16_t>FLAT) + FLAT


cdef inline int roughness(const uint8_t *cell, Py_ssize_t stride) noexcept nogil:
    """What a cell would cost against a blank view."""
    cdef int a = cell[0] - FLAT, b = cell[1] - FLAT
    cdef int c = cell[stride] - FLAT, d = cell[stride + 1] - FLAT
    return abs(a) + abs(b) + abs(c) + abs(d)


cdef void refine_row(
    const uint8_t *left, Py_ssize_t stride, const uint8_t *costs, const int32_t *choices,
    Py_ssize_t width, Py_ssize_t levels, int noise, int32_t *claims, int32_t *rough,
    int16_t *sixteenths, int16_t *evidence,
) noexcept nogil:
    cdef Py_ssize_t x, seen
    cdef int disparity, rise, shift, blank
    cdef const uint8_t *cost
    for x in range(width):
        claims[x], rough[x] = 1 << 16, roughness(left + 2 * x, stride)
    for x in range(width):  # a cell of the right view goes to the best match that claims it
        if choices[x]:
            seen = x - (choices[x] & 255) // 2
            claims[seen] = min(claims[seen], choices[x])
    for x in range(width):
        disparity = choices[x] & 255
        if not disparity or abs((claims[x - disparity // 2] & 255) - disparity) > 1:
            continue
        # Two lines of opposite slope through three costs meet at the true match.
        cost = costs + x * (levels + 16) + levels - 2 - disparity
        rise = max(max(cost[0], cost[2]) - cost[1], 1)
        shift = min(max(<int>(8 * <float>(cost[2] - cost[0]) / rise), -12), 12)
        sixteenths[x] = 16 * disparity + shift
        # Noise finds chance matches, the more so the stronger it is: count 7/8 of a blank.
        blank = (rough[x - 1] + 2 * rough[x] + rough[min(x + 1, width - 1)]) * 7 // 32
        evidence[x] = blank - noise - cost[1] + min(abs(shift), 8) * rise // 16


def match_cells(
    const uint8_t[:, :, ::1] views, MatchRules rules, uint8_t[:, :, ::1] sums,
    int32_t[:, ::1] notes, int16_t[:, :, ::1] out,
):
    """Writes each cell's disparity in sixteenths, and how much better it matches there than a
    blank view would, inside a border for `confirm`. `views` are slopes after as many FLAT columns
    as there are disparities: 32, 64 or 96. `sums` and `out` come as zeros."""
    cdef Py_ssize_t row, width = sums.shape[1], levels = sums.shape[2] - 16, stride = views.shape[2]
    cdef uint8_t *work = &sums[0, 0, 0]
    cdef int32_t *choices = &notes[0, 0]
    cdef const uint8_t *left
    cdef const uint8_t *right
    with nogil:
        for row in range(views.shape[1] // 2):
            left, right = &views[0, 2 * row, levels], &views[1, 2 * row, levels]
            # Given a constant, the compiler keeps a whole path in registers.
            if levels == 32:
                choose_row(left, right, stride, width, 32, &rules, work, choices)
            elif levels == 64:
                choose_row(left, right, stride, width, 64, &rules, work, choices)
            elif levels == MOST:
                choose_row(left, right, stride, width, MOST, &rules, work, choices)
            else:
                break
            refine_row(
                left, stride, work, choices, width, levels, rules.noise, &notes[1, 0],
                &notes[2, 0], &out[0, row + 1, SIDE], &out[1, row + 1, SIDE],
            )


def confirm(const int16_t[:, :, ::1] matches, MatchRules rules, int16_t[:, ::1] out):
    """Keeps a match if it and the neighbours that agree with it have enough evidence between
    them, and gives it their mean."""
    cdef Py_ssize_t row, run, start, length, x, i, j
    cdef int16_t alike = rules.alike, enough = rules.enough, gap, agrees
    cdef int16_t[RUN] gaps, count, total
    cdef const int16_t *own
    cdef const int16_t *other
    cdef const int16_t *evidence
    cdef int16_t *line
    with nogil:
        for row in range(out.shape[0]):
            for run in range((out.shape[1] + RUN - 1) // RUN):
                start = run * RUN
                own, line = &matches[0, row + 1, start + SIDE], &out[row, start]
                length = min(out.shape[1] - start, RUN)
                for x in range(length):
                    gaps[x] = count[x] = total[x] = 0
                for i in range(row, row + 3):
                    for j in range(start, start + 2 * SIDE + 1):
                        other, evidence = &matches[0, i, j], &matches[1, i, j]
                        for x in range(length):
                            gap = other[x] - own[x]
                            agrees = (other[x] > 0) & (gap <= alike) & (gap >= <int16_t>-alike)
                            gaps[x] += gap * agrees
                            count[x] += agrees
                            total[x] += evidence[x] * agrees
                for x in range(length):
                    gap = <int16_t>(gaps[x] / <float>(count[x] + (count[x] == 0)))
                    line[x] = (own[x] + gap) * <int16_t>((own[x] > 0) & (total[x] >= enough))
