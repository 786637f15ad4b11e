# One real tissue with the light encoders, for a laptop. Downloads the GTEx v8 eQTL archive
# (1.6 GB) and the hg38 genome, and needs nothing else.

genomes:
  hg38: {url: "https://hgdownload.soe.ucsc.edu/goldenPath/hg38/bigZips/hg38.2bit"}

tissues:
  Nerve_Tibial:
    table:
      url: "https://storage.googleapis.com/adult-gtex/bulk-qtl/v8/single-tissue-cis-qtl/GTEx_Analysis_v8_eQTL.tar"
      member: GTEx_Analysis_v8_eQTL/Nerve_Tibial.v8.egenes.txt.gz
    genome: hg38
    anchor: tss
    tasks: [sign, slope]
    lengths: [2001]

encoders: [onehot, kmer]
views: [pair, diff]
models: [svm, knn]
splits: [chromosome_cv, random]
seeds: [17]
