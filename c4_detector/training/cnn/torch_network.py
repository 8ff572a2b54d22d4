"""A network while it learns, in PyTorch."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from c4_detector.cnn.convolution import Convolution
from c4_detector.cnn.network import OUTPUTS, Network
from c4_detector.training.cnn.samples import Lesson

BATCH = 128
HIT_OVERLAPS = 0.35, 0.7  # the target rises from 0 to 1 as the corrected box's IoU spans these
BOX_WEIGHT = 1.0
MATRIX_RATE, VECTOR_RATE, DECAY, MOMENTUM = 0.04, 0.01, 0.012, 0.9


class Student(nn.Module):
    """3x3 convolutions, each (channels, stride), then a dense layer and the answer."""

    def __init__(self, size: tuple[int, int], plan: list[tuple[int, int]], dense: int) -> None:
        super().__init__()
        self.size, (width, height), depth = size, size, 3
        convolutions = []
        for channels, stride in plan:
            convolutions.append(nn.Conv2d(depth, channels, 3, stride, 1, bias=False))
            depth, width, height = channels, -(-width // stride), -(-height // stride)
        convolutions.append(nn.Conv2d(depth, dense, (height, width), bias=False))
        self.convolutions = nn.ModuleList(convolutions)
        self.norms = nn.ModuleList(nn.BatchNorm2d(each.out_channels) for each in convolutions)
        self.head = nn.Linear(dense, OUTPUTS)
        nn.init.zeros_(self.head.weight)
        self.to(memory_format=torch.channels_last)
        self._matrices = [each.weight for each in convolutions[1:]]
        self._momenta = [torch.zeros_like(each) for each in self._matrices]
        rest = [p for p in self.parameters() if all(p is not m for m in self._matrices)]
        self._adam = torch.optim.AdamW(rest, weight_decay=0)

    def forward(self, crops: Tensor) -> Tensor:
        values = crops.permute(0, 3, 1, 2)
        for convolution, norm in zip(self.convolutions, self.norms, strict=True):
            values = functional.relu(norm(convolution(values)), inplace=True)
        return self.head(values.flatten(1))

    def study(self, lesson: Lesson, pace: float, random: np.random.Generator) -> float:
        """One pass over the lesson, at `pace` times the full learning rate. Returns the loss."""
        columns = lesson.crops, lesson.corrections, lesson.on_someone
        crops, corrections, on_someone = map(torch.from_numpy, columns)
        losses = []
        for batch in np.array_split(random.permutation(len(crops)), max(len(crops) // BATCH, 1)):
            loss = lesson_loss(self(crops[batch]), corrections[batch], on_someone[batch].float())
            self.zero_grad()
            loss.backward()
            self._step(pace)
            losses.append(loss.item())
        return float(np.mean(losses))

    @torch.no_grad()
    def _step(self, pace: float) -> None:
        """Adam, but the large matrices take orthogonalised momentum steps (Jordan et al.'s Muon).

        PyTorch's own Muon takes no convolutions, and works in bfloat16, which is slow on a CPU.
        """
        self._adam.param_groups[0]["lr"] = VECTOR_RATE * pace
        self._adam.step()
        for weight, momentum in zip(self._matrices, self._momenta, strict=True):
            assert weight.grad is not None
            step = weight.grad.lerp(momentum.lerp_(weight.grad, 1 - MOMENTUM), MOMENTUM).flatten(1)
            step = step / (step.norm() + 1e-12)
            for _ in range(4):  # Newton-Schulz: pushes every singular value toward 1
                gram = step @ step.T
                step = 3.4445 * step + (-4.775 * gram + 2.0315 * gram @ gram) @ step
            weight -= MATRIX_RATE * pace * (step.view(weight.shape) + DECAY * weight)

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
        return Network(self.size, [*layers, Convolution(*head, 1, 0)])


def lesson_loss(answers: Tensor, corrections: Tensor, on_someone: Tensor) -> Tensor:
    """The score learns how well the *corrected* box fits, so that the best-placed box wins."""
    given = answers[:, 1:]
    with torch.no_grad():
        sizes = given[:, 2:].clamp(-2, 2).exp(), corrections[:, 2:].exp()
        reach = (sizes[0] + sizes[1]) / 2 - (given[:, :2] - corrections[:, :2]).abs()
        shared = torch.minimum(reach, torch.minimum(*sizes)).clamp(min=0).prod(dim=1)
        overlap = shared / (sizes[0].prod(dim=1) + sizes[1].prod(dim=1) - shared)
        low, high = HIT_OVERLAPS
        target = ((overlap - low) / (high - low)).clamp(0, 1) * on_someone
    errors = functional.smooth_l1_loss(given, corrections, beta=0.05, reduction="none")
    box_loss = (errors @ torch.tensor([1.0, 1.5, 0.5, 1.0]) * on_someone).mean()
    return (
        functional.binary_cross_entropy_with_logits(answers[:, 0], target) + BOX_WEIGHT * box_loss
    )
