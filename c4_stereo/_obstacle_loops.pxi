# A polar grid: rays by left over forward, and rings by forward.


def polar_sums(
    const float[:, ::1] points, const float[::1] depths, float spacing, float eye, float lowest,
    float slope_step, float range_step, float cap,
    float[:, ::1] solid, float[:, ::1] tops, float[:, ::1] sunken, float[::1] reach,
):
    cdef Py_ssize_t i, ray, ring
    cdef float forward, height, area, place, rays = solid.shape[0], rings = solid.shape[1]
    cdef float per_slope = 1 / slope_step, per_metre = 1 / range_step, middle = rays / 2
    cdef float nearest = 0.05, highest = eye + 0.05, sinking = -0.6 * lowest, per_m = -0.1 * lowest
    with nogil:
        for i in range(points.shape[1]):
            forward, height = points[0, i], points[2, i]
            if not (forward > nearest and height < highest):
                continue
            place = points[1, i] / forward * per_slope + middle
            if not 0 <= place < rays:
                continue
            ray = <Py_ssize_t>place
            reach[ray] = max(reach[ray], forward)
            # Depth noise lifts and sinks the far floor more than the near.
            if sinking + per_m * forward <= height <= lowest:
                continue
            # A drop's edge is no further than where this ray passed through the floor's level.
            place = forward * per_metre * (1 if height > lowest else eye / (eye - height))
            if not 0 <= place < rings:
                continue
            ring, area = <Py_ssize_t>place, min(depths[i] * depths[i] * spacing * spacing, cap)
            if height > lowest:
                solid[ray, ring] += area
                tops[ray, ring] = max(tops[ray, ring], height)
            else:
                sunken[ray, ring] += area


def sink_holes(
    const float[:, :] holes, const double[:, ::1] axes, double eye, double slope_step,
    double range_step, double area, float[:, :] sunken, Py_ssize_t rings,
):
    """Marks where each optical ray would have met the floor, within so many `rings`."""
    cdef Py_ssize_t i
    cdef double[3] hole
    cdef double forward, down, ray, ring
    with nogil:
        for i in range(holes.shape[1]):
            hole[0], hole[1], hole[2] = holes[0, i], holes[1, i], holes[2, i]
            forward, down = dot(&axes[0, 0], hole), -dot(&axes[2, 0], hole)
            if down > 1e-3 and forward > 0:
                ray = dot(&axes[1, 0], hole) / forward / slope_step + sunken.shape[0] / 2.0
                ring = forward * eye / down / range_step
                if 0 <= ray < sunken.shape[0] and 0 <= ring < min(rings, sunken.shape[1]):
                    sunken[<Py_ssize_t>ray, <Py_ssize_t>ring] = area


cdef inline float matter_at(
    const float *solid, const float *sunken, Py_ssize_t ring, Py_ssize_t rings,
    Py_ssize_t drop_rings, float drop_area,
) noexcept nogil:
    """A drop goes on for some way. A thin streak is a stereo mismatch."""
    cdef Py_ssize_t further
    cdef float onward = 0
    if sunken[ring] > 0:
        for further in range(ring, min(ring + drop_rings, rings)):
            onward += sunken[further]
    return solid[ring] + sunken[ring] if onward >= drop_area else solid[ring]


def end_rays(
    const float[:, ::1] solid, const float[:, ::1] tops, const float[:, ::1] sunken,
    const float[::1] reach, float slope_step, float range_step, float solid_area,
    Py_ssize_t drop_rings, float drop_area, float floor_ahead, float[:, ::1] out,
):
    """Writes forward, left, top and where the floor begins, for each ray that saw anything.
    Says how many did."""
    cdef Py_ssize_t ray, ring, beyond, count = 0, rings = solid.shape[1]
    cdef float matter, forward, top, slope
    cdef const float *over
    cdef const float *under
    with nogil:
        for ray in range(solid.shape[0]):
            if not reach[ray] > 0:
                continue
            forward, top = min(reach[ray], rings * range_step), NAN
            over, under = &solid[ray, 0], &sunken[ray, 0]
            for ring in range(rings):
                matter = matter_at(over, under, ring, rings, drop_rings, drop_area)
                if matter == 0:
                    continue
                beyond = min(ring + 1, rings - 1)
                if beyond > ring:  # a surface can straddle two rings
                    matter += matter_at(over, under, beyond, rings, drop_rings, drop_area)
                if matter >= solid_area:
                    forward = (ring + 0.5) * range_step
                    top = max(tops[ray, ring], tops[ray, beyond])
                    break
            slope = (ray + 0.5 - solid.shape[0] / 2.0) * slope_step
            out[count, 0], out[count, 1], out[count, 2] = forward, forward * slope, top
            out[count, 3] = floor_ahead * sqrt(1 + slope * slope)
            count += 1
    return count
