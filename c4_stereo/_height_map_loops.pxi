# The cloud seen from above. Cells are flat places in a grid whose rows run forward. Few of them
# hold anything, so the loops go by a list of those that do.

cdef enum:
    MARGIN = 8  # empty cells on each side, so that a neighbourhood never leaves the grid
    BODY = 3  # cells from a peak
    HEAD = 2
    LAYERS = 4  # between head height and the highest point

PLAN_MARGIN = MARGIN

cdef struct PlanRules:
    float cell, lowest, head, tallest, highest, least_density, least_area


def plan_sums(
    const float[:, ::1] points, const float[::1] depths, float spacing, PlanRules rules,
    int32_t[:, ::1] slots, uint8_t[:, ::1] filled, int32_t[::1] cells, float[:, ::1] sums,
    int32_t[::1] point_slots,
):
    """Gives each cell with a body in it a slot, from 1, and says how many slots are in use. A
    slot has its cell, and the `sums` of area, area x forward and area x left, and the top."""
    cdef Py_ssize_t i, row, column, layer, slot, count = 1, width = slots.shape[1]
    cdef float forward, left, height, area, down, across, per_metre = 1 / rules.cell
    cdef float rows = slots.shape[0] - 2 * MARGIN, columns = width - 2 * MARGIN
    cdef float per_layer = LAYERS / (rules.highest - rules.head)
    with nogil:
        for i in range(points.shape[1]):
            point_slots[i], height = 0, points[2, i]
            if not rules.lowest < height < rules.highest:
                continue
            forward, left = points[0, i], points[1, i]
            down, across = forward * per_metre, left * per_metre + columns / 2
            if not (0 < down < rows and 0 < across < columns):
                continue
            row, column = <Py_ssize_t>down + MARGIN, <Py_ssize_t>across + MARGIN
            if height > rules.head:
                layer = <int>((height - rules.head) * per_layer)
                filled[row, column] |= 1 << min(layer, LAYERS - 1)
            if height >= rules.tallest:
                continue
            slot = slots[row, column]
            if not slot:
                slot, count = count, count + 1
                slots[row, column], cells[slot] = slot, row * width + column
                sums[slot, 0] = sums[slot, 1] = sums[slot, 2] = sums[slot, 3] = 0
            # Each sample stands for more surface the farther away it is.
            point_slots[i], area = slot, depths[i] * depths[i] * spacing * spacing
            sums[slot, 0] += area
            sums[slot, 1] += area * forward
            sums[slot, 2] += area * left
            sums[slot, 3] = max(sums[slot, 3], height)
    return count


def spread_bodies(
    const int32_t[::1] cells, const float[:, ::1] sums, const uint8_t[:, ::1] filled,
    const float[:, ::1] blur, int32_t[:, ::1] slots, float[:, ::1] density,
):
    """Takes structure out of `slots`, and adds the other cells' areas to `density`."""
    cdef Py_ssize_t slot, row, column, i, j
    cdef int layers
    cdef float area
    with nogil:
        for slot in range(1, cells.shape[0]):
            row, column, layers = cells[slot] // slots.shape[1], cells[slot] % slots.shape[1], 0
            for i in range(-1, 2):  # depth noise scatters a wall over neighbouring cells
                for j in range(-1, 2):
                    layers |= filled[row + i, column + j]
            if layers == (1 << LAYERS) - 1:
                slots[row, column] = 0
                continue
            area = sums[slot, 0]
            for i in range(2 * BODY + 1):
                for j in range(2 * BODY + 1):
                    density[row + i - BODY, column + j - BODY] += area * blur[i, j]


cdef inline bint is_peak(const float *here, Py_ssize_t width) noexcept nogil:
    cdef Py_ssize_t i, j
    if max(here[1], (here - 1)[0], here[width], here[-width]) > here[0]:
        return False
    for i in range(-BODY, BODY + 1):
        for j in range(-HEAD, HEAD + 1):
            if here[i * width + j] > here[0]:
                return False
    return True


def find_peaks(
    const float[:, ::1] density, const int32_t[:, ::1] slots, const float[:, ::1] sums,
    const int32_t[:, ::1] half_ring, PlanRules rules, int32_t[::1] cells, double[:, ::1] out,
):
    """Writes each peak's cell; and its forward, left, top, and how far it goes on to both sides.
    Says how many there are."""
    cdef Py_ssize_t row, column, i, j, slot, count = 0, width = density.shape[1]
    cdef double area, forward, left, top, sides
    cdef const float *here
    with nogil:
        for row in range(MARGIN, density.shape[0] - MARGIN):
            for column in range(MARGIN, width - MARGIN):
                here = &density[row, column]
                if not (here[0] > rules.least_density and is_peak(here, width)):
                    continue
                area = forward = left = top = sides = 0
                for i in range(-BODY, BODY + 1):
                    for j in range(-BODY, BODY + 1):
                        slot = slots[row + i, column + j]
                        if slot:
                            area += sums[slot, 0]
                            forward += sums[slot, 1]
                            left += sums[slot, 2]
                            if -HEAD <= i <= HEAD and -HEAD <= j <= HEAD:
                                top = max(top, sums[slot, 3])
                if not (area >= rules.least_area and count < cells.shape[0]):
                    continue
                for i in range(half_ring.shape[0]):
                    j = half_ring[i, 0] * width + half_ring[i, 1]
                    sides = max(sides, min(here[j], here[-j]))
                cells[count] = row * width + column
                out[count, 0], out[count, 1] = forward / area, left / area
                out[count, 2], out[count, 3] = top, min(sides / here[0], 1)
                count += 1
    return count


def claim_points(
    const int32_t[::1] peaks, const int32_t[:, ::1] slots, const int32_t[::1] point_slots,
    int32_t[::1] slot_owners, int32_t[::1] owners,
):
    """Writes the peak that each point belongs to, or -1."""
    cdef Py_ssize_t peak, i, j, reach, width = slots.shape[1]
    with nogil:
        slot_owners[:] = -1
        for reach in range(BODY, HEAD - 1, -1):  # the last pass gives a cell to the nearer peak
            for peak in range(peaks.shape[0]):
                for i in range(-reach, reach + 1):
                    for j in range(-reach, reach + 1):
                        slot_owners[(&slots[0, 0])[peaks[peak] + i * width + j]] = peak
        slot_owners[0] = -1
        for i in range(point_slots.shape[0]):
            owners[i] = slot_owners[point_slots[i]]
