"""Putting detected boxes on the ground, each with its appearance."""

import math

import numpy as np

from c4_core.arrays import Array
from c4_core.boxes import clipped, overlaps, with_aspect
from c4_core.rows import DETECTION, depth_sigma, rows
from c4_stereo.appearance import describe
from c4_stereo.camera import Camera
from c4_stereo.frame import Frame
from c4_stereo.plan import TYPICAL_HEIGHT_M

MIN_OVERLAP = 0.35
USUAL_FIT, FIT_WEIGHT, SLIVER_DOUBT = 0.68, 4.0, 1.5  # an IoU, and two changes of log odds
CUT_OFF_ASPECT = 0.38
BOX_SIGMA, CUT_OFF_SIGMA = 0.07, 0.15  # range errors, as shares of the range
# Without depth, the middle of the box stands in for the person's own pixels.
_ACROSS, _DOWN = np.reshape(
    np.meshgrid(np.linspace(0.3, 0.7, 7), np.linspace(0.12, 0.9, 30)), (2, -1)
)


def range_from_depth(people: Array, hypotheses: Array, camera: Camera) -> Array:
    """Give each (N, 5) detection the position of its hypothesis; drop it if it has none."""
    expected = clipped(hypotheses["box"], camera.width, camera.height)
    overlap = overlaps(with_aspect(people, 0.41), with_aspect(expected, 0.41))
    found, places, scores = [], [], []
    for row in np.argsort(-people[:, 4], kind="stable"):
        if (fit := overlap[row].max(initial=0)) >= MIN_OVERLAP:
            found.append(row)
            places.append(overlap[row].argmax())
            overlap[:, places[-1]] = 0
            # Depth is a second witness. A sliver at the side of the view is often a wall's end.
            sliver = expected[places[-1], 2] < min(
                0.75 * hypotheses["box"][places[-1], 2], camera.width / 8
            )
            odds, score = (
                math.exp(FIT_WEIGHT * (fit - USUAL_FIT) - SLIVER_DOUBT * sliver),
                people[row, 4],
            )
            scores.append(score * odds / (score * odds + 1 - score))
    positions, looks = hypotheses["position"][places], hypotheses["appearance"][places]
    scored = np.column_stack([people[found, :4], scores])
    return _detections(scored, positions, depth_sigma(positions), looks)


def range_from_box(people: Array, frame: Frame) -> Array:
    """Place each detection where a person of typical height would fill its box."""
    camera, (x, y, w, h) = frame.camera, people[:, :4].T
    # A box that the frame cuts off is too short, which would put the person too far away.
    above, below = y < 0.02 * h, y + h > camera.height - 0.02 * h
    whole = np.where(above | below, np.maximum(h, w / CUT_OFF_ASPECT), h)
    top = y - (whole - h) * above / np.maximum(above + 1.0 * below, 1)
    heads, feet = (camera.rays(np.column_stack([x + w / 2, row])) for row in (y, y + h))
    forward = TYPICAL_HEIGHT_M * h / whole / np.maximum(feet[:, 1] - heads[:, 1], 1e-3)
    positions = np.column_stack([forward, -forward * (heads[:, 0] + feet[:, 0]) / 2])

    columns = (x[:, None] + w[:, None] * _ACROSS).astype(np.intp)
    lines = np.floor(top[:, None] + whole[:, None] * _DOWN).astype(np.intp)
    owners, samples = np.nonzero((lines >= 0) & (lines < camera.height))
    pixels, heights = (lines * camera.width + columns)[owners, samples], 1 - _DOWN[samples]
    unknown = np.full(len(people), np.nan)
    looks = describe(frame.image, pixels, TYPICAL_HEIGHT_M * heights, owners, unknown)
    sigma = forward * np.where(above | below, CUT_OFF_SIGMA, BOX_SIGMA)
    return _detections(people, positions, np.maximum(sigma, 0.1), looks)


def _detections(people: Array, positions: Array, sigma: Array, looks: Array) -> Array:
    columns = {"box": people[:, :4], "score": people[:, 4], "position": positions}
    return rows(DETECTION, len(people), range_sigma=sigma, appearance=looks, **columns)
