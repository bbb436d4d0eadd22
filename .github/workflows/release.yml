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
        include:
          - {runner: ubuntu-24.04, target: x86_64-unknown-linux-musl}
          - {runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl}
          - {runner: macos-15, target: aarch64-apple-darwin}
          - {runner: macos-15-intel, target: x86_64-apple-darwin}
          - {runner: windows-latest, target: x86_64-pc-windows-msvc}
    runs-on: ${{ matrix.runner }}
    defaults:
      run:
        shell: bash
    env:
      TARGET: ${{ matrix.target }}
      AWS_LC_SYS_PREBUILT_NASM: "1"
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - if: runner.os == 'Linux'
        run: |
          sudo apt-get update && sudo apt-get install -y musl-tools
          echo "CC_${TARGET//-/_}=musl-gcc" >>"$GITHUB_ENV"
      - name: Build
        run: |
          rustup target add "$TARGET"
          cargo install --locked --path . --target "$TARGET" --root staged
      - name: Check that it runs, and that the tag is its version
        run: |
          test "$(staged/bin/ard-lint --version)" = "ard-lint ${GITHUB_REF_NAME#v}"
          staged/bin/ard-lint fixtures/weather --as weather.test
      - name: Pack it under the name that action/install.sh asks for
        run: |
          cp LICENSE staged/bin
          cd staged/bin
          tar -czf "../../ard-lint-$RUNNER_OS-$RUNNER_ARCH.tar.gz" -- *
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: ${{ matrix.target }}
          path: ard-lint-*.tar.gz

  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write # to create the release
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          merge-multiple: true
      - env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          for archive in ard-lint-*.tar.gz; do sha256sum "$archive" >"$archive.sha256"; done
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes ard-lint-*
