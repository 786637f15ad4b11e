"""Reading checkpoints, fetching them from a mock hub on loopback, and checking options."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file

from encoder_bench import FOLDERS, options_of, random_dna
from file_server import serve
from snpbench.encoders.checkpoints import fetch_weights
from snpbench.encoders.job import load_encoder
from snpbench.encoders.pieces import to_numpy
from snpbench.errors import UserError
from snpbench.storage import read_json

DNA = random_dna(120)


def embedded(kind, folder=None, **given):
    options = options_of(kind, checkpoint=folder and str(folder), **given)
    return to_numpy(load_encoder(options).embed([DNA])[0])


def take_tensors(folder):
    tensors = {k: v.clone() for k, v in load_file(folder / "model.safetensors").items()}
    (folder / "model.safetensors").unlink()
    return tensors


@pytest.mark.parametrize("kind", FOLDERS)
def test_a_bin_file_gives_the_same_even_if_its_tensors_are_strided(copy_of, kind):
    folder = copy_of(kind)
    expected = embedded(kind, folder)
    tensors = {
        k: v.mT.contiguous().mT if v.ndim > 1 else v for k, v in take_tensors(folder).items()
    }
    if kind == "enformer":  # the other of its two forms
        aliases = {k.replace("stem.", "_trunk.1."): v for k, v in tensors.items() if "stem." in k}
        plain = {k: v for k, v in tensors.items() if not k.startswith("_trunk")}
        tensors = plain if len(plain) < len(tensors) else plain | aliases
    torch.save(tensors, folder / "pytorch_model.bin")
    np.testing.assert_allclose(embedded(kind, folder), expected, atol=1e-6)


@pytest.mark.parametrize("kind", [*FOLDERS, "huggingface"])
@pytest.mark.parametrize("fault", ["missing", "misshapen"])
def test_a_missing_or_misshapen_tensor_is_an_error(copy_of, kind, fault):
    folder = copy_of("nt" if kind == "huggingface" else kind)
    tensors = take_tensors(folder)
    name = max(k for k, v in tensors.items() if ".1." in k and v.ndim == 2)
    spoilt = tensors.pop(name)[1:]
    tensors |= {name: spoilt} if fault == "misshapen" else {}
    save_file(tensors, folder / "model.safetensors", {"format": "pt"})
    named = "mismatch" if (kind, fault) == ("huggingface", "misshapen") else name.partition(".")[2]
    with pytest.raises(UserError, match=named):
        embedded(kind, folder)


def test_a_config_with_fewer_layers_than_the_weights_is_an_error(copy_of):
    config = copy_of("gpn") / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | {"n_layers": 7}))
    with pytest.raises(UserError, match=r"unknown tensor model\.encoder\.7"):
        embedded("gpn", config.parent)


class Trap:
    def __reduce__(self):
        return os.mkdir, ("unpickled",)


def test_a_bin_file_runs_no_code_and_a_cut_file_is_named(bench, copy_of):
    folder = copy_of("gpn")
    weights = folder / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-100])
    with pytest.raises(UserError, match=r"model\.safetensors cannot be read"):
        embedded("gpn", folder)
    weights.unlink()
    torch.save({"x": Trap()}, folder / "pytorch_model.bin")
    with pytest.raises(UserError, match="never unpickle"):
        embedded("gpn", folder)
    assert not Path("unpickled").exists()


def test_limits_and_mix_ups_are_explained(bench, tiny, tiny_options):
    with pytest.raises(UserError, match="is no hyenadna config"):
        embedded("hyenadna", tiny / "gpn")
    with pytest.raises(UserError, match="has 2 layers"):
        embedded("nt", tiny / "nt_v1", layer=20)
    with pytest.raises(UserError, match="device is cuda:99"):
        embedded("nt", tiny / "nt_v1", device="cuda:99")
    with pytest.raises(UserError, match="multiple of 256"):
        embedded("enformer", tiny / "enformer", input_length=2001)
    with pytest.raises(UserError, match=r"2,002 tokens.*1,026 at most. Lower piece_length"):
        bench.facts(
            tiny_options("hyenadna", piece_length="window"), bench.dataset({5000: [0]}), "ref"
        )


@pytest.fixture
def hub(bench, monkeypatch):
    with serve({}) as server:
        monkeypatch.setenv("HF_ENDPOINT", server.url)
        monkeypatch.setenv("HF_TOKEN", "none")
        yield server


def test_a_published_checkpoint_is_fetched_by_name_at_its_pin(hub, tiny):
    options = options_of("gpn")
    at = "/songlab/gpn-brassicales/resolve/eb9c35d0d18571abe84390d22e74f2b21d319ce3"
    hub.files |= {f"{at}/{path.name}": path.read_bytes() for path in (tiny / "gpn").iterdir()}
    fetch_weights(options)
    names = ["tokenizer.json", "config.json", "model.safetensors"]
    assert [path for path, _ in hub.requests] == [f"{at}/{name}" for name in names]
    assert set(read_json(options.weights_marker())["sha256"]) == set(names)
    np.testing.assert_array_equal(embedded("gpn"), embedded("gpn", tiny / "gpn"))


def test_another_hub_id_is_fetched_at_one_commit_with_its_weights_in_parts(hub, tiny, copy_of):
    folder, commit = copy_of("nt"), "1" * 40
    tensors = take_tensors(folder)
    parts = {name: f"model-0000{n % 2 + 1}-of-00002.safetensors" for n, name in enumerate(tensors)}
    for part in set(parts.values()):
        save_file({k: v for k, v in tensors.items() if parts[k] == part}, folder / part)
    (folder / "model.safetensors.index.json").write_text(json.dumps({"weight_map": parts}))
    listed = [path.name for path in folder.iterdir()] + ["tf_model.h5", "pytorch_model.bin"]
    listing = {"id": "lab/nt", "sha": commit, "siblings": [{"rfilename": n} for n in listed]}
    hub.files["/api/models/lab/nt/revision/main"] = json.dumps(listing).encode()
    hub.files |= {f"/lab/nt/resolve/{commit}/{p.name}": p.read_bytes() for p in folder.iterdir()}
    options = options_of("nt", checkpoint="lab/nt")
    fetch_weights(options)
    assert read_json(options.weights_marker())["commit"] == commit
    np.testing.assert_array_equal(embedded("nt", "lab/nt"), embedded("nt", tiny / "nt_v1"))


def test_a_refusing_hub_says_what_to_put_where_and_those_files_are_then_accepted(hub, tiny, caplog):
    options = options_of("hyenadna")
    with pytest.raises(UserError) as refusal:
        fetch_weights(options)
    for needed in (
        "config.json, model.safetensors",
        "tree/e8c1effa",
        str(options.folder.absolute()),
    ):
        assert needed in str(refusal.value)
    assert not options.weights_marker().exists()
    with pytest.raises(UserError, match="cannot be read"):
        load_encoder(options)  # never untrained weights in their place

    options.folder.mkdir(parents=True, exist_ok=True)
    for name in ("config.json", "model.safetensors"):
        shutil.copyfile(tiny / "hyenadna" / name, options.folder / name)
    hub.requests.clear()
    fetch_weights(options)
    assert options.weights_marker().exists()
    assert not hub.requests
    assert "differs from the published" in caplog.text


def test_random_weights_download_nothing_but_a_learned_tokenizer(hub, tiny):
    for kind in set(FOLDERS) - {"dnabert2"}:
        assert options_of(kind, weights="random").weights_marker() is None
    assert embedded("hyenadna", weights="random").shape == (120, 128)
    options = options_of("dnabert2", weights="random")
    path = f"/{options.hub_id}/resolve/{options.hub_revision}/tokenizer.json"
    hub.files[path] = (tiny / "dnabert2" / "tokenizer.json").read_bytes()
    fetch_weights(options)
    assert hub.requests == [(path, 0)]


@pytest.mark.parametrize(
    ("name", "given", "message"),
    [
        ("kmer", {"layer": 2}, "layer does not apply to kind kmer"),
        ("enformer", {"piece_length": 100}, "piece_length does not apply"),
        ("mine", {}, "say what kind it is"),
        ("mine", {"kind": "hyena"}, 'Did you mean "hyenadna"'),
        ("mine", {"kind": "huggingface"}, "needs checkpoint"),
        ("mine", {"kind": "python", "import_path": "no_such_module:X"}, "found no source"),
        ("mine", {"kind": "python", "import_path": "file.py"}, "is not package.module:Class"),
        ("nt", {"checkpoint": "no/such/folder"}, "is no folder"),
        ("nt", {"checkpoint": "genome"}, "lacks config.json, model.safetensors"),
        ("nt", {"seed": 3}, "set weights: random"),
        ("nt", {"resources": {"mem_mb": "8G"}}, "whole number"),
    ],
)
def test_options_that_cannot_work_are_refused(bench, name, given, message):
    with pytest.raises(ValueError, match=message):
        options_of(name, **given)


def test_only_options_that_change_vectors_decide_a_rerun():
    usual = options_of("nt").deciding()
    assert options_of("nt", shards=9, device="cpu", batch_size=1, conda="x").deciding() == usual
    changes = [{"layer": 3}, {"precision": "tf32"}, {"weights": "random"}, {"revision": "main"}]
    assert all(options_of("nt", **given).deciding() != usual for given in changes)


def test_steps_without_a_model_import_no_torch():
    modules = "embed store pending pooled tracks kmer onehot precomputed profile base_values"
    code = "".join(f"import snpbench.encoders.{name}\n" for name in modules.split())
    subprocess.run(
        [sys.executable, "-c", code + "import sys\nassert 'torch' not in sys.modules"], check=True
    )
