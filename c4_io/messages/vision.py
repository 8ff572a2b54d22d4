"""`vision_msgs`: our detections and tracks out, and another detector's boxes in."""

from collections.abc import Collection
from typing import Any

import numpy as np

from c4_core.arrays import Array
from c4_core.errors import InputError
from c4_io.messages.building import Builder
from c4_io.messages.outputs import Factories
from c4_pipeline.result import Result
from c4_stereo.height_map import TYPICAL_HEIGHT_M

BOX_WIDTH_M = 0.5  # of the box around a track
MAX_BOXES, MAX_LISTED_CLASSES = 1000, 8


def read_boxes(message: Any, classes: Collection[str]) -> tuple[Array, list[str]]:
    """The (N, 5) boxes and scores of the people in a `Detection2DArray`, and its other classes."""
    if len(message.detections) > MAX_BOXES:
        raise InputError(f"a Detection2DArray holds more than {MAX_BOXES} detections")
    people, other_classes = [], set()
    for detection in message.detections:
        hypotheses = [result.hypothesis for result in detection.results]
        best = max(hypotheses, key=lambda hypothesis: hypothesis.score, default=None)
        if best is None:
            other_classes.add("boxes with no class")
        elif best.class_id.strip().lower() not in classes:
            other_classes.add(repr(best.class_id))
        else:
            people.append(_scored_box(detection.bbox, best.score))
    boxes = np.array(people).reshape(-1, 5)
    return boxes[np.isfinite(boxes).all(axis=1)], sorted(other_classes)[:MAX_LISTED_CLASSES]


def _scored_box(bbox: Any, score: float) -> tuple[float, ...]:
    centre, width, height = bbox.center.position, bbox.size_x, bbox.size_y
    if not 0 <= score <= 1:
        raise InputError(f"a detection's score must be 0 to 1, not {score:g}")
    if 0 < height <= 1:
        raise InputError("a detection's box must be in pixels, not in shares of the image")
    return centre.x - width / 2, centre.y - height / 2, width, height, score


def vision_topics(build: Builder, base_frame: str, result: Result) -> Factories:
    """Our detections and tracks as `vision_msgs`."""

    def person(score: float) -> Any:
        message = build.new("vision_msgs/ObjectHypothesisWithPose")
        message.hypothesis.class_id, message.hypothesis.score = "person", score
        return message

    def detections() -> Any:
        header, messages = build.header(result.stamp_ns, result.frame_id), []
        boxes, scores = result.detections["box"].tolist(), result.detections["score"].tolist()
        for (x, y, w, h), score in zip(boxes, scores, strict=True):
            message = build.new("vision_msgs/Detection2D", header=header, results=[person(score)])
            message.bbox.center.position.x, message.bbox.center.position.y = x + w / 2, y + h / 2
            message.bbox.size_x, message.bbox.size_y = w, h
            messages.append(message)
        return build.new("vision_msgs/Detection2DArray", header=header, detections=messages)

    def tracks() -> Any:
        header, messages = build.header(result.stamp_ns, base_frame), []
        for track in result.tracks:
            height = np.nan_to_num(track["appearance"][-1], nan=TYPICAL_HEIGHT_M)
            message = build.new("vision_msgs/Detection3D", header=header, results=[person(1.0)])
            message.id = str(track["id"])
            message.bbox.size = build.xyz((BOX_WIDTH_M, BOX_WIDTH_M, height))
            message.bbox.center = build.pose((*track["position"], height / 2))
            message.results[0].pose.pose = message.bbox.center
            messages.append(message)
        return build.new("vision_msgs/Detection3DArray", header=header, detections=messages)

    return {"c4/detections_2d": detections, "c4/tracks_3d": tracks}
