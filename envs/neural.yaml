# The four networks.
# On Linux, PyPI's torch is the CUDA build whichever machine installs it. Conda would choose by
# the hardware that it sees, and so give a login node a build that cannot use the GPU nodes.
channels: [conda-forge]
dependencies:
  - python=3.11
  - pip
  - pip:
      - charset-normalizer==3.5.3
      - numpy==2.4.6
      - pandas==3.1.2
      - pyarrow==27.0.0
      - pydantic==2.14.4
      - pyyaml==6.0.5
      - scikit-learn==1.9.1
      - scipy==1.17.1
      - threadpoolctl==3.8.0
      - torch==2.13.0
