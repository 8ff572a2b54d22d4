"""Fine-tuning a `refined` model on a user's own photos."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from tqdm import tqdm

from c4_core.arrays import Array
from c4_detector import MIN_HEIGHT
from c4_detector.c4.pyramid import Pyramid, Search
from c4_detector.cnn.convolution import Convolution
from c4_detector.cnn.model import Refiner, propose, sift
from c4_detector.training.cnn.augmentation import Views
from c4_detector.training.cnn.samples import lesson_of, lessons
from c4_detector.training.cnn.torch_network import BATCH, lesson_loss
from c4_detector.training.examples import Example
from c4_detector.training.recipe import Recipe

STEPS, RATE = 1500, 5e-4
REHEARSAL_WEIGHT = 1.0


def fine_tune(
    model: Refiner,
    memory: Array,
    examples: list[Example],
    recipe: Recipe,
    random: np.random.Generator,
) -> Refiner:
    """Refit the judge's dense layers, while they keep their old answers on `memory`.

    Without that rehearsal, footage with no people in it would teach that no one is a person.
    """
    torch.set_num_threads(1)
    features, corrections, on_someone = _mine(model, examples, recipe, random)
    dense, head = model.judge.layers[-2:]
    weights = [
        torch.tensor(v, requires_grad=True) for e in (dense, head) for v in (e.weights, e.bias)
    ]

    def answers(values: Tensor) -> Tensor:
        hidden = functional.relu(values.flatten(1) @ weights[0].flatten(0, 2) + weights[1])
        return hidden @ weights[2][0, 0] + weights[3]

    remembered = torch.from_numpy(memory.astype(np.float32))
    before = answers(remembered).detach()
    adam = torch.optim.Adam(weights)
    for step in tqdm(range(STEPS), "fine-tuning"):
        new, old = (
            random.integers(len(features), size=BATCH),
            random.integers(len(memory), size=BATCH),
        )
        loss = lesson_loss(answers(features[new]), corrections[new], on_someone[new])
        again = answers(remembered[old])
        drift = functional.binary_cross_entropy_with_logits(again[:, 0], before[old, 0].sigmoid())
        drift = drift + 4 * functional.l1_loss(again[:, 1:], before[old, 1:])
        adam.zero_grad()
        (loss + REHEARSAL_WEIGHT * drift).backward()
        adam.param_groups[0]["lr"] = RATE * (1 - step / STEPS)
        adam.step()
    tuned = [each.detach().numpy() for each in weights]
    layers = [Convolution(tuned[0], tuned[1], 1, 0), Convolution(tuned[2], tuned[3], 1, 0)]
    return replace(model, judge=replace(model.judge, layers=model.judge.layers[:-2] + layers))


def _mine(
    model: Refiner, examples: list[Example], recipe: Recipe, random: np.random.Generator
) -> tuple[Tensor, Tensor, Tensor]:
    """What the judge is shown in the photos as they are, and in random views of them."""
    views, columns = Views(examples, random), []
    for index in tqdm(range(len(examples) + recipe.tuning_views), "mining"):
        if index < len(examples):
            pyramid = Pyramid(examples[index].image)
            boxes = propose(model.linear, pyramid, Search(MIN_HEIGHT))[0]
            boxes = sift(model.sifter, pyramid, boxes, 16)
            lesson = lesson_of(
                examples[index], pyramid, boxes, boxes[:, 4], (8, 8), model.judge.size, random
            )
        else:
            lesson = lessons(model, views.draw(), random)[1]
        columns.append((model.judge.features(lesson.crops), lesson.corrections, lesson.on_someone))
    features, corrections, on_someone = (
        np.concatenate(each) for each in zip(*columns, strict=True)
    )
    return (
        torch.from_numpy(features),
        torch.from_numpy(corrections),
        torch.from_numpy(on_someone).float(),
    )
