"""Plain NumPy versions of the costmap's kernels."""

import numpy as np


def trace(x, y, ends, tops, eyes, floors_from, people, body, now, free_time, brief, free, things):
    for end, top, eye, floor_from in zip(ends, tops, eyes, floors_from, strict=True):
        length = np.hypot(*(end - (x, y)))
        for step in range(0 if top == 0 and length < 1.18 * floor_from else int(length - 0.5)):
            cell = tuple(np.floor((x, y) + step * (end - (x, y)) / length).astype(int))
            if not 0 <= min(cell) <= max(cell) < len(free):
                break
            free[cell], lowest = free_time, eye * (1 - step / floor_from)
            if things[cell][0] > 0 and (lowest < -0.02 or things[cell][1] > lowest + 0.1):
                things[cell][0] = 0
    for end, top in zip(ends, tops, strict=True):
        if 0 <= end.min() <= end.max() < len(free) and np.isfinite(top):
            cell = tuple(end.astype(int))
            again = now < things[cell][0] < brief and things[cell][1] == 0
            lasting = np.hypot(*(people - end).T).min() >= body if top else again
            until = np.inf if lasting else brief
            things[cell][2] = now if things[cell][0] <= now else things[cell][2]
            things[cell][:2] = (until, top) if until >= things[cell][0] else things[cell][:2]
    for person in people:
        gaps = np.hypot(*(np.indices(free.shape) + 0.5 - person[:, None, None])) / body
        theirs = (gaps < 1) & (things[..., 2] > now - 1) | (gaps < 0.5) & (things[..., 1] > 0.5)
        things[theirs & (things[..., 0] > brief) & (things[..., 1] > 0), 0] = brief
    return free, things


def runs(x, y, headings, tight, roomy, body, reach, now, lasting, free, layers, people, view):
    cells = np.argwhere((layers[..., 0] > lasting).any(axis=0)) + 0.5
    points, bodies = (
        np.vstack([cells, people]) - (x, y),
        np.r_[0 * cells[:, 0], [body] * len(people)],
    )
    out = []
    for heading in headings:
        axes = np.array([[np.cos(heading), np.sin(heading)], [-np.sin(heading), np.cos(heading)]])
        along, across = axes @ points.T
        for radius in tight + bodies, roomy + bodies:
            met = (along > 0) & (abs(across) < radius)
            touch = along[met] - np.sqrt(radius[met] ** 2 - across[met] ** 2)
            out.append(max(touch.min(initial=reach), 0))
        feelers = tight * np.array([[0.8, -0.6], [1, 0], [0.8, 0.6]])
        steps = np.arange(int(reach))[:, None, None] * (1, 0)
        (lens_x, lens_y, spread), places = view, feelers + steps
        places[..., 0] = np.maximum(places[..., 0], lens_x + 1)
        half = spread * (places[..., 0] - lens_x)
        places[..., 1] = np.clip(places[..., 1], lens_y - half, lens_y + half)
        i, j = np.moveaxis(np.floor(places @ axes + (x, y)).astype(int), 2, 0)
        unknown = (np.pad(free, 50)[i + 50, j + 50] <= now).any(axis=1)
        out.append(unknown.argmax() if unknown.any() else reach)
    return np.reshape(out, (-1, 3)).T
