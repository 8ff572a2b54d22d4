# The kernels that find obstacles and drops.
#
# They share a polar grid on the ground. Its rays are evenly spaced in slope, which is left over
# forward, and its rings in forward distance.

cdef double MIN_FORWARD_M = 0.05
cdef double HEADROOM_M = 0.05  # what is further than this above the sensor is no obstacle
# A point is in a drop if it lies this far under the floor, in units of the lowest obstacle's
# height. Depth noise moves the far floor more than the near, so the limit grows with distance.
cdef double DROP_DEPTH = 0.6
cdef double DROP_DEPTH_PER_M = 0.1
cdef double MIN_DESCENT = 1e-3  # a line of sight that falls by less never meets the floor

cdef enum:  # the end of a ray
    END_FORWARD, END_LEFT, END_TOP, END_BLIND_RANGE, END_SIZE

# For `obstacles.py`, since Python cannot see a C constant.
MIN_SIGHT_DESCENT = MIN_DESCENT
RAY_END_COLUMNS = END_SIZE


def bin_polar(
    const float[:, ::1] points, const float[::1] depths, float spacing_rad, float sensor_height,
    float min_obstacle_height, float slope_step, float range_step, float max_sample_area,
    float[:, ::1] obstacle_area, float[:, ::1] tops, float[:, ::1] drop_area,
    float[::1] seen_range,
):
    """Sums ground-frame points into the grid, as surface above the floor or surface below it.

    It also writes each cell's highest point, and how far forward each ray saw anything.
    """
    cdef Py_ssize_t i, ray, ring
    cdef float forward, height, area, ray_position, ring_position
    cdef float rays = obstacle_area.shape[0], rings = obstacle_area.shape[1], middle_ray = rays / 2
    cdef float rays_per_slope = 1 / slope_step, rings_per_m = 1 / range_step
    cdef float min_forward = MIN_FORWARD_M, max_height = sensor_height + HEADROOM_M
    cdef float drop_height = -DROP_DEPTH * min_obstacle_height
    cdef float drop_height_per_m = -DROP_DEPTH_PER_M * min_obstacle_height
    with nogil:
        for i in range(points.shape[1]):
            forward, height = points[FORWARD, i], points[UP, i]
            if not (forward > min_forward and height < max_height):
                continue
            ray_position = points[LEFT, i] / forward * rays_per_slope + middle_ray
            if not 0 <= ray_position < rays:
                continue
            ray = <Py_ssize_t>ray_position
            seen_range[ray] = max(seen_range[ray], forward)
            if drop_height + drop_height_per_m * forward <= height <= min_obstacle_height:
                continue  # it is floor
            ring_position = forward * rings_per_m
            if height <= min_obstacle_height:
                # A drop's edge is no further than where the line of sight crossed floor level.
                ring_position *= sensor_height / (sensor_height - height)
            if not 0 <= ring_position < rings:
                continue
            ring = <Py_ssize_t>ring_position
            area = min(depths[i] * depths[i] * spacing_rad * spacing_rad, max_sample_area)
            if height > min_obstacle_height:
                obstacle_area[ray, ring] += area
                tops[ray, ring] = max(tops[ray, ring], height)
            else:
                drop_area[ray, ring] += area


def mark_holes(
    const float[:, :] holes, const double[:, ::1] axes, double sensor_height, double slope_step,
    double range_step, double area, float[:, :] drop_area, Py_ssize_t max_rings,
):
    """Marks a drop where each optical direction in `holes` would have met the floor."""
    cdef Py_ssize_t i, rays = drop_area.shape[0], rings = min(max_rings, drop_area.shape[1])
    cdef double[3] direction
    cdef double forward, descent, ray, ring
    with nogil:
        for i in range(holes.shape[1]):
            direction[0], direction[1], direction[2] = holes[0, i], holes[1, i], holes[2, i]
            forward = dot(&axes[FORWARD, 0], direction)
            descent = -dot(&axes[UP, 0], direction)
            if descent > MIN_DESCENT and forward > 0:
                ray = dot(&axes[LEFT, 0], direction) / forward / slope_step + rays / 2.0
                ring = forward * sensor_height / descent / range_step
                if 0 <= ray < rays and 0 <= ring < rings:
                    drop_area[<Py_ssize_t>ray, <Py_ssize_t>ring] = area


cdef inline float blocking_area(
    const float *obstacle_area, const float *drop_area, Py_ssize_t ring, Py_ssize_t rings,
    Py_ssize_t drop_rings, float min_drop_area,
) noexcept nogil:
    """The area of obstacle and of drop in one ring of a ray.

    A drop counts only if it goes on through the next rings: a thin streak is a stereo mismatch.
    """
    cdef Py_ssize_t further
    cdef float onward_area = 0
    if drop_area[ring] > 0:
        for further in range(ring, min(ring + drop_rings, rings)):
            onward_area += drop_area[further]
    if onward_area >= min_drop_area:
        return obstacle_area[ring] + drop_area[ring]
    return obstacle_area[ring]


def find_ray_ends(
    const float[:, ::1] obstacle_area, const float[:, ::1] tops, const float[:, ::1] drop_area,
    const float[::1] seen_range, float slope_step, float range_step, float min_area,
    Py_ssize_t drop_rings, float min_drop_area, float blind_range_ahead, float[:, ::1] out,
):
    """Writes the end of each ray that saw anything, and returns how many did.

    As in an `OBSTACLE` row, the top is 0 for a drop, and NaN if nothing blocks the ray.
    """
    cdef Py_ssize_t ray, ring, next_ring, count = 0
    cdef Py_ssize_t rays = obstacle_area.shape[0], rings = obstacle_area.shape[1]
    cdef float area, forward, top, slope
    cdef const float *obstacles
    cdef const float *drops
    with nogil:
        for ray in range(rays):
            if not seen_range[ray] > 0:
                continue
            forward, top = min(seen_range[ray], rings * range_step), NAN
            obstacles, drops = &obstacle_area[ray, 0], &drop_area[ray, 0]
            for ring in range(rings):
                area = blocking_area(obstacles, drops, ring, rings, drop_rings, min_drop_area)
                if area == 0:
                    continue
                next_ring = min(ring + 1, rings - 1)
                if next_ring > ring:  # a surface can straddle two rings
                    area += blocking_area(
                        obstacles, drops, next_ring, rings, drop_rings, min_drop_area
                    )
                if area >= min_area:
                    forward = (ring + 0.5) * range_step
                    top = max(tops[ray, ring], tops[ray, next_ring])
                    break
            slope = (ray + 0.5 - rays / 2.0) * slope_step
            out[count, END_FORWARD] = forward
            out[count, END_LEFT] = forward * slope
            out[count, END_TOP] = top
            out[count, END_BLIND_RANGE] = blind_range_ahead * sqrt(1 + slope * slope)
            count += 1
    return count
