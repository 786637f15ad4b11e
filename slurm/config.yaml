# snakemake --profile slurm --configfile CONFIG
#
# Edit the partitions and the account. On a cluster with no GPU, set `use_gpu: false` in CONFIG.
default-resources:
  slurm_partition: cpu # data, tuning and report jobs
  gpu_partition: gpu # embedding and network jobs, with one GPU each
  # slurm_account: my_lab # left out, Slurm's default for you is used
  disk_mb: 1000 # a constant: the default measures every input, which slows a dry run

executor: slurm
jobs: 200
local-cores: 2 # for downloads and small tables, on the login node
latency-wait: 60
scheduler: greedy

keep-going: true
retries: 2 # each retry doubles memory and time
rerun-incomplete: true

# Baselines and small classical fits share an allocation: ten to a job, two at a time.
group-components:
  small_fits: 10
resources:
  group_slots: 2
set-resource-scopes:
  group_slots: local
