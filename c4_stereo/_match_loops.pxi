# The kernels that turn two rectified images into disparities, with every test that a match must
# pass. `_path_loops.pxi` has the matching itself.

cdef enum:
    GRADIENT_CAP = 12  # gradients are clipped to this either way, and stored with this added
    SUBPIXELS = 16  # disparities are in fixed point, with this many steps to a pixel
    HALF_PIXEL = SUBPIXELS // 2
    MAX_SUBPIXEL_SHIFT = 12
    # Noise finds chance matches, the more so the stronger it is. So a match is compared with only
    # this many eighths of the cost against a blank view.
    BLANK_EIGHTHS = 7
    SUPPORT_ROWS = 1  # the neighbourhood that must support a match, to each side of it
    SUPPORT_COLUMNS = 2
    CHUNK = 256  # cells that are summed at a time, on the stack so that the loops vectorise

cdef enum:  # the planes of the array of refined matches
    DISPARITY_PLANE, EVIDENCE_PLANE

# For `matching.py`, since Python cannot see a C constant.
ZERO_GRADIENT = GRADIENT_CAP
DISPARITY_SCALE = SUBPIXELS
DISPARITY_STEP = LEVEL_STEP
MAX_DISPARITIES = MAX_LEVELS
RECORD_PADDING = LANES
SUPPORT_BORDER = SUPPORT_ROWS, SUPPORT_COLUMNS


def x_gradients(const uint8_t[:, ::1] image, const uint8_t[:, ::1] valid, uint8_t[:, :] out):
    """Writes the clipped horizontal Sobel gradient, which is taken as zero where `valid` is 0."""
    cdef Py_ssize_t y, x, height = image.shape[0], width = image.shape[1]
    cdef const uint8_t *above
    cdef const uint8_t *here
    cdef const uint8_t *below
    cdef const uint8_t *mask
    cdef uint8_t *line
    cdef int16_t gradient, cap = GRADIENT_CAP
    with nogil:
        for y in range(height):
            above, below = &image[max(y - 1, 0), 0], &image[min(y + 1, height - 1), 0]
            here, mask, line = &image[y, 0], &valid[y, 0], &out[y, 0]
            for x in range(1, width - 1):
                gradient = above[x + 1] - above[x - 1] + below[x + 1] - below[x - 1]
                gradient = (gradient + 2 * (here[x + 1] - here[x - 1])) * mask[x]
                line[x] = min(max(gradient, <int16_t>-cap), cap) + cap


cdef inline int blank_cost(const uint8_t *cell, Py_ssize_t stride) noexcept nogil:
    """What a cell would cost against a blank view, which measures its texture."""
    cdef int a = cell[0] - GRADIENT_CAP, b = cell[1] - GRADIENT_CAP
    cdef int c = cell[stride] - GRADIENT_CAP, d = cell[stride + 1] - GRADIENT_CAP
    return abs(a) + abs(b) + abs(c) + abs(d)


cdef void refine_row(
    const uint8_t *left, Py_ssize_t stride, const uint8_t *costs, const int32_t *matches,
    Py_ssize_t width, Py_ssize_t levels, int noise_cost, int32_t *right_matches, int32_t *texture,
    int16_t *disparities, int16_t *evidence,
) noexcept nogil:
    """Writes the subpixel disparity and the evidence of each match that is left-right consistent.

    Evidence is how much less a match costs than a blank view would.
    """
    cdef Py_ssize_t x, right_x
    cdef int disparity, right_disparity, slope, shift, blank, interpolated_cost
    cdef const uint8_t *cost
    for x in range(width):
        right_matches[x] = INT32_MAX
        texture[x] = blank_cost(left + 2 * x, stride)
    for x in range(width):  # a cell of the right view goes to the cheapest match that lands on it
        if matches[x] != NO_MATCH:
            right_x = x - (matches[x] & DISPARITY_MASK) // 2
            right_matches[right_x] = min(right_matches[right_x], matches[x])
    for x in range(width):
        if matches[x] == NO_MATCH:
            continue
        disparity = matches[x] & DISPARITY_MASK
        right_disparity = right_matches[x - disparity // 2] & DISPARITY_MASK
        if abs(right_disparity - disparity) > 1:
            continue
        # Equiangular interpolation: two lines of opposite slope, through the costs at the match
        # and to each side of it, meet at the true disparity.
        cost = costs + x * (levels + LANES) + levels - 2 - disparity
        slope = max(max(cost[0], cost[2]) - cost[1], 1)
        shift = <int>(HALF_PIXEL * <float>(cost[2] - cost[0]) / slope)
        shift = min(max(shift, -MAX_SUBPIXEL_SHIFT), MAX_SUBPIXEL_SHIFT)
        disparities[x] = SUBPIXELS * disparity + shift
        interpolated_cost = cost[1] - min(abs(shift), HALF_PIXEL) * slope // SUBPIXELS
        blank = texture[x - 1] + 2 * texture[x] + texture[min(x + 1, width - 1)]
        blank = blank * BLANK_EIGHTHS // 8 // 4  # the 1:2:1 blend sums to four
        evidence[x] = blank - noise_cost - interpolated_cost


def match_cells(
    const uint8_t[:, :, ::1] views, MatchParameters params, uint8_t[:, :, ::1] records,
    int32_t[:, ::1] scratch, int16_t[:, :, ::1] out,
):
    """Writes each cell's disparity and evidence, inside a border for `keep_supported`.

    `views` are the two images' gradients, after one blank column for each disparity. `records` is
    for `match_row`, and `scratch` is working space. `records` and `out` come as zeros.
    """
    cdef Py_ssize_t row, width = records.shape[1], stride = views.shape[2]
    cdef Py_ssize_t levels = records.shape[2] - LANES
    cdef uint8_t *costs = &records[0, 0, 0]
    cdef int32_t *matches = &scratch[0, 0]
    cdef const uint8_t *left
    cdef const uint8_t *right
    with nogil:
        for row in range(views.shape[1] // 2):
            left, right = &views[0, 2 * row, levels], &views[1, 2 * row, levels]
            # Given a constant, the compiler keeps a whole path in registers.
            if levels == LEVEL_STEP:
                match_row(left, right, stride, width, LEVEL_STEP, &params, costs, matches)
            elif levels == 2 * LEVEL_STEP:
                match_row(left, right, stride, width, 2 * LEVEL_STEP, &params, costs, matches)
            elif levels == MAX_LEVELS:
                match_row(left, right, stride, width, MAX_LEVELS, &params, costs, matches)
            else:
                break
            refine_row(
                left, stride, costs, matches, width, levels, params.noise_cost,
                &scratch[1, 0], &scratch[2, 0],
                &out[DISPARITY_PLANE, row + SUPPORT_ROWS, SUPPORT_COLUMNS],
                &out[EVIDENCE_PLANE, row + SUPPORT_ROWS, SUPPORT_COLUMNS],
            )


def keep_supported(const int16_t[:, :, ::1] matches, MatchParameters params, int16_t[:, ::1] out):
    """Keeps each match that has enough evidence, counting that of the neighbours that agree.

    It writes their mean disparity, or 0. Conditions are multiplied in, so that the loops vectorise.
    """
    cdef Py_ssize_t row, chunk, start, length, x, i, j
    cdef int16_t limit = params.max_neighbour_difference, min_evidence = params.min_evidence
    cdef int16_t difference, agrees, keep
    cdef int16_t[CHUNK] differences, count, support
    cdef const int16_t *own
    cdef const int16_t *neighbour
    cdef const int16_t *evidence
    cdef int16_t *line
    with nogil:
        for row in range(out.shape[0]):
            for chunk in range((out.shape[1] + CHUNK - 1) // CHUNK):
                start = chunk * CHUNK
                length = min(out.shape[1] - start, CHUNK)
                own = &matches[DISPARITY_PLANE, row + SUPPORT_ROWS, start + SUPPORT_COLUMNS]
                line = &out[row, start]
                for x in range(length):
                    differences[x] = count[x] = support[x] = 0
                for i in range(row, row + 2 * SUPPORT_ROWS + 1):
                    for j in range(start, start + 2 * SUPPORT_COLUMNS + 1):
                        neighbour = &matches[DISPARITY_PLANE, i, j]
                        evidence = &matches[EVIDENCE_PLANE, i, j]
                        for x in range(length):
                            difference = neighbour[x] - own[x]
                            agrees = (
                                (neighbour[x] > 0)
                                & (difference <= limit)
                                & (difference >= <int16_t>-limit)
                            )
                            differences[x] += difference * agrees
                            count[x] += agrees
                            support[x] += evidence[x] * agrees
                for x in range(length):
                    difference = <int16_t>(differences[x] / <float>(count[x] + (count[x] == 0)))
                    keep = (own[x] > 0) & (support[x] >= min_evidence)
                    line[x] = (own[x] + difference) * keep
