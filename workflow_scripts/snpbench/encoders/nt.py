"""Nucleotide Transformer: 6-mer tokens. v2 has rotary positions and a gated feed-forward layer."""

import re
from functools import cached_property
from itertools import product
from typing import Any

import torch
from torch.nn import functional

from snpbench.config.encoders import EncoderOptions
from snpbench.encoders.network import Network, Tokens, attend
from snpbench.encoders.weights import Shapes, linear, norm
from snpbench.errors import UserError

_WORD = re.compile("[ACGT]{6}|.")  # 6-mers from the left of each run; the rest are single bases
_FIRST_POSITION = 2
_TOKEN_DROPOUT_SCALE = 0.88  # the share of tokens left unmasked in training
_PAPERS_LAYER = 20
_V1 = {
    "position_embedding_type": "absolute",
    "hidden_size": 1280,
    "num_hidden_layers": 24,
    "num_attention_heads": 20,
    "intermediate_size": 5120,
    "max_position_embeddings": 1002,
    "vocab_size": 4105,
    "token_dropout": True,
    "layer_norm_eps": 1e-12,
}
_V2 = _V1 | {
    "position_embedding_type": "rotary",
    "hidden_size": 512,
    "num_hidden_layers": 12,
    "num_attention_heads": 16,
    "intermediate_size": 2048,
    "max_position_embeddings": 2050,
    "vocab_size": 4107,
    "token_dropout": False,
}


def _is_v2(sizes: dict[str, Any]) -> bool:
    return sizes["position_embedding_type"] == "rotary"


class NucleotideTransformer(Network):
    prefix = "esm."
    extras = r"position_ids$|inv_freq$|^contact_head\.|^pooler\."
    layers_key = "num_hidden_layers"
    special_tokens = (1, 0)

    @staticmethod
    def published_sizes(options: EncoderOptions) -> dict[str, Any]:
        return _V2 if options.kind == "nt_v2" else _V1

    @staticmethod
    def shapes(sizes: dict[str, Any]) -> Shapes:
        width, inner, v2 = sizes["hidden_size"], sizes["intermediate_size"], _is_v2(sizes)
        shapes: Shapes = {
            "embeddings.word_embeddings.weight": (sizes["vocab_size"], width),
            "embeddings.position_embeddings.weight": (sizes["max_position_embeddings"], width),
            **norm("encoder.emb_layer_norm_after", width),
        }
        for at in (f"encoder.layer.{n}" for n in range(sizes["num_hidden_layers"])):
            for part in ("self.query", "self.key", "self.value", "output.dense"):
                shapes |= linear(f"{at}.attention.{part}", width, width)
            shapes |= norm(f"{at}.attention.LayerNorm", width) | norm(f"{at}.LayerNorm", width)
            shapes |= linear(f"{at}.intermediate.dense", width, inner * (1 + v2), bias=not v2)
            shapes |= linear(f"{at}.output.dense", inner, width, bias=not v2)
        return shapes

    def usual_layer(self) -> int:
        # By architecture, so that the same weights give the same vectors from any folder.
        return _PAPERS_LAYER if self.sizes == _V1 else -1

    def token_limit(self) -> float:
        return self.sizes["max_position_embeddings"] - _FIRST_POSITION

    @cached_property
    def vocabulary(self) -> dict[str, int]:
        """By the makers' rule, unless the checkpoint has its own list."""
        words = ["<unk>", "<pad>", "<mask>", "<cls>", *["<eos>", "<bos>"] * _is_v2(self.sizes)]
        words += [*map("".join, product("ATCG", repeat=6)), *"ATCGN"]
        if self.options.folder and (path := self.options.folder / "vocab.txt").is_file():
            listed = path.read_text(encoding="utf-8", errors="replace").split()
            if not set(words) <= set(listed[: self.sizes["vocab_size"]]):
                raise UserError(f"{path} lacks some of the model's tokens. Download it again.")
            words = listed
        return {word: number for number, word in enumerate(words)}

    def tokenize(self, sequence: str) -> Tokens:
        return list(map(self.vocabulary.__getitem__, ["<cls>", *_WORD.findall(sequence)]))

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        heads, eps = self.sizes["num_attention_heads"], self.sizes["layer_norm_eps"]
        v2, count = _is_v2(self.sizes), ids.shape[1]
        x = self.tensors["embeddings.word_embeddings.weight"][ids]
        if self.sizes["token_dropout"]:
            x *= _TOKEN_DROPOUT_SCALE
        if v2:
            angles = self._angles(count, x.shape[2] // heads)
        else:
            x += self.tensors["embeddings.position_embeddings.weight"][_FIRST_POSITION:][:count]
        for at in (f"encoder.layer.{n}" for n in range(self.depth)):
            normed = self.norm(f"{at}.attention.LayerNorm", x, eps)
            query, key, value = (
                self.linear(f"{at}.attention.self.{part}", normed).unflatten(-1, (heads, -1))
                for part in ("query", "key", "value")
            )
            if v2:
                query, key = _rotate(query, angles), _rotate(key, angles)
            x += self.linear(f"{at}.attention.output.dense", attend(query, key, value))
            inner = self.linear(f"{at}.intermediate.dense", self.norm(f"{at}.LayerNorm", x, eps))
            if v2:
                gate, passed = inner.chunk(2, -1)
                inner = functional.silu(gate) * passed
            else:
                inner = functional.gelu(inner)
            x += self.linear(f"{at}.output.dense", inner)
        return self.norm("encoder.emb_layer_norm_after", x, eps) if self.depth == self.layers else x

    def _angles(self, count: int, head_width: int) -> torch.Tensor:
        rates = 10_000 ** (-torch.arange(0, head_width, 2, device=self.device) / head_width)
        return torch.arange(count, device=self.device)[:, None, None] * rates


def _rotate(values: torch.Tensor, angles: torch.Tensor) -> torch.Tensor:
    """Turn each head's first half against its second."""
    (first, second), cos, sin = values.chunk(2, -1), angles.cos(), angles.sin()
    return torch.cat([first * cos - second * sin, second * cos + first * sin], -1)
