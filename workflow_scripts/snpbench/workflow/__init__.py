"""What the Snakefile asks: which jobs, with which inputs, settings and resources."""
