# The map's loops, compiled as a part of `_loops.pyx`. Lengths are in cells, heights in metres.


def trace(
    double x, double y, const double[:, ::1] ends, const float[:] tops, const float[:] eyes,
    const double[::1] floors_from, const double[:, ::1] people, double body,
    float now, float free_time, float brief_time,
    float[:, ::1] free_until, float[:, :, ::1] things,
):
    # A cell of `things` holds when its content expires, its height, and when it was first seen.
    cdef Py_ssize_t ray, k, i, j, size = free_until.shape[0]
    cdef double dx, dy, length, lowest
    cdef float until
    cdef bint again
    with nogil:
        for ray in range(ends.shape[0]):
            dx, dy = ends[ray, 0] - x, ends[ray, 1] - y
            length = sqrt(dx * dx + dy * dy)
            if not 0 < length < 4 * size:
                continue
            if tops[ray] == 0 and length < 1.18 * floors_from[ray]:
                continue  # it met no floor at all, so the edge may be anywhere under the view
            for k in range(<Py_ssize_t>(length - 0.5)):
                i = <Py_ssize_t>(x + size + k * (dx / length)) - size
                j = <Py_ssize_t>(y + size + k * (dy / length)) - size
                if not (0 <= i < size and 0 <= j < size):
                    break
                free_until[i, j] = free_time
                # A ray says nothing about what is under the bottom of the view.
                lowest = eyes[ray] * (1 - k / floors_from[ray])
                if things[i, j, 0] > 0 and (lowest < -0.02 or things[i, j, 1] > lowest + 0.1):
                    things[i, j, 0] = 0
        for ray in range(ends.shape[0]):
            if not (0 <= ends[ray, 0] < size and 0 <= ends[ray, 1] < size and isfinite(tops[ray])):
                continue
            i, j = <Py_ssize_t>ends[ray, 0], <Py_ssize_t>ends[ray, 1]
            # A drop is kept for good only when a second frame shows it too.
            again = now < things[i, j, 0] < brief_time and things[i, j, 1] == 0
            until = INFINITY if tops[ray] > 0 or again else brief_time
            for k in range(people.shape[0]):
                dx, dy = people[k, 0] - ends[ray, 0], people[k, 1] - ends[ray, 1]
                if tops[ray] > 0 and dx * dx + dy * dy < body * body:
                    until = brief_time
            if things[i, j, 0] <= now:
                things[i, j, 2] = now
            # Someone who passes a box must not make the map forget it.
            if until >= things[i, j, 0]:
                things[i, j, 0], things[i, j, 1] = until, tops[ray]
        # But what is new around them was them, before they were tracked. So was anything too
        # tall to step over in the very place where they now stand.
        for k in range(people.shape[0]):
            x, y = people[k, 0], people[k, 1]
            for i in range(max(<Py_ssize_t>(x - body), 0), min(<Py_ssize_t>(x + body) + 1, size)):
                for j in range(max(<Py_ssize_t>(y - body), 0), min(<Py_ssize_t>(y + body) + 1, size)):
                    if things[i, j, 0] > brief_time and things[i, j, 1] > 0:
                        dx, dy = (i + 0.5 - x) / body, (j + 0.5 - y) / body
                        length = dx * dx + dy * dy
                        if (length < 1 and things[i, j, 2] > now - 1) or (
                            length < 0.25 and things[i, j, 1] > 0.5
                        ):
                            things[i, j, 0] = brief_time


cdef inline void shorten(
    double dx, double dy, const double[:, ::1] ways, double radius, double[::1] runs
) noexcept nogil:
    # To where a disc that moves along each way would first touch the point (dx, dy).
    cdef Py_ssize_t k
    cdef double along, across
    for k in range(ways.shape[0]):
        along, across = dx * ways[k, 0] + dy * ways[k, 1], dy * ways[k, 0] - dx * ways[k, 1]
        if fabs(across) < radius and 0 < along < runs[k] + radius:
            runs[k] = max(min(runs[k], along - sqrt(radius * radius - across * across)), 0)


def runs(
    double x, double y, const double[::1] headings, double tight, double roomy, double body,
    double reach, float now, float lasting, const float[:, ::1] free_until, const float[:, :, :, ::1] layers,
    const double[:, ::1] extra, double lens_x, double lens_y, double spread, double[:, ::1] ways, double[::1] tight_runs, double[::1] roomy_runs,
    double[::1] known_runs,
):
    cdef Py_ssize_t layer, i, j, k, step, side, size = free_until.shape[0]
    cdef Py_ssize_t span = <Py_ssize_t>(reach + roomy) + 1
    cdef double ahead, aside, half
    with nogil:
        for k in range(headings.shape[0]):
            ways[k, 0], ways[k, 1] = cos(headings[k]), sin(headings[k])
            tight_runs[k] = roomy_runs[k] = known_runs[k] = reach
        for layer in range(layers.shape[0]):
            for i in range(max(<Py_ssize_t>x - span, 0), min(<Py_ssize_t>x + span + 1, size)):
                for j in range(max(<Py_ssize_t>y - span, 0), min(<Py_ssize_t>y + span + 1, size)):
                    if layers[layer, i, j, 0] > lasting:
                        shorten(i + 0.5 - x, j + 0.5 - y, ways, tight, tight_runs)
                        shorten(i + 0.5 - x, j + 0.5 - y, ways, roomy, roomy_runs)
        for i in range(extra.shape[0]):
            shorten(extra[i, 0] - x, extra[i, 1] - y, ways, tight + body, tight_runs)
            shorten(extra[i, 0] - x, extra[i, 1] - y, ways, roomy + body, roomy_runs)
        # Three feelers on the front of the disc must stay on cells that are known to be free.
        # Close by, they keep within the camera's view, which is narrower than the robot there.
        for k in range(headings.shape[0]):
            for side in range(-1, 2):
                for step in range(<Py_ssize_t>known_runs[k]):
                    ahead, aside = step + tight * (0.8 if side else 1), 0.6 * tight * side
                    ahead = max(ahead, lens_x + 1)
                    half = spread * (ahead - lens_x)
                    aside = min(max(aside, lens_y - half), lens_y + half)
                    i = <Py_ssize_t>floor(x + ahead * ways[k, 0] - aside * ways[k, 1])
                    j = <Py_ssize_t>floor(y + ahead * ways[k, 1] + aside * ways[k, 0])
                    if not (0 <= i < size and 0 <= j < size and free_until[i, j] > now):
                        known_runs[k] = step
                        break
