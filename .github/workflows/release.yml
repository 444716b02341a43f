# A tag such as v0.2.0 builds the crate and the wheels, tries each outside the checkout, and attaches them to a release.
name: Release
on:
  push:
    tags: ["v*"]
  workflow_dispatch:
permissions:
  contents: read
jobs:
  crate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - if: github.ref_type == 'tag'
        run: grep -qx "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - run: cargo package --locked --no-verify
      - run: tar -xf target/package/skillpulse-*.crate -C "$RUNNER_TEMP" && cargo install --locked --path "$RUNNER_TEMP"/skillpulse-*
      - run: .ci/try-installed
      - uses: actions/upload-artifact@v4
        with: { name: crate, path: target/package/*.crate }
  wheel:
    strategy:
      matrix:
        os: [ubuntu-latest, ubuntu-24.04-arm, macos-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - uses: PyO3/maturin-action@v1
        with: { args: --release --out dist, manylinux: 2_28 }
      - run: python3 -m venv "$RUNNER_TEMP/venv" && "$RUNNER_TEMP/venv/bin/pip" install dist/*.whl
      - run: PATH=$RUNNER_TEMP/venv/bin:$PATH .ci/try-installed
      - uses: actions/upload-artifact@v4
        with: { name: "wheel-${{ matrix.os }}", path: dist }
  release:
    if: github.ref_type == 'tag'
    needs: [crate, wheel]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with: { path: dist, merge-multiple: true }
      - run: gh release create "$GITHUB_REF_NAME" dist/* --repo "$GITHUB_REPOSITORY" --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
