# This workflow has never run. It has been checked with actionlint only, and the tests have never run on real Windows
# or on macOS, so expect its first runs to find faults.
#
# .ci/run also drives a real Blender window and runs the Windows zip under Wine, which this workflow leaves out.
# The tests that need real recordings skip themselves, since the recordings are not part of the project.
name: Tests

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

jobs:
  lint:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
          cache: pip
      - run: python -m pip install torch==2.13.0 --index-url https://download.pytorch.org/whl/cpu
      - run: python -m pip install -e ".[lint,train,test]"
      - run: ruff check .
      - run: ruff format --check .
      - run: mypy
      - run: lint-imports

  test:
    name: test (${{ matrix.os }}, Python ${{ matrix.python }})
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        # The tests fetch the bpy that suits their Python: 4.5 for 3.11, and 5.2 for 3.13. GitHub sets CI=true, so
        # they fail, and do not skip, if it cannot be installed. The macOS zip needs Apple silicon.
        os: [ubuntu-24.04, windows-2025, macos-15]
        python: ["3.11"]
        include:
          - os: ubuntu-24.04
            python: "3.13"
    steps:
      - name: Keep the line endings that are committed
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # a test installs the package from a clone of the checkout
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
          cache: pip
      - name: Install the libraries that bpy needs, and torch for the training tests
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update -qq
          sudo apt-get install -y -qq --no-install-recommends \
            libgl1 libsm6 libxfixes3 libxi6 libxkbcommon0 libxrender1 libegl1 libegl-mesa0 libgl1-mesa-dri
          python -m pip install torch==2.13.0 --index-url https://download.pytorch.org/whl/cpu
          python -m pip install -e ".[train]"
      - run: python -m pip install -e ".[test]"
      - name: Test
        if: runner.os == 'Linux'
        run: python -m pytest -ra --ignore tests/windows -k "not godot_finds"
      - name: Test, without drawing, for which only Linux has a software driver
        if: runner.os != 'Linux'
        run: python -m pytest -ra --ignore tests/windows -k "not draw_on_the_gpu and not godot_finds"

  zips:
    runs-on: ubuntu-24.04 # any system can build the zip of any other
    timeout-minutes: 20
    strategy:
      fail-fast: false
      matrix:
        platform: [linux-x64, windows-x64, macos-arm64]
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: python build_addon.py --platform ${{ matrix.platform }}
      - uses: actions/upload-artifact@v4
        with:
          name: takewright-${{ matrix.platform }}
          path: dist/*.zip
          if-no-files-found: error
          compression-level: 0
