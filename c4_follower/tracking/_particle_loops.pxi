# The particle filter's loops, compiled as a part of `_loops.pyx`. Rows are x, y, vx and vy.


cdef void summarise(const float[:, ::1] p, double[::1] out) noexcept nogil:
    # Four means, then the position's variances xx, xy and yy.
    cdef Py_ssize_t i, n = p.shape[1]
    cdef double x = 0, y = 0, vx = 0, vy = 0, xx = 0, xy = 0, yy = 0
    for i in range(n):
        x += p[0, i]
        y += p[1, i]
        vx += p[2, i]
        vy += p[3, i]
        xx += <double>p[0, i] * p[0, i]
        xy += <double>p[0, i] * p[1, i]
        yy += <double>p[1, i] * p[1, i]
    out[0], out[1], out[2], out[3] = x / n, y / n, vx / n, vy / n
    out[4], out[6] = max(xx / n - out[0] * out[0], 0), max(yy / n - out[1] * out[1], 0)
    out[5] = xy / n - out[0] * out[1]


def predict(
    float[:, ::1] p, const float[::1] noise, Py_ssize_t first,
    float seconds, float agility, float wander, double[::1] summary,
):
    cdef Py_ssize_t axis, i, n = p.shape[1]
    cdef float change, root = sqrt(seconds)
    with nogil:
        for axis in range(2):
            for i in range(n):
                change = agility * root * noise[first + (2 + axis) * n + i]
                p[axis, i] += (p[2 + axis, i] + change / 2) * seconds
                p[axis, i] += wander * root * noise[first + axis * n + i]
                p[2 + axis, i] += change
        summarise(p, summary)


def update(
    const float[:, ::1] p, float x, float y, float xx, float xy, float yy, float floor_weight,
    double offset, float[:, ::1] out, double[::1] summary,
):
    cdef Py_ssize_t i, k, source = 0, n = p.shape[1]
    cdef float dx, dy, scale = -0.5 / (xx * yy - xy * xy)
    cdef double total = 0
    cdef double cumulative[4096]
    with nogil:
        for i in range(n):
            dx, dy = p[0, i] - x, p[1, i] - y
            total += expf(scale * (yy * dx * dx - 2 * xy * dx * dy + xx * dy * dy)) + floor_weight
            cumulative[i] = total
        # Systematic resampling: one comb of n teeth through the cumulative weights.
        for i in range(n):
            while source < n - 1 and cumulative[source] * n <= (offset + i) * total:
                source += 1
            for k in range(4):
                out[k, i] = p[k, source]
        summarise(out, summary)
