"""A plain NumPy version of each kernel, for the tests to compare with."""

import numpy as np

from c4_core.boxes import clipped, intersections, iou
from c4_detector import images
from c4_detector.hhm import gradients
from c4_detector.hhm.cascade import MIN_NORM


def resample(grey, left, top, step, shape):
    def taps(start, count, size):
        position = (round(start * 2**16) + round(step * 2**16) * np.arange(count) + 128) >> 8
        last = 256 * (size - 1)
        return np.divmod(np.clip(last - abs(last - abs(position)), 0, last - 1), 256)

    (y, down), (x, across) = taps(top, shape[0], grey.shape[0]), taps(left, shape[1], grey.shape[1])
    grey = grey.astype(int)
    rows = (grey[y] * (256 - down[:, None]) + grey[y + 1] * down[:, None] + 128) >> 8
    total = rows[:, x] * (256 - across) + rows[:, x + 1] * across
    dither = images.DITHER[(np.arange(shape[0]) * 1021 % 4096)[:, None] + np.arange(shape[1])]
    return (total - (total >> 7) + dither) >> 8


def neighbours(image):
    height, width = image.shape
    return [image[y : height - 2 + y, x : width - 2 + x] for y in range(3) for x in range(3)]


def sobel(grey):
    around = np.array(neighbours(grey.astype(int)))
    gx = np.tensordot([-1, 0, 1, -2, 0, 2, -1, 0, 1], around, 1)
    gy = np.tensordot([-1, -2, -1, 0, 0, 0, 1, 2, 1], around, 1)
    return gx**2 + gy**2


def census(image):
    around = neighbours(image)
    centre = around.pop(4)
    return sum((centre >= neighbour) << (7 - bit) for bit, neighbour in enumerate(around))


def histogram(codes, window, x, y):
    height, width = window.block_height, window.block_width
    blocks = [
        codes[y + row * height :, x + column * width :][: 2 * height - 2, : 2 * width - 2]
        for row in range(8)
        for column in range(3)
    ]
    return np.concatenate([np.bincount(block.ravel(), minlength=256) for block in blocks])


def linear_scores(codes, window, weights, bias):
    xs, ys = (
        range(0, side - span + 1, 2)
        for side, span in zip(codes.shape[::-1], window.span, strict=True)
    )
    scores = [histogram(codes, window, x, y) @ weights + bias for y in ys for x in xs]
    return np.reshape(scores, (len(ys), len(xs)))


def peaks(scores, radius):
    found = []
    for y, x in np.argwhere(scores > 0):
        top, left = max(y - radius, 0), max(x - radius, 0)
        around = scores[top : y + radius + 1, left : x + radius + 1]
        if np.unravel_index(around.argmax(), around.shape) == (y - top, x - left):
            found.append((2 * x, 2 * y, scores[y, x], (around > 0).sum()))
    return np.reshape(found, (-1, 4))


def table_sums(counts, table):
    return table[np.minimum(counts, len(table) - 1), np.arange(table.shape[1])].sum(axis=1)


def hik_epoch(counts, labels, cost, order, max_count, bias_weight):
    unary = (counts[..., None] > np.arange(max_count)).reshape(len(counts), -1)
    features = np.c_[unary, np.full(len(counts), bias_weight**0.5)]
    weights, alphas = np.zeros(features.shape[1]), np.zeros(len(counts))
    for i in order:
        alpha = alphas[i] + (1 - labels[i] * features[i] @ weights) / (features[i] @ features[i])
        alpha = np.clip(alpha, 0, cost)
        weights += (alpha - alphas[i]) * labels[i] * features[i]
        alphas[i] = alpha
    return weights[:-1].reshape(-1, max_count), weights[-1] * bias_weight**0.5


def clusters(boxes, overlap):
    """The rows of each cluster, its best box first."""
    left = boxes[np.argsort(-boxes[:, 4], kind="stable")]
    while len(left):
        near = iou(left[:1], left)[0] > overlap
        yield left[near]
        left = left[~near]


def suppress_nested(boxes, max_cover):
    kept = boxes[:0]
    for box in boxes[np.argsort(-boxes[:, 4], kind="stable"), None]:
        smaller = np.minimum(kept[:, 2] * kept[:, 3], box[0, 2] * box[0, 3])
        if not (intersections(box, kept)[0] > max_cover * smaller).any():
            kept = np.vstack([kept, box])
    return kept


def crop(image, region, size):
    def taps(start, length, count, side):
        position = start + (np.arange(count) + 0.5) * length / count
        inside = (position >= 0) & (position < side)
        fixed = np.clip((16 * position[inside]).astype(int) - 8, 0, 16 * (side - 1) - 1)
        return inside, *np.divmod(fixed, 16)

    columns, x, across = taps(region[0], region[2], size[0], image.shape[1])
    rows, y, down = taps(region[1], region[3], size[1], image.shape[0])
    image = np.atleast_3d(image) * np.ones(3, int)
    lines = image[y] * (16 - down[:, None, None]) + image[y + 1] * down[:, None, None]
    values = (lines[:, x] * (16 - across[:, None]) + lines[:, x + 1] * across[:, None]) >> 4
    out = np.zeros((size[1], size[0], 3))
    if values.size:
        out[np.ix_(rows, columns)] = (values - values.mean()) / (values.std() + 8 * 16)
    return out


def convolve(inputs, weights, bias, stride, padding):
    padded = np.pad(inputs, [(0, 0), (padding, padding), (padding, padding), (0, 0)])
    patches = np.lib.stride_tricks.sliding_window_view(padded, weights.shape[:2], (1, 2))
    return np.einsum("nyxcij,ijco->nyxo", patches[:, ::stride, ::stride], weights) + bias


def anchor_boxes(boxes, min_aspect, max_aspect, across, down, min_region_height):
    centres, height = (
        boxes[:, :2] + boxes[:, 2:4] / 2,
        np.maximum(boxes[:, 3], boxes[:, 2] / max_aspect),
    )
    sizes = np.c_[np.maximum(boxes[:, 2], height * min_aspect), height]
    sides = sizes * (across, down)
    octaves = np.maximum(np.log2(sides[:, 1] / min_region_height), 0).astype(int)
    return (
        np.c_[centres, sizes],
        np.c_[centres - sides / 2, sides] / 2.0 ** octaves[:, None],
        octaves,
    )


def decode_boxes(anchors, outputs, width, height):
    sizes = anchors[:, 2:] * np.exp(np.clip(outputs[:, 3:], -2, 2))
    corners = anchors[:, :2] + outputs[:, 1:3] * anchors[:, 2:] - sizes / 2
    return clipped(np.c_[corners, sizes, outputs[:, 0]], width, height)


def halve(image):
    rows, columns = image.shape[0] // 2, image.shape[1] // 2
    cells = image[: 2 * rows, : 2 * columns].reshape(rows, 2, columns, 2, *image.shape[2:])
    return (cells.sum(axis=(1, 3)) + 2) // 4


def cell_sums(integral, x, y, width, height):
    """From an integral histogram, the histogram of one cell."""
    right, bottom = x + width, y + height
    return integral[bottom, right] - integral[y, right] - integral[bottom, x] + integral[y, x]


def integral_histogram(patches):
    return np.pad(patches.astype(float).cumsum(0).cumsum(1), [(1, 0), (1, 0), (0, 0)])


def window_score(cascade, integral, x, y, octave=0):
    """One window's score at the end of each level, with its features doubled `octave` times."""
    votes = []
    for block, weights, vote in zip(
        cascade.blocks, cascade.weights, cascade.vote_parameters, strict=True
    ):
        (left, top, width, height), (gain, bias, limit) = (
            np.add(block, (x, y, 0, 0)) << octave,
            vote,
        )
        cells = [
            cell_sums(integral, left + across, top + down, width, height)
            for down in (0, height)
            for across in (0, width)
        ]
        features = np.concatenate(cells) / 4**octave
        features /= np.hypot(np.linalg.norm(features), MIN_NORM * block[2] * block[3])
        votes.append(np.clip(gain * (features @ weights) + bias, -limit, limit))
    return np.cumsum(votes)[cascade.level_ends - 1]


def patch_histograms(grey):
    around = neighbours(np.pad(np.pad(grey.astype(int), 1, "edge"), 1, "reflect"))
    means = (np.tensordot([1, 2, 1, 2, 4, 2, 1, 2, 1], around, 1) + 8 >> 4).astype("f4")
    gradient = np.array([means[1:-1, 2:] - means[1:-1, :-2], means[2:, 1:-1] - means[:-2, 1:-1]])
    length = np.sqrt((gradient**2).sum(axis=0))
    gx, gy = (gradient * (gradients.GAIN / np.sqrt(length + gradients.KNEE))).astype(int)
    orientations = np.array(
        [(1, 0), (2, 1), (1, 1), (1, 2), (0, 1), (-1, 2), (-1, 1), (-2, 1), (-1, 0)]
    )
    gx, gy = np.where((gy < 0) | (gy == 0) & (gx < 0), (-gx, -gy), (gx, gy))
    votes = np.zeros((*gx.shape, 8), int)
    for k in range(8):  # write each gradient as a sum of the two orientations beside it
        (a, b), (c, d) = orientations[k : k + 2]
        first, second = gx * d - gy * c, gy * a - gx * b
        between = (first > 0) & (second >= 0)
        votes[..., k] += first * between
        votes[..., (k + 1) % 8] += second * between
    rows, columns = grey.shape[0] // 4, grey.shape[1] // 4
    sums = votes[: 4 * rows, : 4 * columns].reshape(rows, 4, columns, 4, 8).sum(axis=(1, 3))
    return np.minimum(((sums * gradients.LENGTHS >> 16) + 8 >> 4) + gradients.MIN_BIN, 255)
