name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      matrix:
        os: [ubuntu-22.04, ubuntu-22.04-arm, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    steps:
      # The command embeds its manifests through links.
      - run: git config --global core.symlinks true
      - uses: actions/checkout@v4
      - run: rustup toolchain install 1.100 --profile minimal && rustup default 1.100
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Build and test the command
        run: |
          LACKI_COMMIT="$GITHUB_SHA" cargo install --locked --path crates/lacki --root package
          package/bin/lacki reproduce all --quick
          cp LICENSE-* README.md package/bin
          for shell in bash zsh fish powershell; do
            package/bin/lacki completions "$shell" >"package/bin/completions.$shell"
          done
          mkdir dist
          tar -czf "dist/lacki-$(rustc --print host-tuple).tar.gz" -C package/bin .
      - uses: PyO3/maturin-action@v1
        with:
          args: --release --out dist --target-dir target/wheel
          manylinux: auto
          rust-toolchain: "1.100"
      - name: Test the wheel
        run: pip install dist/*.whl && python -c "import lacki; lacki.KinkyRegressor().fit([[0], [1]], [0, 1])"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          path: dist

  crates:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install 1.100 --profile minimal && rustup default 1.100
      - run: cargo package --locked --workspace --exclude xtask --exclude lacki-python

  draft:
    if: github.ref_type == 'tag'
    needs: [build, crates]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" dist/* --draft --repo "$GITHUB_REPOSITORY" --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
