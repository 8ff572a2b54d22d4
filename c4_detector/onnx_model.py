"""Other people's detectors: YOLOv5, YOLOv8 and FastestDet exports, on ONNX Runtime."""

import ast
import os
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

from c4_core.arrays import Array
from c4_core.errors import InputError
from c4_detector import grouping
from c4_detector.c4.pyramid import Search

MAX_BYTES = 512 * 2**20
SIDES = 32, 4096  # of the input
DYNAMIC_SIDE = 640  # for an export that takes any size
LEAST_SCORE, SAME_PERSON, MOST_PEOPLE = 0.05, 0.45, 300
_ELEMENTS = {"tensor(float)": np.float32, "tensor(float16)": np.float16}


class OnnxModel:
    """The layout is recognised from the output's shape. It always looks at the whole frame."""

    def __init__(self, path: Path) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4
        try:
            if path.stat().st_size > MAX_BYTES:
                raise ValueError(f"it is larger than {MAX_BYTES >> 20} MB")
            self._session = onnxruntime.InferenceSession(
                str(path), options, ["CPUExecutionProvider"]
            )
            self._read_input()
            self._person = self._person_class()
            width, height = self._size
            self._decode = self._decoder(self._run(np.zeros((1, 3, height, width), np.float32)))
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise InputError(f"{path} is not a usable ONNX detector: {error}") from None

    def people(self, image: Array, search: Search) -> Array:
        colour = cv2.cvtColor(image, cv2.COLOR_GRAY2BGR) if image.ndim == 2 else image
        found = self._decode(colour)
        found = found[np.isfinite(found).all(axis=1)]
        found[:, :2] -= found[:, 2:4] / 2
        found[:, 4] = np.minimum(found[:, 4], 1)
        return grouping.distinct(found, SAME_PERSON, MOST_PEOPLE)

    def _read_input(self) -> None:
        first, *more = self._session.get_inputs()
        if more or len(first.shape) != 4 or first.shape[1] != 3 or first.type not in _ELEMENTS:
            raise ValueError(
                f"its input must be one float (1, 3, H, W), not {first.type} {first.shape}"
            )
        height, width = (
            side if isinstance(side, int) else DYNAMIC_SIDE for side in first.shape[2:]
        )
        if not SIDES[0] <= min(width, height) <= max(width, height) <= SIDES[1]:
            raise ValueError("its input must be {} to {} pixels a side".format(*SIDES))
        self._input, self._element, self._size = first.name, _ELEMENTS[first.type], (width, height)

    def _person_class(self) -> int:
        """The first class, unless the export names its classes, as Ultralytics' do."""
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

    def _decoder(self, output: Array) -> Callable[[Array], Array]:
        (width, height), shape = self._size, output.shape
        grids = np.cumsum([(width // stride) * (height // stride) for stride in (8, 16, 32, 64)])[
            2:
        ]
        if (
            len(shape) == 3
            and shape[0] > 5 + self._person
            and shape[1:] == (height // 16, width // 16)
        ):
            return self._fastestdet
        if len(shape) == 2 and shape[0] in 3 * grids and shape[1] > 5 + self._person:
            return lambda image: self._yolo(image, objectness=True)
        if len(shape) == 2 and shape[1] in grids and shape[0] > 4 + self._person:
            return lambda image: self._yolo(image, objectness=False)
        raise ValueError(
            f"its output {(1, *shape)} is not YOLOv5's (1, {3 * grids[0]}, 5 + classes), YOLOv8's "
            f"(1, 4 + classes, {grids[0]}) or FastestDet's (1, 5 + classes, H/16, W/16)"
        )

    def _run(self, blob: Array) -> Array:
        output = self._session.run(None, {self._input: blob.astype(self._element, copy=False)})[0]
        return np.asarray(output[0], np.float32)

    def _fastestdet(self, image: Array) -> Array:
        """Centres, sizes and scores. Its input is BGR, stretched."""
        out = self._run(cv2.dnn.blobFromImage(image, 1 / 255, self._size))
        scores = np.maximum(out[0], 0) ** 0.6 * np.maximum(out[5 + self._person], 0) ** 0.4
        rows, columns = np.nonzero(scores > LEAST_SCORE)
        kept = out[1:5, rows, columns].T
        centres = (np.column_stack([columns, rows]) + np.tanh(kept[:, :2])) / scores.shape[::-1]
        sizes, whole = (1 + np.tanh(kept[:, 2:] / 2)) / 2, image.shape[1::-1]
        return np.column_stack([centres * whole, sizes * whole, scores[rows, columns]])

    def _yolo(self, image: Array, objectness: bool) -> Array:
        """Centres, sizes and scores. Its input is RGB, centred between grey bars."""
        whole = np.array(image.shape[1::-1])
        fitted = np.maximum(np.rint(whole * np.min(self._size / whole)), 1).astype(int)
        (left, top), (right, bottom) = (self._size - fitted) // 2, (self._size - fitted + 1) // 2
        resized, grey = cv2.resize(image, tuple(fitted)), (114, 114, 114)
        boxed = cv2.copyMakeBorder(
            resized, top, bottom, left, right, cv2.BORDER_CONSTANT, value=grey
        )
        out = self._run(cv2.dnn.blobFromImage(boxed, 1 / 255, swapRB=True))
        out = out if objectness else out.T
        scores = out[:, 4] * out[:, 5 + self._person] if objectness else out[:, 4 + self._person]
        kept = scores > LEAST_SCORE
        boxes = (out[kept, :4] - (left, top, 0, 0)) * np.tile(whole / fitted, 2)
        return np.column_stack([boxes, scores[kept]])
