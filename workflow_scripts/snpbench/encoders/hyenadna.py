"""HyenaDNA: causal long convolutions whose filters a small network draws."""

import math
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from snpbench.config.encoders import EncoderOptions
from snpbench.encoders.network import Network, Tokens, lookup_table
from snpbench.encoders.weights import Shapes, Tensors, linear, norm

_SEP = "$"  # appended, with no CLS before, as the hub's tokenizer does
_IDS = lookup_table({_SEP: 1, "A": 7, "C": 8, "G": 9, "T": 10, "N": 11})
_DECAY_FLOOR = 0.05  # as in the makers' inference code


class HyenaDna(Network):
    prefix = "hyena.backbone."
    extras = r"implicit_filter\.[35]\.freq$"  # copies of the first, in .bin files
    layers_key = "n_layer"
    special_tokens = (0, 1)

    def __init__(self, options: EncoderOptions) -> None:
        super().__init__(options)
        self._spectra: dict[tuple[str, int], torch.Tensor] = {}

    @staticmethod
    def published_sizes(options: EncoderOptions) -> dict[str, Any]:
        return {
            "d_model": 128,
            "n_layer": 2,
            "d_inner": 512,
            "filter_order": 64,
            "short_filter_order": 3,
            "emb_dim": 5,
            "max_seq_len": 1026,
            "vocab_size": 12,
            "pad_vocab_size_multiple": 8,
            "activation_freq": 10,
            "layer_norm_epsilon": 1e-5,
        }

    @staticmethod
    def shapes(sizes: dict[str, Any]) -> Shapes:
        width, order, limit = sizes["d_model"], sizes["filter_order"], sizes["max_seq_len"]
        words = sizes["vocab_size"] + -sizes["vocab_size"] % sizes["pad_vocab_size_multiple"]
        shapes: Shapes = {"embeddings.word_embeddings.weight": (words, width)} | norm("ln_f", width)
        for at in (f"layers.{n}" for n in range(sizes["n_layer"])):
            drawn = f"{at}.mixer.filter_fn"
            shapes |= {
                f"{at}.mixer.short_filter.weight": (3 * width, 1, sizes["short_filter_order"]),
                f"{at}.mixer.short_filter.bias": (3 * width,),
                f"{drawn}.bias": (width,),
                f"{drawn}.pos_emb.z": (1, limit, sizes["emb_dim"]),
                f"{drawn}.pos_emb.t": (1, limit, 1),
                f"{drawn}.implicit_filter.1.freq": (1, order),
                f"{drawn}.modulation.deltas": (1, 1, width),
            }
            shapes |= linear(f"{drawn}.implicit_filter.0", sizes["emb_dim"], order)
            shapes |= linear(f"{drawn}.implicit_filter.2", order, order)
            shapes |= linear(f"{drawn}.implicit_filter.4", order, order)
            shapes |= linear(f"{drawn}.implicit_filter.6", order, width, bias=False)
            shapes |= linear(f"{at}.mixer.in_proj", width, 3 * width)
            shapes |= linear(f"{at}.mixer.out_proj", width, width)
            shapes |= linear(f"{at}.mlp.fc1", width, sizes["d_inner"])
            shapes |= linear(f"{at}.mlp.fc2", sizes["d_inner"], width)
            shapes |= norm(f"{at}.norm1", width) | norm(f"{at}.norm2", width)
        return shapes

    def untrained_tensors(self) -> Tensors:
        """Positions, frequencies and decay rates are part of the design, and are not drawn."""
        tensors = super().untrained_tensors()
        limit, bands = self.sizes["max_seq_len"], (self.sizes["emb_dim"] - 1) // 2
        time = torch.linspace(0, 1, limit)[None, :, None]
        angles = 2 * math.pi * torch.arange(limit)[None, :, None] / limit
        angles = angles * torch.linspace(1e-4, bands - 1, bands)
        # The slowest channel falls to 1% over 1.5 times the longest input, the fastest over 0.3.
        deltas = math.log(0.01) * torch.linspace(1 / 1.5, 1 / 0.3, self.sizes["d_model"])
        for drawn in (f"layers.{n}.mixer.filter_fn" for n in range(self.layers)):
            tensors[f"{drawn}.pos_emb.t"] = time
            tensors[f"{drawn}.pos_emb.z"] = torch.cat([time, angles.cos(), -angles.sin()], -1)
            tensors[f"{drawn}.modulation.deltas"] = deltas[None, None]
            tensors[f"{drawn}.implicit_filter.1.freq"].fill_(self.sizes["activation_freq"])
            # A filter sums over the whole input, and three sines magnify rounding unless damped.
            tensors[f"{drawn}.implicit_filter.6.weight"] /= math.sqrt(limit) / 4
            for step in (0, 2, 4):
                tensors[f"{drawn}.implicit_filter.{step}.weight"] /= 5
        return tensors

    def token_limit(self) -> float:
        return self.sizes["max_seq_len"]

    def tokenize(self, sequence: str) -> Tokens:
        return _IDS[np.frombuffer((sequence + _SEP).encode(), dtype=np.uint8)]

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        eps = self.sizes["layer_norm_epsilon"]
        x = self.tensors["embeddings.word_embeddings.weight"][ids]
        for at in (f"layers.{n}" for n in range(self.depth)):
            x += self._mix(f"{at}.mixer", self.norm(f"{at}.norm1", x, eps))
            inner = self.linear(f"{at}.mlp.fc1", self.norm(f"{at}.norm2", x, eps))
            x += self.linear(f"{at}.mlp.fc2", functional.gelu(inner, approximate="tanh"))
        return self.norm("ln_f", x, eps) if self.depth == self.layers else x

    def _mix(self, at: str, x: torch.Tensor) -> torch.Tensor:
        length = x.shape[1]
        projected = self.linear(f"{at}.in_proj", x).float()
        taps = self.tensors[f"{at}.short_filter.weight"][:, 0].flip(1).T.contiguous()
        short = torch.addcmul(self.tensors[f"{at}.short_filter.bias"], projected, taps[0])
        for lag in range(1, len(taps)):
            short[:, lag:].addcmul_(projected[:, :-lag], taps[lag])
        after, before, value = short.chunk(3, -1)
        # Any size of twice the length or more gives the same sums, and a power of two is fastest.
        size = 2 ** (2 * length - 1).bit_length()
        spectrum = torch.fft.rfft((value * before).transpose(1, 2), size)
        spectrum *= self._spectrum(f"{at}.filter_fn", length, size)
        convolved = torch.fft.irfft(spectrum, size)[..., :length].transpose(1, 2)
        return self.linear(f"{at}.out_proj", after * convolved)

    def _spectrum(self, at: str, length: int, size: int) -> torch.Tensor:
        """The filter depends on the length alone, so it is drawn once, and always in float32."""
        if (at, length) not in self._spectra:
            stored = {
                name.removeprefix(f"{at}."): tensor.cpu()
                for name, tensor in self.tensors.items()
                if name.startswith(f"{at}.")
            }
            with torch.autocast("cpu", enabled=False):
                values = stored["pos_emb.z"][0, :length]
                for step in (f"implicit_filter.{n}" for n in (0, 2, 4)):
                    values = values @ stored[f"{step}.weight"].T + stored[f"{step}.bias"]
                    values = torch.sin(stored["implicit_filter.1.freq"] * values)
                values = values @ stored["implicit_filter.6.weight"].T
            decay = torch.exp(-stored["pos_emb.t"][0, :length] * stored["modulation.deltas"].abs())
            values = values * (decay[0] + _DECAY_FLOOR)
            values[0] += stored["bias"]  # the skip connection is one more tap at lag 0
            self._spectra[at, length] = torch.fft.rfft(values.T, size).contiguous().to(self.device)
        return self._spectra[at, length]
