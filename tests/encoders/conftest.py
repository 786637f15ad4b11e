import os
import shutil
import sys

import pytest

from encoder_bench import FOLDERS, Bench, options_of


@pytest.fixture
def bench(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield Bench(tmp_path)
    for name, module in list(sys.modules.items()):
        if str(vars(module).get("__file__") if module else "").startswith(str(tmp_path) + os.sep):
            del sys.modules[name]


@pytest.fixture(scope="session")
def tiny(shared):
    return shared / "checkpoints" / "tiny"


@pytest.fixture
def tiny_options(tiny):
    """Options for a kind's tiny checkpoint. `huggingface` reads NT's."""

    def make(kind, **given):
        return options_of(kind, checkpoint=str(tiny / FOLDERS.get(kind, "nt_v1")), **given)

    return make


@pytest.fixture
def copy_of(tiny, tmp_path):
    """A tiny checkpoint that a test may change."""

    def copy(kind, name="checkpoint"):
        (tmp_path / name).mkdir(parents=True)
        for path in (tiny / FOLDERS[kind]).iterdir():
            if not path.name.startswith("expected"):
                shutil.copyfile(path, tmp_path / name / path.name)
        return tmp_path / name

    return copy
