#!/usr/bin/env bash
# Runs the corpus's translations on PoCL, but for those that need sub-groups. Installs what is missing.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/install.sh pocl-opencl-icd python3-pyopencl
cargo test --release --workspace --locked --test translate -- --ignored --nocapture
