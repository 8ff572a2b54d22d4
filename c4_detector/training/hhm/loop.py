"""Training HHM's five cascades side by side, so that one pass over the photos mines for all."""

import numpy as np
from tqdm import tqdm

from c4_core.errors import InputError
from c4_detector.hhm.cascade import Boosted
from c4_detector.hhm.model import Hhm
from c4_detector.training.examples import Example
from c4_detector.training.hhm.boosting import with_level
from c4_detector.training.hhm.samples import Samples
from c4_detector.training.hhm.windows import background_windows, people_windows
from c4_detector.training.recipe import Recipe

# In patches. The first is the paper's 64x128, and twice that follows the last.
WINDOWS = (16, 32), (18, 36), (21, 42), (24, 48), (28, 56)
# Each level's learners, and the share that it passes of the negatives that reach it.
LEVELS = (
    *((2, 0.45), (2, 0.5), (4, 0.4), (8, 0.35), (14, 0.35), (24, 0.35)),
    *((36, 0.35), (50, 0.45), (60, 0.6), (70, 0.8)),
)
LEAST_NEGATIVES = 10


def train_cascades(examples: list[Example], recipe: Recipe, random: np.random.Generator) -> Hhm:
    """Each level learns from new views of the people, and from what the levels before let through.

    Training ends early if the photos run out of mistakes.
    """
    model = Hhm([Boosted.untrained(window) for window in WINDOWS])
    levels = tqdm(LEVELS[: recipe.hhm_levels], "levels")
    for index, level in enumerate(levels):
        step = max(4 - index, 1)  # while most windows pass, a few of them are plenty
        mined = background_windows(examples, model, recipe.hhm_negatives, step, random)
        levels.set_postfix(negatives=min(map(len, mined)))
        if min(map(len, mined)) < LEAST_NEGATIVES:
            if not index:
                raise InputError("the photos show too little background: add larger ones")
            break
        detectors = []
        for detector, others in zip(model.detectors, mined, strict=True):
            people = people_windows(examples, detector.window, recipe.hhm_positives, random)
            detectors.append(with_level(detector, Samples(people, others), *level, recipe, random))
        model = Hhm(detectors)
    return model
