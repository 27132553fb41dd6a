#!/usr/bin/env bash
# Installs the committed tree with cargo, with pip and from a release archive, deletes the checkout, and tries each
# as a new user would, with empty data and cache folders. Set CARGO_TARGET_DIR to reuse an earlier build.
set -euo pipefail
repository=$(git -C "$(dirname "$0")" rev-parse --show-toplevel)
scratch=$(mktemp -d)
trap 'rm -rf -- "$scratch"' EXIT

git clone --quiet -- "$repository" "$scratch/checkout"
"$scratch/checkout/scripts/install.sh" python3-venv
cargo install --quiet --locked --git "file://$scratch/checkout" --root "$scratch/cargo" kpipe
python3 -m venv "$scratch/venv"
"$scratch/venv/bin/pip" install --quiet "git+file://$scratch/checkout"
mkdir "$scratch/archive"
tar -C "$scratch/archive" --strip-components=1 -xf "$("$scratch/checkout/scripts/release.sh" "$scratch")"
rm -rf -- "$scratch/checkout"

export KPIPE_TOOLKIT=wheels KPIPE_DATA_DIR=$scratch/data
for kpipe in "$scratch/cargo/bin/kpipe" "$scratch/archive/kpipe" "$scratch/venv/bin/kpipe"; do
    "$kpipe" setup
    for language in opencl cuda; do
        cd "$(mktemp -d -p "$scratch")"
        "$kpipe" init --language "$language"
        KPIPE_CACHE_DIR=cache "$kpipe" run
    done
    "$kpipe-nvcc" -arch=sm_90 "$repository/testdata/exec/cmake/reverse_test.cu" -o reverse_test
    "$kpipe" exec --check races -- ./reverse_test
done
"$scratch/venv/bin/python" "$repository/driver/python/examples/saxpy.py"
