"""The stereo stage's loops, in plain NumPy."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from c4_core.boxes import clipped, iou, with_aspect


def windows(grid, down, across, fill=0):
    """Each cell's neighbourhood, on two more axes."""
    padded = np.pad(grid, [(down, down), (across, across)], constant_values=fill)
    return sliding_window_view(padded, (2 * down + 1, 2 * across + 1))


def cloud(metres, rays):
    """Points, rays through holes, and whether it is blind, all from the bottom row up."""
    metres, rays = metres[::-1], rays[::-1]
    valid, (height, width) = (metres > 0) & (metres < 20), metres.shape
    middle = np.s_[:, width // 3 : width - width // 3]
    blind = valid[middle].mean() <= 0.05 or (metres[middle] == -np.inf).mean() > 0.05
    holes = windows(~valid, 2, 8, True).all(axis=(2, 3))
    holes[:, : width // 6] = holes[:, width - width // 6 :] = holes[: round(height / 10)] = False
    return rays[valid].T * metres[valid], rays[holes].T, blind


def merit(down, height, points):
    under, tolerance = down @ points - height, 0.02 + 0.008 * points[2]
    on, over = abs(under) < tolerance, abs(under + 2 * tolerance) < tolerance
    return np.mean(on - 1.5 * over - 4 * (under > 0.1 + 2 * tolerance))


def possible(down, height):
    return down[1] > np.cos(np.radians(50)) and 0.15 < height < 4


def refit(down, height, points, rounds):
    for _ in range(rounds):
        near = points[:, abs(down @ points - height) < 0.02 + 0.008 * points[2]].astype(float)
        if near.shape[1] < max(0.04 * points.shape[1], 12):
            return None
        variances, directions = np.linalg.eigh(np.cov(near, bias=True))
        if variances[1] < 0.12**2:
            return None
        down = directions[:, 0] * np.sign(directions[1, 0])
        height = down @ near.mean(axis=1)
    return [*down, height] if possible(down, height) else None


def try_planes(points, chances):
    count = points.shape[1]
    first = (chances[:, :1] * count).astype(int)
    others = abs(first - count // 8 + (chances[:, 1:] * (count // 8 * 2 + 1)).astype(int)) % count
    a, b, c = points.T[np.hstack([first, others]).T].astype(float)
    with np.errstate(invalid="ignore"):
        downs = np.cross(b - a, c - a)
        downs /= np.copysign(np.linalg.norm(downs, axis=1), downs[:, 1])[:, None]
    planes = list(zip(downs, (downs * a).sum(axis=1), strict=True))
    return [merit(*plane, points) if possible(*plane) else -np.inf for plane in planes]


def sink_holes(holes, axes, eye, slope_step, range_step, shape, rings):
    forward, left, up = axes @ holes
    ray, ring = left / forward / slope_step + shape[0] / 2, forward * eye / -up / range_step
    met = (up < -1e-3) & (forward > 0) & (ray >= 0) & (ray < shape[0]) & (ring < rings)
    sunken = np.zeros(shape)
    sunken[ray[met].astype(int), ring[met].astype(int)] = 1
    return sunken


def end_rays(solid, tops, sunken, reach, slope_step, range_step, area, drop_rings, drop_area, near):
    onward = windows(sunken, 0, drop_rings - 1)[:, :, 0, drop_rings - 1 :].sum(axis=2)
    matter = solid + sunken * (onward >= drop_area)
    matter[:, :-1] += matter[:, 1:] * (matter[:, :-1] > 0)
    (rays, rings), ended = solid.shape, (matter >= area).any(axis=1)
    ray, ring = np.arange(rays), (matter >= area).argmax(axis=1)
    forward = np.where(ended, (ring + 0.5) * range_step, np.minimum(reach, rings * range_step))
    top = np.where(ended, windows(tops, 0, 1)[ray, ring, 0, 1:].max(axis=1), np.nan)
    slope = (ray + 0.5 - rays / 2) * slope_step
    return np.c_[forward, forward * slope, top, near * np.hypot(1, slope)][reach > 0]


def plan(points, areas, cells):
    """Rows of forward, left, top and wall for each peak, and the peak that owns each point."""
    forward, left, height = points
    shape, inside = (cells + 16, 2 * cells + 16), np.maximum(forward, abs(left)) < cells / 10
    inside &= (forward > 0) & (height > 0.15) & (height < 2.2)
    row, column = (np.array([forward * 10 + 8, left * 10 + cells + 8]) * inside).astype(int)

    def gathered(values, how=np.add):
        grid = np.zeros(shape)
        how.at(grid, (row, column), values * inside)
        return grid

    layer = np.floor((height - 1.72) / 0.12)
    filled = [windows(gathered(layer == n), 1, 1).any(axis=(2, 3)) for n in range(4)]
    body = inside & (height < 2) & ~np.all(filled, axis=0)[row, column]
    bell = np.exp(-(np.arange(-3, 4) ** 2) / (2 * 1.3**2))
    density = windows(gathered(areas * body), 3, 3) @ bell @ bell / bell.sum() ** 2
    area, *moments = (
        windows(gathered(areas * body * by), 3, 3).sum(axis=(2, 3)) for by in (1, forward, left)
    )
    tops = windows(gathered(height * body, np.maximum), 2, 2).max(axis=(2, 3))
    highest = density == windows(density, 3, 2).max(axis=(2, 3))
    peaks = np.argwhere(highest & (density > 0.07 / 20) & (area >= 0.07))

    angles, found, owners = np.arange(8) * np.pi / 8, [], np.full(len(height), -1)
    ring = np.rint(5 * np.array([np.cos(angles), np.sin(angles)])).astype(int)
    for i, j in peaks:
        sides = np.minimum(density[i + ring[0], j + ring[1]], density[i - ring[0], j - ring[1]])
        wall = min(sides.max() / density[i, j], 1)
        found.append([*(moment[i, j] / area[i, j] for moment in moments), tops[i, j], wall])
    for reach in 3, 2:
        for index, (i, j) in enumerate(peaks):
            owners[body & (np.maximum(abs(row - i), abs(column - j)) <= reach)] = index
    return np.reshape(found, (-1, 4)), owners


def pair_boxes(people, boxes, width, height):
    """Rows of a person's box, their new score, and which of `boxes` is theirs."""
    shown, found = clipped(boxes, width, height), []
    fits = iou(with_aspect(people, 0.41), with_aspect(shown, 0.41))
    for row in np.argsort(-people[:, 4]):
        if (fit := fits[row].max(initial=0)) >= 0.35:
            place, score = fits[row].argmax(), people[row, 4]
            fits[:, place] = 0
            sliver = shown[place, 2] < min(0.75 * boxes[place, 2], width / 8)
            odds = score / (1 - score) * np.exp(4 * (fit - 0.68) - 1.5 * sliver)
            found.append([*people[row, :4], odds / (1 + odds), place])
    return np.reshape(found, (-1, 6))


def slopes(image, inside, flat):
    padded = np.pad(image.astype(int), [(1, 1), (0, 0)], "edge")
    smooth = padded[:-2] + 2 * padded[1:-1] + padded[2:]
    return np.clip(np.pad(smooth[:, 2:] - smooth[:, :-2], [(0, 0), (1, 1)]) * inside, -flat, flat)


def _along(costs, rules):
    """A path down the first axis of costs whose last axis is disparity."""
    sums, last = [], np.zeros_like(costs[0])
    for cost in costs:
        last = last - last.min(axis=1, keepdims=True)
        stepped = windows(last, 0, 1, 999).min(axis=(2, 3)) + rules["step"]
        last = cost + np.minimum(np.minimum(last, stepped), rules["jump"])
        sums.append(last)
    return np.array(sums)


def match_slopes(left, right, levels, rules):
    """Sixteenths of a pixel for each 2x2 cell of two images of signed slopes."""
    rows, columns = left.shape[0] // 2, left.shape[1] // 2

    def cells(pixels):
        own = abs(pixels).reshape(rows, 2, columns, 2).sum(axis=(1, 3))
        padded = np.pad(own, [(0, 0), (1, 1)], "edge")
        return own, padded[:, :-2] + padded[:, 2:]

    shifted = (np.pad(right, [(0, 0), (d, 0)])[:, : 2 * columns] for d in range(levels))
    own, beside = np.stack([cells(left - view) for view in shifted], axis=-1)
    costs = (own + (beside + 1) // 2 + 1) // 2
    across = costs.swapaxes(0, 1)
    sideways = _along(across, rules) + _along(across[::-1], rules)[::-1]
    totals = np.minimum(_along(costs, rules) + sideways.swapaxes(0, 1), 255)
    least, best = totals.min(axis=2), levels - 1 - totals[..., ::-1].argmin(axis=2)
    rivals = totals <= least[..., None] + rules["margin"]
    width = levels - 1 - rivals[..., ::-1].argmax(axis=2) - rivals.argmax(axis=2)
    y, x = np.indices(best.shape)
    kept = (width <= rules["widest"]) & (best > 0) & (best < np.minimum(levels - 1, 2 * x))

    best, claims = np.where(kept, best, 1), np.full(best.shape, 1 << 16)
    np.minimum.at(claims, (y[kept], (x - best // 2)[kept]), (256 * least + best)[kept])
    kept &= abs(claims[y, x - best // 2] % 256 - best) <= 1
    farther, cost, nearer = (costs[y, x, best + step] for step in (-1, 0, 1))
    rise = np.maximum(np.maximum(farther, nearer) - cost, 1)
    shift = np.clip(8 * (farther - nearer) / rise, -12, 12).astype(int)
    own, beside = cells(left)
    evidence = (2 * own + beside) * 7 // 32 - rules["noise"] - cost
    evidence += np.minimum(abs(shift), 8) * rise // 16

    found = (16 * best + shift) * kept
    gaps = windows(found, 1, 2) - found[..., None, None]
    agree = (windows(found, 1, 2) > 0) & (abs(gaps) <= rules["alike"])
    mean = (gaps * agree).sum(axis=(2, 3)) / np.maximum(agree.sum(axis=(2, 3)), 1)
    kept &= (windows(evidence, 1, 2) * agree).sum(axis=(2, 3)) >= rules["enough"]
    return (found + mean.astype(int)) * kept


def polar_sums(points, depths, spacing, eye, lowest, slope_step, range_step, cap, shape):
    (forward, left, height), area = points, np.minimum((depths * spacing) ** 2, cap)
    ray = np.floor(left / forward / slope_step + shape[0] / 2).astype(int)
    used = (forward > 0.05) & (height < eye + 0.05) & (ray >= 0) & (ray < shape[0])
    under = height < -lowest * (0.6 + 0.1 * forward)
    ring = (np.where(under, forward * eye / (eye - height), forward) / range_step).astype(int)
    solid, tops, sunken, reach = *np.zeros((3, *shape)), np.zeros(shape[0])
    np.maximum.at(reach, ray[used], forward[used])
    over, under = (used & (ring < shape[1]) & side for side in (height > lowest, under))
    np.add.at(solid, (ray[over], ring[over]), area[over])
    np.maximum.at(tops, (ray[over], ring[over]), height[over])
    np.add.at(sunken, (ray[under], ring[under]), area[under])
    return solid, tops, sunken, reach


def describe(image, pixels, heights, owners, count):
    logs = np.log((np.atleast_3d(image) * np.ones(3)).reshape(-1, 3)[pixels] + 16)
    bands, out = np.floor((heights - 0.18) / 0.22), np.full((count, 6, 4), np.nan)
    for owner, band in np.ndindex(count, 6):
        if len(part := logs[(owners == owner) & (bands == band)]) >= 5:
            blue, green, red = part.mean(axis=0)
            out[owner, band] = part.mean(), red - green, blue - green, part.mean(axis=1).std()
    return out.reshape(count, -1)
