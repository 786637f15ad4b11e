import subprocess
import sys
from pathlib import Path

import pytest

from snpbench.config.models import CLASSICAL, KINDS, NETWORKS, ModelOptions, resolve_model
from snpbench.models.cost import estimate, fit_resources, refusal
from snpbench.storage import digest

LARGEST_CELL = (1121, 8 * 200_001, "bases", "chromosome")


def resolved(name, **given):
    return resolve_model(name, ModelOptions(**given))


def test_default_grids_are_the_methods():
    depths, decades = [*range(1, 11)], [1e-4, 1e-3, 1e-2, 0.1, 1, 10, 100, 1000]
    assert {name: list(resolved(name).grid.items()) for name in CLASSICAL} == {
        "xgboost": [
            ("n_estimators", [10, 42, 74, 106, 138, 171, 203, 235, 267, 300]),
            ("max_depth", depths),
        ],
        "lightgbm": [
            ("max_depth", [1, 6, 11, 17, 22, 28, 33, 39, 44, 50]),
            ("num_leaves", [2, 14, 26, 38, 50]),
        ],
        "random_forest": [
            ("n_estimators", [10, 31, 52, 73, 94, 115, 136, 157, 178, 200]),
            ("max_depth", depths),
        ],
        "knn": [("k", [3, 10, 30, 100, 122, 144, 166, 188, 211, 233, 255, 277, 300])],
        "svm": [("gamma", decades), ("C", decades)],
    }


def test_a_partial_grid_keeps_the_other_candidates_and_the_order():
    grid = resolved("svm", grid={"C": ["1e-2", 1, 1.0]}).grid
    assert list(grid.items()) == [("gamma", resolved("svm").grid["gamma"]), ("C", [0.01, 1.0])]
    assert resolved("knn", grid={"n_neighbors": 5}).grid == {"k": [5]}


@pytest.mark.parametrize(
    ("name", "given", "message"),
    [
        ("xgboost", {"grid": {"max_dept": [1]}}, 'Did you mean "max_depth"'),
        ("mlp", {"max_epoch": 3}, 'Did you mean "max_epochs"'),
        ("svm", {"max_epochs": 3}, '"max_epochs" does not apply to svm'),
        ("mlp", {"grid": {"hidden": [1]}}, '"grid" does not apply to mlp'),
        ("xgboost", {"learning_rate": 0.1}, "Write grid: {learning_rate: 0.1}"),
        ("constant", {"inner_folds": 3}, "does not apply"),
        ("xgboost", {"grid": {"max_depth": [2.5]}}, "whole number"),
        ("svm", {"grid": {"gamma": ["scale"]}}, "positive number"),
        ("svm", {"grid": {"C": []}}, "at least 1"),
        ("random_forest", {"grid": {"max_features": [7]}}, "sqrt, log2"),
        ("transformer", {"heads": 3}, "must divide"),
        ("mine", {"kind": "xgbost"}, 'Did you mean "xgboost"'),
        ("mine", {}, "give kind or estimator"),
        ("mine", {"kind": "sklearn"}, "give estimator"),
        ("mine", {"estimator": "Ridge"}, "not an import path"),
        ("svm", {"kind": "knn"}, "built in"),
    ],
)
def test_mistakes_are_refused(name, given, message):
    with pytest.raises(ValueError, match=message):
        resolved(name, **given)


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "sklearn"])
def test_resolved_options_survive_the_trip_to_a_job(kind):
    options = resolved(kind)
    again = ModelOptions.model_validate_json(options.model_dump_json())
    assert again == options == resolve_model(kind, again)


def test_the_fingerprint_sees_the_order_of_tuning_but_not_threads():
    def fingerprint(grid, **given):
        return digest(resolved("mine", estimator="a.B", grid=grid, **given).deciding())

    forwards, backwards = {"a": [1, 2], "b": [3, 4]}, {"b": [3, 4], "a": [1, 2]}
    assert fingerprint(forwards, threads=8) == fingerprint(forwards) != fingerprint(backwards)


def test_an_estimators_source_is_found_without_importing_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = [Path("lab/__init__.py"), Path("lab/trees.py"), Path("mine.py")]
    Path("lab").mkdir()
    for file in (*files, Path("unrelated.py")):
        file.write_text("raise SystemExit")
    both = {"sign": "mine:A", "slope": "lab.trees.B"}
    assert resolved("m", estimator=both).local_files() == files
    assert resolved("m", estimator="sklearn.linear_model.Ridge").local_files() == []


def test_the_largest_cell_refuses_the_mlp_until_its_limit_is_raised():
    needed, _ = estimate(resolved("mlp"), *LARGEST_CELL)
    assert needed > 25_000
    assert f"max_mem_mb: {needed}" in refusal(resolved("mlp"), *LARGEST_CELL)
    assert fit_resources(resolved("mlp"), *LARGEST_CELL)["mem_mb"] < 1000
    allowed = resolved("mlp", max_mem_mb=needed)
    assert refusal(allowed, *LARGEST_CELL) is None
    assert fit_resources(allowed, *LARGEST_CELL)["mem_mb"] > needed


def test_only_a_network_that_may_use_the_gpu_asks_for_less_time_on_one():
    def saving(options):
        cpu, gpu = (fit_resources(options, *LARGEST_CELL, on_gpu=on) for on in (False, True))
        return cpu["runtime"] - gpu["runtime"]

    assert saving(resolved("cnn")) > 0
    assert saving(resolved("cnn", device="cpu")) == saving(resolved("xgboost")) == 0


@pytest.mark.parametrize("kind", ["svm", "knn"])
def test_kernel_methods_fit_the_largest_cell_and_refuse_too_many_rows(kind):
    assert fit_resources(resolved(kind), *LARGEST_CELL)["mem_mb"] < 4000
    assert refusal(resolved(kind), 20_000, 2080, "dense", "random") is None
    assert "max_rows: 20001" in refusal(resolved(kind), 20_001, 2080, "dense", "random")


@pytest.mark.parametrize("kind", CLASSICAL + NETWORKS)
def test_requests_grow_with_the_fit(kind):
    sizes = (0, 0), (400, 100), (4000, 100), (4000, 4000)
    costs = [estimate(resolved(kind), *size, "dense", "random") for size in sizes]
    assert costs[0][0] <= costs[1][0] < costs[2][0] < costs[3][0]
    assert costs[1][1] < costs[2][1] < costs[3][1]


@pytest.mark.parametrize(
    ("modules", "absent"),
    [
        (["models.cost"], ["numpy"]),
        (
            ["evaluation.predict", "models.baselines"],
            ["scipy", "sklearn", "threadpoolctl", "pysam"],
        ),
        (["evaluation.states", "models.architectures"], ["sklearn", "xgboost", "torch._dynamo"]),
    ],
)
def test_jobs_import_only_what_they_need(modules, absent):
    imports = ", ".join(f"snpbench.{module}" for module in modules)
    script = f"import sys, {imports}; print([name for name in {absent} if name in sys.modules])"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"
