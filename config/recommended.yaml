# The paper's data and grid, plus what a sound conclusion needs: a k-mer control, the `ref` and
# `diff` views, and cross-validation over chromosomes. In the same working directory it reuses
# every run of paper.yaml, so keep the two files' tissues and options alike.

genomes:
  hg38: {url: "https://hgdownload.soe.ucsc.edu/goldenPath/hg38/bigZips/hg38.2bit"}
  hg19: {url: "https://hgdownload.soe.ucsc.edu/goldenPath/hg19/bigZips/hg19.2bit"}

tissues:
  Esophagus_Mucosa: &eqtl
    table:
      url: &gtex "https://storage.googleapis.com/adult-gtex/bulk-qtl/v8/single-tissue-cis-qtl/GTEx_Analysis_v8_eQTL.tar"
      member: GTEx_Analysis_v8_eQTL/Esophagus_Mucosa.v8.signif_variant_gene_pairs.txt.gz
    finemapping:
      url: "https://storage.googleapis.com/adult-gtex/bulk-qtl/v8/fine-mapping-cis-eqtl/GTEx_v8_finemapping_CAVIAR.tar"
      member: GTEx_v8_finemapping_CAVIAR/CAVIAR_Results_v8_GTEx_LD_HighConfidentVariants.gz
    genome: hg38
    anchor: tss
    tasks: [sign, slope]
    lengths: [2001, 20001, 200001]
    filters: {min_pip: 0.9, min_abs_slope: 0.2}
  Heart_Left_Ventricle:
    <<: *eqtl
    table:
      url: *gtex
      member: GTEx_Analysis_v8_eQTL/Heart_Left_Ventricle.v8.signif_variant_gene_pairs.txt.gz
  Nerve_Tibial:
    <<: *eqtl
    table:
      url: *gtex
      member: GTEx_Analysis_v8_eQTL/Nerve_Tibial.v8.signif_variant_gene_pairs.txt.gz

  CD4: &meqtl
    table:
      path: resources/gwama_cis_random_CD4T_chr*_n2.out
      obtain: &epic the meQTL EPIC database (https://epicmeqtl.kcl.ac.uk/), one file a chromosome
    anchors:
      path: resources/infinium-methylationepic-v-1-0-b5-manifest-file.csv
      obtain: Illumina's product files for the Infinium MethylationEPIC v1.0 array
    genome: hg19
    anchor: cpg
    tasks: [slope]
    lengths: [20001]
    filters: {balance_signs: true, max_rows: 3967}
  Monocytes:
    <<: *meqtl
    table:
      path: resources/gwama_cis_random_Mono_chr*_n2.out
      obtain: *epic
    filters: {balance_signs: true, max_rows: 5018}

encoders: [onehot, kmer, dnabert2, gpn, hyenadna, nt, enformer]
views: [pair, ref, diff]
models: [xgboost, lightgbm, random_forest, knn, svm, mlp, cnn, rnn, transformer]
splits: [chromosome, random, chromosome_cv]
seeds: [17, 510, 1030]

# Embedding jobs for each tissue and length, to run side by side.
encoder_options:
  dnabert2: {shards: 2}
  gpn: {shards: 2}
  nt: {shards: 4}
  enformer: {shards: 4}

# The widest cells (one-hot at 200,001 bp, Enformer on the meQTLs) exceed the default limit.
# Each job asks only for what it needs.
model_options:
  xgboost: {max_mem_mb: 48000}
  lightgbm: {max_mem_mb: 32000}
  mlp: {max_mem_mb: 64000}

encoder_profile: true
report:
  compare_with_paper: true

case_study:
  task: slope
  tissue: Monocytes
  length: 20001
  encoder: enformer
  view: pair
  model: transformer
  split: random
  genes: {url: "https://hgdownload.soe.ucsc.edu/goldenPath/hg19/bigZips/genes/hg19.refGene.gtf.gz"}
  # Bring these, on hg19, for the promoter, enhancer and enrichment panels.
  # promoters: resources/chromatin_states.hg19.bed.gz
  # promoter_states: [1_TssA]
  # enhancers: resources/enhancers.hg19.bed.gz
  # gene_sets: resources/go_bp.symbols.gmt
