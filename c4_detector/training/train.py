"""The entry points of training: from photos and a recipe to a model file."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from tqdm import tqdm

from c4_core.errors import InputError
from c4_detector import model_file
from c4_detector.c4.model import C4Model
from c4_detector.c4.svm import MIN_SUPPORT
from c4_detector.c4.window import Window
from c4_detector.cnn.model import CnnModel
from c4_detector.dataset import Photo
from c4_detector.training.c4.bootstrap import train_hik, train_linear, with_pass_rate
from c4_detector.training.calibration import fit_calibration, held_out_curve
from c4_detector.training.examples import Example, split
from c4_detector.training.hhm.loop import train_cascades
from c4_detector.training.recipe import Recipe

PROPOSAL_WINDOW = Window(block_height=6, block_width=5, overhangs=True)  # of the `default` model


def train(photos: list[Photo], recipe: Recipe, path: Path) -> None:
    """Write the model to `path`, and print its scores on the photos that were held out."""
    rng = np.random.default_rng(recipe.seed)
    validation, rest = [], []
    for photo in photos:
        if recipe.validation and photo.path.match(recipe.validation):
            validation.append(Example.read(photo))
        else:
            rest.append(photo)
    training, held_out = split(rest, recipe.hold_out, use_pseudo_labels=recipe.kind == "refined")

    def calibrated(model: model_file.TrainedModel) -> model_file.TrainedModel:
        curve = held_out_curve(model, held_out)
        tqdm.write(f"held out: {curve.summary}")
        if validation:
            tqdm.write(f"validation: {held_out_curve(model, validation).summary}")
        return replace(model, calibration=fit_calibration(curve))

    if recipe.kind == "hhm":
        model_file.save(calibrated(train_cascades(training, recipe, rng)), path)
    elif recipe.kind == "c4":
        linear = train_linear(training, Window(), recipe, rng)
        linear = with_pass_rate(linear, held_out, recipe.proposals, MIN_SUPPORT)
        hik = train_hik(training, linear, recipe, rng)
        model_file.save(calibrated(C4Model(linear, hik)), path)
    else:
        # Only this kind needs PyTorch.
        from c4_detector.training.cnn.loop import replay_features, train_networks

        linear = train_linear(training, PROPOSAL_WINDOW, recipe, rng)
        linear = with_pass_rate(linear, held_out, recipe.proposals, min_support=1)
        checkpoint = path.with_suffix(".checkpoint.npz")

        def save_checkpoint(model: CnnModel) -> None:
            model_file.save(calibrated(model), checkpoint)

        model = train_networks(training, linear, recipe, rng, save_checkpoint)
        model_file.save(calibrated(model), path, replay_features(model, training, rng))
        checkpoint.unlink(missing_ok=True)


def tune(base: str, photos: list[Photo], recipe: Recipe, path: Path) -> None:
    """Write a copy of the model `base` that has also learnt from `photos`."""
    from c4_detector.training.cnn.fine_tuning import fine_tune

    model = model_file.load(base)
    if not isinstance(model, CnnModel):
        raise InputError(f"{base} cannot be fine-tuned: tune default, or train this kind afresh")
    replay_features = model_file.load_replay_features(base)
    examples = [Example.read(photo) for photo in tqdm(photos, "reading photos", leave=False)]
    tuned = fine_tune(model, replay_features, examples, recipe, np.random.default_rng(recipe.seed))
    model_file.save(tuned, path, replay_features)
