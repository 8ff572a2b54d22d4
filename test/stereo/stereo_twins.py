"""Plain NumPy versions of the stereo stage's kernels, with their constants written out."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from c4_core.boxes import clipped, iou, with_aspect


def windows(grid, half_height, half_width, fill=0):
    """Each cell's neighbourhood, on two more axes."""
    padding = [(half_height, half_height), (half_width, half_width)]
    padded = np.pad(grid, padding, constant_values=fill)
    return sliding_window_view(padded, (2 * half_height + 1, 2 * half_width + 1))


def cloud(metres, rays):
    """The points, the rays through holes, and whether depth is blind, from the bottom row up."""
    metres, rays = metres[::-1], rays[::-1]
    height, width = metres.shape
    valid = (metres > 0) & (metres < 20)
    centre = np.s_[:, width // 3 : width - width // 3]
    blind = valid[centre].mean() <= 0.05 or (metres[centre] == -np.inf).mean() > 0.05
    holes = windows(~valid, 2, 8, True).all(axis=(2, 3))
    holes[:, : width // 6] = holes[:, width - width // 6 :] = holes[: round(height / 10)] = False
    return rays[valid].T * metres[valid], rays[holes].T, blind


def plane_score(down, height, points):
    """The share of inliers, less the penalties for points just above and well below."""
    below, tolerance = down @ points - height, 0.02 + 0.008 * points[2]
    inlier = abs(below) < tolerance
    just_above = abs(below + 2 * tolerance) < tolerance
    well_below = below > 0.1 + 2 * tolerance
    return np.mean(inlier - 1.5 * just_above - 4 * well_below)


def could_be_floor(down, height):
    return down[1] > np.cos(np.radians(50)) and 0.15 < height < 4


def refit(down, height, points, iterations):
    """The normal and height of the least-squares plane through a plane's inliers, or None."""
    for _ in range(iterations):
        inliers = points[:, abs(down @ points - height) < 0.02 + 0.008 * points[2]].astype(float)
        if inliers.shape[1] < max(0.04 * points.shape[1], 12):
            return None
        variances, directions = np.linalg.eigh(np.cov(inliers, bias=True))
        if variances[1] < 0.12**2:
            return None
        down = directions[:, 0] * np.sign(directions[1, 0])
        height = down @ inliers.mean(axis=1)
    return [*down, height] if could_be_floor(down, height) else None


def ransac_trials(points, uniforms):
    """The score of the plane that each row of `uniforms` picks."""
    count = points.shape[1]
    first = (uniforms[:, :1] * count).astype(int)
    others = abs(first - count // 8 + (uniforms[:, 1:] * (count // 8 * 2 + 1)).astype(int)) % count
    a, b, c = points.T[np.hstack([first, others]).T].astype(float)
    with np.errstate(invalid="ignore"):
        downs = np.cross(b - a, c - a)
        downs /= np.copysign(np.linalg.norm(downs, axis=1), downs[:, 1])[:, None]
    planes = zip(downs, (downs * a).sum(axis=1), strict=True)
    return [plane_score(*plane, points) if could_be_floor(*plane) else -np.inf for plane in planes]


def bin_polar(
    points, depths, spacing, sensor_height, min_height, slope_step, range_step, max_area, shape
):
    """The polar grid's obstacle areas, tops and drop areas, and how far each ray saw."""
    forward, left, height = points
    area = np.minimum((depths * spacing) ** 2, max_area)
    ray = np.floor(left / forward / slope_step + shape[0] / 2).astype(int)
    used = (forward > 0.05) & (height < sensor_height + 0.05) & (ray >= 0) & (ray < shape[0])
    below = height < -min_height * (0.6 + 0.1 * forward)
    edge = forward * sensor_height / (sensor_height - height)
    ring = (np.where(below, edge, forward) / range_step).astype(int)
    obstacle_area, tops, drop_area = np.zeros((3, *shape))
    seen_range = np.zeros(shape[0])
    np.maximum.at(seen_range, ray[used], forward[used])
    obstacle = used & (ring < shape[1]) & (height > min_height)
    drop = used & (ring < shape[1]) & below
    np.add.at(obstacle_area, (ray[obstacle], ring[obstacle]), area[obstacle])
    np.maximum.at(tops, (ray[obstacle], ring[obstacle]), height[obstacle])
    np.add.at(drop_area, (ray[drop], ring[drop]), area[drop])
    return obstacle_area, tops, drop_area, seen_range


def mark_holes(holes, axes, sensor_height, slope_step, range_step, shape, rings):
    """A polar grid with 1 where a hole's line of sight meets the floor."""
    forward, left, up = axes @ holes
    ray = left / forward / slope_step + shape[0] / 2
    ring = forward * sensor_height / -up / range_step
    on_grid = (up < -1e-3) & (forward > 0) & (ray >= 0) & (ray < shape[0]) & (ring < rings)
    drop_area = np.zeros(shape)
    drop_area[ray[on_grid].astype(int), ring[on_grid].astype(int)] = 1
    return drop_area


def find_ray_ends(
    obstacle_area,
    tops,
    drop_area,
    seen_range,
    slope_step,
    range_step,
    min_area,
    drop_rings,
    min_drop_area,
    blind_range_ahead,
):
    """Rows of forward, left, top and blind range, for each ray that saw anything."""
    rays, rings = obstacle_area.shape
    onward_area = windows(drop_area, 0, drop_rings - 1)[:, :, 0, drop_rings - 1 :].sum(axis=2)
    area = obstacle_area + drop_area * (onward_area >= min_drop_area)
    area[:, :-1] += area[:, 1:] * (area[:, :-1] > 0)
    blocked = (area >= min_area).any(axis=1)
    ray, ring = np.arange(rays), (area >= min_area).argmax(axis=1)
    free_range = np.minimum(seen_range, rings * range_step)
    forward = np.where(blocked, (ring + 0.5) * range_step, free_range)
    top = np.where(blocked, windows(tops, 0, 1)[ray, ring, 0, 1:].max(axis=1), np.nan)
    slope = (ray + 0.5 - rays / 2) * slope_step
    blind_range = blind_range_ahead * np.hypot(1, slope)
    return np.c_[forward, forward * slope, top, blind_range][seen_range > 0]


def height_map(points, areas, cells):
    """Rows of forward, left, top and wall for each peak, and the peak that owns each point."""
    forward, left, height = points
    shape = cells + 16, 2 * cells + 16
    inside = np.maximum(forward, abs(left)) < cells / 10
    inside &= (forward > 0) & (height > 0.15) & (height < 2.2)
    row, column = (np.array([forward * 10 + 8, left * 10 + cells + 8]) * inside).astype(int)

    def binned(values, reduction=np.add):
        grid = np.zeros(shape)
        reduction.at(grid, (row, column), values * inside)
        return grid

    layer = np.floor((height - 1.72) / 0.12)
    occupied = [windows(binned(layer == n), 1, 1).any(axis=(2, 3)) for n in range(4)]
    body = inside & (height < 2) & ~np.all(occupied, axis=0)[row, column]
    gaussian = np.exp(-(np.arange(-3, 4) ** 2) / (2 * 1.3**2))
    density = windows(binned(areas * body), 3, 3) @ gaussian @ gaussian / gaussian.sum() ** 2
    area, *moments = (
        windows(binned(areas * body * arm), 3, 3).sum(axis=(2, 3)) for arm in (1, forward, left)
    )
    tops = windows(binned(height * body, np.maximum), 2, 2).max(axis=(2, 3))
    local_maximum = density == windows(density, 3, 2).max(axis=(2, 3))
    peaks = np.argwhere(local_maximum & (density > 0.07 / 20) & (area >= 0.07))

    angles = np.arange(8) * np.pi / 8
    di, dj = np.rint(5 * np.array([np.cos(angles), np.sin(angles)])).astype(int)
    table, owners = [], np.full(len(height), -1)
    for i, j in peaks:
        both_sides = np.minimum(density[i + di, j + dj], density[i - di, j - dj])
        wall = min(both_sides.max() / density[i, j], 1)
        table.append([*(moment[i, j] / area[i, j] for moment in moments), tops[i, j], wall])
    for radius in 3, 2:
        for index, (i, j) in enumerate(peaks):
            owners[body & (np.maximum(abs(row - i), abs(column - j)) <= radius)] = index
    return np.reshape(table, (-1, 4)), owners


def match_boxes(people, boxes, width, height):
    """Rows of a person's box, their new score, and which of `boxes` is theirs."""
    visible, matches = clipped(boxes, width, height), []
    ious = iou(with_aspect(people, 0.41), with_aspect(visible, 0.41))
    for row in np.argsort(-people[:, 4]):
        best_iou = ious[row].max(initial=0)
        if best_iou >= 0.35:
            best, score = ious[row].argmax(), people[row, 4]
            ious[:, best] = 0
            sliver = visible[best, 2] < min(0.75 * boxes[best, 2], width / 8)
            odds = score / (1 - score) * np.exp(4 * (best_iou - 0.68) - 1.5 * sliver)
            matches.append([*people[row, :4], odds / (1 + odds), best])
    return np.reshape(matches, (-1, 6))


def x_gradients(image, valid, cap):
    """The signed horizontal Sobel gradient, clipped to `cap`."""
    padded = np.pad(image.astype(int), [(1, 1), (0, 0)], "edge")
    smooth = padded[:-2] + 2 * padded[1:-1] + padded[2:]
    return np.clip(np.pad(smooth[:, 2:] - smooth[:, :-2], [(0, 0), (1, 1)]) * valid, -cap, cap)


def _aggregate(costs, params):
    """Aggregates costs along their first axis. Their last axis is disparity."""
    sums, path = [], np.zeros_like(costs[0])
    for cost in costs:
        path = path - path.min(axis=1, keepdims=True)
        stepped = windows(path, 0, 1, 999).min(axis=(2, 3)) + params["step_penalty"]
        path = cost + np.minimum(np.minimum(path, stepped), params["jump_penalty"])
        sums.append(path)
    return np.array(sums)


def match_gradients(left, right, levels, params):
    """The disparity, in sixteenths of a pixel, of each 2x2 cell of two images of gradients."""
    rows, columns = left.shape[0] // 2, left.shape[1] // 2

    def cell_sums(pixels):
        """Each cell's sum of absolute values, and that of the two cells beside it."""
        own = abs(pixels).reshape(rows, 2, columns, 2).sum(axis=(1, 3))
        padded = np.pad(own, [(0, 0), (1, 1)], "edge")
        return own, padded[:, :-2] + padded[:, 2:]

    shifted = (np.pad(right, [(0, 0), (d, 0)])[:, : 2 * columns] for d in range(levels))
    own, beside = np.stack([cell_sums(left - view) for view in shifted], axis=-1)
    costs = (own + (beside + 1) // 2 + 1) // 2
    by_column = costs.swapaxes(0, 1)
    sideways = _aggregate(by_column, params) + _aggregate(by_column[::-1], params)[::-1]
    totals = np.minimum(_aggregate(costs, params) + sideways.swapaxes(0, 1), 255)

    # The winner, and the uniqueness test.
    minimum, best = totals.min(axis=2), levels - 1 - totals[..., ::-1].argmin(axis=2)
    nearly_best = totals <= minimum[..., None] + params["uniqueness_margin"]
    span = levels - 1 - nearly_best[..., ::-1].argmax(axis=2) - nearly_best.argmax(axis=2)
    y, x = np.indices(best.shape)
    kept = (span <= params["uniqueness_span"]) & (best > 0) & (best < np.minimum(levels - 1, 2 * x))

    # The left-right test.
    best, right_matches = np.where(kept, best, 1), np.full(best.shape, 1 << 16)
    np.minimum.at(right_matches, (y[kept], (x - best // 2)[kept]), (256 * minimum + best)[kept])
    kept &= abs(right_matches[y, x - best // 2] % 256 - best) <= 1

    # The subpixel shift, and the evidence.
    farther, cost, nearer = (costs[y, x, best + step] for step in (-1, 0, 1))
    slope = np.maximum(np.maximum(farther, nearer) - cost, 1)
    shift = np.clip(8 * (farther - nearer) / slope, -12, 12).astype(int)
    own, beside = cell_sums(left)
    evidence = (2 * own + beside) * 7 // 32 - params["noise_cost"] - cost
    evidence += np.minimum(abs(shift), 8) * slope // 16

    # The neighbours' support.
    disparity = (16 * best + shift) * kept
    neighbours = windows(disparity, 1, 2)
    differences = neighbours - disparity[..., None, None]
    agree = (neighbours > 0) & (abs(differences) <= params["max_neighbour_difference"])
    mean = (differences * agree).sum(axis=(2, 3)) / np.maximum(agree.sum(axis=(2, 3)), 1)
    kept &= (windows(evidence, 1, 2) * agree).sum(axis=(2, 3)) >= params["min_evidence"]
    return (disparity + mean.astype(int)) * kept


def describe(image, pixels, heights, owners, count):
    """The bands' part of `count` people's descriptors."""
    logs = np.log((np.atleast_3d(image) * np.ones(3)).reshape(-1, 3)[pixels] + 16)
    bands, out = np.floor((heights - 0.18) / 0.22), np.full((count, 6, 4), np.nan)
    for owner, band in np.ndindex(count, 6):
        samples = logs[(owners == owner) & (bands == band)]
        if len(samples) >= 5:
            blue, green, red = samples.mean(axis=0)
            out[owner, band] = samples.mean(), red - green, blue - green, samples.mean(axis=1).std()
    return out.reshape(count, -1)
