# From a grid of depth samples to points.

ctypedef fused sample_t:
    uint16_t
    float


def to_metres(
    const sample_t[:, :] samples, float scale, float unmeasured, float likely_from, float likely_to,
    float farthest, Py_ssize_t side, float[:, ::1] metres,
):
    """Writes 0 where a sample is of no use. Counts those that are measured, unlikely and usable;
    then, leaving out `side` columns on each side, those that are usable and too close."""
    cdef Py_ssize_t row, x, width = samples.shape[1]
    cdef int measured = 0, unlikely = 0, usable = 0, ahead = 0, too_close = 0
    cdef bint real, near
    cdef float value
    cdef float *line
    with nogil:
        for row in range(samples.shape[0]):
            line = &metres[row, 0]
            for x in range(width):
                line[x] = samples[row, x]
            for x in range(side, width - side):
                too_close += line[x] == -INFINITY
            for x in range(width):
                value = line[x] * scale
                real = (value > 0) & (line[x] < unmeasured)
                near = real & (value < farthest)
                measured += real
                unlikely += real & ((value < likely_from) | (value > likely_to))
                usable += near
                line[x] = value if near else 0
            for x in range(side, width - side):
                ahead += line[x] > 0
    return measured, unlikely, usable, ahead, too_close


def lift(
    const float[::1] metres, const float[:, ::1] rays, const Py_ssize_t[::1] pixels,
    float[:, ::1] points, Py_ssize_t[::1] kept_pixels,
):
    cdef Py_ssize_t i, axis, count = 0
    cdef float depth
    with nogil:
        for i in range(metres.shape[0]):
            depth = metres[i]
            if depth > 0 and count < points.shape[1]:
                for axis in range(3):
                    points[axis, count] = rays[axis, i] * depth
                kept_pixels[count] = pixels[i]
                count += 1


def find_holes(
    const float[:, ::1] metres, int half_height, int half_width, Py_ssize_t first_row,
    Py_ssize_t side, int32_t[::1] stacked, Py_ssize_t[::1] out,
):
    """Lists the flat places of the samples with no depth all round them, and says how many.
    Beyond the last row and the sides there is none."""
    cdef Py_ssize_t row, x, middle, run, count = 0
    cdef Py_ssize_t height = metres.shape[0], width = metres.shape[1]
    with nogil:
        stacked[:] = half_height
        for row in range(height + half_height):
            run = half_width
            for x in range(max(side - half_width, 0), width - side + half_width):
                run = 0 if row < height and x < width and metres[row, x] > 0 else run + 1
                middle = x - half_width
                if middle < side:
                    continue
                stacked[middle] = stacked[middle] + 1 if run > 2 * half_width else 0
                if stacked[middle] > 2 * half_height and row - half_height >= first_row:
                    out[count] = (row - half_height) * width + middle
                    count += 1
    return count
