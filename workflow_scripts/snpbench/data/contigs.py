"""One spelling for a chromosome's many names."""

import re

_REFSEQ_HUMAN = {f"NC_{number:06}": str(number) for number in range(1, 23)} | {
    "NC_000023": "X",
    "NC_000024": "Y",
    "NC_012920": "M",
}


def bare(name: str) -> str:
    """The name that `chr1`, `Chr01`, `1`, `1.0` and `NC_000001.11` share."""
    name = name.strip().upper().removeprefix("CHR")
    if number := re.fullmatch(r"0*(\d+)(?:[.,]0+)?", name):
        return number[1]
    return "M" if name == "MT" else _REFSEQ_HUMAN.get(name.partition(".")[0], name)
