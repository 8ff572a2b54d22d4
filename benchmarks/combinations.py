"""Does HHM improve `default`? `combinations.py DATA FASTESTDET_ONNX` tries it in three roles.

Miss rates are on the photos of `inria_train` that neither model was fitted to, and on a street.
"""

import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from accuracy import street_curve, time_in_f

from c4_core.arrays import Array
from c4_core.boxes import iou
from c4_detector import Detector, cutoff, model_file
from c4_detector.c4.pyramid import Search
from c4_detector.calibrated import Calibrated
from c4_detector.dataset import load_photos
from c4_detector.training.calibration import held_out_curve
from c4_detector.training.examples import split

HOLD_OUT = 10  # as in both recipes
PROPOSALS = 16
LAYER_SAY = 0.25


@dataclass
class Combination(Calibrated):
    default: Calibrated
    hhm: Calibrated
    role: str

    def __post_init__(self) -> None:
        self.calibration = self.default.calibration

    def places(self, image: Array, search: Search) -> Array:
        if self.role != "last layer":
            boxes = self.hhm.places(image, search)[:PROPOSALS, :4]
            strip = search.strip if self.role == "second proposer" else None
            return self.default.places(image, Search(search.min_height, boxes, strip))
        places = self.default.places(image, search)
        likely = places[places[:, 4] > -2, :4]
        support = self.hhm.people(image, Search(search.min_height, likely, None))
        chances = ((iou(places, support) > 0.5) * support[:, 4]).max(axis=1, initial=0.02)
        places[:, 4] += LAYER_SAY * np.log(chances / (1.02 - chances))
        return places[np.argsort(-places[:, 4])]


def main(data: Path, peer: str) -> None:
    default, hhm = model_file.load("default"), model_file.load("hhm")
    models: dict[str, Calibrated] = {"default alone": default, "hhm alone": hhm}
    for role in "second proposer", "only proposer", "last layer":
        models[role] = Combination(default, hhm, role)
    held = split(load_photos(data / "inria_train"), HOLD_OUT, trusting=False)[1]
    for name, model in models.items():
        detector, curve = Detector(model), held_out_curve(model, held)
        print(f"{name}: {time_in_f(detector, Detector.load(peer), data):.2f} F")
        print(f"  held out: {curve.summary}")
        print(f"  street: {street_curve(detector, data).summary}")
        photos = [(each.image, each.people) for each in held]
        threshold = float(model.probability(curve.threshold_at(cutoff.FPPI)))
        found = cutoff.found_cut_off(detector, photos, threshold)
        print("  found with the head cut off, and the legs: {:.1%}, {:.1%}".format(*found))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
