"""Plain NumPy versions of the costmap's kernels."""

import numpy as np

FREE_UNTIL, MARKED_UNTIL, MARK_HEIGHT, FIRST_SEEN, LAST_SEEN = range(5)


def cells_along(x, y, end, size):
    """Each step from (x, y) to just short of the end, with its cell."""
    length = np.hypot(*(end - (x, y)))
    for step in range(int(length - 0.5)):
        cell = tuple(np.floor((x, y) + step * (end - (x, y)) / length).astype(int))
        if not 0 <= min(cell) <= max(cell) < size:
            return
        yield step, cell


def raytrace_depth(x, y, ends, tops, sensor_heights, blind_ranges, free_until, layer):
    for end, top, height, blind in zip(ends, tops, sensor_heights, blind_ranges, strict=True):
        if top == 0 and np.hypot(*(end - (x, y))) < 1.18 * blind:
            continue
        for step, cell in cells_along(x, y, end, layer.shape[1]):
            layer[FREE_UNTIL][cell], view_bottom = free_until, height * (1 - step / blind)
            if view_bottom < -0.02 or layer[MARK_HEIGHT][cell] > view_bottom + 0.1:
                layer[MARKED_UNTIL][cell] = 0


def raytrace_scan(x, y, ends, returned, range_min, near, steady_s, stale, free_until, layer):
    for end, came_back in zip(ends, returned, strict=True):
        for step, cell in cells_along(x, y, end, layer.shape[1]):
            layer[FREE_UNTIL][cell] = free_until
            steady = layer[LAST_SEEN][cell] - layer[FIRST_SEEN][cell] >= steady_s
            is_stale = layer[LAST_SEEN][cell] < stale[int(step < near) + int(steady)]
            if is_stale or (came_back and step >= range_min):
                layer[MARKED_UNTIL][cell] = 0


def mark_obstacles(ends, tops, people, radius, now, transient_until, layer):
    _, marked_until, height, first_seen, last_seen = layer
    for end, top in zip(ends, tops, strict=True):
        if 0 <= end.min() <= end.max() < len(height) and np.isfinite(top):
            cell = tuple(end.astype(int))
            repeated = now < marked_until[cell] < transient_until and height[cell] == 0
            lasting = np.hypot(*(people - end).T).min() >= radius if top else repeated
            until = np.inf if lasting else transient_until
            first_seen[cell] = now if marked_until[cell] <= now else first_seen[cell]
            last_seen[cell] = now
            if until >= marked_until[cell]:
                marked_until[cell], height[cell] = until, top
    for person in people:
        gaps = np.hypot(*(np.indices(height.shape) + 0.5 - person[:, None, None])) / radius
        theirs = (gaps < 1) & (first_seen > now - 1) | (gaps < 0.5) & (height > 0.5)
        marked_until[theirs & (marked_until > transient_until) & (height > 0)] = transient_until


def distances_to_obstacles(x, y, directions, radius, lookahead, layers, after, people, person):
    cells = np.argwhere((layers[:, MARKED_UNTIL] > after).any(axis=0)) + 0.5
    points = np.vstack([cells, people]) - (x, y)
    radii = radius + np.r_[np.zeros(len(cells)), np.full(len(people), person)]
    distances = []
    for cos, sin in directions:
        along, across = np.array([[cos, sin], [-sin, cos]]) @ points.T
        met = (along > 0) & (abs(across) < radii)
        contact = along[met] - np.sqrt(radii[met] ** 2 - across[met] ** 2)
        distances.append(max(contact.min(initial=lookahead), 0))
    return distances


def distances_to_unknown(x, y, directions, radius, free_until, now, camera, half_view, lookahead):
    probes = radius * np.array([[0.8, -0.6], [1, 0], [0.8, 0.6]])
    points = probes + np.arange(int(lookahead))[:, None, None] * (1, 0)
    points[..., 0] = np.maximum(points[..., 0], camera[0] + 1)
    half_width = half_view * (points[..., 0] - camera[0])
    points[..., 1] = np.clip(points[..., 1], camera[1] - half_width, camera[1] + half_width)
    distances = []
    for cos, sin in directions:
        cells = np.floor(points @ np.array([[cos, sin], [-sin, cos]]) + (x, y)).astype(int) + 50
        unknown = (np.pad(free_until, 50)[cells[..., 0], cells[..., 1]] <= now).any(axis=1)
        distances.append(unknown.argmax() if unknown.any() else lookahead)
    return distances
