# Attacks each pull request. Save it in .github/workflows, and set the variable RDEBATE_GIT to rdebate's git URL.
name: Review

on: pull_request

permissions:
  contents: read

jobs:
  review:
    # A fork's pull request gets no secrets.
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - run: cargo install --locked --git "$RDEBATE_GIT"
        env:
          RDEBATE_GIT: ${{ vars.RDEBATE_GIT }}
      # Install what your tests need here: trials have no network.
      - run: rdebate review "origin/$GITHUB_BASE_REF.." --budget 1 --markdown >>"$GITHUB_STEP_SUMMARY"
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
