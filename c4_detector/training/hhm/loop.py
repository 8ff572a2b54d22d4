"""Training HHM's five cascades side by side, so that one pass over the photos mines for all."""

import numpy as np
from tqdm import tqdm

from c4_core.errors import InputError
from c4_detector.hhm.cascade import BoostedCascade
from c4_detector.hhm.model import HhmModel
from c4_detector.training.examples import Example
from c4_detector.training.hhm.boosting import with_level
from c4_detector.training.hhm.samples import WindowSamples
from c4_detector.training.hhm.windows import negative_windows, positive_windows
from c4_detector.training.recipe import Recipe

# In patches. The first is the paper's 64x128, and twice that follows the last.
WINDOWS = (16, 32), (18, 36), (21, 42), (24, 48), (28, 56)
# Each level's learners, and the share that it passes of the negatives that reach it.
LEVELS = (
    *((2, 0.45), (2, 0.5), (4, 0.4), (8, 0.35), (14, 0.35), (24, 0.35)),
    *((36, 0.35), (50, 0.45), (60, 0.6), (70, 0.8)),
)
MIN_NEGATIVES = 10
FIRST_STEP = 4  # in patches, between the windows that are mined for the first level


def train_cascades(examples: list[Example], recipe: Recipe, rng: np.random.Generator) -> HhmModel:
    """Train all the cascades, a level at a time, until the photos run out of false positives.

    Each level learns from new views of the people, and from what the levels before let through.
    """
    model = HhmModel([BoostedCascade.untrained(window) for window in WINDOWS])
    levels = tqdm(LEVELS[: recipe.hhm_levels], "levels")
    for index, (learners, pass_rate) in enumerate(levels):
        step = max(FIRST_STEP - index, 1)  # while most windows pass, a few of them are plenty
        mined = negative_windows(examples, model, recipe.hhm_negatives, step, rng)
        levels.set_postfix(negatives=min(map(len, mined)))
        if min(map(len, mined)) < MIN_NEGATIVES:
            if index == 0:
                raise InputError("the photos show too little background: add larger ones")
            break
        cascades = []
        for cascade, negatives in zip(model.cascades, mined, strict=True):
            positives = positive_windows(examples, cascade.window, recipe.hhm_positives, rng)
            samples = WindowSamples(positives, negatives)
            cascades.append(with_level(cascade, samples, learners, pass_rate, recipe, rng))
        model = HhmModel(cascades)
    return model
