# The local costmap's loops, compiled as a part of `_loops.pyx`.
# Positions and lengths are in cells, heights in metres, and times on the costmap's own clock.

# The planes of one layer.
cpdef enum:
    FREE_UNTIL  # the cell is known to be free until this time
    MARKED_UNTIL  # it holds an obstacle or a drop until this time
    MARK_HEIGHT  # the obstacle's height, or 0 for a drop
    FIRST_SEEN
    LAST_SEEN
    PLANES

cdef double LONGEST_RAY = 4  # in widths of the grid; a longer ray is garbage
# A drop no further away than this many blind ranges has no floor showing in front of it. The
# excess over 1 covers the bottom rows of the view, which often have no depth.
cdef double NO_FLOOR_SHOWN = 1.18
# A ray clears any mark where the view reaches this far under the floor. Elsewhere it clears only
# marks that rise this far into the view.
cdef double UNDER_FLOOR_M = 0.02, INTO_VIEW_M = 0.1
# A mark around a person was made by them if it is this new, or if it is this tall and within half
# of their radius.
cdef double NEW_MARK_S = 1, TALL_MARK_M = 0.5
# The two outer probes on the front of the robot, as shares of its radius.
cdef double PROBE_AHEAD = 0.8, PROBE_ASIDE = 0.6


cdef inline Py_ssize_t cell_along(
    double start, Py_ssize_t step, double direction, Py_ssize_t size
) noexcept nogil:
    """The cell's index, `step` cells along a ray. Adding `size` makes the cast round down."""
    return <Py_ssize_t>(start + size + step * direction) - size


def raytrace_depth(
    double x, double y, const double[:, ::1] ends, const float[:] tops,
    const float[:] sensor_heights, const double[::1] blind_ranges, float free_until,
    float[:, :, ::1] layer,
):
    """Mark the cells along each ray from (x, y) as floor, and clear the marks that it would see."""
    cdef Py_ssize_t ray, step, i, j, size = layer.shape[1]
    cdef double dx, dy, length, view_bottom
    with nogil:
        for ray in range(ends.shape[0]):
            dx, dy = ends[ray, 0] - x, ends[ray, 1] - y
            length = sqrt(dx * dx + dy * dy)
            if not 0 < length < LONGEST_RAY * size:
                continue
            if tops[ray] == 0 and length < NO_FLOOR_SHOWN * blind_ranges[ray]:
                continue  # the edge of the drop may be anywhere under the view
            for step in range(<Py_ssize_t>(length - 0.5)):
                i = cell_along(x, step, dx / length, size)
                j = cell_along(y, step, dy / length, size)
                if not (0 <= i < size and 0 <= j < size):
                    break
                layer[FREE_UNTIL, i, j] = free_until
                if layer[MARKED_UNTIL, i, j] <= 0:
                    continue
                view_bottom = sensor_heights[ray] * (1 - step / blind_ranges[ray])
                if (
                    view_bottom < -UNDER_FLOOR_M
                    or layer[MARK_HEIGHT, i, j] > view_bottom + INTO_VIEW_M
                ):
                    layer[MARKED_UNTIL, i, j] = 0


def raytrace_scan(
    double x, double y, const double[:, ::1] ends, const unsigned char[::1] returned,
    double range_min, double near_range, float steady_s, const float[::1] stale_before,
    float free_until, float[:, :, ::1] layer,
):
    """Mark the cells along each ray from (x, y) as free of obstacles, and clear their marks.

    No mark is cleared within `range_min`. A ray that had no return clears only marks last seen
    before `stale_before`, whose index counts 1 for a near mark and 1 for a steadily seen one.
    """
    cdef Py_ssize_t ray, step, i, j, size = layer.shape[1]
    cdef double dx, dy, length
    cdef float cutoff
    cdef bint steady
    with nogil:
        for ray in range(ends.shape[0]):
            dx, dy = ends[ray, 0] - x, ends[ray, 1] - y
            length = sqrt(dx * dx + dy * dy)
            if not 0 < length < LONGEST_RAY * size:
                continue
            for step in range(<Py_ssize_t>(length - 0.5)):
                i = cell_along(x, step, dx / length, size)
                j = cell_along(y, step, dy / length, size)
                if not (0 <= i < size and 0 <= j < size):
                    break
                layer[FREE_UNTIL, i, j] = free_until
                if layer[MARKED_UNTIL, i, j] <= 0:
                    continue
                steady = layer[LAST_SEEN, i, j] - layer[FIRST_SEEN, i, j] >= steady_s
                cutoff = stale_before[(step < near_range) + steady]
                if (returned[ray] and step >= range_min) or layer[LAST_SEEN, i, j] < cutoff:
                    layer[MARKED_UNTIL, i, j] = 0


def mark_obstacles(
    const double[:, ::1] ends, const float[:] tops, const double[:, ::1] people,
    double person_radius, float now, float transient_until, float[:, :, ::1] layer,
):
    """Mark the end of each ray whose top is finite. Marks that people make are transient."""
    cdef Py_ssize_t ray, person, i, j, size = layer.shape[1]
    cdef double dx, dy
    cdef float until
    cdef bint repeated_drop
    with nogil:
        for ray in range(ends.shape[0]):
            if not (0 <= ends[ray, 0] < size and 0 <= ends[ray, 1] < size and isfinite(tops[ray])):
                continue
            i, j = <Py_ssize_t>ends[ray, 0], <Py_ssize_t>ends[ray, 1]
            # A drop is kept for good only when a second frame shows it too.
            repeated_drop = (
                now < layer[MARKED_UNTIL, i, j] < transient_until and layer[MARK_HEIGHT, i, j] == 0
            )
            until = INFINITY if tops[ray] > 0 or repeated_drop else transient_until
            for person in range(people.shape[0]):
                dx, dy = people[person, 0] - ends[ray, 0], people[person, 1] - ends[ray, 1]
                if tops[ray] > 0 and dx * dx + dy * dy < person_radius * person_radius:
                    until = transient_until
            if layer[MARKED_UNTIL, i, j] <= now:
                layer[FIRST_SEEN, i, j] = now
            layer[LAST_SEEN, i, j] = now
            # Someone who passes a box must not make its mark transient.
            if until >= layer[MARKED_UNTIL, i, j]:
                layer[MARKED_UNTIL, i, j] = until
                layer[MARK_HEIGHT, i, j] = tops[ray]
        for person in range(people.shape[0]):
            expire_own_marks(
                people[person, 0], people[person, 1], person_radius, now, transient_until, layer
            )


cdef void expire_own_marks(
    double x, double y, double radius, float now, float transient_until, float[:, :, ::1] layer
) noexcept nogil:
    """Make transient the marks that the person at (x, y) left before they were tracked."""
    cdef Py_ssize_t i, j, size = layer.shape[1]
    cdef double dx, dy, squared  # in radii
    for i in range(max(<Py_ssize_t>(x - radius), 0), min(<Py_ssize_t>(x + radius) + 1, size)):
        for j in range(max(<Py_ssize_t>(y - radius), 0), min(<Py_ssize_t>(y + radius) + 1, size)):
            if layer[MARKED_UNTIL, i, j] > transient_until and layer[MARK_HEIGHT, i, j] > 0:
                dx, dy = (i + 0.5 - x) / radius, (j + 0.5 - y) / radius
                squared = dx * dx + dy * dy
                if (squared < 1 and layer[FIRST_SEEN, i, j] > now - <float>NEW_MARK_S) or (
                    squared < 0.5 * 0.5 and layer[MARK_HEIGHT, i, j] > TALL_MARK_M
                ):
                    layer[MARKED_UNTIL, i, j] = transient_until


def unit_vectors(const double[::1] angles, double[:, ::1] out):
    """Write each angle's cosine and sine."""
    cdef Py_ssize_t k
    for k in range(angles.shape[0]):
        out[k, 0], out[k, 1] = cos(angles[k]), sin(angles[k])


cdef inline void shorten_to_contact(
    double dx, double dy, const double[:, ::1] directions, double radius, double[::1] distances
) noexcept nogil:
    """Shorten each distance to where a disc that moves that way first touches (dx, dy)."""
    cdef Py_ssize_t k
    cdef double along, across, contact
    for k in range(directions.shape[0]):
        along = dx * directions[k, 0] + dy * directions[k, 1]
        across = dy * directions[k, 0] - dx * directions[k, 1]
        if fabs(across) < radius and 0 < along < distances[k] + radius:
            contact = along - sqrt(radius * radius - across * across)
            distances[k] = max(min(distances[k], contact), 0)


def distances_to_obstacles(
    double x, double y, const double[:, ::1] directions, double inscribed_radius,
    double inflated_radius, double lookahead, const float[:, :, :, ::1] layers, float marked_after,
    const double[:, ::1] people, double person_radius, double[::1] inscribed, double[::1] inflated,
):
    """Shorten both rows of distances to the first person, or mark that outlasts `marked_after`."""
    cdef Py_ssize_t layer, i, j, person, size = layers.shape[2]
    cdef Py_ssize_t span = <Py_ssize_t>(lookahead + inflated_radius) + 1
    cdef double dx, dy
    with nogil:
        for layer in range(layers.shape[0]):
            for i in range(max(<Py_ssize_t>x - span, 0), min(<Py_ssize_t>x + span + 1, size)):
                for j in range(max(<Py_ssize_t>y - span, 0), min(<Py_ssize_t>y + span + 1, size)):
                    if layers[layer, MARKED_UNTIL, i, j] > marked_after:
                        dx, dy = i + 0.5 - x, j + 0.5 - y
                        shorten_to_contact(dx, dy, directions, inscribed_radius, inscribed)
                        shorten_to_contact(dx, dy, directions, inflated_radius, inflated)
        for person in range(people.shape[0]):
            dx, dy = people[person, 0] - x, people[person, 1] - y
            shorten_to_contact(dx, dy, directions, inscribed_radius + person_radius, inscribed)
            shorten_to_contact(dx, dy, directions, inflated_radius + person_radius, inflated)


def distances_to_unknown(
    double x, double y, const double[:, ::1] directions, double radius,
    const float[:, ::1] free_until, float now, double camera_x, double camera_y, double half_view,
    double[::1] distances,
):
    """Shorten each distance to where one of three probes on the robot's front leaves free cells.

    Close by, the camera's view is narrower than the robot, so the probes are kept within it.
    """
    cdef Py_ssize_t k, step, side, i, j, size = free_until.shape[0]
    cdef double ahead, aside, half_width
    with nogil:
        for k in range(directions.shape[0]):
            for side in range(-1, 2):
                for step in range(<Py_ssize_t>distances[k]):
                    ahead = max(step + radius * (PROBE_AHEAD if side else 1), camera_x + 1)
                    half_width = half_view * (ahead - camera_x)
                    aside = PROBE_ASIDE * radius * side
                    aside = min(max(aside, camera_y - half_width), camera_y + half_width)
                    i = <Py_ssize_t>floor(x + ahead * directions[k, 0] - aside * directions[k, 1])
                    j = <Py_ssize_t>floor(y + ahead * directions[k, 1] + aside * directions[k, 0])
                    if not (0 <= i < size and 0 <= j < size and free_until[i, j] > now):
                        distances[k] = step
                        break
