import pytest

from encoder_bench import Bench


@pytest.fixture
def bench(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Bench(tmp_path)


@pytest.fixture(scope="session")
def tiny(shared):
    return shared / "checkpoints" / "tiny"
