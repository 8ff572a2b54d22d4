# From boxes to the networks' crops, and from the networks' outputs back to boxes.

cdef enum:
    MAX_CROP_WIDTH = 64
    MAX_OCTAVE = 16
    # Crops are interpolated in 16ths of a pixel, and their values are in 16ths of a grey level.
    CROP_BITS = 4
    CROP_UNIT = 16
    CROP_MASK = 15
    CONTRAST_FLOOR = 8 * CROP_UNIT  # added to a crop's deviation, so that noise is not amplified
    OUTSIDE_IMAGE = -1
    MAX_LOG_SCALE = 2

cdef enum:  # the columns of a network's output. Shifts and log scales are for x, then y
    OUTPUT_LOGIT = 0
    OUTPUT_SHIFT = 1
    OUTPUT_LOG_SCALE = 3


def anchor_boxes(
    const double[:, :] boxes, double min_aspect, double max_aspect, double context_x,
    double context_y, double min_region_height,
    double[:, ::1] anchors, double[:, ::1] regions, Py_ssize_t[::1] octaves,
):
    """Write each box's anchor (centre and size), the octave to crop from, and the region there."""
    cdef Py_ssize_t i
    cdef double x, y, w, h
    with nogil:
        for i in range(boxes.shape[0]):
            x, y = boxes[i, BOX_X] + boxes[i, BOX_W] / 2, boxes[i, BOX_Y] + boxes[i, BOX_H] / 2
            h = max(boxes[i, BOX_H], boxes[i, BOX_W] / max_aspect, 1)
            w = max(boxes[i, BOX_W], h * min_aspect)
            anchors[i, 0], anchors[i, 1], anchors[i, 2], anchors[i, 3] = x, y, w, h
            w, h, octaves[i] = w * context_x, h * context_y, 0
            while h >= 2 * min_region_height and octaves[i] < MAX_OCTAVE:
                x, y, w, h = x / 2, y / 2, w / 2, h / 2
                octaves[i] += 1
            regions[i, BOX_X], regions[i, BOX_Y] = x - w / 2, y - h / 2
            regions[i, BOX_W], regions[i, BOX_H] = w, h


def decode_boxes(
    const double[:, ::1] anchors, const float[:, :] outputs, double width, double height,
    double[:, ::1] out,
):
    """Write each anchor as the network moves and resizes it, clipped, and with its logit."""
    cdef Py_ssize_t i, axis
    cdef double centre, size, half, limit
    cdef float log_scale
    with nogil:
        for i in range(anchors.shape[0]):
            for axis in range(2):
                size = anchors[i, BOX_W + axis]
                centre = anchors[i, axis] + outputs[i, OUTPUT_SHIFT + axis] * size
                log_scale = outputs[i, OUTPUT_LOG_SCALE + axis]
                log_scale = min(max(log_scale, -<float>MAX_LOG_SCALE), <float>MAX_LOG_SCALE)
                half = size * exp(log_scale) / 2
                limit = height if axis else width
                out[i, axis] = min(max(centre - half, 0), limit)
                out[i, BOX_W + axis] = min(max(centre + half, 0), limit) - out[i, axis]
            out[i, BOX_SCORE] = outputs[i, OUTPUT_LOGIT]


cdef inline void standardise(
    float *crop, Py_ssize_t row_stride, Py_ssize_t rows, Py_ssize_t n, double total, double squares
) noexcept nogil:
    """Bring `rows` rows of `n` values to zero mean and about unit variance, given their sums."""
    cdef Py_ssize_t y, x
    cdef double mean = total / max(rows * n, 1)
    cdef double variance = max(squares / max(rows * n, 1) - mean * mean, 0)
    cdef float gain = 1 / (sqrt(variance) + CONTRAST_FLOOR)
    cdef float offset = mean
    for y in range(rows):
        for x in range(n):
            (crop + y * row_stride)[x] = ((crop + y * row_stride)[x] - offset) * gain


cdef inline void crop_row(
    const uint8_t *pixels, Py_ssize_t row_stride, int16_t fraction_y, Py_ssize_t length,
    int16_t *line, const int32_t *offsets, const int32_t *fractions, Py_ssize_t channels,
    int16_t *out, Py_ssize_t n,
) noexcept nogil:
    """Write one row of a crop as BGR, by bilinear interpolation. `line` is scratch.

    The results fill all 16 bits, so they must be read as unsigned.
    """
    cdef Py_ssize_t x
    cdef lanes pair
    cdef int16_t rest_y = CROP_UNIT - fraction_y
    for x in range(length):
        line[x] = pixels[x] * rest_y + (pixels + row_stride)[x] * fraction_y
    if channels == BGR:
        for x in range(n):  # one load holds both pixels, and the next store covers the spare lanes
            pair = lanes_at(line + offsets[x])
            pair = (
                lanes_times(pair, CROP_UNIT - fractions[x])
                + lanes_times(lanes_down_3(pair), fractions[x])
            )
            lanes_store(out + BGR * x, pair)
    else:
        for x in range(n):
            out[BGR * x] = (
                line[offsets[x]] * (CROP_UNIT - fractions[x]) + line[offsets[x] + 1] * fractions[x]
            )
            out[BGR * x + 1] = out[BGR * x + 2] = out[BGR * x]


cdef inline int32_t subpixel_position(double position, Py_ssize_t size) noexcept nogil:
    """A coordinate in 16ths of a pixel from the first pixel's centre, or `OUTSIDE_IMAGE`."""
    if not 0 <= position < size:
        return OUTSIDE_IMAGE
    return min(max(<int32_t>(CROP_UNIT * position) - CROP_UNIT // 2, 0), CROP_UNIT * (size - 1) - 1)


def extract_crops(
    const uint8_t[:, :, ::1] image, const double[:, ::1] regions, const Py_ssize_t[::1] indices,
    int16_t[::1] line, float[:, :, :, ::1] out,
):
    """Write the standardised crops of the regions at `indices`. `out` starts as zeros."""
    cdef Py_ssize_t i, k, x, y, first = 0, left, top, n, rows
    cdef Py_ssize_t height = out.shape[1], width = out.shape[2]
    cdef Py_ssize_t channels = image.shape[2], row_stride = image.shape[1] * channels
    cdef int32_t position
    cdef int32_t offsets[MAX_CROP_WIDTH]
    cdef int32_t fractions[MAX_CROP_WIDTH]
    cdef int16_t values[BGR * MAX_CROP_WIDTH + LANES]
    cdef int16_t value
    cdef unsigned int row_total, row_squares
    cdef long long total, squares
    cdef float *row
    with nogil:
        for k in range(indices.shape[0]):
            i = indices[k]
            left = top = n = rows = total = squares = 0
            for x in range(width):
                position = subpixel_position(
                    regions[i, BOX_X] + (x + 0.5) * regions[i, BOX_W] / width, image.shape[1]
                )
                if position != OUTSIDE_IMAGE:
                    if n == 0:
                        left, first = x, (position >> CROP_BITS) * channels
                    offsets[n] = (position >> CROP_BITS) * channels - first
                    fractions[n] = position & CROP_MASK
                    n += 1
            if n == 0:
                continue
            for y in range(height):
                position = subpixel_position(
                    regions[i, BOX_Y] + (y + 0.5) * regions[i, BOX_H] / height, image.shape[0]
                )
                if position == OUTSIDE_IMAGE:
                    continue
                if rows == 0:
                    top = y
                rows += 1
                crop_row(
                    &image[position >> CROP_BITS, 0, 0] + first, row_stride, position & CROP_MASK,
                    offsets[n - 1] + 2 * channels, &line[0], offsets, fractions, channels,
                    values, n,
                )
                row, row_total, row_squares = &out[i, y, left, 0], 0, 0
                for x in range(BGR * n):
                    value = <uint16_t>values[x] >> CROP_BITS
                    row[x] = value
                    row_total += value
                    row_squares += <int32_t>value * value
                total += row_total
                squares += row_squares
            standardise(&out[i, top, left, 0], BGR * width, rows, BGR * n, total, squares)
