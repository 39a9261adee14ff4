name: Tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    name: ${{ matrix.os }}, Blender ${{ matrix.blender }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, windows-latest, macos-latest]
        blender: ["4.5", "5"]
        include:
          - { blender: "4.5", python: "3.11", also: "" }
          - { blender: "5", python: "3.13", also: build123d }
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - if: runner.os == 'Linux'
        run: source scripts/environment.sh && system_packages "${test_packages[@]}"
      - run: python -m pip install ".[step,gpu,train,test,lint]" "bpy==${{ matrix.blender }}.*" ${{ matrix.also }}
      - if: runner.os == 'Linux' && matrix.blender == '4.5'
        run: ruff check . && ruff format --check . && mypy
      # tests/test_package.py builds this system's zip, installs it into a clean profile and parses with it.
      - run: python -m pytest -q
      - run: python -m pytest -q tests/blender

  # The runner's own C++ runtime is newer than Blender's, so the job above cannot see what crashes on that.
  windows:
    name: Windows zips on the C++ runtime of Blender ${{ matrix.blender }}
    runs-on: windows-latest
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        blender: ["4.5", "5.2"]
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: python -m bundle.windows --blender ${{ matrix.blender }}
      - run: python -m bundle.windows --blender ${{ matrix.blender }} --cuda

  zips:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - run: python -m pip install packaging
      - run: python build.py --all
      - run: python -m bundle.inspection dist/*.zip
      - uses: actions/upload-artifact@v4
        with:
          name: zips
          path: dist/*.zip
          compression-level: 0
          retention-days: 7
