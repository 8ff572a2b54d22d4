# The kernels that fit planes to (3, N) points in the optical frame.

cdef enum:  # a plane is its downward unit normal, and then the camera's height above it
    PLANE_HEIGHT = 3
    PLANE_SIZE = 4

cdef enum:
    MIN_INLIERS = 12
    NEIGHBOURHOODS = 8  # a trial's other two points lie within 1/8 of the cloud from its first

cdef struct FloorParameters:  # `floor.PARAMETERS` explains them
    float tolerance_m, tolerance_per_m, below_margin_m, above_weight, below_weight
    double min_tilt_cosine, min_height_m, max_height_m, min_inlier_share, min_spread_m


def to_ground_frame(
    const float[:, ::1] points, const double[:, ::1] axes, float camera_height, float[:, ::1] out
):
    """Rotates optical points onto `axes`, and moves their origin down to the ground."""
    cdef Py_ssize_t i, axis
    cdef float x, y, z, offset
    with nogil:
        for axis in range(3):
            x, y, z = axes[axis, 0], axes[axis, 1], axes[axis, 2]
            offset = camera_height if axis == UP else 0
            for i in range(points.shape[1]):
                out[axis, i] = x * points[0, i] + y * points[1, i] + z * points[2, i] + offset


def sample_points(
    const float[:, :] cloud, const double[::1] uniforms, float max_depth_m, float[:, ::1] out
):
    """Draws a stratified sample of the cloud, and returns how many points were near enough.

    Each of the random `uniforms` picks a point of one stratum. The strata grow as the power 1.5,
    so the start of the cloud is sampled most densely.
    """
    cdef Py_ssize_t i, axis, count = 0
    cdef double index
    with nogil:
        for i in range(uniforms.shape[0]):
            index = (i + uniforms[i]) / uniforms.shape[0]
            index *= sqrt(index) * cloud.shape[1]
            if 0 <= index < cloud.shape[1] and cloud[DEPTH, <Py_ssize_t>index] < max_depth_m:
                for axis in range(3):
                    out[axis, count] = cloud[axis, <Py_ssize_t>index]
                count += 1
    return count


cdef inline void cross(const double *a, const double *b, double *out) noexcept nogil:
    cdef int i
    for i in range(3):
        out[i] = a[(i + 1) % 3] * b[(i + 2) % 3] - a[(i + 2) % 3] * b[(i + 1) % 3]


cdef inline double dot(const double *a, const double *b) noexcept nogil:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


cdef void plane_through(
    const double *point, const double *a, const double *b, double *plane
) noexcept nogil:
    """Writes the plane through `point` along directions `a` and `b`; NaN if they are parallel."""
    cdef int i
    cross(a, b, plane)
    cdef double length = copysign(sqrt(dot(plane, plane)), plane[DOWN])
    for i in range(3):
        plane[i] /= length
    plane[PLANE_HEIGHT] = dot(plane, point)


cdef inline bint could_be_floor(const double *plane, FloorParameters *params) noexcept nogil:
    """Whether a plane is near level, and a plausible distance under the camera."""
    return (
        plane[DOWN] > params.min_tilt_cosine
        and params.min_height_m < plane[PLANE_HEIGHT] < params.max_height_m
    )


cdef double score_plane(
    const float[:, ::1] points, const double *plane, FloorParameters *params
) noexcept nogil:
    """The share of points that are inliers, less penalties for those just above and well below."""
    cdef Py_ssize_t i
    cdef int inliers = 0, just_above = 0, well_below = 0
    cdef float x = plane[0], y = plane[1], z = plane[2], height = plane[PLANE_HEIGHT]
    cdef float below_m, tolerance
    for i in range(points.shape[1]):
        below_m = x * points[0, i] + y * points[1, i] + z * points[2, i] - height
        tolerance = params.tolerance_m + params.tolerance_per_m * points[DEPTH, i]
        inliers += fabsf(below_m) < tolerance
        # The tolerance is added twice because Cython would compute `2 * tolerance` in doubles.
        just_above += fabsf(below_m + tolerance + tolerance) < tolerance
        well_below += below_m > params.below_margin_m + tolerance + tolerance
    return (
        inliers - params.above_weight * just_above - params.below_weight * well_below
    ) / <double>points.shape[1]


def plane_score(
    const float[:, ::1] points, const double[::1] down, double height, FloorParameters params
):
    """`score_plane`, for callers in Python."""
    cdef double[PLANE_SIZE] plane = [down[0], down[1], down[2], height]
    return score_plane(points, plane, &params)


def ransac_trials(
    const float[:, ::1] points, const double[:, ::1] uniforms, FloorParameters params,
    double[:, ::1] planes, double[::1] scores,
):
    """Writes the plane and the score of each trial. One that cannot be the floor scores -inf.

    Each row of three random `uniforms` picks a point, and two more that are near it in the cloud.
    """
    cdef Py_ssize_t trial, edge, axis, first, other
    cdef Py_ssize_t count = points.shape[1], span = count // NEIGHBOURHOODS
    cdef double[3] corner
    cdef double[2][3] edges
    with nogil:
        for trial in range(uniforms.shape[0]):
            first = <Py_ssize_t>(uniforms[trial, 0] * count) % count
            for edge in range(2):
                other = first - span + <Py_ssize_t>(uniforms[trial, edge + 1] * (2 * span + 1))
                other = max(other, -other) % count
                for axis in range(3):
                    corner[axis] = points[axis, first]
                    edges[edge][axis] = points[axis, other] - corner[axis]
            plane_through(corner, edges[0], edges[1], &planes[trial, 0])
            scores[trial] = -INFINITY
            if could_be_floor(&planes[trial, 0], &params):
                scores[trial] = score_plane(points, &planes[trial, 0], &params)


cdef bint fit_inliers(
    const float[:, ::1] points, double *plane, FloorParameters *params
) noexcept nogil:
    """Replaces `plane` by the least-squares plane of its inliers.

    Returns False, and leaves it alone, if they are too few or lie along a line.
    """
    cdef Py_ssize_t i, j, k, count = 0
    cdef double tolerance
    cdef double[3] point, cofactors, centroid = [0, 0, 0]
    cdef double[3][3] covariance = [[0, 0, 0], [0, 0, 0], [0, 0, 0]]
    for i in range(points.shape[1]):
        point[0], point[1], point[2] = points[0, i], points[1, i], points[2, i]
        tolerance = params.tolerance_m + params.tolerance_per_m * point[DEPTH]
        if fabs(dot(plane, point) - plane[PLANE_HEIGHT]) < tolerance:
            count += 1
            for j in range(3):
                centroid[j] += point[j]
                for k in range(3):
                    covariance[j][k] += point[j] * point[k]
    if count < MIN_INLIERS or count < params.min_inlier_share * points.shape[1]:
        return False
    for j in range(3):
        centroid[j] /= count
        for k in range(j + 1):
            covariance[j][k] = covariance[j][k] / count - centroid[j] * centroid[k]
            covariance[k][j] = covariance[j][k]

    # A symmetric 3x3 matrix has the eigenvalues mean + 2 scale cos(angle + 2 pi n / 3), where
    # `mean` is that of its diagonal. The smallest has n = 1, and the middle one n = 2.
    cdef double mean = (covariance[0][0] + covariance[1][1] + covariance[2][2]) / 3
    cdef double scale = 0, determinant, angle, middle_eigenvalue
    for j in range(3):
        covariance[j][j] -= mean
        scale += dot(covariance[j], covariance[j]) / 6
    scale = sqrt(scale)
    cross(covariance[1], covariance[2], cofactors)
    determinant = dot(covariance[0], cofactors)
    angle = acos(min(max(determinant / (2 * scale * scale * scale), -1.0), 1.0)) / 3
    middle_eigenvalue = mean + 2 * scale * cos(angle + 4 * M_PI / 3)
    if not middle_eigenvalue >= params.min_spread_m * params.min_spread_m:
        return False
    # With the smallest eigenvalue taken off its diagonal, the matrix's rows lie in the plane.
    # Those for x and z are independent unless the plane is upright.
    for j in range(3):
        covariance[j][j] -= 2 * scale * cos(angle + 2 * M_PI / 3)
    plane_through(centroid, covariance[RIGHT], covariance[DEPTH], plane)
    return True


def refit(
    const float[:, ::1] points, const double[::1] down, double height, int iterations,
    FloorParameters params, double[::1] plane,
):
    """Refits a plane to its inliers, into `plane`. Returns whether that could be the floor."""
    cdef bint fitted = True
    with nogil:
        plane[0], plane[1], plane[2], plane[PLANE_HEIGHT] = down[0], down[1], down[2], height
        while fitted and iterations > 0:
            fitted = fit_inliers(points, &plane[0], &params)
            iterations -= 1
    return fitted and could_be_floor(&plane[0], &params)
