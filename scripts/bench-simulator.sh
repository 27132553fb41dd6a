#!/usr/bin/env bash
# Times the simulator beside Oclgrind and PoCL, each on THREADS threads. Arguments name kernels; the default is all.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/install.sh oclgrind pocl-opencl-icd python3-pyopencl
cargo build --release --workspace --locked
bin=${CARGO_TARGET_DIR:-target}/release
"$bin/kpipe" setup >/dev/null

threads=${THREADS:-2}
export RAYON_NUM_THREADS=$threads OCLGRIND_NUM_THREADS=$threads POCL_MAX_PTHREAD_COUNT=$threads
exec "$bin/simulator" "$@"
