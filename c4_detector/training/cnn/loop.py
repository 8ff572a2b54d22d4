"""The training loop of the `default` model's two networks, with online hard example mining."""

import multiprocessing
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import torch
from tqdm import tqdm

from c4_core.arrays import Array
from c4_detector.c4.svm import LinearSvm
from c4_detector.cnn.model import CnnModel
from c4_detector.training.cnn.augmentation import Augmenter
from c4_detector.training.cnn.samples import CropSet, StageCrops, mine_crops
from c4_detector.training.cnn.torch_network import Architecture, TorchNetwork
from c4_detector.training.examples import Example
from c4_detector.training.recipe import Recipe

FIRST_STAGE = Architecture(
    crop_size=(20, 40), convolutions=[(16, 2), (32, 2), (32, 2)], dense_units=64
)
SECOND_STAGE = Architecture(
    crop_size=(32, 64),
    convolutions=[(16, 2), (32, 2), (32, 1), (64, 2), (64, 1), (64, 2)],
    dense_units=96,
)
VIEWS_PER_ROUND = 400
CHECKPOINT_ROUNDS = 50
WARM_UP_ROUNDS = 3
DECAY_SHARE = 0.75  # the learning rate falls to zero over this last share of the rounds
REPLAY_VIEWS, REPLAY_CROPS_PER_VIEW = 600, 4  # a view's first crops are its positives


def train_networks(
    examples: list[Example],
    linear: LinearSvm,
    recipe: Recipe,
    rng: np.random.Generator,
    checkpoint: Callable[[CnnModel], None],
) -> CnnModel:
    """Train both stages on the proposals of `linear`, and call `checkpoint` now and then."""
    torch.manual_seed(recipe.seed)
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    first_stage, second_stage = TorchNetwork(FIRST_STAGE), TorchNetwork(SECOND_STAGE)
    rounds = max(recipe.views // VIEWS_PER_ROUND, 1)
    model = CnnModel(linear, first_stage.export(), second_stage.export())
    # A second process mines the next round meanwhile. Forking spares it a copy of the photos.
    fork = multiprocessing.get_context("fork")
    with ProcessPoolExecutor(1, fork, _start_miner, (examples, rng)) as miner:
        mining = miner.submit(_mine_round, model)
        progress = tqdm(range(rounds), "networks")
        for index in progress:
            crops = mining.result()
            mining = miner.submit(_mine_round, model)
            warm_up, decay = (index + 1) / WARM_UP_ROUNDS, (rounds - index) / (DECAY_SHARE * rounds)
            rate_factor = min(warm_up, 1, decay)
            progress.set_postfix(
                first_stage=first_stage.train_epoch(crops.first_stage, rate_factor, rng),
                second_stage=second_stage.train_epoch(crops.second_stage, rate_factor, rng),
            )
            model = CnnModel(linear, first_stage.export(), second_stage.export())
            if (index + 1) % CHECKPOINT_ROUNDS == 0:
                checkpoint(model)
    return model


_miner: tuple[Augmenter, np.random.Generator]  # set only in the mining process


def _start_miner(examples: list[Example], rng: np.random.Generator) -> None:
    global _miner
    _miner = Augmenter(examples, rng), rng


def _mine_round(model: CnnModel) -> StageCrops:
    """Mine one round's crops from new views."""
    augmenter, rng = _miner
    mined = [mine_crops(model, augmenter.sample(), rng) for _ in range(VIEWS_PER_ROUND)]
    return StageCrops(
        CropSet.concatenate(crops.first_stage for crops in mined),
        CropSet.concatenate(crops.second_stage for crops in mined),
    )


def replay_features(model: CnnModel, examples: list[Example], rng: np.random.Generator) -> Array:
    """The second stage's features of some training crops, which fine-tuning replays."""
    augmenter = Augmenter(examples, rng)
    crops = [
        mine_crops(model, augmenter.sample(), rng).second_stage.crops[:REPLAY_CROPS_PER_VIEW]
        for _ in range(REPLAY_VIEWS)
    ]
    return model.second_stage.features(np.concatenate(crops)).astype(np.float16)
