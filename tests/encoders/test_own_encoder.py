"""A user's own encoders, beginning with the examples in the docs."""

import json
import re
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from encoder_bench import options_of, other_strand
from snpbench.config.encoders import EncoderOptions, resolve_encoder
from snpbench.data.rows import KEY, load_rows
from snpbench.errors import UserError

PAGE = (Path(__file__).parents[2] / "docs" / "own-encoder.md").read_text()
ROWS = {10_500: [-700, 0, 12], 20_000: [3]}


def example(language, word):
    return next(b for b in re.findall(f"```{language}\n(.*?)```", PAGE, re.DOTALL) if word in b)


def documented(name):
    given = yaml.safe_load(example("yaml", f"{name}:"))["encoder_options"][name]
    return resolve_encoder(name, EncoderOptions(**given))


def test_the_documented_class_counts_its_motifs(bench):
    Path("motifs.py").write_text(example("python", "class Motifs"))
    options, data = documented("motifs"), bench.dataset(ROWS)
    assert "motifs" not in sys.modules  # reading the config imports nothing of the user's
    words = options.arguments["motifs"]

    def density(dna):
        strands = f"{dna} {other_strand(dna)}"
        return np.array([len(re.findall(f"(?={word})", strands)) for word in words]) / 1002

    expected = [density(alt) - density(ref) for ref, alt in bench.alleles(data, 501, "pos")]
    assert np.any(expected)
    np.testing.assert_allclose(bench.vectors(options, data, "diff"), expected, atol=1e-8)


def test_the_documented_checkpoints_load(bench, copy_of):
    copy_of("nt", "models/my_model")
    copy_of("hyenadna", "models/tuned")
    data = bench.dataset(ROWS)
    native = options_of("nt", checkpoint="models/my_model", layer=1, piece_length=1000)
    vectors = bench.vectors(documented("my_model"), data, "pair")
    np.testing.assert_allclose(vectors, bench.vectors(native, data, "pair"), atol=1e-5)
    assert not np.allclose(vectors, bench.vectors(documented("my_control"), data, "pair"))
    assert bench.vectors(documented("tuned"), data, "pair").shape == (4, 64)


def test_the_documented_table_is_read(bench):
    data = bench.dataset(ROWS)
    shutil.copytree(data, "results/data/liver")
    exec(example("python", "to_parquet"), {})
    rows = load_rows(data, 2001)
    expected = [
        [r in "CG", r in "AG", a in "CG", a in "AG"] for r, a in rows[["ref", "alt"]].values
    ]
    np.testing.assert_array_equal(bench.vectors(documented("elsewhere"), data, "pair"), expected)
    assert bench.facts(documented("elsewhere"), data, "ref")["span"] == 1


@pytest.fixture
def table(bench):
    data = bench.dataset(ROWS)
    values = np.arange(16.0).reshape(4, 4) ** 2
    columns = pd.DataFrame(values, columns=["ref_0", "ref_1", "alt_0", "alt_1"])
    return data, load_rows(data, 2001)[KEY].join(columns), values


def precomputed(bench, data, frame, view):
    frame.to_csv("vectors.csv", index=False)
    return bench.vectors(options_of("precomputed", vectors="vectors.csv", shards=2), data, view)


SWAP = {"ref": "alt", "alt": "ref"}
SWAP |= {f"{one}_{n}": f"{other}_{n}" for one, other in SWAP.items() for n in (0, 1)}


@pytest.mark.parametrize(
    "rewrite",
    [
        lambda t: t.iloc[::-1, ::-1],
        lambda t: t.rename(columns=SWAP),
        lambda t: t.assign(chrom="1").drop(columns="anchor_id"),
        lambda t: pd.concat([t, t, t.assign(pos=5, ref_0=np.nan)]),
        lambda t: pd.concat([t.assign(length=2001), t.assign(length=501, ref_0=-1)]),
    ],
)
def test_precomputed_vectors_are_joined_by_key(bench, table, rewrite):
    data, frame, values = table
    np.testing.assert_array_equal(precomputed(bench, data, rewrite(frame), "pair"), values)
    diff = precomputed(bench, data, rewrite(frame), "diff")
    np.testing.assert_array_equal(diff, values[:, 2:] - values[:, :2])


def test_a_difference_is_negated_when_the_alleles_are_swapped(bench, table):
    data, frame, _ = table
    frame = frame[KEY].rename(columns=SWAP).assign(diff_0=[1, 2, 3, 4])
    assert precomputed(bench, data, frame, "diff").ravel().tolist() == [-1, -2, -3, -4]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda t: t.iloc[1:], r"lacks 1 of \d rows at length 2001, such as chr1 9800"),
        (lambda t: t.assign(alt_1=[1, None, 1, 1]), 'line 3, column "alt_1"'),
        (lambda t: pd.concat([t, t.assign(ref_0=-1)]), "two different vectors"),
        (lambda t: t.drop(columns="ref_1"), "a ref column for each alt column"),
        (lambda t: t.rename(columns={"ref_1": "ref_2"}), "skip or repeat"),
        (lambda t: t[KEY], "vector columns"),
        (lambda t: t[KEY].assign(diff_0=1), 'view "pair" needs ref and alt'),
    ],
)
def test_a_bad_table_is_refused(bench, table, spoil, message):
    with pytest.raises(UserError, match=message):
        precomputed(bench, table[0], spoil(table[1]), "pair")


@pytest.mark.parametrize(
    ("result", "given", "message"),
    [
        ("np.ones((1, 3))[:0]", {}, "gave 0 results"),
        ("[np.ones(len(s)) for s in batch]", {}, "one width whatever the length"),
        ("np.ones((len(batch), 1, 2, 3))", {}, r"shape \(1, 2, 3\)"),
        ("np.full((len(batch), 2), np.nan)", {}, "not finite"),
        ("0", {"layer": 3}, "unexpected keyword argument 'layer'"),
        ("0", {"import_path": "lib/mine.py:Mien"}, 'Did you mean "Mine"'),
    ],
)
def test_a_class_that_breaks_the_contract_is_told_how(bench, result, given, message):
    Path("lib").mkdir()
    Path("lib/mine.py").write_text(
        f"import numpy as np\nclass Mine:\n    def embed(self, batch):\n        return {result}\n"
    )
    options = options_of("python", **{"import_path": "lib/mine.py:Mine"} | given)
    with pytest.raises(UserError, match=message):
        bench.vectors(options, bench.dataset(ROWS), "pair")


def test_a_class_in_a_package_gets_its_checkpoint_layer_and_device(bench):
    for name, text in {
        "lab/__init__.py": "",
        "lab/unused.py": "",
        "lab/base.py": "import torch",
        "own/scale.txt": "7",
        "lab/model.py": """
from .base import torch
class Model:
    def __init__(self, checkpoint, layer, device):
        with open(checkpoint + "/scale.txt") as file:
            self.vector = torch.tensor([float(file.read()), layer], device=device)
    def embed(self, sequences):
        return self.vector.repeat(len(sequences), 3, 1)
""",
    }.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)
    options = options_of("python", import_path="lab.model.Model", checkpoint="own", layer=2)
    tracked = ["own/scale.txt", "lab/__init__.py", "lab/base.py", "lab/model.py"]
    assert options.local_files() == [Path(name) for name in tracked]
    assert bench.vectors(options, bench.dataset(ROWS), "ref").tolist() == [[7, 2]] * 4


def test_remote_code_runs_only_when_asked_for(bench, copy_of, monkeypatch):
    from transformers import dynamic_module_utils

    monkeypatch.setattr(dynamic_module_utils, "HF_MODULES_CACHE", str(bench.folder / "modules"))
    folder, data = copy_of("nt"), bench.dataset(ROWS)
    plain = bench.vectors(options_of("huggingface", checkpoint=str(folder)), data, "ref")
    (folder / "doubled.py").write_text(
        "from transformers import EsmModel\nopen('ran', 'w').close()\n"
        "class Doubled(EsmModel):\n    def forward(self, input_ids, attention_mask):\n"
        "        return (2 * super().forward(input_ids, attention_mask)[0],)\n"
    )
    config = json.loads((folder / "config.json").read_text())
    config["auto_map"] = {"AutoModel": "doubled.Doubled"}
    (folder / "config.json").write_text(json.dumps(config))
    with pytest.raises(UserError, match="trust_remote_code: true"):
        bench.vectors(options_of("huggingface", checkpoint=str(folder)), data, "ref")
    assert not Path("ran").exists()
    trusted = options_of("huggingface", checkpoint=str(folder), trust_remote_code=True)
    np.testing.assert_allclose(bench.vectors(trusted, data, "ref"), 2 * plain, atol=1e-5)
