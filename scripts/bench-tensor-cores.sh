#!/usr/bin/env bash
# Runs matrix kernels of Triton, CuTe and ggml on the simulator, and compares them with NumPy. Arguments are words of the cases' names.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/install.sh python3-venv
cargo build --release --workspace --locked --bin kpipe --bin kpipe-worker
target=${CARGO_TARGET_DIR:-target}
"$target/release/kpipe" setup >/dev/null

python3 -m venv "$target/tensor-cores"
"$target/tensor-cores/bin/pip" install --quiet --disable-pip-version-check -r bench/tensor_cores/requirements.txt
export PYTHONPATH=bench/projects
exec "$target/tensor-cores/bin/python" -B bench/tensor_cores/run_products.py "$target/release/kpipe" "$@"
