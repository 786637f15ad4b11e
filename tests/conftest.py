import os
from pathlib import Path

import pytest

# Tests run side by side, one to a core.
for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ.setdefault(variable, "1")


def need(present, reason):
    """Skip a test whose prerequisite is absent; in CI, where all are installed, fail it."""
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def require():
    return need


@pytest.fixture(scope="session")
def shared():
    """The folder of real data and reference checkpoints, which the project cannot redistribute."""
    default = Path(__file__).resolve().parents[2] / "shared"
    folder = Path(os.environ.get("SNPBENCH_TEST_DATA", default))
    need((folder / "data").is_dir(), f"no reference data at {folder}")
    return folder
