"""From photos and a recipe to a model file."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from tqdm import tqdm

from c4_core.errors import InputError
from c4_detector import model_file
from c4_detector.c4.model import Cascade
from c4_detector.c4.svm import MIN_WINDOWS
from c4_detector.c4.window import Window
from c4_detector.cnn.model import Refiner
from c4_detector.dataset import Photo
from c4_detector.training.c4.bootstrap import first_layer, second_layer, with_pass_rate
from c4_detector.training.calibration import fit_calibration, held_out_curve
from c4_detector.training.examples import Example, split
from c4_detector.training.hhm.loop import train_cascades
from c4_detector.training.recipe import Recipe

SMALL_HANGING_WINDOW = Window(6, 5, hangs=True)


def train(photos: list[Photo], recipe: Recipe, path: Path) -> None:
    """Write the model to `path`, and print its scores on the photos that were kept back."""
    random = np.random.default_rng(recipe.seed)
    foreign = [bool(recipe.validation) and photo.path.match(recipe.validation) for photo in photos]
    validation = [Example.read(photo) for photo, kept in zip(photos, foreign, strict=True) if kept]
    rest = [photo for photo, kept in zip(photos, foreign, strict=True) if not kept]
    fitted, held = split(rest, recipe.hold_out, trusting=recipe.kind == "refined")

    def calibrated(model: model_file.Trained) -> model_file.Trained:
        curve = held_out_curve(model, held)
        tqdm.write(f"held out: {curve.summary}")
        if validation:
            tqdm.write(f"validation: {held_out_curve(model, validation).summary}")
        return replace(model, calibration=fit_calibration(curve))

    if recipe.kind == "hhm":
        model_file.save(calibrated(train_cascades(fitted, recipe, random)), path)
        return
    if recipe.kind == "c4":
        linear = first_layer(fitted, Window(), recipe, random)
        linear = with_pass_rate(linear, held, recipe.proposals, MIN_WINDOWS)
        model_file.save(
            calibrated(Cascade(linear, second_layer(fitted, linear, recipe, random))), path
        )
        return

    # Only this kind needs PyTorch.
    from c4_detector.training.cnn.loop import remember, train_networks

    linear = first_layer(fitted, SMALL_HANGING_WINDOW, recipe, random)
    linear = with_pass_rate(linear, held, recipe.proposals, 1)
    checkpoint = path.with_suffix(".checkpoint.npz")
    model = train_networks(
        fitted,
        linear,
        recipe,
        random,
        lambda so_far: model_file.save(calibrated(so_far), checkpoint),
    )
    model_file.save(calibrated(model), path, remember(model, fitted, random))
    checkpoint.unlink(missing_ok=True)


def tune(base: str, photos: list[Photo], recipe: Recipe, path: Path) -> None:
    """Write a copy of the model `base` that has also learnt from `photos`."""
    from c4_detector.training.cnn.fine_tuning import fine_tune

    model = model_file.load(base)
    if not isinstance(model, Refiner):
        raise InputError(f"{base} cannot be fine-tuned: tune default, or train this kind afresh")
    memory = model_file.load_memory(base)
    examples = [Example.read(photo) for photo in tqdm(photos, "reading photos", leave=False)]
    tuned = fine_tune(model, memory, examples, recipe, np.random.default_rng(recipe.seed))
    model_file.save(tuned, path, memory)
