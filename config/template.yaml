# Paths are relative to the folder in which you run snpbench.
# `snpbench check` says what it understood of this file; `snpbench run` runs it.

genomes:
  hg38: {path: ref/hg38.fa.gz} # FASTA or .2bit; or {url: ..., sha256: ...}

tissues: # a tissue, a cell type or any other set of QTLs
  my_tissue:
    table: my_qtls.tsv.gz # a path, a glob, a list, or {url: ..., member: ...}
    genome: hg38
    anchor: tss # each window's centre: tss, cpg or variant
    tasks: [sign, slope]
    lengths: [2001] # in bp, odd
    filters:
      max_qval: 0.05
      # min_abs_slope: 0.2
      # lead_per_anchor: true
    # Only for column names that are not recognised:
    # columns: {slope: my_beta}
    # Only for what the table lacks:
    # anchors: genes.gtf.gz
    # variants: genotypes.vcf.gz

encoders: [onehot, kmer] # also dnabert2, gpn, hyenadna, nt, enformer
views: [pair, diff] # also ref, the control that never sees ALT
models: [svm, xgboost] # also lightgbm, random_forest, knn, mlp, cnn, rnn, transformer
splits: [chromosome_cv, random] # verdicts rest on chromosome_cv or chromosome; also grouped
seeds: [17, 510, 1030]

# exclude:
#   - {encoder: onehot, view: diff}

# encoder_options:
#   nt: {shards: 4}
#   untrained: {kind: hyenadna, weights: random} # then add its name to `encoders`

# model_options:
#   xgboost: {grid: {n_estimators: [10, 50], max_depth: [2, 4]}}

use_gpu: true # whether embedding and network jobs ask a cluster for one
cache_dir: cache
