# Tables, statistics, figures and the page.
channels: [conda-forge]
dependencies:
  - python=3.11
  - pip
  - pip:
      - charset-normalizer==3.5.3
      - huggingface-hub==0.36.2
      - jinja2==3.1.6
      - matplotlib==3.11.2
      - numpy==2.4.6
      - openpyxl==3.1.5
      - pandas==3.1.2
      - py2bit==1.0.1
      - pyarrow==27.0.0
      - pydantic==2.14.4
      - pysam==0.24.1
      - pyyaml==6.0.5
      - requests==2.34.2
      - scikit-learn==1.9.1
      - scipy==1.17.1
