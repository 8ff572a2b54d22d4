# Planes through (3, N) points. A plane is its downward unit normal and the camera's height.

cdef struct FloorRules:
    float tolerance, tolerance_per_m, well_under, over_weight, under_weight
    double least_level, lowest, highest, least_share, least_spread


def turn_and_raise(
    const float[:, ::1] points, const double[:, ::1] axes, float height, float[:, ::1] out
):
    cdef Py_ssize_t i, axis
    cdef float x, y, z, shift
    with nogil:
        for axis in range(3):
            x, y, z, shift = axes[axis, 0], axes[axis, 1], axes[axis, 2], height * (axis == 2)
            for i in range(points.shape[1]):
                out[axis, i] = x * points[0, i] + y * points[1, i] + z * points[2, i] + shift


def draw_points(
    const float[:, :] cloud, const double[::1] chances, float farthest, float[:, ::1] out
):
    """One from each of as many stretches of the cloud as there are `chances`, the first shortest.
    Says how many were near enough."""
    cdef Py_ssize_t i, axis, count = 0
    cdef double place
    with nogil:
        for i in range(chances.shape[0]):
            place = (i + chances[i]) / chances.shape[0]
            place *= sqrt(place) * cloud.shape[1]
            if 0 <= place < cloud.shape[1] and cloud[2, <Py_ssize_t>place] < farthest:
                for axis in range(3):
                    out[axis, count] = cloud[axis, <Py_ssize_t>place]
                count += 1
    return count


cdef inline void cross(const double *a, const double *b, double *out) noexcept nogil:
    cdef int i
    for i in range(3):
        out[i] = a[(i + 1) % 3] * b[(i + 2) % 3] - a[(i + 2) % 3] * b[(i + 1) % 3]


cdef inline double dot(const double *a, const double *b) noexcept nogil:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


cdef void plane_across(const double *a, const double *b, double *at, double *plane) noexcept nogil:
    """The plane through `at` that holds both directions. It is NaN if they are parallel."""
    cdef int i
    cross(a, b, plane)
    cdef double length = copysign(sqrt(dot(plane, plane)), plane[1])
    for i in range(3):
        plane[i] /= length
    plane[3] = dot(plane, at)


cdef inline bint possible(const double *plane, FloorRules *rules) noexcept nogil:
    return plane[1] > rules.least_level and rules.lowest < plane[3] < rules.highest


cdef double merit_of(
    const float[:, ::1] points, const double *plane, FloorRules *rules
) noexcept nogil:
    cdef Py_ssize_t i
    cdef int on = 0, over = 0, beneath = 0
    cdef float x = plane[0], y = plane[1], z = plane[2], height = plane[3], under, tolerance
    for i in range(points.shape[1]):
        under = x * points[0, i] + y * points[1, i] + z * points[2, i] - height
        tolerance = rules.tolerance + rules.tolerance_per_m * points[2, i]
        on += fabsf(under) < tolerance
        over += fabsf(under + tolerance + tolerance) < tolerance
        beneath += under > rules.well_under + tolerance + tolerance
    return (on - rules.over_weight * over - rules.under_weight * beneath) / <double>points.shape[1]


def merit(const float[:, ::1] points, const double[::1] down, double height, FloorRules rules):
    cdef double[4] plane = [down[0], down[1], down[2], height]
    return merit_of(points, plane, &rules)


def try_planes(
    const float[:, ::1] points, const double[:, ::1] chances, FloorRules rules,
    double[:, ::1] planes, double[::1] merits,
):
    """Each row of three `chances` picks a point, and two within an eighth of the cloud from it."""
    cdef Py_ssize_t trial, corner, axis, first, other, count = points.shape[1], span = count // 8
    cdef double[3] at
    cdef double[2][3] sides
    with nogil:
        for trial in range(chances.shape[0]):
            first = <Py_ssize_t>(chances[trial, 0] * count) % count
            for corner in range(2):
                other = first - span + <Py_ssize_t>(chances[trial, corner + 1] * (2 * span + 1))
                other = max(other, -other) % count
                for axis in range(3):
                    at[axis] = points[axis, first]
                    sides[corner][axis] = points[axis, other] - at[axis]
            plane_across(sides[0], sides[1], at, &planes[trial, 0])
            merits[trial] = -INFINITY
            if possible(&planes[trial, 0], &rules):
                merits[trial] = merit_of(points, &planes[trial, 0], &rules)


cdef bint refit_once(const float[:, ::1] points, double *plane, FloorRules *rules) noexcept nogil:
    cdef Py_ssize_t i, j, k, count = 0
    cdef double[3] point, spare, centre = [0, 0, 0]
    cdef double[3][3] spread = [[0, 0, 0], [0, 0, 0], [0, 0, 0]]
    for i in range(points.shape[1]):
        point[0], point[1], point[2] = points[0, i], points[1, i], points[2, i]
        if fabs(dot(plane, point) - plane[3]) < rules.tolerance + rules.tolerance_per_m * point[2]:
            count += 1
            for j in range(3):
                centre[j] += point[j]
                for k in range(3):
                    spread[j][k] += point[j] * point[k]
    if count < max(rules.least_share * points.shape[1], 12):
        return False
    for j in range(3):
        centre[j] /= count
        for k in range(j + 1):
            spread[j][k] = spread[k][j] = spread[j][k] / count - centre[j] * centre[k]

    # The covariance's eigenvalues are its mean diagonal plus 2 size cos(angle + n 2 pi / 3).
    cdef double mean = (spread[0][0] + spread[1][1] + spread[2][2]) / 3, size = 0, angle
    for j in range(3):
        spread[j][j] -= mean
        size += dot(spread[j], spread[j]) / 6
    size = sqrt(size)
    cross(spread[1], spread[2], spare)
    angle = acos(min(max(dot(spread[0], spare) / (2 * size * size * size), -1.0), 1.0)) / 3
    if not mean + 2 * size * cos(angle + 4 * M_PI / 3) >= rules.least_spread * rules.least_spread:
        return False
    # Less the smallest, its rows lie in the plane. Those for x and z differ unless it is upright.
    for j in range(3):
        spread[j][j] -= 2 * size * cos(angle + 2 * M_PI / 3)
    plane_across(spread[0], spread[2], centre, plane)
    return True


def refit(
    const float[:, ::1] points, const double[::1] down, double height, int rounds, FloorRules rules,
    double[::1] plane,
):
    """Says whether `plane` now holds a possible floor."""
    cdef bint found = True
    with nogil:
        plane[0], plane[1], plane[2], plane[3] = down[0], down[1], down[2], height
        while found and rounds > 0:
            found, rounds = refit_once(points, &plane[0], &rules), rounds - 1
    return found and possible(&plane[0], &rules)
