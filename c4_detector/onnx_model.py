"""Third-party detectors on ONNX Runtime: YOLOv5, YOLOv8 and FastestDet exports."""

import ast
import os
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

from c4_core.arrays import Array
from c4_core.errors import InputError
from c4_detector import grouping
from c4_detector.calibrated import sigmoid
from c4_detector.grouping import SCORE
from c4_detector.search import Search

MAX_BYTES = 512 * 2**20
INPUT_SIDES = 32, 4096  # the least and the most, in pixels
DYNAMIC_SIDE = 640  # for an export that takes any size
MIN_SCORE, NMS_IOU, MAX_DETECTIONS = 0.05, 0.45, 300
LOG_FATAL_ONLY = 4  # ONNX Runtime's severity level
# A prediction is a box, then an objectness (but not in YOLOv8), then a score for each class.
OBJECTNESS, FIRST_CLASS, YOLOV8_FIRST_CLASS = 4, 5, 4
YOLO_STRIDES, YOLO_P6_STRIDE = (8, 16, 32), 64  # the larger exports add the last
YOLOV5_ANCHORS = 3
LETTERBOX_GREY = 114, 114, 114
FASTESTDET_STRIDE = 16
FASTESTDET_OBJECTNESS_POWER, FASTESTDET_CLASS_POWER = 0.6, 0.4
_DTYPES = {"tensor(float)": np.float32, "tensor(float16)": np.float16}


class OnnxModel:
    """An ONNX detector, whose family is recognised from its output's shape."""

    def __init__(self, path: Path) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = LOG_FATAL_ONLY
        try:
            if path.stat().st_size > MAX_BYTES:
                raise ValueError(f"it is larger than {MAX_BYTES >> 20} MB")
            self._session = onnxruntime.InferenceSession(
                str(path), options, ["CPUExecutionProvider"]
            )
            self._read_input()
            self._person_index = self._find_person_index()
            width, height = self._size
            self._predict = self._choose_predictor(
                self._run(np.zeros((1, 3, height, width), np.float32))
            )
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise InputError(f"{path} is not a usable ONNX detector: {error}") from None

    def detect(self, image: Array, search: Search) -> Array:
        """(N, 5) boxes and scores, best first. It always searches the whole frame."""
        colour = cv2.cvtColor(image, cv2.COLOR_GRAY2BGR) if image.ndim == 2 else image
        detections = self._predict(colour)
        detections = detections[np.isfinite(detections).all(axis=1)]
        detections[:, :2] -= detections[:, 2:4] / 2
        detections[:, SCORE] = np.minimum(detections[:, SCORE], 1)
        return grouping.nms(detections, NMS_IOU, MAX_DETECTIONS)

    def _read_input(self) -> None:
        """Check the model's input, and note its name, type and size."""
        first, *other_inputs = self._session.get_inputs()
        if (
            other_inputs
            or len(first.shape) != 4
            or first.shape[1] != 3
            or first.type not in _DTYPES
        ):
            raise ValueError(
                f"its input must be one float (1, 3, H, W), not {first.type} {first.shape}"
            )
        height, width = (
            side if isinstance(side, int) else DYNAMIC_SIDE for side in first.shape[2:]
        )
        if not INPUT_SIDES[0] <= min(width, height) <= max(width, height) <= INPUT_SIDES[1]:
            raise ValueError("its input must be {} to {} pixels a side".format(*INPUT_SIDES))
        self._input_name, self._dtype, self._size = first.name, _DTYPES[first.type], (width, height)

    def _find_person_index(self) -> int:
        """The index of the person class: 0, unless the export names its classes."""
        names = ast.literal_eval(
            self._session.get_modelmeta().custom_metadata_map.get("names", "[]")
        )
        listed = list(names.values() if isinstance(names, dict) else names)
        for index, name in enumerate(listed):
            if name.lower() in ("person", "people", "pedestrian", "human"):
                return index
        if len(listed) > 1:
            raise ValueError('none of its classes is named "person"')
        return 0

    def _choose_predictor(self, output: Array) -> Callable[[Array], Array]:
        """The method that runs and decodes a model with an output of this shape."""
        (width, height), shape = self._size, output.shape
        cells = sum((width // stride) * (height // stride) for stride in YOLO_STRIDES)
        cell_counts = cells, cells + (width // YOLO_P6_STRIDE) * (height // YOLO_P6_STRIDE)
        if len(shape) == 3:
            grid = height // FASTESTDET_STRIDE, width // FASTESTDET_STRIDE
            if shape[1:] == grid and shape[0] > FIRST_CLASS + self._person_index:
                return self._run_fastestdet
        if len(shape) == 2:
            anchor_counts = [YOLOV5_ANCHORS * count for count in cell_counts]
            if shape[0] in anchor_counts and shape[1] > FIRST_CLASS + self._person_index:
                return lambda image: self._run_yolo(image, has_objectness=True)
            if shape[1] in cell_counts and shape[0] > YOLOV8_FIRST_CLASS + self._person_index:
                return lambda image: self._run_yolo(image, has_objectness=False)
        raise ValueError(
            f"its output {(1, *shape)} is not YOLOv5's (1, {YOLOV5_ANCHORS * cells}, 5 + classes), "
            f"YOLOv8's (1, 4 + classes, {cells}) or FastestDet's (1, 5 + classes, H/16, W/16)"
        )

    def _run(self, blob: Array) -> Array:
        output = self._session.run(None, {self._input_name: blob.astype(self._dtype, copy=False)})[
            0
        ]
        return np.asarray(output[0], np.float32)

    def _run_fastestdet(self, image: Array) -> Array:
        """FastestDet's (N, 5) centres, sizes and scores. Its input is BGR, stretched."""
        out = self._run(cv2.dnn.blobFromImage(image, 1 / 255, self._size))
        objectness = np.maximum(out[0], 0)  # here it comes before the box
        person = np.maximum(out[FIRST_CLASS + self._person_index], 0)
        scores = objectness**FASTESTDET_OBJECTNESS_POWER * person**FASTESTDET_CLASS_POWER
        rows, columns = np.nonzero(scores > MIN_SCORE)
        kept = out[1:FIRST_CLASS, rows, columns].T
        centres = (np.column_stack([columns, rows]) + np.tanh(kept[:, :2])) / scores.shape[::-1]
        sizes, image_size = sigmoid(kept[:, 2:]), image.shape[1::-1]
        return np.column_stack([centres * image_size, sizes * image_size, scores[rows, columns]])

    def _run_yolo(self, image: Array, has_objectness: bool) -> Array:
        """YOLO's (N, 5) centres, sizes and scores. Its input is RGB, letterboxed."""
        image_size = np.array(image.shape[1::-1])
        fitted = np.maximum(np.rint(image_size * np.min(self._size / image_size)), 1).astype(int)
        (left, top), (right, bottom) = (self._size - fitted) // 2, (self._size - fitted + 1) // 2
        resized = cv2.resize(image, tuple(fitted))
        letterboxed = cv2.copyMakeBorder(
            resized, top, bottom, left, right, cv2.BORDER_CONSTANT, value=LETTERBOX_GREY
        )
        out = self._run(cv2.dnn.blobFromImage(letterboxed, 1 / 255, swapRB=True))
        if has_objectness:
            scores = out[:, OBJECTNESS] * out[:, FIRST_CLASS + self._person_index]
        else:
            out = out.T
            scores = out[:, YOLOV8_FIRST_CLASS + self._person_index]
        kept = scores > MIN_SCORE
        boxes = (out[kept, :4] - (left, top, 0, 0)) * np.tile(image_size / fitted, 2)
        return np.column_stack([boxes, scores[kept]])
