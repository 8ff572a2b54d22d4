"""The PyTorch form of a network, with its optimiser and its loss."""

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from c4_detector.cnn.convolution import Convolution
from c4_detector.cnn.crops import BGR
from c4_detector.cnn.network import MAX_LOG_SCALE, OUTPUTS, Network
from c4_detector.training.cnn.samples import CropSet

BATCH = 128
TARGET_IOUS = 0.35, 0.7  # the target rises from 0 to 1 as the corrected box's IoU spans these
BOX_WEIGHT = 1.0
BOX_OUTPUT_WEIGHTS = 1.0, 1.5, 0.5, 1.0  # of the errors in x, y, width and height
SMOOTH_L1_BETA = 0.05
MUON_RATE, ADAM_RATE, WEIGHT_DECAY, MOMENTUM = 0.04, 0.01, 0.012, 0.9
NEWTON_SCHULZ_STEPS, NEWTON_SCHULZ_COEFFICIENTS = 4, (3.4445, -4.775, 2.0315)


class Architecture(NamedTuple):
    """The shape of a network: 3x3 convolutions, a dense layer, and the output layer."""

    crop_size: tuple[int, int]  # width and height
    convolutions: list[tuple[int, int]]  # the channels and stride of each
    dense_units: int


class TorchNetwork(nn.Module):
    """A trainable network with batch norm. `export` gives the `Network` that a robot runs."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.crop_size = architecture.crop_size
        (width, height), in_channels = self.crop_size, BGR
        convolutions = []
        for channels, stride in architecture.convolutions:
            convolutions.append(nn.Conv2d(in_channels, channels, 3, stride, 1, bias=False))
            in_channels = channels
            width, height = math.ceil(width / stride), math.ceil(height / stride)
        convolutions.append(
            nn.Conv2d(in_channels, architecture.dense_units, (height, width), bias=False)
        )
        self.convolutions = nn.ModuleList(convolutions)
        self.norms = nn.ModuleList(nn.BatchNorm2d(layer.out_channels) for layer in convolutions)
        self.head = nn.Linear(architecture.dense_units, OUTPUTS)
        nn.init.zeros_(self.head.weight)
        self.to(memory_format=torch.channels_last)
        self._matrices = [layer.weight for layer in convolutions[1:]]
        self._momenta = [torch.zeros_like(matrix) for matrix in self._matrices]
        matrix_ids = {id(matrix) for matrix in self._matrices}
        rest = [parameter for parameter in self.parameters() if id(parameter) not in matrix_ids]
        self._adam = torch.optim.AdamW(rest, weight_decay=0)

    def forward(self, crops: Tensor) -> Tensor:
        """The (N, OUTPUTS) outputs for (N, rows, columns, channels) crops."""
        values = crops.permute(0, 3, 1, 2)
        for convolution, norm in zip(self.convolutions, self.norms, strict=True):
            values = functional.relu(norm(convolution(values)), inplace=True)
        return self.head(values.flatten(1))

    def train_epoch(self, samples: CropSet, rate_factor: float, rng: np.random.Generator) -> float:
        """Train once on every sample, at `rate_factor` times the full rate. Return the loss."""
        columns = samples.crops, samples.box_targets, samples.is_positive
        crops, box_targets, is_positive = map(torch.from_numpy, columns)
        losses = []
        for batch in np.array_split(rng.permutation(len(crops)), max(len(crops) // BATCH, 1)):
            loss = detection_loss(
                self(crops[batch]), box_targets[batch], is_positive[batch].float()
            )
            self.zero_grad()
            loss.backward()
            self._step(rate_factor)
            losses.append(loss.item())
        return float(np.mean(losses))

    @torch.no_grad()
    def _step(self, rate_factor: float) -> None:
        """Take one optimiser step: Muon (Jordan et al.) for the large matrices, else Adam.

        PyTorch's own Muon takes no convolutions, and works in bfloat16, which is slow on a CPU.
        """
        self._adam.param_groups[0]["lr"] = ADAM_RATE * rate_factor
        self._adam.step()
        for weight, momentum in zip(self._matrices, self._momenta, strict=True):
            assert weight.grad is not None
            step = weight.grad.lerp(momentum.lerp_(weight.grad, 1 - MOMENTUM), MOMENTUM).flatten(1)
            step = _orthogonalised(step)
            weight -= MUON_RATE * rate_factor * (step.view(weight.shape) + WEIGHT_DECAY * weight)

    @torch.no_grad()
    def export(self) -> Network:
        """The same function for the robot, with each batch norm folded into its convolution."""
        layers = []
        for convolution, norm in zip(self.convolutions, self.norms, strict=True):
            gain = norm.weight / (norm.running_var + norm.eps).sqrt()
            weights = (convolution.weight.permute(2, 3, 1, 0) * gain).numpy()
            bias = (norm.bias - norm.running_mean * gain).numpy()
            layers.append(Convolution(weights, bias, convolution.stride[0], convolution.padding[0]))
        head = self.head.weight.T[None, None].numpy().copy(), self.head.bias.numpy().copy()
        return Network(self.crop_size, [*layers, Convolution(*head, stride=1, padding=0)])


def _orthogonalised(matrix: Tensor) -> Tensor:
    """The matrix with every singular value pushed toward 1, by Newton-Schulz iteration."""
    linear, cubic, quintic = NEWTON_SCHULZ_COEFFICIENTS
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(NEWTON_SCHULZ_STEPS):
        gram = matrix @ matrix.T
        matrix = linear * matrix + (cubic * gram + quintic * gram @ gram) @ matrix
    return matrix


def _encoded_iou(predicted: Tensor, targets: Tensor) -> Tensor:
    """The IoU of each pair of boxes, given as shifts and log scales from the same anchor."""
    size = predicted[:, 2:].clamp(-MAX_LOG_SCALE, MAX_LOG_SCALE).exp()
    target_size = targets[:, 2:].exp()
    extent = (size + target_size) / 2 - (predicted[:, :2] - targets[:, :2]).abs()
    shared = torch.minimum(extent, torch.minimum(size, target_size)).clamp(min=0).prod(dim=1)
    return shared / (size.prod(dim=1) + target_size.prod(dim=1) - shared)


def detection_loss(outputs: Tensor, box_targets: Tensor, is_positive: Tensor) -> Tensor:
    """The classification loss plus the box regression loss.

    The score's target is how well the *corrected* box fits, so that the best-placed box wins.
    """
    predicted = outputs[:, 1:]
    with torch.no_grad():
        overlap = _encoded_iou(predicted, box_targets)
        low, high = TARGET_IOUS
        target = ((overlap - low) / (high - low)).clamp(0, 1) * is_positive
    errors = functional.smooth_l1_loss(
        predicted, box_targets, beta=SMOOTH_L1_BETA, reduction="none"
    )
    box_loss = (errors @ torch.tensor(BOX_OUTPUT_WEIGHTS) * is_positive).mean()
    score_loss = functional.binary_cross_entropy_with_logits(outputs[:, 0], target)
    return score_loss + BOX_WEIGHT * box_loss
