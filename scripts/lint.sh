#!/usr/bin/env bash
# Runs the formatter's check, the linters and the type checker on all code. Installs what is missing.
set -euo pipefail
cd "$(dirname "$0")/.."

# LLVM 19 is for the `llvm-ir` check, which the default build leaves out.
scripts/install.sh shellcheck python3-venv llvm-19-dev
shellcheck .ci/run scripts/*.sh

tools=${CARGO_TARGET_DIR:-target}/lint
if [[ ! -x $tools/bin/mypy ]]; then
    python3 -m venv "$tools"
    "$tools/bin/pip" install --quiet --disable-pip-version-check 'ruff==0.14.*' 'numpy==2.*' 'pytest==8.*' 'mypy==1.18.*'
fi
mapfile -t python < <(git ls-files '*.py')
"$tools/bin/ruff" check --no-cache --line-length 120 "${python[@]}"
# pyopencl is Debian's, and only the comparison with other OpenCL implementations needs it.
mapfile -t typed < <(git ls-files '*.py' ':!testdata/front_ends')
"$tools/bin/mypy" --strict --ignore-missing-imports --cache-dir "$tools/cache" "${typed[@]}"

cargo fmt --all --check
cargo clippy --workspace --all-targets --all-features --locked -- -D warnings
