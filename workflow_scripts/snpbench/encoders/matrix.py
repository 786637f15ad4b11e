"""Feature matrices as the models see them: dense, or bases that expand to one-hot on demand."""

from dataclasses import dataclass

import numpy as np

BASES = "ATCG"  # the one-hot channels, and the codes 0-3; N is code 4
N_CODE = 4
_CHANNELS = np.eye(N_CODE + 1, len(BASES), dtype=np.float32)


@dataclass(frozen=True)
class DenseMatrix:
    """(rows, width) float32 vectors."""

    values: np.ndarray

    @property
    def shape(self) -> tuple[int, int]:
        return self.values.shape[0], self.values.shape[1]

    def take(self, rows: np.ndarray) -> "DenseMatrix":
        return DenseMatrix(self.values[rows])

    def dense(self) -> np.ndarray:
        return self.values


@dataclass(frozen=True)
class OneHotMatrix:
    """One-hot windows, held as bases. Column 4 * position + channel; alt follows ref in a pair."""

    windows: np.ndarray  # (anchors, length) uint8 codes of the reference
    window_of: np.ndarray  # (rows,) index into windows
    offsets: np.ndarray  # (rows,) the variant's position in its window
    alts: np.ndarray  # (rows,) code of the ALT base
    pair: bool  # False for the ref view

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.window_of), self.windows.shape[1] * len(BASES) * (1 + self.pair)

    def take(self, rows: np.ndarray) -> "OneHotMatrix":
        return OneHotMatrix(
            self.windows, self.window_of[rows], self.offsets[rows], self.alts[rows], self.pair
        )

    def codes(self) -> np.ndarray:
        """(rows, width / 4) uint8 codes."""
        ref = self.windows[self.window_of]
        if not self.pair:
            return ref
        both = np.hstack([ref, ref])
        both[np.arange(len(ref)), ref.shape[1] + self.offsets] = self.alts
        return both

    def dense(self) -> np.ndarray:
        return _CHANNELS[self.codes()].reshape(self.shape)


Matrix = DenseMatrix | OneHotMatrix
