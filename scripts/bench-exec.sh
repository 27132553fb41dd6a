#!/usr/bin/env bash
# Runs other people's CUDA programs and test suites under `kpipe exec`. `--help` shows how to choose among them.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/install.sh python3-venv python3-dev
cargo build --release --workspace --locked
target=${CARGO_TARGET_DIR:-target}
exec python3 -B bench/exec/run_programs.py "$target/release/kpipe" "$target/exec" "$@"
