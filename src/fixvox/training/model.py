"""The network in PyTorch, with batch normalisation. Tensors are [step, chunk, channel], so that
a delay is a slice and a dilation is a reshape."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from fixvox.formats.network import CODES_PER_NAT, MAX_CODE, STEP_FRAMES, ZERO_CODE
from fixvox.training import tuning

INPUT_SCALE = MAX_CODE / CODES_PER_NAT / tuning.INPUT_NATS
INPUT_CENTRE = ZERO_CODE / MAX_CODE


class Heads(NamedTuple):
    """With the delay taken out."""

    gains: Tensor
    presence: Tensor
    states: Tensor
    bottleneck: Tensor | None


class TorchBlock(nn.Module):
    def __init__(self, width: int, taps: int, dilation: int, skip: int, last: bool) -> None:
        super().__init__()
        self.dilation, self.skip = dilation, skip
        weights = torch.randn(width, taps) * 0.15
        weights[:, taps - 1 - skip // dilation] += 0.4  # starts near the step that it describes
        self.depthwise = nn.Parameter(weights)
        self.norm = nn.BatchNorm1d(width, momentum=0.03)
        self.dense = None if last else nn.Linear(width, width)

    def forward(self, residual: Tensor) -> tuple[Tensor, Tensor]:
        """Returns r and h."""
        steps, chunks, width = residual.shape
        history = (self.depthwise.shape[1] - 1) * self.dilation
        padded = torch.cat([residual.new_zeros(history, chunks, width), residual])
        image = padded.view(1, -1, self.dilation * chunks, width).permute(0, 3, 1, 2)
        sums = functional.conv2d(image, self.depthwise[:, None, :, None], groups=width)
        hidden = self.norm(sums.permute(0, 2, 3, 1).reshape(-1, width)).relu_()
        if self.dense is not None:
            delayed = padded[history - self.skip :][:steps] if self.skip else residual
            residual = delayed + self.dense(hidden).view_as(residual)
        return residual, hidden.view_as(residual)


class TorchNetwork(nn.Module):
    """Activations have no ceilings here; quantising sets them above nearly every value."""

    def __init__(self, size: tuning.Size, bands: int, states: int, senones: int) -> None:
        super().__init__()
        self.size, width = size, size.width
        self.delay = sum(skip for _, _, skip in size.blocks)
        self.input = nn.Linear((STEP_FRAMES + 1) * bands, width)
        last = len(size.blocks) - 1
        self.blocks = [TorchBlock(width, *b, n == last) for n, b in enumerate(size.blocks)]
        self.registered = nn.ModuleList(self.blocks)  # a plain list keeps the blocks' type
        self.rows = [STEP_FRAMES * bands, 1, states, size.bottleneck]
        self.heads = nn.Linear(width, sum(self.rows))  # one product is quicker than four
        self.senones = nn.Linear(size.bottleneck, senones) if size.bottleneck else None

    def forward(self, inputs: Tensor) -> Heads:
        """`inputs` are in 0..1, and run `delay` steps past what the outputs describe."""
        steps = len(inputs)
        spare = -steps % math.lcm(*(block.dilation for block in self.blocks))
        centred = functional.pad((inputs - INPUT_CENTRE) * INPUT_SCALE, (0, 0, 0, 0, 0, spare))
        residual = self.input(centred)
        for block in self.blocks:
            residual, hidden = block(residual)
        outputs = self.heads(hidden[self.delay : steps]).float()
        gains, presence, states, bottleneck = outputs.split(self.rows, dim=-1)
        return Heads(gains, presence[..., 0], states, bottleneck if self.senones else None)
