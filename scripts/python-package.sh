#!/usr/bin/env bash
# Puts the Python package, made of the workspace's release build, into a virtual environment below target/, and prints
# the path of its python. Unlike `pip install`, this compiles nothing twice. Arguments are further packages to install.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/install.sh python3-venv >&2
cargo build --release --workspace --locked --lib --bin kpipe --bin kpipe-worker
target=$(realpath -- "${CARGO_TARGET_DIR:-target}")
python=$target/python/bin/python
[[ -x $python ]] || python3 -m venv "$target/python"
"$python" -m pip install --quiet --disable-pip-version-check 'numpy==2.*' "$@" >&2

package=$("$python" -c 'import sysconfig; print(sysconfig.get_path("platlib"))')/kpipe
rm -rf -- "$package"
cp -R driver/python/kpipe "$package"
mkdir -p "$package/bin"
ln -sf "$target"/release/{kpipe,kpipe-worker} "$package/bin"
cp "$target/release/libkpipe_python.so" "$package/_native.abi3.so"
echo "$python"
