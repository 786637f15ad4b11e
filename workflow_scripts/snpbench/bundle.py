"""Where the Snakefile and its folders are: the checkout, or the copy inside an installed wheel."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
_INSTALLED = _PACKAGE / "bundled"

ROOT = _INSTALLED if _INSTALLED.is_dir() else _PACKAGE.parents[1]
