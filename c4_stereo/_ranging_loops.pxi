# The kernel that matches detected boxes to the boxes of hypotheses.

cdef enum:  # the columns of a box, and the score that follows them in a detection
    BOX_X, BOX_Y, BOX_WIDTH, BOX_HEIGHT, BOX_SCORE

cdef enum:
    NO_BOX = -1

cdef struct RangingParameters:  # `ranging.PARAMETERS` explains them
    double aspect, min_iou, typical_iou, iou_weight
    double sliver_penalty, sliver_box_share, sliver_image_share


cdef inline double clamp(double value, double limit) noexcept nogil:
    return min(max(value, 0), limit)


cdef inline double same_aspect_iou(
    double x_offset, double overlap_height, double height, double top, double bottom, double aspect
) noexcept nogil:
    """The IoU of two boxes, once each is given the width that `aspect` sets for its height.

    One is `height` tall, and the other runs from `top` to `bottom`. Their centres are `x_offset`
    apart.
    """
    cdef double intersection, overlap_width = min(
        aspect * min(height, bottom - top), aspect * (height + bottom - top) / 2 - fabs(x_offset)
    )
    if not (overlap_width > 0 and overlap_height > 0):
        return 0
    intersection = overlap_width * overlap_height
    return intersection / (aspect * (height * height + (bottom - top) ** 2) - intersection)


def match_boxes(
    const double[:, :] people, const Py_ssize_t[::1] order, const float[:, :] boxes,
    double image_width, double image_height, RangingParameters params,
    uint8_t[::1] taken, Py_ssize_t[::1] matched_boxes, double[:, ::1] rescored,
):
    """Greedily gives each person, in `order`, the free box with the highest IoU.

    For each who gets one, it writes that box's index, and the person with their new score. It
    returns how many did. `taken` comes as zeros.
    """
    cdef Py_ssize_t rank, person, box, column, best, count = 0
    cdef double centre_x, y, height, left, right, top, bottom, overlap_height
    cdef double iou, best_iou, visible_width = 0, sliver_width, log_odds_gain, score, weighted
    with nogil:
        for rank in range(order.shape[0]):
            person = order[rank]
            centre_x = people[person, BOX_X] + people[person, BOX_WIDTH] / 2
            y, height = people[person, BOX_Y], people[person, BOX_HEIGHT]
            best, best_iou = NO_BOX, 0
            for box in range(boxes.shape[0]):
                if taken[box]:
                    continue
                left = clamp(boxes[box, BOX_X], image_width)
                top = clamp(boxes[box, BOX_Y], image_height)
                right = clamp(<double>boxes[box, BOX_X] + boxes[box, BOX_WIDTH], image_width)
                bottom = clamp(<double>boxes[box, BOX_Y] + boxes[box, BOX_HEIGHT], image_height)
                overlap_height = min(y + height, bottom) - max(y, top)
                iou = same_aspect_iou(
                    centre_x - (left + right) / 2, overlap_height, height, top, bottom,
                    params.aspect,
                )
                if iou > best_iou:
                    best, best_iou, visible_width = box, iou, right - left
            if best == NO_BOX or best_iou < params.min_iou:
                continue

            log_odds_gain = params.iou_weight * (best_iou - params.typical_iou)
            sliver_width = min(
                params.sliver_box_share * boxes[best, BOX_WIDTH],
                params.sliver_image_share * image_width,
            )
            if visible_width < sliver_width:
                log_odds_gain -= params.sliver_penalty
            for column in range(BOX_SCORE):
                rescored[count, column] = people[person, column]
            score = people[person, BOX_SCORE]
            weighted = score * exp(log_odds_gain)
            rescored[count, BOX_SCORE] = weighted / (weighted + 1 - score)
            taken[best] = True
            matched_boxes[count] = best
            count += 1
    return count
