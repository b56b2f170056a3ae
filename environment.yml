# The locked versions for conda users: conda env create -f environment.yml
name: hdrobust
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  - pip:
      - -c requirements.lock
      - -e .[pipeline]
