"""The four networks, each up to its last hidden state."""

import math
from itertools import pairwise

import torch
from torch import nn

from snpbench.encoders.matrix import BASES, Matrix, OneHotMatrix
from snpbench.models.cost import cnn_rows_a_pass
from snpbench.models.network import Network


class MLP(Network):
    def body(self, features: Matrix) -> tuple[nn.Module, int]:
        sizes = [features.shape[1], *self.options["hidden"]]
        layers = [(nn.Linear(wide, narrow), nn.ReLU()) for wide, narrow in pairwise(sizes)]
        return nn.Sequential(*(module for layer in layers for module in layer)), sizes[-1]


class Convolutions(nn.Module):
    """Reads the flat vector as one channel."""

    def __init__(self, filters: list[int]) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        for before, after in pairwise([1, *filters]):
            # ReLU and the maximum commute, and this order gives ReLU half as much to do.
            pool = nn.MaxPool2d((1, 2), ceil_mode=True)
            layers += [nn.Conv2d(before, after, (1, 3), padding=(0, 1)), pool, nn.ReLU(True)]
        # An image one pixel high, channels last: on a CPU, twice as fast as Conv1d.
        self.layers = nn.Sequential(*layers)
        self.layers.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, batch: torch.Tensor) -> torch.Tensor:
        return self.layers(batch[:, None, None]).permute(0, 2, 3, 1).flatten(1)


class CNN(Network):
    def body(self, features: Matrix) -> tuple[nn.Module, int]:
        filters = self.options["filters"]
        return Convolutions(filters), filters[-1] * math.ceil(features.shape[1] / 2 ** len(filters))

    def rows_a_pass(self, width: int) -> int:
        return cnn_rows_a_pass(width, self.options["batch_size"])


class Patches(nn.Module):
    """(rows, width) to (rows, steps, size): consecutive patches, the last padded with zeros."""

    def __init__(self, features: Matrix, max_steps: int) -> None:
        super().__init__()
        width = features.shape[1]
        self.size = math.ceil(width / max_steps)
        if isinstance(features, OneHotMatrix) and self.size > 1:
            self.size += -self.size % len(BASES)  # so that every patch starts on a base
        self.steps = math.ceil(width / self.size)

    def forward(self, batch: torch.Tensor) -> torch.Tensor:
        padded = nn.functional.pad(batch, (0, self.steps * self.size - batch.shape[1]))
        return padded.view(len(batch), self.steps, self.size)


class AllSteps(nn.Module):
    def __init__(self, size: int, units: int) -> None:
        super().__init__()
        self.rnn = nn.RNN(size, units, batch_first=True)

    def forward(self, patches: torch.Tensor) -> torch.Tensor:
        return self.rnn(patches)[0].flatten(1)


class RNN(Network):
    def body(self, features: Matrix) -> tuple[nn.Module, int]:
        patches, units = Patches(features, self.options["max_steps"]), self.options["units"]
        return nn.Sequential(patches, AllSteps(patches.size, units)), patches.steps * units


class PooledEncoder(nn.Module):
    def __init__(self, steps: int, units: int, layers: int, heads: int) -> None:
        super().__init__()
        # Without positions, attention and the mean could not tell ref from alt.
        self.positions = nn.Parameter(torch.randn(steps, units))
        self.layers = nn.Sequential(
            *(
                nn.TransformerEncoderLayer(units, heads, 4 * units, dropout=0.0, batch_first=True)
                for _ in range(layers)
            )
        )

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        return self.layers(tokens + self.positions).mean(dim=1)


class Transformer(Network):
    def body(self, features: Matrix) -> tuple[nn.Module, int]:
        patches, units = Patches(features, self.options["max_steps"]), self.options["units"]
        encoder = PooledEncoder(patches.steps, units, self.options["layers"], self.options["heads"])
        return nn.Sequential(patches, nn.Linear(patches.size, units), encoder), units
