"""Enformer, from enformer-pytorch's modules, run in two stages so that a variant can be spliced."""

from typing import Any, NamedTuple

import numpy as np
import torch
from enformer_pytorch import Enformer as Modules
from enformer_pytorch import EnformerConfig

from snpbench.config.encoders import EncoderOptions
from snpbench.encoders.checkpoints import read_config
from snpbench.encoders.device import arithmetic, pick_device
from snpbench.encoders.dna import clean, reverse_complement, substitute, to_codes
from snpbench.encoders.matrix import BASES
from snpbench.encoders.tracks import PUBLISHED_INPUT, PUBLISHED_SIZES, geometry_of
from snpbench.encoders.weights import Shapes, random_tensors, read_tensors
from snpbench.errors import UserError

_CHANNELS = torch.tensor([[float(base == channel) for channel in "ACGT"] for base in BASES + "N"])
_ALIAS = "_trunk."  # the same tensors under second names, which a file may or may not hold
# The convolutions reach a little over two bins each way (259 bp). Four leaves room.
_REACH_BINS = 4
# Convolving a stretch at a time keeps the activations to a few hundred MB.
_BINS_AT_ONCE = {"cpu": 192, "mps": 192, "cuda": 1536}


class Strand(NamedTuple):
    sequence: str
    convolved: torch.Tensor  # (bins, width)


def build(sizes: dict[str, Any], input_length: int) -> Modules:
    """The modules with no storage behind their tensors."""
    # The published weights need TensorFlow's position features, which fit only the published size.
    published = input_length == PUBLISHED_INPUT and all(
        sizes[key] == PUBLISHED_SIZES[key] for key in ("dim", "heads", "num_downsamples")
    )
    with torch.device("meta"):
        return Modules(EnformerConfig(**sizes, use_tf_gamma=published)).eval()


def shapes_of(modules: Modules) -> Shapes:
    tensors = modules.state_dict().items()
    return {name: tuple(value.shape) for name, value in tensors if not name.startswith(_ALIAS)}


class Enformer:
    def __init__(self, options: EncoderOptions) -> None:
        self.device, self.precision = pick_device(options.device), options.precision
        self.both_strands = options.strands == "both"
        sizes = read_config(options, PUBLISHED_SIZES)
        self.shape = geometry_of(options, sizes)
        self.modules = build(sizes, self.shape.input_length)
        if options.untrained or options.folder is None:
            tensors = random_tensors(shapes_of(self.modules), options.seed)
        else:
            tensors = read_tensors(options.folder, shapes_of(self.modules), "", r"^_trunk\.")
        self.modules.load_state_dict(tensors, strict=False, assign=True)  # names were checked
        self.modules.to(self.device)

    def read(self, sequence: str) -> list[Strand]:
        """The convolutions' output for a whole input: four fifths of a pass."""
        sequence = clean(sequence)
        bins, step = len(sequence) // self.shape.bin_length, _BINS_AT_ONCE[self.device.type]
        strands = []
        with arithmetic(self.device, self.precision):
            for text in [sequence, reverse_complement(sequence)][: 1 + self.both_strands]:
                parts = [
                    self._convolve(text, first, first + step) for first in range(0, bins, step)
                ]
                strands.append(Strand(text, torch.cat(parts)))
        return strands

    def predict(self, strands: list[Strand], variant: tuple[int, str] | None) -> torch.Tensor:
        """(bins, tracks) of the human head: for the input as read, or with one (offset, base)."""
        with arithmetic(self.device, self.precision):
            tracks = self._finish(self._splice(strands[0], variant))
            if self.both_strands:
                last = self.shape.input_length - 1
                mirrored = variant and (last - variant[0], reverse_complement(variant[1]))
                tracks = (tracks + self._finish(self._splice(strands[1], mirrored)).flip(0)) / 2
        return tracks

    def embed(self, sequences: list[str]) -> list[torch.Tensor]:
        """Each sequence's (bins, tracks). A short one is centred between runs of N."""
        return [self.predict(self.read(self.centred(sequence)), None) for sequence in sequences]

    def centred(self, sequence: str) -> str:
        left = self.shape.input_length // 2 - len(sequence) // 2
        return ("N" * left + sequence).ljust(self.shape.input_length, "N")

    def reduce(self, tracks: torch.Tensor) -> np.ndarray:
        """Both reductions of one output, end to end."""
        if not tracks.isfinite().all():
            raise UserError("Enformer gave values that are not finite. Use precision float32.")
        scores = principal_components(tracks, self.shape.components)
        return np.concatenate([scores.ravel(), self.centre(tracks)]).astype(np.float32)

    def centre(self, tracks: torch.Tensor) -> np.ndarray:
        """log1p of each track, summed over the anchor's bin and its two neighbours."""
        middle = len(tracks) // 2
        return np.log1p(tracks[max(middle - 1, 0) : middle + 2].cpu().double().numpy()).sum(0)

    def _convolve(self, sequence: str, first: int, last: int) -> torch.Tensor:
        """Bins `first` to `last`, exactly as a pass over the whole input gives them."""
        start, step = max(first - _REACH_BINS, 0), self.shape.bin_length
        codes = to_codes(sequence[start * step : (last + _REACH_BINS) * step])
        onehot = _CHANNELS.to(self.device)[torch.tensor(codes, device=self.device).long()]
        convolved = self.modules.conv_tower(self.modules.stem(onehot.T[None]))
        return convolved[0].T[first - start : last - start].float()

    def _splice(self, strand: Strand, variant: tuple[int, str] | None) -> torch.Tensor:
        if variant is None:
            return strand.convolved
        home = variant[0] // self.shape.bin_length
        first, last = max(home - _REACH_BINS, 0), home + _REACH_BINS + 1
        changed = self._convolve(substitute(strand.sequence, *variant), first, last)
        return torch.cat([strand.convolved[:first], changed, strand.convolved[last:]])

    def _finish(self, convolved: torch.Tensor) -> torch.Tensor:
        modules = self.modules
        trunk = modules.final_pointwise(modules.crop_final(modules.transformer(convolved[None])))
        return modules.heads["human"](trunk)[0].float()


def principal_components(tracks: torch.Tensor, count: int) -> np.ndarray:
    """(bins, count) scores, with bins as observations. Each axis's largest loading is positive."""
    values = (tracks.cpu() if tracks.device.type == "mps" else tracks).double()
    values = values - values.mean(0)
    # Bins are far fewer than tracks, so their Gram matrix is the cheap way to the same axes.
    variances, vectors = torch.linalg.eigh(values @ values.T)
    variances, vectors = variances.flip(0)[:count], vectors.flip(1)[:, :count]
    loadings = vectors.T @ values
    signs = loadings.gather(1, loadings.abs().argmax(1, keepdim=True)).sign().T
    lengths = torch.where(variances > 1e-12 * variances[0], variances, 0).sqrt()
    return (vectors * lengths * signs).cpu().numpy()
