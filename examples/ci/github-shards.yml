# A large suite on several machines. Save it as .github/workflows/perfgate.yml, and require the job `gate`.
# Replace YOUR_ORG_NAME/perfgate@COMMIT with your copy of perfgate.
# The jobs `archive` and `dashboard` of github.yml can follow these unchanged.
name: perfgate

on:
  pull_request:
  merge_group:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  shard:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        index: [1, 2, 3]
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # The base is a merge base, so it needs history.
      # Install your project's toolchain and dependencies here.
      - id: perfgate
        uses: YOUR_ORG_NAME/perfgate@COMMIT
        with:
          shard: ${{ matrix.index }}/${{ strategy.job-total }}
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: perfgate-shard-${{ matrix.index }}
          path: ${{ steps.perfgate.outputs.report }}
          overwrite: true

  gate:
    needs: shard
    if: ${{ always() }} # GitHub counts a required job that was skipped as passed.
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: YOUR_ORG_NAME/perfgate@COMMIT
        with:
          install-only: true
      - uses: actions/download-artifact@v4
        with:
          pattern: perfgate-shard-*
          merge-multiple: true
          path: ${{ runner.temp }}/shards
      - run: perfgate merge "$RUNNER_TEMP"/shards/*.json
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: perfgate-report
          path: reports/*.json
          overwrite: true
