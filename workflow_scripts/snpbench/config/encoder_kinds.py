"""The registry of encoders, and the published checkpoints that they read."""

from typing import Literal, NamedTuple


class Published(NamedTuple):
    """A checkpoint on the Hugging Face hub, at the commit that we pin."""

    hub_id: str
    revision: str
    weights_file: str
    licence: str
    sha256: str | None = None  # of the weights file, as third parties record it


DNABERT2 = Published(
    "zhihan1996/DNABERT-2-117M",
    "7bce263b15377fc15361f52cfab88f8b586abda0",
    "pytorch_model.bin",
    "Apache-2.0",
    "7ff39ec77a484dd01070a41bfd6e95cdd7247bec80fe357ab43a4be33687aeba",
)
GPN = Published(
    "songlab/gpn-brassicales",
    "eb9c35d0d18571abe84390d22e74f2b21d319ce3",
    "model.safetensors",
    "MIT",
)
HYENADNA = Published(
    "LongSafari/hyenadna-tiny-1k-seqlen-hf",
    "e8c1effa8673814e257e627d2e1eda9ea5a373f6",
    "model.safetensors",
    "BSD-3-Clause",
    "5ce2146c21e9c4baa6bddc4998fd3d029903ae84a563bf80218644082194a12d",
)
NT = Published(
    "InstaDeepAI/nucleotide-transformer-500m-human-ref",
    "f87b5d7233295242e79c951873d290f4cf992045",
    "pytorch_model.bin",
    "CC BY-NC-SA 4.0 (non-commercial)",
)
NT_V2 = Published(
    "InstaDeepAI/nucleotide-transformer-v2-50m-multi-species",
    "81b29e5786726d891dbf929404ef20adca5b36f1",
    "model.safetensors",
    NT.licence,
    "17e75af297556ea56828716d8aa539e8f12b8b625547204b74171ab91aa33569",
)
NT_V2_500M = Published(
    "InstaDeepAI/nucleotide-transformer-v2-500m-multi-species",
    "06615c1660c892fc199840c18123f8385b3542a8",
    "model.safetensors",
    NT.licence,
)
ENFORMER = Published(
    "EleutherAI/enformer-official-rough",
    "affe5713ae9017460706a44108289b13c5fee16c",
    "pytorch_model.bin",
    "CC BY 4.0",
    "99b09d602e195d89c7d4debe144bb2f43907ba0d74006e97098e99d9171c439c",
)
PUBLISHED = {
    checkpoint.hub_id: checkpoint
    for checkpoint in (DNABERT2, GPN, HYENADNA, NT, NT_V2, NT_V2_500M, ENFORMER)
}

_RUN = ("checkpoint", "revision", "strands", "device")
_WEIGHTS = ("weights", "seed", "precision")
_PIECES = ("layer", "piece_length", "batch_size")


class Kind(NamedTuple):
    """One implementation. The defaults describe a language model that reads pieces of a window."""

    encoder: str | None  # "module:Class" under snpbench.encoders
    published: Published | None = None
    tokenizer: str | None = None  # the checkpoint's tokenizer file
    learned_tokens: bool = False  # the tokenizer follows no rule, so random weights need it too
    route: str = "pooled"  # the module under snpbench.encoders whose `encode` fills a shard
    group: Literal["data", "embedding", "enformer"] = "embedding"
    options: tuple[str, ...] = (*_RUN, *_WEIGHTS, *_PIECES)
    required: str | None = None  # an option that has no default, so the kind is no built-in name
    version: int = 1  # raise it when the vectors change: caches and runs then go stale
    positional: bool | None = False  # the paper's Table 2; None is unknown
    functional: bool | None = False
    semantic: bool | None = True
    mem_mb: int = 4000
    cpu_seconds: float = 1.0  # of one forward pass at the published size; for 500 bp, if in pieces


KINDS = {
    "onehot": Kind(
        "onehot:OneHot",
        route="onehot",
        group="data",
        options=(),
        positional=True,
        semantic=False,
        mem_mb=1000,
    ),
    "kmer": Kind(
        "kmer:Kmers", route="kmer", group="data", options=("k",), semantic=False, mem_mb=1000
    ),
    "dnabert2": Kind(
        "dnabert2:Dnabert2", DNABERT2, "tokenizer.json", learned_tokens=True, cpu_seconds=0.5
    ),
    "gpn": Kind("gpn:Gpn", GPN, "tokenizer.json", positional=True),
    "hyenadna": Kind("hyenadna:HyenaDna", HYENADNA, positional=True, mem_mb=2000, cpu_seconds=0.02),
    "nt": Kind("nt:NucleotideTransformer", NT, "vocab.txt", mem_mb=6000, cpu_seconds=1.4),
    "nt_v2": Kind("nt:NucleotideTransformer", NT_V2, "vocab.txt", cpu_seconds=0.2),
    "enformer": Kind(
        "enformer:Enformer",
        ENFORMER,
        route="tracks",
        group="enformer",
        options=(*_RUN, *_WEIGHTS, "input_length"),
        functional=True,
        semantic=False,
        mem_mb=6000,
        cpu_seconds=90,
    ),
    "huggingface": Kind(
        "huggingface:HuggingFace",
        options=(*_RUN, *_WEIGHTS, *_PIECES, "trust_remote_code"),
        required="checkpoint",
        positional=None,
        mem_mb=8000,
    ),
    "python": Kind(
        "own_class:OwnClass",
        options=(*_RUN, *_PIECES, "import_path", "arguments"),
        required="import_path",
        positional=None,
        functional=None,
        semantic=None,
        mem_mb=8000,
    ),
    "precomputed": Kind(
        None,
        route="precomputed",
        group="data",
        options=("vectors", "span"),
        required="vectors",
        positional=None,
        functional=None,
        semantic=None,
    ),
}
