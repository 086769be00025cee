name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        os: [ubuntu-22.04, ubuntu-22.04-arm, macos-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - run: rustup update stable
      - run: cargo build --locked --release
      - name: Run the demo, and pack the binary with its manual
        run: |
          name="rdebate-$GITHUB_REF_NAME-$(rustc --print host-tuple)"
          mkdir -p "$name/completions"
          cp target/release/rdebate README.md LICENSE "$name"
          "$name/rdebate" demo --json
          "$name/rdebate" man "$name/man"
          for shell in bash zsh fish; do "$name/rdebate" completions "$shell" >"$name/completions/rdebate.$shell"; done
          tar czf "$name.tar.gz" "$name"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          path: "*.tar.gz"

  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft ./*.tar.gz
        env:
          GH_TOKEN: ${{ github.token }}
