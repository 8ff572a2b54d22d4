# The particle filter's kernels. Each column of `particles` is one particle.

cdef enum:  # the rows of `particles`
    STATE_X, STATE_Y, STATE_VX, STATE_VY, STATE_SIZE

cdef enum:
    PARTICLE_LIMIT = 4096  # their weights are kept on the stack

MAX_PARTICLES = PARTICLE_LIMIT


cdef tuple particle_moments(const float[:, ::1] particles):
    """The mean state and the position's covariance, in the order of `particles.Estimate`."""
    cdef Py_ssize_t i, n = particles.shape[1]
    cdef double x = 0, y = 0, vx = 0, vy = 0, xx = 0, xy = 0, yy = 0
    with nogil:
        for i in range(n):
            x += particles[STATE_X, i]
            y += particles[STATE_Y, i]
            vx += particles[STATE_VX, i]
            vy += particles[STATE_VY, i]
            xx += <double>particles[STATE_X, i] * particles[STATE_X, i]
            xy += <double>particles[STATE_X, i] * particles[STATE_Y, i]
            yy += <double>particles[STATE_Y, i] * particles[STATE_Y, i]
    x, y, vx, vy = x / n, y / n, vx / n, vy / n
    xx, xy, yy = max(xx / n - x * x, 0), xy / n - x * y, max(yy / n - y * y, 0)
    return x, y, vx, vy, xx, xy, yy


def predict_particles(
    float[:, ::1] particles, const float[::1] normals, Py_ssize_t start,
    float elapsed_s, float process_noise, float position_noise,
):
    """Moves the particles on in place, and returns their moments.

    It takes one of the standard `normals` for each entry of `particles`, from `start` on.
    """
    cdef Py_ssize_t position, velocity, i, n = particles.shape[1]
    cdef float velocity_change, jitter, root_s = sqrt(elapsed_s)
    with nogil:
        for position in range(STATE_VX):
            velocity = STATE_VX + position
            for i in range(n):
                velocity_change = process_noise * root_s * normals[start + velocity * n + i]
                jitter = position_noise * root_s * normals[start + position * n + i]
                particles[position, i] += (particles[velocity, i] + velocity_change / 2) * elapsed_s
                particles[position, i] += jitter
                particles[velocity, i] += velocity_change
    return particle_moments(particles)


def resample_particles(
    const float[:, ::1] particles, float x, float y, float xx, float xy, float yy,
    float outlier_likelihood, double offset, float[:, ::1] out,
):
    """Resamples the particles into `out` by a measurement's likelihood, and returns their moments.

    The resampling is systematic: n evenly spaced draws from the cumulative weights, which the
    uniform random `offset` shifts together.
    """
    cdef Py_ssize_t i, row, source = 0, n = particles.shape[1]
    cdef float dx, dy, likelihood, scale = -0.5 / (xx * yy - xy * xy)
    cdef double total = 0
    cdef double[PARTICLE_LIMIT] cumulative
    with nogil:
        for i in range(n):
            dx, dy = particles[STATE_X, i] - x, particles[STATE_Y, i] - y
            likelihood = expf(scale * (yy * dx * dx - 2 * xy * dx * dy + xx * dy * dy))
            total += likelihood + outlier_likelihood
            cumulative[i] = total
        for i in range(n):
            while source < n - 1 and cumulative[source] * n <= (offset + i) * total:
                source += 1
            for row in range(STATE_SIZE):
                out[row, i] = particles[row, source]
    return particle_moments(out)
