# The kernels of the height map: a grid on the ground, whose rows run forward and columns left.
#
# A cell is named by its flat index. Few cells hold anything, so each that does is given a slot in
# a compact table, and the loops go through the table.

cdef enum:
    MAP_BORDER = 8  # empty cells on each side, so that no neighbourhood leaves the grid
    BODY_CELLS = 3  # a person's body lies within this many cells of their peak
    HEAD_CELLS = 2  # and their head within this many
    LAYERS = 4  # slices of the space from head height to the top of the map, one bit each
    ALL_LAYERS = (1 << LAYERS) - 1
    NO_SLOT = 0
    NO_PEAK = -1

cdef enum:  # a slot: its surface area, that area's two moments, and its highest point
    SLOT_AREA, SLOT_FORWARD_MOMENT, SLOT_LEFT_MOMENT, SLOT_TOP, SLOT_SIZE

cdef enum:  # a peak
    PEAK_FORWARD, PEAK_LEFT, PEAK_TOP, PEAK_WALL, PEAK_SIZE

# For `height_map.py`, since Python cannot see a C constant.
HEIGHT_MAP_BORDER = MAP_BORDER
BLUR_RADIUS = BODY_CELLS
SLOT_COLUMNS = SLOT_SIZE
PEAK_COLUMNS = PEAK_SIZE

cdef struct HeightMapParameters:  # `height_map._PARAMETERS` explains them
    float cell_m, min_height_m, head_height_m, max_person_height_m, max_height_m
    float min_density_m2, min_area_m2


def bin_points(
    const float[:, ::1] points, const float[::1] depths, float spacing_rad,
    HeightMapParameters params, int32_t[:, ::1] slots, uint8_t[:, ::1] layers,
    int32_t[::1] slot_cells, float[:, ::1] slot_sums, int32_t[::1] point_slots,
):
    """Sums ground-frame points into their cells' slots. Returns the length of the table of slots.

    `slots` and `layers` come as zeros, and get each cell's slot and its mask of occupied layers.
    """
    cdef Py_ssize_t i, row, column, layer, slot, count = NO_SLOT + 1, width = slots.shape[1]
    cdef float forward, left, height, area, cells_ahead, cells_across
    cdef float rows = slots.shape[0] - 2 * MAP_BORDER, columns = width - 2 * MAP_BORDER
    cdef float cells_per_m = 1 / params.cell_m
    cdef float layers_per_m = LAYERS / (params.max_height_m - params.head_height_m)
    with nogil:
        for i in range(points.shape[1]):
            point_slots[i] = NO_SLOT
            height = points[UP, i]
            if not params.min_height_m < height < params.max_height_m:
                continue
            forward, left = points[FORWARD, i], points[LEFT, i]
            cells_ahead = forward * cells_per_m
            cells_across = left * cells_per_m + columns / 2
            if not (0 < cells_ahead < rows and 0 < cells_across < columns):
                continue
            row = <Py_ssize_t>cells_ahead + MAP_BORDER
            column = <Py_ssize_t>cells_across + MAP_BORDER
            if height > params.head_height_m:
                layer = <int>((height - params.head_height_m) * layers_per_m)
                layers[row, column] |= 1 << min(layer, LAYERS - 1)
            if height >= params.max_person_height_m:
                continue
            slot = slots[row, column]
            if slot == NO_SLOT:
                slot = count
                count += 1
                slots[row, column] = slot
                slot_cells[slot] = row * width + column
                memset(&slot_sums[slot, 0], 0, SLOT_SIZE * sizeof(float))
            point_slots[i] = slot
            # Each sample stands for more surface the farther away it is.
            area = depths[i] * depths[i] * spacing_rad * spacing_rad
            slot_sums[slot, SLOT_AREA] += area
            slot_sums[slot, SLOT_FORWARD_MOMENT] += area * forward
            slot_sums[slot, SLOT_LEFT_MOMENT] += area * left
            slot_sums[slot, SLOT_TOP] = max(slot_sums[slot, SLOT_TOP], height)
    return count


def accumulate_density(
    const int32_t[::1] slot_cells, const float[:, ::1] slot_sums, const uint8_t[:, ::1] layers,
    const float[:, ::1] blur, int32_t[:, ::1] slots, float[:, ::1] density,
):
    """Adds each cell's blurred area to `density`, or takes it out of `slots` if it is structure."""
    cdef Py_ssize_t slot, row, column, i, j, width = slots.shape[1]
    cdef int occupied
    cdef float area
    with nogil:
        for slot in range(NO_SLOT + 1, slot_cells.shape[0]):
            row, column = slot_cells[slot] // width, slot_cells[slot] % width
            occupied = 0
            for i in range(-1, 2):  # depth noise scatters a wall over neighbouring cells
                for j in range(-1, 2):
                    occupied |= layers[row + i, column + j]
            if occupied == ALL_LAYERS:
                slots[row, column] = NO_SLOT
                continue
            area = slot_sums[slot, SLOT_AREA]
            for i in range(2 * BODY_CELLS + 1):
                for j in range(2 * BODY_CELLS + 1):
                    density[row + i - BODY_CELLS, column + j - BODY_CELLS] += area * blur[i, j]


cdef inline bint is_local_maximum(const float *cell, Py_ssize_t width) noexcept nogil:
    """Whether no cell nearby is denser. The four that touch it rule out most, and come first."""
    cdef Py_ssize_t i, j
    if max(cell[1], (cell - 1)[0], cell[width], cell[-width]) > cell[0]:
        return False
    for i in range(-BODY_CELLS, BODY_CELLS + 1):
        for j in range(-HEAD_CELLS, HEAD_CELLS + 1):
            if cell[i * width + j] > cell[0]:
                return False
    return True


def find_peaks(
    const float[:, ::1] density, const int32_t[:, ::1] slots, const float[:, ::1] slot_sums,
    const int32_t[:, ::1] wall_probes, HeightMapParameters params, int32_t[::1] peak_cells,
    double[:, ::1] peaks,
):
    """Writes each peak of `density` that has enough surface round it, and returns how many.

    `wall_probes` are offsets in rows and columns. A wall is dense at one and at its opposite.
    """
    cdef Py_ssize_t row, column, i, j, offset, slot, count = 0, width = density.shape[1]
    cdef double area, forward_moment, left_moment, top, wall_density
    cdef const float *cell
    with nogil:
        for row in range(MAP_BORDER, density.shape[0] - MAP_BORDER):
            for column in range(MAP_BORDER, width - MAP_BORDER):
                cell = &density[row, column]
                if not (cell[0] > params.min_density_m2 and is_local_maximum(cell, width)):
                    continue
                area = forward_moment = left_moment = top = wall_density = 0
                for i in range(-BODY_CELLS, BODY_CELLS + 1):
                    for j in range(-BODY_CELLS, BODY_CELLS + 1):
                        slot = slots[row + i, column + j]
                        if slot == NO_SLOT:
                            continue
                        area += slot_sums[slot, SLOT_AREA]
                        forward_moment += slot_sums[slot, SLOT_FORWARD_MOMENT]
                        left_moment += slot_sums[slot, SLOT_LEFT_MOMENT]
                        if -HEAD_CELLS <= i <= HEAD_CELLS and -HEAD_CELLS <= j <= HEAD_CELLS:
                            top = max(top, slot_sums[slot, SLOT_TOP])
                if not (area >= params.min_area_m2 and count < peak_cells.shape[0]):
                    continue
                for i in range(wall_probes.shape[0]):
                    offset = wall_probes[i, 0] * width + wall_probes[i, 1]
                    wall_density = max(wall_density, min(cell[offset], cell[-offset]))
                peak_cells[count] = row * width + column
                peaks[count, PEAK_FORWARD] = forward_moment / area
                peaks[count, PEAK_LEFT] = left_moment / area
                peaks[count, PEAK_TOP] = top
                peaks[count, PEAK_WALL] = min(wall_density / cell[0], 1)
                count += 1
    return count


def assign_points(
    const int32_t[::1] peak_cells, const int32_t[:, ::1] slots, const int32_t[::1] point_slots,
    int32_t[::1] slot_owners, int32_t[::1] point_owners,
):
    """Writes the index of the peak that each point belongs to, or NO_PEAK."""
    cdef Py_ssize_t peak, i, j, radius, width = slots.shape[1]
    cdef const int32_t *flat_slots = &slots[0, 0]
    with nogil:
        slot_owners[:] = NO_PEAK
        # The smaller radius comes last, so a cell between two peaks goes to the nearer.
        for radius in range(BODY_CELLS, HEAD_CELLS - 1, -1):
            for peak in range(peak_cells.shape[0]):
                for i in range(-radius, radius + 1):
                    for j in range(-radius, radius + 1):
                        slot_owners[flat_slots[peak_cells[peak] + i * width + j]] = peak
        slot_owners[NO_SLOT] = NO_PEAK
        for i in range(point_slots.shape[0]):
            point_owners[i] = slot_owners[point_slots[i]]
