# Rebuilds every study and publishes reports/ on GitHub Pages. It runs only when started by hand.
# Set the repository variable STAGEBOOK_SOURCE to where pip finds Stagebook: its git+https address, or a wheel's path.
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
      - run: python -m pip install "${SOURCE:?Set the repository variable STAGEBOOK_SOURCE}" .
        env:
          SOURCE: ${{ vars.STAGEBOOK_SOURCE }}
      - name: Check that this is the version of Stagebook that the project is pinned to
        run: test "$(stagebook --version)" = "Stagebook $(jq -r .version .stagebook.json)"
      - run: invoke report --all
      - uses: actions/upload-pages-artifact@v5
        with:
          path: reports
      - id: deploy
        uses: actions/deploy-pages@v5
