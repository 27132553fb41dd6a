#!/usr/bin/env bash
# Installs what is missing, builds kpipe, and runs the tests.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/install.sh llvm-22-tools libclang-rt-22-dev cmake make ninja-build python3-numpy ocl-icd-opencl-dev
# The tests compare the wheels' assembler with their ptxas, so an installed toolkit is passed over.
export KPIPE_TOOLKIT=wheels
scripts/quickstart.sh
testdata/reference.py --check
cargo test --release --workspace --locked
scripts/test-python.sh
bench/projects/beside_nvcc.py --only meaning --only results --only decoded candle/{affine,sort} ggml/norm cutlass/basic_gemm \
    --kpipe "${CARGO_TARGET_DIR:-target}/release/kpipe"
"${CARGO_TARGET_DIR:-target}/release/piglit" --sample
bench/opencl/hosts.py --sample
python3 -B bench/exec/run_programs.py "${CARGO_TARGET_DIR:-target}/release/kpipe" target/projects cutlass --only basic_gemm --compiler kpipe
"${CARGO_TARGET_DIR:-target}/release/differential" --table --every 23 --random 250 -- --arch sm_80
