#!/usr/bin/env bash
# Installs what is missing, builds kpipe, and runs an example.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/install.sh
cargo build --release --workspace --locked
kpipe=${CARGO_TARGET_DIR:-target}/release/kpipe
"$kpipe" setup
"$kpipe" run testdata/examples/saxpy-opencl/pipeline.toml
