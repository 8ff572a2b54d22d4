"""Folders of photos with COCO-format labels."""

import json
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from c4_core.arrays import Array
from c4_core.errors import InputError

MIN_PSEUDO_LABEL_SCORE = 0.5  # a model-labelled person with this score may be learnt from


@dataclass
class Photo:
    """A photo's path and its labels."""

    path: Path
    people: Array  # (N, 4) boxes by the set's authors
    crowds: Array  # (N, 4) regions of people who are not labelled one by one
    ignored: Array  # (N, 4) people who are neither to be learnt nor to be taken for background
    pseudo_labels: Array  # (N, 4) those of `ignored` that a model labelled with a high score
    outlines: list[list[Array]]  # (K, 2) polygons of each of `people`, where the set has them

    @classmethod
    def empty(cls, path: Path) -> "Photo":
        """A photo that shows no one."""
        no_boxes = np.empty((0, 4))
        return cls(path, no_boxes, no_boxes, no_boxes, no_boxes, [])

    def as_background(self) -> "Photo":
        """The same photo as a source of negatives only: all its people are ignored."""
        everyone = np.vstack([self.people, self.ignored])
        return replace(
            self, people=everyone[:0], ignored=everyone, pseudo_labels=everyone[:0], outlines=[]
        )


def read_image(path: Path) -> Array:
    """A picture file as upright BGR."""
    content = np.fromfile(path, np.uint8)
    try:
        image = cv2.imdecode(content, cv2.IMREAD_COLOR)
    except cv2.error:
        image = None
    if image is None:
        raise InputError(f"{path} is not a readable picture")
    return image


def load_photos(folder: Path) -> list[Photo]:
    """Read `annotations.json`, and `model_labelled.json` if it is there."""
    people: dict[int, list[Any]] = defaultdict(list)
    crowds, predictions, outlines = people.copy(), people.copy(), people.copy()
    path = folder / "annotations.json"
    try:
        coco = json.loads(path.read_bytes())
        person_ids = {
            category["id"]
            for category in coco["categories"]
            if category["name"].lower() == "person"
        }
        paths = {image["id"]: folder / "images" / image["file_name"] for image in coco["images"]}
        if coco["annotations"] and not person_ids:
            raise ValueError('no category is named "person"')
        for label in coco["annotations"]:
            if label["category_id"] not in person_ids:
                continue
            if label.get("iscrowd"):
                crowds[label["image_id"]].append(_box(label["bbox"]))
            else:
                people[label["image_id"]].append(_box(label["bbox"]))
                outlines[label["image_id"]].append(_polygons(label.get("segmentation")))
        if unknown := (people.keys() | crowds.keys()) - paths.keys():
            raise ValueError(f"image_id {unknown.pop()!r} is not among the images")
        if not paths:
            raise ValueError("it lists no images")
        path = folder / "model_labelled.json"
        if path.exists():
            for prediction in json.loads(path.read_bytes()):
                scored_box = [*_box(prediction["bbox"]), float(prediction["score"])]
                predictions[prediction["image_id"]].append(scored_box)
    except KeyError as error:
        raise InputError(f"{path} is not in COCO format: it lacks {error}") from None
    except (OSError, ValueError, TypeError, AttributeError) as error:
        raise InputError(f"cannot read {path}: {error}") from None
    photos = []
    for image_id, image_path in paths.items():
        predicted = np.reshape(predictions[image_id], (-1, 5))
        boxes, scores = predicted[:, :4], predicted[:, 4]
        photos.append(
            Photo(
                image_path,
                people=np.reshape(people[image_id], (-1, 4)),
                crowds=np.reshape(crowds[image_id], (-1, 4)),
                ignored=boxes,
                pseudo_labels=boxes[scores >= MIN_PSEUDO_LABEL_SCORE],
                outlines=outlines[image_id],
            )
        )
    return photos


def _polygons(segmentation: Any) -> list[Array]:
    """The polygons of a COCO segmentation. Its other form, a run-length mask, gives none."""
    parts = segmentation if isinstance(segmentation, list) else []
    return [np.array(part, float).reshape(-1, 2) for part in parts]


def _box(values: list[float]) -> list[float]:
    """A COCO `bbox` as four floats, checked."""
    box = [float(value) for value in values]
    if len(box) != 4 or not np.isfinite(box).all() or min(box[2:]) < 0:
        raise ValueError(f"{values} is not a box: x, y, width, height")
    return box
