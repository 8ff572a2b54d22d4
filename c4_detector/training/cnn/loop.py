"""Training the `default` model's two networks together, mining as they go."""

import multiprocessing
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import torch
from tqdm import tqdm

from c4_core.arrays import Array
from c4_detector.c4.svm import LinearLayer
from c4_detector.cnn.model import Refiner
from c4_detector.training.cnn.augmentation import Views
from c4_detector.training.cnn.samples import Lesson, lessons
from c4_detector.training.cnn.torch_network import Student
from c4_detector.training.examples import Example
from c4_detector.training.recipe import Recipe

VIEWS_A_ROUND = 400
CHECKPOINT_ROUNDS = 50
MEMORY = 2400  # crops, most of them of people


def students() -> tuple[Student, Student]:
    sifter = Student((20, 40), [(16, 2), (32, 2), (32, 2)], 64)
    judge = Student((32, 64), [(16, 2), (32, 2), (32, 1), (64, 2), (64, 1), (64, 2)], 96)
    return sifter, judge


def train_networks(
    examples: list[Example],
    linear: LinearLayer,
    recipe: Recipe,
    random: np.random.Generator,
    checkpoint: Callable[[Refiner], None],
) -> Refiner:
    torch.manual_seed(recipe.seed)
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    sifter, judge = students()
    rounds = max(recipe.views // VIEWS_A_ROUND, 1)
    model = Refiner(linear, sifter.export(), judge.export())
    # A second process mines the next round meanwhile. Forking spares it a copy of the photos.
    forked = multiprocessing.get_context("fork")
    with ProcessPoolExecutor(1, forked, _start_miner, (examples, random)) as miner:
        mining = miner.submit(_mine, model)
        progress = tqdm(range(rounds), "networks")
        for done in progress:
            for_sifter, for_judge = mining.result()
            mining = miner.submit(_mine, model)
            pace = min((done + 1) / 3, 1, (rounds - done) / (0.75 * rounds))
            progress.set_postfix(
                sifter=sifter.study(for_sifter, pace, random),
                judge=judge.study(for_judge, pace, random),
            )
            model = Refiner(linear, sifter.export(), judge.export())
            if done % CHECKPOINT_ROUNDS == CHECKPOINT_ROUNDS - 1:
                checkpoint(model)
    return model


_miner: tuple[Views, np.random.Generator]


def _start_miner(examples: list[Example], random: np.random.Generator) -> None:
    global _miner
    _miner = Views(examples, random), random


def _mine(model: Refiner) -> list[Lesson]:
    views, random = _miner
    pairs = [lessons(model, views.draw(), random) for _ in range(VIEWS_A_ROUND)]
    return [Lesson.joined(column) for column in zip(*pairs, strict=True)]


def remember(model: Refiner, examples: list[Example], random: np.random.Generator) -> Array:
    """What the judge's convolutions make of some training crops, for fine-tuning to rehearse."""
    views = Views(examples, random)
    crops = [lessons(model, views.draw(), random)[1].crops[:4] for _ in range(MEMORY // 4)]
    return model.judge.features(np.concatenate(crops)).astype(np.float16)
