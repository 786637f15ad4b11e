"""What an embedding job asks of a cluster. The user's `resources` come before these guesses."""

import math

from snpbench.config.encoders import EncoderOptions

_MARGIN = 2  # for a slower or busier node
_LONGEST_MINUTES = 24 * 60  # a job that is cut off resumes from the cache


def threads_of(options: EncoderOptions) -> int:
    return int(options.resources.get("threads", 1 if options.group == "data" else 4))


def embed_resources(
    options: EncoderOptions, length: int, part: str, rows: int, anchors: int
) -> dict[str, int]:
    """`mem_mb` and `runtime` (minutes) of one shard of a dataset, on CPUs with an empty cache."""
    spec = options.spec
    if spec.route == "tracks":
        passes = anchors + rows / 4
    elif spec.route == "pooled":
        piece = length if options.piece_length == "window" else min(options.piece_length, length)
        bases = 2 * 501 * rows if part == "variant" else anchors * length + rows * piece
        passes = bases / 500
    else:
        passes = (anchors * length / 1e7 + rows / 1e3) / spec.cpu_seconds
    seconds = passes * spec.cpu_seconds * (2 if options.strands == "both" else 1)
    minutes = _MARGIN * seconds / threads_of(options) / options.shards / 60
    return {
        "mem_mb": spec.mem_mb + _own_files_mb(options) + rows // 1000,
        "runtime": min(10 + math.ceil(minutes), _LONGEST_MINUTES),
    }


def _own_files_mb(options: EncoderOptions) -> int:
    """Room for a user's checkpoint or table, which may be far larger than the published one."""
    paths, copies = (options.vectors.files(), 12) if options.vectors else (options.local_files(), 2)
    return copies * sum(path.stat().st_size for path in paths if path.is_file()) // 2**20
