"""DNABERT-2: byte-pair tokens, ALiBi attention and a gated feed-forward layer."""

from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from tokenizers import Tokenizer
from torch.nn import functional

from snpbench.config.encoders import EncoderOptions
from snpbench.encoders.network import Network, Tokens, attend, read_tokenizer
from snpbench.encoders.weights import Shapes, linear, norm


def alibi_slopes(heads: int) -> list[float]:
    """A geometric series for a power of two; further heads take steps between its terms."""
    whole = 2 ** (heads.bit_length() - 1)
    steps = [*range(1, whole + 1), *(n + 0.5 for n in range(heads - whole))]
    return [2 ** (-8 * step / whole) for step in steps]


class Dnabert2(Network):
    prefix = "bert."
    extras = r"position_ids$|^pooler\."
    layers_key = "num_hidden_layers"
    special_tokens = (1, 1)
    pad_id = 3

    @staticmethod
    def published_sizes(options: EncoderOptions) -> dict[str, Any]:
        return {
            "hidden_size": 768,
            "num_hidden_layers": 12,
            "num_attention_heads": 12,
            "intermediate_size": 3072,
            "vocab_size": 4096,
            "type_vocab_size": 2,
            "layer_norm_eps": 1e-12,
        }

    @staticmethod
    def shapes(sizes: dict[str, Any]) -> Shapes:
        width, inner = sizes["hidden_size"], sizes["intermediate_size"]
        shapes: Shapes = {
            "embeddings.word_embeddings.weight": (sizes["vocab_size"], width),
            "embeddings.token_type_embeddings.weight": (sizes["type_vocab_size"], width),
            **norm("embeddings.LayerNorm", width),
        }
        for at in (f"encoder.layer.{n}" for n in range(sizes["num_hidden_layers"])):
            shapes |= linear(f"{at}.attention.self.Wqkv", width, 3 * width)
            shapes |= linear(f"{at}.attention.output.dense", width, width)
            shapes |= norm(f"{at}.attention.output.LayerNorm", width)
            shapes |= linear(f"{at}.mlp.gated_layers", width, 2 * inner, bias=False)
            shapes |= linear(f"{at}.mlp.wo", inner, width)
            shapes |= norm(f"{at}.mlp.layernorm", width)
        return shapes

    @cached_property
    def tokenizer(self) -> Tokenizer:
        return read_tokenizer(Path(self.options.folder or "", "tokenizer.json"))

    def tokenize(self, sequence: str) -> Tokens:
        return self.tokenizer.encode(sequence).ids

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        heads, eps = self.sizes["num_attention_heads"], self.sizes["layer_norm_eps"]
        places = torch.arange(ids.shape[1], device=self.device)
        slopes = torch.tensor(alibi_slopes(heads), device=self.device)
        bias = -slopes[:, None, None] * (places - places[:, None]).abs()
        bias = torch.where((ids == self.pad_id)[:, None, None], -torch.inf, bias)
        x = self.tensors["embeddings.word_embeddings.weight"][ids]
        x = x + self.tensors["embeddings.token_type_embeddings.weight"][0]
        x = self.norm("embeddings.LayerNorm", x, eps)
        for at in (f"encoder.layer.{n}" for n in range(self.depth)):
            thirds = self.linear(f"{at}.attention.self.Wqkv", x).unflatten(-1, (3, heads, -1))
            query, key, value = thirds.unbind(2)
            x = x + self.linear(f"{at}.attention.output.dense", attend(query, key, value, bias))
            x = self.norm(f"{at}.attention.output.LayerNorm", x, eps)
            gate, passed = self.linear(f"{at}.mlp.gated_layers", x).chunk(2, -1)
            x = x + self.linear(f"{at}.mlp.wo", functional.gelu(gate) * passed)
            x = self.norm(f"{at}.mlp.layernorm", x, eps)
        return x
