# The demo. Its genome, QTLs and annotation are SIMULATED, and its grids are cut short for speed.

genomes:
  simulated: results/simulated/genome.fa.gz

tissues:
  # Variants that make or break planted motifs: a signal that carries across chromosomes.
  simulated_motif:
    table: results/simulated/motif.tsv
    genome: simulated
    anchor: variant
    tasks: [sign]
    lengths: [101]
    simulated: true
  # Linked variants that only share their CpG's effect: nothing to learn, and much to leak.
  simulated_linked:
    table: results/simulated/linked.tsv
    genome: simulated
    anchor: cpg
    tasks: [slope]
    lengths: [501]
    simulated: true

encoders: [onehot, kmer]
views: [pair, diff]
models: [xgboost, lightgbm, random_forest, knn, svm, mlp, cnn, rnn, transformer]
splits: [chromosome_cv, random]
seeds: [17]

exclude:
  - {encoder: onehot, view: diff}
  - {encoder: kmer, view: pair}

model_options:
  xgboost: {grid: {n_estimators: [20, 60], max_depth: [2, 4]}, inner_folds: 3}
  lightgbm: {grid: {max_depth: [2, 6], num_leaves: [8], n_estimators: [50]}, inner_folds: 3}
  random_forest: {grid: {n_estimators: [50], max_depth: [4, 10]}, inner_folds: 3}
  svm: {grid: {gamma: [0.1, 1], C: [1, 10]}}
  mlp: {hidden: [64, 32], max_epochs: 20}
  cnn: {filters: [4, 8], max_epochs: 8}
  rnn: {max_steps: 8, max_epochs: 20}
  transformer: {units: 32, layers: 1, heads: 4, max_steps: 4, learning_rate: 0.001, max_epochs: 20}

encoder_profile: true

case_study:
  task: slope
  tissue: simulated_linked
  length: 501
  encoder: onehot
  view: pair
  model: mlp
  split: random
  promoters: results/simulated/states.bed
  promoter_states: [promoter]
  enhancers: results/simulated/states.bed
  enhancer_states: [enhancer]
  genes: results/simulated/genes.bed
  gene_sets: results/simulated/gene_sets.gmt

predict:
  task: sign
  tissue: simulated_motif
  length: 101
  encoder: kmer
  view: diff
  model: svm
  variants: results/simulated/new_variants.vcf
