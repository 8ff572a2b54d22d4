"""Fine-tuning a model of the `default` kind on a user's own photos."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from tqdm import tqdm

from c4_core.arrays import Array
from c4_detector import MIN_HEIGHT
from c4_detector.c4.pyramid import Pyramid
from c4_detector.cnn.convolution import Convolution
from c4_detector.cnn.model import CnnModel, propose
from c4_detector.cnn.network import DENSE_LAYERS
from c4_detector.search import Search
from c4_detector.training.cnn.augmentation import Augmenter
from c4_detector.training.cnn.samples import CANDIDATES, CropSet, Quota, mine_crops, select_crops
from c4_detector.training.cnn.torch_network import BATCH, detection_loss
from c4_detector.training.examples import Example
from c4_detector.training.recipe import Recipe

STEPS, LEARNING_RATE = 1500, 5e-4
REPLAY_WEIGHT = 1.0
REPLAY_BOX_WEIGHT = 4  # of the box outputs' drift, against the logit's
PHOTO_QUOTA = Quota(8, 8)


def fine_tune(
    model: CnnModel,
    replay_features: Array,
    examples: list[Example],
    recipe: Recipe,
    rng: np.random.Generator,
) -> CnnModel:
    """Refit the second stage's dense layers, while keeping their outputs on `replay_features`.

    Without that replay, footage with no people in it would teach that no one is a person.
    """
    torch.set_num_threads(1)
    network = model.second_stage
    # The convolutions stay fixed, so each crop is replaced by its features as it is mined.
    mined = CropSet.concatenate(
        replace(part, crops=network.features(part.crops))
        for part in _mine(model, examples, recipe.tuning_views, rng)
    )
    features, box_targets = torch.from_numpy(mined.crops), torch.from_numpy(mined.box_targets)
    is_positive = torch.from_numpy(mined.is_positive).float()

    dense, head = network.layers[-DENSE_LAYERS:]
    parameters = [
        torch.tensor(values, requires_grad=True)
        for values in (dense.weights, dense.bias, head.weights, head.bias)
    ]
    dense_weights, dense_bias, head_weights, head_bias = parameters

    def forward(values: Tensor) -> Tensor:
        hidden = functional.relu(values.flatten(1) @ dense_weights.flatten(0, 2) + dense_bias)
        return hidden @ head_weights[0, 0] + head_bias

    replayed = torch.from_numpy(replay_features.astype(np.float32))
    original = forward(replayed).detach()
    adam = torch.optim.Adam(parameters)
    for step in tqdm(range(STEPS), "fine-tuning"):
        new = rng.integers(len(features), size=BATCH)
        old = rng.integers(len(replayed), size=BATCH)
        loss = detection_loss(forward(features[new]), box_targets[new], is_positive[new])
        drift = _distillation_loss(forward(replayed[old]), original[old, 0], original[old, 1:])
        adam.zero_grad()
        (loss + REPLAY_WEIGHT * drift).backward()
        adam.param_groups[0]["lr"] = LEARNING_RATE * (1 - step / STEPS)
        adam.step()

    tuned = [
        Convolution(weights.detach().numpy(), bias.detach().numpy(), stride=1, padding=0)
        for weights, bias in ((dense_weights, dense_bias), (head_weights, head_bias))
    ]
    layers = network.layers[:-DENSE_LAYERS] + tuned
    return replace(model, second_stage=replace(network, layers=layers))


def _distillation_loss(outputs: Tensor, logits: Tensor, boxes: Tensor) -> Tensor:
    """How far the outputs have drifted from the original model's logits and box outputs."""
    logit_loss = functional.binary_cross_entropy_with_logits(outputs[:, 0], logits.sigmoid())
    return logit_loss + REPLAY_BOX_WEIGHT * functional.l1_loss(outputs[:, 1:], boxes)


def _mine(
    model: CnnModel, examples: list[Example], views: int, rng: np.random.Generator
) -> Iterator[CropSet]:
    """The second stage's samples from the photos as they are, and then from random views."""
    for example in tqdm(examples, "mining photos"):
        pyramid = Pyramid(example.image)
        proposals = propose(model.linear, pyramid, Search(MIN_HEIGHT)).boxes
        boxes = model.select_candidates(pyramid, proposals, CANDIDATES)
        yield select_crops(example, pyramid, boxes, PHOTO_QUOTA, model.second_stage.crop_size, rng)
    augmenter = Augmenter(examples, rng)
    for _ in tqdm(range(views), "mining views"):
        yield mine_crops(model, augmenter.sample(), rng).second_stage
