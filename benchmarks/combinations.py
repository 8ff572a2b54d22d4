"""Scores HHM in three roles within `default`: `combinations.py DATA FASTESTDET_ONNX`.

Miss rates are on the photos of `inria_train` that neither model was trained on, and on a street.
"""

import sys
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

import numpy as np
from accuracy import street_curve, time_in_f

from c4_core.arrays import Array
from c4_core.boxes import iou
from c4_detector import Detector, cutoff, model_file
from c4_detector.calibrated import CalibratedModel
from c4_detector.dataset import load_photos
from c4_detector.grouping import SCORE
from c4_detector.search import Search
from c4_detector.training.calibration import held_out_curve
from c4_detector.training.examples import split

HOLD_OUT = 10  # as in both recipes
PROPOSALS = 16
HHM_WEIGHT = 0.25  # of its log odds, when it is the last layer
MIN_LOGIT, SUPPORT_IOU = -2, 0.5
MIN_PROBABILITY = 0.02  # keeps those log odds finite


class Role(Enum):
    """What HHM does for `default`."""

    SECOND_PROPOSER = "second proposer"
    ONLY_PROPOSER = "only proposer"
    LAST_LAYER = "last layer"


@dataclass
class Combination(CalibratedModel):
    """The `default` model, with HHM in one role."""

    default: CalibratedModel
    hhm: CalibratedModel
    role: Role

    def __post_init__(self) -> None:
        self.calibration = self.default.calibration

    def raw_detections(self, image: Array, search: Search) -> Array:
        if self.role is not Role.LAST_LAYER:
            boxes = self.hhm.raw_detections(image, search)[:PROPOSALS, :4]
            strip = search.strip if self.role is Role.SECOND_PROPOSER else None
            return self.default.raw_detections(image, Search(search.min_height, boxes, strip))
        detections = self.default.raw_detections(image, search)
        likely = detections[detections[:, SCORE] > MIN_LOGIT, :4]
        support = self.hhm.detect(image, Search(search.min_height, likely, None))
        chances = ((iou(detections, support) > SUPPORT_IOU) * support[:, SCORE]).max(
            axis=1, initial=MIN_PROBABILITY
        )
        detections[:, SCORE] += HHM_WEIGHT * np.log(chances / (1 + MIN_PROBABILITY - chances))
        return detections[np.argsort(-detections[:, SCORE])]


def main(data: Path, peer: str) -> None:
    """Print each combination's time and scores."""
    default, hhm = model_file.load("default"), model_file.load("hhm")
    models: dict[str, CalibratedModel] = {"default alone": default, "hhm alone": hhm}
    for role in Role:
        models[role.value] = Combination(default, hhm, role)
    held_out = split(load_photos(data / "inria_train"), HOLD_OUT, use_pseudo_labels=False)[1]
    for name, model in models.items():
        detector, curve = Detector(model), held_out_curve(model, held_out)
        print(f"{name}: {time_in_f(detector, Detector.load(peer), data):.2f} F")
        print(f"  held out: {curve.summary}")
        print(f"  street: {street_curve(detector, data).summary}")
        photos = [(example.image, example.people) for example in held_out]
        threshold = float(model.probability(curve.threshold_at(cutoff.FPPI)))
        found = cutoff.cut_off_recall(detector, photos, threshold)
        print("  found with the head cut off, and the legs: {:.1%}, {:.1%}".format(*found))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
