"""Validated settings. Nothing here imports a heavy library: the Snakefile loads it in every job."""
