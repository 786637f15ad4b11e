# Enformer.
# On Linux, PyPI's torch is the CUDA build whichever machine installs it. Conda would choose by
# the hardware that it sees, and so give a login node a build that cannot use the GPU nodes.
channels: [conda-forge]
dependencies:
  - python=3.11
  - pip
  - pip:
      - charset-normalizer==3.5.3
      - enformer-pytorch==0.8.12
      - huggingface-hub==0.36.2
      - numpy==2.4.6
      - openpyxl==3.1.5
      - pandas==3.1.2
      - py2bit==1.0.1
      - pyarrow==27.0.0
      - pydantic==2.14.4
      - pysam==0.24.1
      - pyyaml==6.0.5
      - requests==2.34.2
      - safetensors==0.8.0
      - tokenizers==0.22.2
      - torch==2.13.0
      - transformers==4.56.2
