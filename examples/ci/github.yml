# The gate, the archive and the published dashboard. Save it as .github/workflows/perfgate.yml.
# Replace YOUR_ORG_NAME/perfgate@COMMIT with your copy of perfgate, and set Pages' source to GitHub Actions.
name: perfgate

on:
  pull_request:
  merge_group:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # The base is a merge base, so it needs history.
      # Install your project's toolchain and dependencies here.
      - uses: YOUR_ORG_NAME/perfgate@COMMIT
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: perfgate-report
          path: reports/*.json
          overwrite: true

  # A job of its own, so that the code under test never holds a token that can write.
  archive:
    needs: gate
    if: ${{ !cancelled() && github.event_name == 'push' }}
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - uses: YOUR_ORG_NAME/perfgate@COMMIT
        with:
          install-only: true
      - uses: actions/download-artifact@v4
        with:
          name: perfgate-report
          path: reports
      - run: perfgate sync

  dashboard:
    needs: archive
    if: ${{ !cancelled() && needs.archive.result == 'success' }}
    runs-on: ubuntu-latest
    concurrency: perfgate-dashboard
    permissions:
      contents: read
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.publish.outputs.page_url }}
    steps:
      - uses: actions/checkout@v4
        with:
          ref: main
          fetch-depth: 0 # Series are in commit order.
      - uses: YOUR_ORG_NAME/perfgate@COMMIT
        with:
          install-only: true
      - run: |
          perfgate sync --no-push
          perfgate dashboard --output site
      - uses: actions/upload-pages-artifact@v3
        with:
          path: site
      - id: publish
        uses: actions/deploy-pages@v4
