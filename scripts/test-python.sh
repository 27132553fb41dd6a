#!/usr/bin/env bash
# Runs the tests of the Python package, and its example. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")/.."

python=$(scripts/python-package.sh 'pytest==8.*')
KPIPE_MOCK_CUDA=$(realpath -- "${CARGO_TARGET_DIR:-target}/release/libkpipe_mock_cuda.so")
export KPIPE_MOCK_CUDA
exec "$python" -m pytest -q -p no:cacheprovider driver/python/tests driver/python/examples "$@"
