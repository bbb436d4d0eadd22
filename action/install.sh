#!/usr/bin/env bash
# `download` fetches the release of this checkout's version. Where there is none it gives a cache key for `build`.
set -euo pipefail

folder="$RUNNER_TEMP/ard-lint-install"
program=ard-lint
if [ "$RUNNER_OS" = Windows ]; then program=ard-lint.exe; fi

sha256() {
  if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi | cut -d ' ' -f 1
}

get() {
  curl --fail --silent --location --retry 2 --max-time 120 --output "$2" "$1"
}

download() {
  local version url
  version=$(sed -En 's/^version = "([^"]*)".*/\1/p' "$GITHUB_ACTION_PATH/Cargo.toml")
  url="$GITHUB_SERVER_URL/${ACTION_REPOSITORY:-}/releases/download/v$version/ard-lint-$RUNNER_OS-$RUNNER_ARCH.tar.gz"
  mkdir -p "$folder/bin"
  cd "$folder"
  printf 'folder=%s\nbinary=%s\n' "$folder" "$folder/bin/$program" >>"$GITHUB_OUTPUT"

  if [ -z "${ACTION_REPOSITORY:-}" ] || ! get "$url" release.tar.gz; then
    echo "No release of ard-lint $version was found for this runner, so it is built from source."
    echo "cache-key=ard-lint-${ImageOS:-$RUNNER_OS}-$RUNNER_ARCH-$(source_digest)" >>"$GITHUB_OUTPUT"
  elif get "$url.sha256" release.sha256 && [ "$(sha256 <release.tar.gz)" = "$(cut -d ' ' -f 1 release.sha256)" ]; then
    tar -xzf release.tar.gz -C bin "$program"
  else
    echo "::error title=ard-lint::The release of ard-lint $version does not match its checksum."
    exit 1
  fi
}

source_digest() {
  cd "$GITHUB_ACTION_PATH"
  find Cargo.toml Cargo.lock src rules schemas -type f -print0 | LC_ALL=C sort -z | xargs -0 cat | sha256
}

build() {
  # From outside the workspace, so that the checked repository's toolchain and Cargo settings do not apply.
  cd "$RUNNER_TEMP"
  cargo install --locked --force --path "$GITHUB_ACTION_PATH" --root "$folder" --target-dir ard-lint-build
}

case "$1" in
  download) download ;;
  build) build ;;
  *) exit 2 ;;
esac
