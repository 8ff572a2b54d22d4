# Boxes are x, y, w, h.

cdef struct RangingRules:
    double aspect, least_fit, usual_fit, fit_weight, sliver_doubt, sliver_shown, sliver_width


cdef inline double within(double value, double limit) noexcept nogil:
    return min(max(value, 0), limit)


def pair_boxes(
    const double[:, :] people, const Py_ssize_t[::1] order, const float[:, :] expected,
    double width, double height, RangingRules rules,
    uint8_t[::1] taken, Py_ssize_t[::1] places, double[:, ::1] out,
):
    """Gives each person, in `order`, the free box that fits best. Writes which it is, and the
    person with their new score. Says how many got one."""
    cdef Py_ssize_t turn, row, box, best, count = 0
    cdef double x, y, tall, left, right, top, bottom, across, down, shared, fit, best_fit, shown = 0
    with nogil:
        for turn in range(order.shape[0]):
            row, best, best_fit = order[turn], -1, 0
            x, y, tall = people[row, 0] + people[row, 2] / 2, people[row, 1], people[row, 3]
            for box in range(expected.shape[0]):
                left, top = within(expected[box, 0], width), within(expected[box, 1], height)
                right = within(<double>expected[box, 0] + expected[box, 2], width)
                bottom = within(<double>expected[box, 1] + expected[box, 3], height)
                across = rules.aspect * min(tall, bottom - top)
                across = min(
                    across, rules.aspect * (tall + bottom - top) / 2 - fabs(x - (left + right) / 2)
                )
                down = min(y + tall, bottom) - max(y, top)
                if taken[box] or not (across > 0 and down > 0):
                    continue
                shared = across * down
                fit = shared / (rules.aspect * (tall * tall + (bottom - top) ** 2) - shared)
                if fit > best_fit:
                    best, best_fit, shown = box, fit, right - left
            if best < 0 or best_fit < rules.least_fit:
                continue
            fit = rules.fit_weight * (best_fit - rules.usual_fit)
            if shown < min(rules.sliver_shown * expected[best, 2], rules.sliver_width * width):
                fit -= rules.sliver_doubt
            for box in range(4):
                out[count, box] = people[row, box]
            fit = people[row, 4] * exp(fit)
            out[count, 4] = fit / (fit + 1 - people[row, 4])
            taken[best], places[count] = 1, best
            count += 1
    return count
