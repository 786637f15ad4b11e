"""What our own language models share: loading, layer choice, batching and special tokens.

A model is a subclass that states its sizes, its tensors, its tokens and its arithmetic.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import torch
from tokenizers import Tokenizer
from torch.nn import functional

from snpbench.config.encoders import EncoderOptions
from snpbench.encoders.checkpoints import read_config
from snpbench.encoders.device import arithmetic, pick_device
from snpbench.encoders.dna import clean
from snpbench.encoders.weights import Shapes, Tensors, random_tensors, read_tensors
from snpbench.errors import UserError

Tokens = Sequence[int] | np.ndarray


def layer_number(layer: int, layers: int) -> int:
    """How many layers run before the output is taken. -1 is all of them."""
    if not -layers - 1 <= layer <= layers:
        raise UserError(
            f"layer is {layer}, and this checkpoint has {layers} layers. Choose from 0 (the "
            f"input) to {layers}, or count back from -1."
        )
    return layer % (layers + 1)


def lookup_table(ids: dict[str, int]) -> np.ndarray:
    """Token ids by byte, for a model with a token a base."""
    table = np.zeros(256, dtype=np.int64)
    table[[ord(base) for base in ids]] = list(ids.values())
    return table


def read_tokenizer(path: Path) -> Tokenizer:
    try:
        tokenizer = Tokenizer.from_file(str(path))
    except Exception as error:  # the library raises no narrower class
        raise UserError(f"{path} cannot be read ({error}). Download it again.") from error
    tokenizer.no_truncation()  # a fine-tuned checkpoint's file may ask for either
    tokenizer.no_padding()
    return tokenizer


class Network(ABC):
    prefix: ClassVar[str]  # of the body's tensors in a checkpoint
    extras: ClassVar[str] = r"position_ids$"  # tensors of the body that are not used
    layers_key: ClassVar[str]
    special_tokens: ClassVar[tuple[int, int]] = (0, 0)  # how many lead, and how many trail
    pad_id: ClassVar[int | None] = None  # set only if padding on the right changes nothing

    def __init__(self, options: EncoderOptions) -> None:
        self.options = options
        self.device, self.precision = pick_device(options.device), options.precision
        self.sizes = read_config(options, self.published_sizes(options))
        self.layers: int = self.sizes[self.layers_key]
        wanted = self.usual_layer() if options.layer is None else options.layer
        self.depth = layer_number(wanted, self.layers)
        if options.untrained or options.folder is None:
            tensors = self.untrained_tensors()
        else:
            tensors = read_tensors(
                options.folder, self.shapes(self.sizes), self.prefix, self.extras
            )
        self.tensors = {name: tensors.pop(name).to(self.device) for name in list(tensors)}

    @staticmethod
    @abstractmethod
    def published_sizes(options: EncoderOptions) -> dict[str, Any]:
        """The config.json keys that are used, with the published values. The first is required."""

    @staticmethod
    @abstractmethod
    def shapes(sizes: dict[str, Any]) -> Shapes:
        """Every tensor of the body, without the prefix."""

    @abstractmethod
    def tokenize(self, sequence: str) -> Tokens:
        """The ids of an upper-case ACGTN sequence, special tokens included."""

    @abstractmethod
    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        """(batch, tokens, width) after `depth` layers, and after the final norm if that is all."""

    def usual_layer(self) -> int:
        return -1

    def token_limit(self) -> float:
        return float("inf")

    def untrained_tensors(self) -> Tensors:
        return random_tensors(self.shapes(self.sizes), self.options.seed)

    def embed(self, sequences: list[str]) -> torch.Tensor | list[torch.Tensor]:
        """Each sequence's (tokens, width) values, special tokens left out."""
        tokens = [self.tokenize(clean(sequence)) for sequence in sequences]
        counts = [len(ids) for ids in tokens]
        if max(counts) > self.token_limit():
            raise UserError(
                f"A piece of {len(sequences[counts.index(max(counts))]):,} bp makes "
                f"{max(counts):,} tokens, and this {self.options.kind} checkpoint reads "
                f"{self.token_limit():,} at most. Lower piece_length."
            )
        leading, trailing = self.special_tokens
        embedded = {}
        with arithmetic(self.device, self.precision):
            for group in self._groups(counts):
                ids = np.full((len(group), counts[group[-1]]), self.pad_id or 0, dtype=np.int64)
                for line, index in zip(ids, group, strict=True):
                    line[: counts[index]] = tokens[index]
                states = self.forward(torch.from_numpy(ids).to(self.device))
                if len(set(counts)) == 1:
                    return states[:, leading : counts[0] - trailing]
                for values, index in zip(states, group, strict=True):
                    embedded[index] = values[leading : counts[index] - trailing]
        return [embedded[index] for index in range(len(sequences))]

    def _groups(self, counts: list[int]) -> Iterator[list[int]]:
        """Sequences that can run together. Equal numbers of bases need not make equal tokens."""
        slack = 1 if self.pad_id is None else 1.25
        group: list[int] = []
        for index in sorted(range(len(counts)), key=counts.__getitem__):
            if group and counts[index] > slack * counts[group[0]]:
                yield group
                group = []
            group.append(index)
        yield group

    def linear(self, name: str, values: torch.Tensor) -> torch.Tensor:
        weight, bias = self.tensors[f"{name}.weight"], self.tensors.get(f"{name}.bias")
        return functional.linear(values, weight, bias)

    def norm(self, name: str, values: torch.Tensor, eps: float) -> torch.Tensor:
        weight, bias = self.tensors[f"{name}.weight"], self.tensors[f"{name}.bias"]
        return functional.layer_norm(values.float(), weight.shape, weight, bias, eps)


def attend(
    query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, bias: torch.Tensor | None = None
) -> torch.Tensor:
    """(batch, tokens, width) from three (batch, tokens, heads, head width)."""
    query, key, value = (part.transpose(1, 2) for part in (query, key, value))
    mixed = functional.scaled_dot_product_attention(query, key, value, attn_mask=bias)
    return mixed.transpose(1, 2).flatten(2)
