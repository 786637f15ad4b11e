"""The published checkpoints, about 4 GB. Set SNPBENCH_REAL_WEIGHTS to a folder to keep them in."""

import json
import os

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from encoder_bench import FOLDERS, options_of, random_dna
from snpbench.encoders.checkpoints import fetch_weights
from snpbench.encoders.dna import substitute
from snpbench.encoders.job import load_encoder
from snpbench.encoders.pieces import to_numpy
from snpbench.storage import sha256_of

FOLDER = os.environ.get("SNPBENCH_REAL_WEIGHTS")
WIDTHS = {"dnabert2": 768, "gpn": 512, "hyenadna": 128, "nt": 1280, "nt_v2": 512, "enformer": 5313}

pytestmark = [
    pytest.mark.real_weights,
    pytest.mark.skipif(not FOLDER, reason="set SNPBENCH_REAL_WEIGHTS to download real weights"),
]


@pytest.fixture
def fetched(monkeypatch):
    monkeypatch.chdir(FOLDER)

    def fetch(kind):
        fetch_weights(options := options_of(kind))
        return options

    return fetch


@pytest.mark.parametrize("kind", FOLDERS)
def test_the_published_checkpoint_loads_and_feels_a_variant(fetched, kind):
    options = fetched(kind)
    if options.published.sha256:
        weights = options.folder / options.published.weights_file
        assert sha256_of(weights) == options.published.sha256
    dna = substitute(random_dna(501), 250, "A")
    ref, alt = map(to_numpy, load_encoder(options).embed([dna, substitute(dna, 250, "C")]))
    assert ref.shape[1] == WIDTHS[kind]
    assert 0 < np.linalg.norm(alt.mean(0) - ref.mean(0)) < np.linalg.norm(ref.mean(0))


def test_gpn_gives_the_logits_that_its_makers_published(fetched, shared):
    check = json.loads(
        (shared / "checkpoints/real-configs/gpn/real_weights_check.json").read_text()
    )
    options = fetched("gpn")
    model = load_encoder(options.model_copy(update={"device": "cpu"}))
    model.tensors |= {
        name: tensor
        for name, tensor in load_file(options.folder / "model.safetensors").items()
        if name.startswith("cls.")
    }
    ids = torch.tensor(model.tokenize(check["sequence"]))
    ids[check["masked_position"]] = check["mask_id"]
    state = model.forward(ids[None])[0, check["masked_position"]]
    state = torch.nn.functional.gelu(model.linear("cls.decoder.0", state))
    logits = model.linear("cls.decoder.3", model.norm("cls.decoder.2", state, 1e-5))
    np.testing.assert_allclose(logits[3:], check["logits_acgt"], atol=5e-3)
