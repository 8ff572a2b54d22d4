"""`c4 train`: trains or fine-tunes a model from photos and a recipe."""

import math
import time
from argparse import Namespace
from collections.abc import Iterator
from importlib import resources
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2

from c4_bringup.arguments import assignments
from c4_core.errors import InputError
from c4_core.settings import check_values, read_yaml
from c4_detector.dataset import Photo, load_photos
from c4_detector.model_file import SHIPPED
from c4_detector.training.recipe import Recipe
from c4_detector.training.train import train, tune
from c4_io.footage import open_footage

FOOTAGE_FRAMES = 500  # spread over each video or folder
MAX_FOOTAGE_HEIGHT_PX = 480


def run(options: Namespace) -> int:
    """Run the command, and return its exit status."""
    started, name = time.monotonic(), options.recipe
    path = resources.files("c4_config") / f"train_{name}.yaml" if name in SHIPPED else name
    recipe = Recipe.pick(
        check_values(read_yaml(str(path)) | assignments(options.settings), [Recipe])
    )
    if options.out.exists() and not options.force:
        raise InputError(f"{options.out} exists: choose another --out, or pass --force")
    options.out.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory() as scratch:
        photos = [photo for folder in options.folders for photo in load_photos(folder)]
        for folder in options.backgrounds:
            photos += [photo.as_background() for photo in load_photos(folder)]
        for index, footage in enumerate(options.empty):
            photos += _frames(footage, Path(scratch) / str(index))
        if not photos:
            raise InputError("give a COCO-format folder, or footage with --empty")
        if options.tune:
            tune(options.tune, photos, recipe, options.out)
        else:
            train(photos, recipe, options.out)
    print(f"wrote {options.out} in {(time.monotonic() - started) / 60:.1f} minutes")
    return 0


def _frames(source: Path, folder: Path) -> Iterator[Photo]:
    """Frames of person-free footage, as photos in `folder`."""
    footage = open_footage(source)
    step = math.ceil((footage.count or 1) / FOOTAGE_FRAMES)
    folder.mkdir()
    for number, image in enumerate(islice(footage.images, 0, step * FOOTAGE_FRAMES, step)):
        zoom, path = min(MAX_FOOTAGE_HEIGHT_PX / image.shape[0], 1), folder / f"{number}.png"
        cv2.imwrite(
            str(path), cv2.resize(image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
        )
        yield Photo.empty(path)
