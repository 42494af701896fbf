# Rebuilds every study and publishes reports/ on GitHub Pages. It runs only when started by hand.
name: Publish the reports

on: workflow_dispatch

permissions:
  contents: read
  pages: write
  id-token: write

concurrency: pages

jobs:
  publish:
    runs-on: ubuntu-latest
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.12"
      - run: ./invoke report --all
      - uses: actions/upload-pages-artifact@v5
        with:
          path: reports
      - id: deploy
        uses: actions/deploy-pages@v5
