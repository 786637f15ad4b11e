import json

import pandas as pd
import pytest

from snpbench import fingerprints, storage
from snpbench.errors import UserError


def test_a_failed_write_leaves_the_old_file_and_no_litter(tmp_path):
    path = tmp_path / "x.txt"
    path.write_text("old")
    with pytest.raises(OSError, match="disk full"), storage.atomic(path) as scratch:
        scratch.write_text("ne")
        raise OSError("disk full")
    assert [(file, file.read_text()) for file in tmp_path.iterdir()] == [(path, "old")]


def test_files_of_a_later_release_are_refused(tmp_path, monkeypatch):
    (tmp_path / "x.json").write_text(json.dumps({"format_version": 99}))
    with monkeypatch.context() as later:
        later.setattr(storage, "FORMAT_VERSION", 99)
        storage.write_parquet(tmp_path / "x.parquet", pd.DataFrame({"a": [1]}))
    for read, name in ((storage.read_json, "x.json"), (storage.read_parquet, "x.parquet")):
        with pytest.raises(UserError, match="Upgrade snpbench"):
            read(tmp_path / name)


def test_a_formula_stays_text_and_numbers_stay_numbers(tmp_path):
    frame = pd.DataFrame({"name": ["=1+1", "-", None], "slope": [-1.5, None, 2.0]})
    storage.write_tsv(tmp_path / "x.tsv", frame)
    assert (tmp_path / "x.tsv").read_text() == "name\tslope\n'=1+1\t-1.5\n-\t\n\t2.0\n"


def test_a_large_file_is_hashed_once_until_it_changes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    reads = []
    monkeypatch.setattr(
        fingerprints, "sha256_of", lambda p: reads.append(p) or storage.sha256_of(p)
    )
    path = tmp_path / "genome.fa"
    path.write_bytes(b"A" * 5_000_000)
    first = fingerprints.content_hash(path)
    assert fingerprints.content_hash(path) == first and len(reads) == 1
    path.write_bytes(b"C" * 5_000_000)
    assert fingerprints.content_hash(path) != first
