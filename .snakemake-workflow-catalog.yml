usage:
  mandatory-flags:
    desc: Name your config with --configfile. Without one, the workflow runs its simulated demo.
    flags: --configfile config/gtex_quickstart.yaml
  software-stack-deployment:
    conda: true
    apptainer: false
    apptainer+conda: false
  report: true
