"""`vision_msgs`: our detections and tracks out, and another detector's boxes in."""

from collections.abc import Collection
from typing import Any

import numpy as np

from c4_core.arrays import Array
from c4_core.errors import InputError
from c4_io.messages.building import Builder
from c4_io.messages.outputs import Makers
from c4_pipeline.pipeline import Result
from c4_stereo.hypotheses import TYPICAL_HEIGHT_M

BODY_M = 0.5
MOST_BOXES = 1000


def read_boxes(message: Any, classes: Collection[str]) -> tuple[Array, list[str]]:
    """(N, 5) boxes and scores of the people in a `Detection2DArray`, and its other classes."""
    if len(message.detections) > MOST_BOXES:
        raise InputError(f"a Detection2DArray holds more than {MOST_BOXES} detections")
    found, others = [], set()
    for detection in message.detections:
        best = max((r.hypothesis for r in detection.results), key=lambda h: h.score, default=None)
        if best and best.class_id.strip().lower() in classes:
            centre, w, h = (
                detection.bbox.center.position,
                detection.bbox.size_x,
                detection.bbox.size_y,
            )
            if not 0 <= best.score <= 1:
                raise InputError(f"a detection's score must be 0 to 1, not {best.score:g}")
            if 0 < h <= 1:
                raise InputError("a detection's box must be in pixels, not in shares of the image")
            found.append((centre.x - w / 2, centre.y - h / 2, w, h, best.score))
        else:
            others.add(repr(best.class_id) if best else "boxes with no class")
    boxes = np.array(found).reshape(-1, 5)
    return boxes[np.isfinite(boxes).all(axis=1)], sorted(others)[:8]


def vision_topics(build: Builder, base_frame: str, result: Result) -> Makers:
    def person(score: float) -> Any:
        guess = build.new("vision_msgs/ObjectHypothesisWithPose")
        guess.hypothesis.class_id, guess.hypothesis.score = "person", score
        return guess

    def detections() -> Any:
        header, found = build.header(result.stamp_ns, result.frame_id), []
        for x, y, w, h, score in np.c_[
            result.detections["box"], result.detections["score"]
        ].tolist():
            each = build.new("vision_msgs/Detection2D", header=header, results=[person(score)])
            each.bbox.center.position.x, each.bbox.center.position.y = x + w / 2, y + h / 2
            each.bbox.size_x, each.bbox.size_y = w, h
            found.append(each)
        return build.new("vision_msgs/Detection2DArray", header=header, detections=found)

    def tracks() -> Any:
        header, found = build.header(result.stamp_ns, base_frame), []
        for track in result.tracks:
            tall = np.nan_to_num(track["appearance"][-1], nan=TYPICAL_HEIGHT_M)
            each = build.new("vision_msgs/Detection3D", header=header, results=[person(1.0)])
            each.id, each.bbox.size = str(track["id"]), build.xyz((BODY_M, BODY_M, tall))
            each.bbox.center = build.pose((*track["position"], tall / 2))
            each.results[0].pose.pose = each.bbox.center
            found.append(each)
        return build.new("vision_msgs/Detection3DArray", header=header, detections=found)

    return {"c4/detections_2d": detections, "c4/tracks_3d": tracks}
