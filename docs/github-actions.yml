# A regression in three shards. Copy this file to .github/workflows/, set the repository variable
# PINWRIGHT_GIT to the URL of Pinwright's repository, and put your bench in place of bench.toml.
name: Regression

on: [push, pull_request]

permissions:
  contents: read

env:
  PACKAGES: verilator g++ libclang-dev zlib1g-dev liblz4-dev

jobs:
  install:
    runs-on: ubuntu-24.04
    steps:
      - run: sudo apt-get update && xargs sudo apt-get install --yes <<<"$PACKAGES"
      - run: cargo install --locked --root tools --git "$PINWRIGHT_GIT" pinwright
        env:
          PINWRIGHT_GIT: ${{ vars.PINWRIGHT_GIT }}
      - uses: actions/upload-artifact@v4
        with:
          name: pinwright
          path: tools/bin/pinwright

  shard:
    needs: install
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3]
    env:
      SHARD: ${{ matrix.shard }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: pinwright
      - run: sudo install pinwright /usr/local/bin
      - run: sudo apt-get update && xargs sudo apt-get install --yes <<<"$PACKAGES"
      - run: pinwright regress bench.toml --seeds 12 --code-coverage --shard "$SHARD/3" --out "shard-$SHARD"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: shard-${{ matrix.shard }}
          path: shard-${{ matrix.shard }}

  merge:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    steps:
      # With the sources and Verilator, the report can draw the cycles around each failure.
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          path: artifacts
      - run: sudo install artifacts/pinwright/pinwright /usr/local/bin && mv artifacts/shard-* .
      - run: sudo apt-get update && xargs sudo apt-get install --yes <<<"$PACKAGES"
      - run: pinwright merge shard-1 shard-2 shard-3 --goal 90 --out results
      - run: pinwright report results
        if: ${{ !cancelled() }}
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: results
          path: results
