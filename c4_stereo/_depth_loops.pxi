# The kernels that turn a grid of depth samples into points.

ctypedef fused sample_t:
    uint16_t
    float


def to_metres(
    const sample_t[:, :] samples, float scale, float saturated, float min_plausible_m,
    float max_plausible_m, float max_depth_m, Py_ssize_t side_columns, float[:, ::1] metres,
):
    """Converts samples to metres, writing 0 for those that are unmeasured or too far away.

    Returns the counts of `depth._SampleCounts`. The centre leaves out `side_columns` each side.
    """
    cdef Py_ssize_t row, x, width = samples.shape[1]
    cdef int measured = 0, implausible = 0, usable = 0, centre_usable = 0, centre_too_close = 0
    cdef bint is_measured, is_usable
    cdef float depth
    cdef float *line
    with nogil:
        for row in range(samples.shape[0]):
            line = &metres[row, 0]
            for x in range(width):
                line[x] = samples[row, x]
            for x in range(side_columns, width - side_columns):
                centre_too_close += line[x] == -INFINITY  # REP 117
            for x in range(width):  # `&` and `|` do not branch, so this vectorises
                depth = line[x] * scale
                is_measured = (depth > 0) & (line[x] < saturated)
                is_usable = is_measured & (depth < max_depth_m)
                measured += is_measured
                implausible += is_measured & ((depth < min_plausible_m) | (depth > max_plausible_m))
                usable += is_usable
                line[x] = depth if is_usable else 0
            for x in range(side_columns, width - side_columns):
                centre_usable += line[x] > 0
    return measured, implausible, usable, centre_usable, centre_too_close


def back_project(
    const float[::1] metres, const float[:, ::1] rays, const Py_ssize_t[::1] pixels,
    float[:, ::1] points, Py_ssize_t[::1] point_pixels,
):
    """Writes the point and the image pixel of each sample that has a depth."""
    cdef Py_ssize_t i, axis, count = 0
    cdef float depth
    with nogil:
        for i in range(metres.shape[0]):
            depth = metres[i]
            if depth > 0 and count < points.shape[1]:
                for axis in range(3):
                    points[axis, count] = rays[axis, i] * depth
                point_pixels[count] = pixels[i]
                count += 1


def find_holes(
    const float[:, ::1] metres, int half_height, int half_width, Py_ssize_t first_row,
    Py_ssize_t side_columns, int32_t[::1] empty_rows, Py_ssize_t[::1] out,
):
    """Writes the flat index of each sample whose window has no depth, and returns how many.

    What lies outside the grid counts as having no depth. `empty_rows` is working space: for each
    column, how many rows running have been empty across the window's width.
    """
    cdef Py_ssize_t row, x, centre, empty_columns, count = 0
    cdef Py_ssize_t height = metres.shape[0], width = metres.shape[1]
    with nogil:
        empty_rows[:] = half_height
        for row in range(height + half_height):
            empty_columns = half_width
            for x in range(max(side_columns - half_width, 0), width - side_columns + half_width):
                if row < height and x < width and metres[row, x] > 0:
                    empty_columns = 0
                else:
                    empty_columns += 1
                centre = x - half_width
                if centre < side_columns:
                    continue
                empty_rows[centre] = empty_rows[centre] + 1 if empty_columns > 2 * half_width else 0
                if empty_rows[centre] > 2 * half_height and row - half_height >= first_row:
                    out[count] = (row - half_height) * width + centre
                    count += 1
    return count
