#!/usr/bin/env bash
# Builds the release archive and the wheel into the folder named, by default target/, and prints the archive's path.
set -euo pipefail
out=$(realpath -m -- "${1:-$(dirname "$0")/../target}")
cd "$(dirname "$0")/.."

cargo build --release --workspace --locked
built=${CARGO_TARGET_DIR:-target}/release
name=$("$built/kpipe" --version | tr ' ' -)-$(uname -m)-linux
stage=$(mktemp -d)
trap 'rm -rf -- "$stage"' EXIT

mkdir -p -- "$out" "$stage/$name"
cp -R -- "$built"/{kpipe,kpipe-nvcc,kpipe-worker,kpipe-libcuda,kpipe-libopencl,libkpipe_plugin.so} README.md LICENSE-* docs "$stage/$name"
tar -C "$stage" --owner=0 --group=0 -czf "$out/$name.tar.gz" "$name"
scripts/build-wheel.sh "$out" >&2
echo "$out/$name.tar.gz"
