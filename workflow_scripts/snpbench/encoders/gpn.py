"""GPN: dilated convolutions over one-hot bases."""

from typing import Any

import numpy as np
import torch
from torch.nn import functional

from snpbench.config.encoders import EncoderOptions
from snpbench.encoders.network import Network, Tokens, lookup_table, read_tokenizer
from snpbench.encoders.weights import Shapes, linear, norm

_IDS = {"N": 2, "A": 3, "C": 4, "G": 5, "T": 6}  # unless the checkpoint has its own tokenizer
_EPS = 1e-5


class Gpn(Network):
    prefix = "model."
    layers_key = "n_layers"

    def __init__(self, options: EncoderOptions) -> None:
        super().__init__(options)
        ids = _IDS
        if options.folder and (path := options.folder / "tokenizer.json").is_file():
            ids = dict(zip(_IDS, read_tokenizer(path).encode("".join(_IDS)).ids, strict=True))
        self._ids = lookup_table(ids)
        for name in (f"encoder.{n}.conv.1.weight" for n in range(self.layers)):
            self.tensors[name] = self.tensors[name].permute(2, 1, 0).contiguous()  # a matrix a tap

    @staticmethod
    def published_sizes(options: EncoderOptions) -> dict[str, Any]:
        return {
            "n_layers": 25,
            "hidden_size": 512,
            "kernel_size": 9,
            "dilation_cycle": 6,
            "dilation_double_every": 1,
            "dilation_max": 32,
        }

    @staticmethod
    def shapes(sizes: dict[str, Any]) -> Shapes:
        width = sizes["hidden_size"]
        shapes: Shapes = {}
        for at in (f"encoder.{n}" for n in range(sizes["n_layers"])):
            shapes[f"{at}.conv.1.weight"] = (width, width, sizes["kernel_size"])
            shapes[f"{at}.conv.1.bias"] = (width,)
            shapes |= norm(f"{at}.conv.4", width)
            shapes |= linear(f"{at}.ffn.0", width, width) | norm(f"{at}.ffn.2", width)
        return shapes

    def tokenize(self, sequence: str) -> Tokens:
        return self._ids[np.frombuffer(sequence.encode(), dtype=np.uint8)]

    def dilation(self, layer: int) -> int:
        doublings = layer % self.sizes["dilation_cycle"] // self.sizes["dilation_double_every"]
        return min(self.sizes["dilation_max"], 2**doublings)

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        x = torch.eye(self.sizes["hidden_size"], device=self.device)[ids.T.contiguous()]
        for layer in range(self.depth):
            at = f"encoder.{layer}"
            convolved = self._convolve(f"{at}.conv.1", x, self.dilation(layer))
            x += self.norm(f"{at}.conv.4", functional.gelu(convolved), _EPS)
            x += self.norm(f"{at}.ffn.2", functional.gelu(self.linear(f"{at}.ffn.0", x)), _EPS)
        return x.transpose(0, 1)

    def _convolve(self, name: str, x: torch.Tensor, dilation: int) -> torch.Tensor:
        """A zero-padded convolution of (bases, batch, width), as one matrix product a tap.

        With the bases outermost, a shift is a contiguous slice: nothing is copied or padded.
        """
        taps, lines = self.tensors[f"{name}.weight"], x.flatten(0, 1)
        half_precision = torch.is_autocast_enabled(x.device.type)
        if half_precision:
            lines = lines.to(torch.get_autocast_dtype(x.device.type))
        total = self.tensors[f"{name}.bias"].repeat(len(lines), 1)
        for tap, weight in enumerate(taps):
            shift = (tap - len(taps) // 2) * dilation * x.shape[1]
            if abs(shift) < len(lines):
                source = lines[max(shift, 0) : len(lines) + min(shift, 0)]
                target = total[max(-shift, 0) : len(lines) - max(shift, 0)]
                if half_precision:
                    target += source @ weight
                else:
                    target.addmm_(source, weight)
        return total.view_as(x)
