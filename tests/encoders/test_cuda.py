"""What only a GPU can show. With one, the other tests run on it too, since `device` is `auto`."""

import numpy as np
import pytest
import torch

from encoder_bench import FOLDERS, options_of, random_dna
from snpbench.encoders.job import load_encoder
from snpbench.encoders.pieces import Batches

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")


@pytest.mark.parametrize("kind", FOLDERS)
def test_cuda_equals_the_cpu_even_where_tf32_is_switched_on(bench, tiny_options, kind, monkeypatch):
    monkeypatch.setattr(torch.backends.cuda.matmul, "allow_tf32", True)
    assert load_encoder(tiny_options(kind)).device.type == "cuda"
    data, found = bench.dataset({10_500: [-900, 0, 17]}), []
    for device in ("cpu", "cuda"):
        bench.cache = bench.folder / device
        options = tiny_options(kind, device=device)
        found.append(np.hstack([bench.vectors(options, data, view) for view in ("pair", "diff")]))
    np.testing.assert_allclose(*found, atol=1e-5, rtol=0)


def test_a_batch_that_exhausts_the_card_is_halved():
    encoder = load_encoder(options_of("hyenadna", weights="random"))
    pieces = {str(n).encode(): random_dna(500, n) for n in range(512)}

    def means(batches):
        return [piece.mean for batch in batches.run(pieces) for piece in batch.values()]

    expected, squeezed = means(Batches(encoder, 8)), Batches(encoder, 512)
    torch.cuda.empty_cache()
    torch.cuda.set_per_process_memory_fraction(2**29 / torch.cuda.mem_get_info()[1])
    try:
        found = means(squeezed)
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert squeezed.most < 256
    np.testing.assert_allclose(found, expected, atol=1e-5, rtol=0)
