"""Forward passes, counted where the model is called."""

import logging
import shutil
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

from encoder_bench import options_of
from snpbench.encoders import cache, pooled
from snpbench.encoders.network import Network
from snpbench.errors import UserError

COUNTER = """
import os, signal, time
from pathlib import Path
import numpy as np

class Counter:
    def __init__(self):
        self.calls = 0

    def embed(self, sequences):
        self.calls += 1
        if self.calls == int(os.environ.get("DIE_AT", 0)):
            os.kill(os.getpid(), signal.SIGKILL)
        if self.calls == 2 and "MEET" in os.environ:  # both jobs have written, and neither is done
            Path(f"here{os.getpid()}").touch()
            for _ in range(6000):
                if len(list(Path().glob("here*"))) == 2:
                    break
                time.sleep(0.01)
        if len(sequences) > int(os.environ.get("FITS", 10**6)):
            raise RuntimeError("CUDA out of memory. Tried to allocate 2.00 GiB")
        with open("passes", "a") as file:
            file.write("x" * len(sequences))
        return [np.tile([s.count(base) for base in "ACGT"], 64) for s in sequences]
"""
ROWS = {10_000: [-900, -3, 0, 400], 20_000: [1, 2, 3]}  # 2 x 5 pieces + 7 variants


@pytest.fixture
def counter(bench):
    (bench.folder / "counter.py").write_text(COUNTER)
    return options_of("python", import_path="counter:Counter", batch_size=2)


def passes():
    """Since the last call."""
    path = Path("passes")
    count = len(path.read_text()) if path.exists() else 0
    path.unlink(missing_ok=True)
    return count


def start(bench, options, data, out):
    flags = {
        "data": data,
        "genome": bench.genome,
        "length": 2001,
        "options": options.model_dump_json(),
        "part": "window",
        "shard": 0,
        "shards": 1,
        "cache-dir": bench.cache,
        "threads": 1,
        "out": out,
    }
    given = [f"--{name}={value}" for name, value in flags.items()]
    return subprocess.Popen([sys.executable, "-m", "snpbench.cli.jobs", "embed", *given])


def test_n_variants_take_p_plus_n_passes_and_nothing_is_embedded_twice(bench, counter):
    data = bench.dataset(ROWS, [2001, 4001])
    assert bench.pending(counter, data, data) == 17
    facts = bench.facts(counter, data, "pair")
    assert passes() == facts["passes"] == facts["passes_run"] == 17

    assert bench.facts(counter, data, "ref")["passes"] == 10
    bench.facts(counter.model_copy(update={"shards": 3}), bench.dataset(ROWS), "pair")
    assert passes() == bench.pending(counter, data) == 0

    bench.facts(counter, bench.dataset(ROWS | {20_000: [1, 2, 3, 4]}), "pair")
    assert passes() == 1
    bench.facts(counter, data, "pair", 4001)  # six new pieces an anchor, and one holds a variant
    assert passes() == 2 * 6 + 1
    bench.facts(counter, data, "diff")  # the variant on its anchor has both its pieces already
    assert passes() == 2 * 6


def test_a_killed_job_resumes_with_only_the_missing_passes(bench, counter, monkeypatch):
    data = bench.dataset(ROWS)
    with monkeypatch.context() as patch:
        patch.setenv("DIE_AT", "4")
        assert start(bench, counter, data, "killed.npz").wait() == -9
    done = passes()
    assert 0 < done == 17 - bench.pending(counter, data)
    assert not Path("killed.npz").exists()
    resumed = bench.vectors(counter, data, "pair")
    assert passes() == 17 - done
    shutil.rmtree(bench.cache)
    np.testing.assert_array_equal(resumed, bench.vectors(counter, data, "pair"))


def test_two_jobs_filling_the_cache_at_once_lose_nothing(bench, counter, monkeypatch):
    one, other = bench.dataset(ROWS), bench.dataset({20_000: [1], 40_000: [5]})
    with monkeypatch.context() as patch:
        patch.setenv("MEET", "1")
        jobs = [start(bench, counter, data, f"{data.name}.npz") for data in (one, other)]
    assert [job.wait() for job in jobs] == [0, 0]
    assert len(list(bench.cache.rglob("*.vectors"))) == 2
    passes()
    for data in (one, other):
        with np.load(f"{data.name}.npz") as shard:
            np.testing.assert_array_equal(bench.vectors(counter, data, "pair"), shard["values"])
    assert passes() == 0


@pytest.mark.parametrize(
    ("suffix", "damage", "lost"),
    [
        (".vectors", lambda data: data[:-1100], 2),
        (".vectors", lambda data: data[:5], 17),
        (".vectors", lambda data: data[:500] + b"?" + data[501:], 1),
        (".vectors", lambda data: data[:-1032] + bytes(1032), 1),
        (".keys", lambda data: data[:-20], 2),
        (".keys", lambda data: data[16:32] + data[:16] + data[32:], 2),
        (".keys", lambda data: b"", 17),
    ],
)
def test_a_damaged_cache_costs_only_its_damaged_records(bench, counter, suffix, damage, lost):
    data = bench.dataset(ROWS)
    expected = bench.vectors(counter, data, "pair")
    (file,) = bench.cache.rglob(f"*{suffix}")
    file.write_bytes(damage(file.read_bytes()))
    passes()
    for again in (lost, 0):
        np.testing.assert_array_equal(bench.vectors(counter, data, "pair"), expected)
        assert passes() == again


def test_an_edit_to_the_class_or_to_a_module_it_imports_redoes_every_pass(bench, counter):
    data = bench.dataset(ROWS)
    Path("helper.py").write_text("SCALE = 1\n")
    for path, line in (("counter.py", ""), ("counter.py", "import helper"), ("helper.py", "#")):
        Path(path).write_text(Path(path).read_text() + line + "\n")
        bench.facts(counter, data, "pair")
        assert passes() == 17
    assert [path.name for path in counter.local_files()] == ["counter.py", "helper.py"]


def test_another_checkpoint_or_layer_redoes_every_pass_but_a_moved_one_none(
    bench, copy_of, monkeypatch
):
    from safetensors.torch import load_file, save_file

    embedded, embed = [], Network.embed
    monkeypatch.setattr(Network, "embed", lambda self, s: embedded.extend(s) or embed(self, s))

    def count(folder, **given):
        embedded.clear()
        bench.facts(options_of("hyenadna", checkpoint=str(folder), **given), data, "pair")
        return len(embedded)

    data, folder = bench.dataset(ROWS), copy_of("hyenadna")
    assert count(folder) == 17
    assert count(copy_of("hyenadna", "elsewhere"), device="cpu", batch_size=3) == 0
    assert count(folder, strands="both") == 17  # the other strand alone
    assert count(folder, layer=1) == 17
    tensors = {k: v.clone() for k, v in load_file(folder / "model.safetensors").items()}
    tensors["hyena.backbone.ln_f.bias"] += 1
    save_file(tensors, folder / "model.safetensors")
    assert count(folder) == 17


def test_enformer_reads_each_anchor_once_for_every_view(bench, tiny_options, monkeypatch):
    from snpbench.encoders.enformer import Enformer

    calls, read, finish = [], Enformer.read, Enformer._finish
    monkeypatch.setattr(Enformer, "read", lambda *a: calls.append("read") or read(*a))
    monkeypatch.setattr(Enformer, "_finish", lambda *a: calls.append("finish") or finish(*a))
    data, options = bench.dataset(ROWS), tiny_options("enformer")
    assert bench.pending(options, data) == 2 + 7
    for view in ("pair", "diff", "ref"):
        bench.facts(options, data, view)
    assert (calls.count("read"), calls.count("finish")) == (2, 2 + 7)
    assert bench.pending(options, data) == 0


@pytest.mark.parametrize(("kind", "expected"), [("nt", 17), ("enformer", 9), ("kmer", 0)])
def test_passes_are_foreseen_before_the_weights_are_fetched(bench, kind, expected):
    assert bench.pending(options_of(kind), bench.dataset(ROWS)) == expected


def test_the_batch_is_halved_until_it_fits(bench, counter, monkeypatch, caplog):
    caplog.set_level(logging.INFO, "snpbench")
    data, large = bench.dataset(ROWS), counter.model_copy(update={"batch_size": 64})
    monkeypatch.setenv("FITS", "0")
    with pytest.raises(UserError, match="does not fit in memory"):
        bench.facts(large, data, "pair")
    monkeypatch.setenv("FITS", "2")
    bench.facts(large, data, "pair")
    assert passes() == 17
    assert "out of memory" in caplog.text
    assert "17 of 17 passes" in caplog.text
    assert "a second, 0:00:00 left" in caplog.text


def test_memory_does_not_follow_the_number_of_vectors(bench, monkeypatch):
    Path("wide.py").write_text(
        "import numpy as np\nclass Wide:\n"
        "    def embed(self, sequences):\n        return np.ones((len(sequences), 2048))\n"
    )
    monkeypatch.setattr(pooled, "_PIECES_AT_ONCE", 64)
    monkeypatch.setattr(cache, "_UNSORTED_AT_MOST", 100)
    options, peaks = options_of("python", import_path="wide:Wide"), []
    for anchors in (10, 10, 100):  # the first run pays for imports
        data = bench.dataset({1500 + 251 * n: range(10) for n in range(anchors)})
        shutil.rmtree(bench.cache, ignore_errors=True)
        tracemalloc.start()
        bench.manifest(options, data, "pair")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    more_output = 900 * 2 * 2048 * 4
    assert peaks[2] - peaks[1] < more_output / 10
    assert bench.pending(options, data) == 0
