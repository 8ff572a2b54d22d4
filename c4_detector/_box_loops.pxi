# Greedy grouping of scored boxes, which come sorted best first.

cdef enum:  # the columns of a scored box
    BOX_X = 0
    BOX_Y = 1
    BOX_W = 2
    BOX_H = 3
    BOX_SCORE = 4


cdef inline double intersection(const double *a, const double *b) noexcept nogil:
    """The area that two boxes share."""
    cdef double width = min(a[BOX_X] + a[BOX_W], b[BOX_X] + b[BOX_W]) - max(a[BOX_X], b[BOX_X])
    cdef double height = min(a[BOX_Y] + a[BOX_H], b[BOX_Y] + b[BOX_H]) - max(a[BOX_Y], b[BOX_Y])
    return max(width, 0) * max(height, 0)


cdef inline bint iou_exceeds(const double *a, const double *b, double threshold) noexcept nogil:
    cdef double shared = intersection(a, b)
    return shared > threshold * (a[BOX_W] * a[BOX_H] + b[BOX_W] * b[BOX_H] - shared)


def cluster_boxes(
    const double[:, ::1] boxes, double iou_threshold, uint8_t[::1] assigned,
    double[:, ::1] out, Py_ssize_t[::1] leaders,
):
    """Cluster boxes around the best ones until `out` is full, and return the number of clusters.

    A row of `out` gets a cluster's score-weighted mean box and its summed score, and `leaders` the
    index of its best box. `assigned` and `out` start as zeros.
    """
    cdef Py_ssize_t i, j, k, count = 0
    with nogil:
        for i in range(boxes.shape[0]):
            if count == out.shape[0]:
                break
            if assigned[i]:
                continue
            leaders[count] = i
            for j in range(i, boxes.shape[0]):
                if j == i or (
                    not assigned[j] and iou_exceeds(&boxes[i, 0], &boxes[j, 0], iou_threshold)
                ):
                    assigned[j] = True
                    out[count, BOX_SCORE] += boxes[j, BOX_SCORE]
                    for k in range(BOX_SCORE):
                        out[count, k] += boxes[j, BOX_SCORE] * boxes[j, k]
            for k in range(BOX_SCORE):
                out[count, k] /= out[count, BOX_SCORE]
            count += 1
    return count


def suppress_nested(const double[:, ::1] boxes, double max_cover, uint8_t[::1] kept):
    """Clear `kept` for each box that shares over `max_cover` of the smaller with a better box."""
    cdef Py_ssize_t i, j
    cdef double smaller
    with nogil:
        for i in range(boxes.shape[0]):
            if not kept[i]:
                continue
            for j in range(i + 1, boxes.shape[0]):
                smaller = min(boxes[i, BOX_W] * boxes[i, BOX_H], boxes[j, BOX_W] * boxes[j, BOX_H])
                if intersection(&boxes[i, 0], &boxes[j, 0]) > max_cover * smaller:
                    kept[j] = False


def find_overlaps(
    const double[:, ::1] boxes, const double[:, ::1] others, double iou_threshold, uint8_t[::1] out
):
    """Write for each box whether its IoU with any of `others` is over the threshold."""
    cdef Py_ssize_t i, j
    with nogil:
        for i in range(boxes.shape[0]):
            out[i] = False
            for j in range(others.shape[0]):
                out[i] |= iou_exceeds(&boxes[i, 0], &others[j, 0], iou_threshold)
