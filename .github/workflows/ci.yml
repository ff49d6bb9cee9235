name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    strategy:
      fail-fast: false
      matrix:
        # The second runs the NEON code.
        os: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      # It installs the CUDA tools. The CUDA checks are skipped on ARM.
      - uses: mamba-org/setup-micromamba@v2
        if: runner.arch == 'X64'
        with:
          init-shell: none
      - run: rustup toolchain install 1.100 --profile minimal --component clippy,rustfmt
      - run: rustup default 1.100
      - run: .ci/run
        env:
          # nvcc 12.0 cannot read the headers of a newer GCC.
          NVCC_PREPEND_FLAGS: -ccbin g++-12
